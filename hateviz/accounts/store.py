"""The SQL for accounts, sign-ins and tokens, and for merging two spellings of a name."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Literal

from sqlalchemy import bindparam, delete, func, insert, or_, select, update

from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.roles import Person, Role, name_key
from hateviz.database.columns import now
from hateviz.database.decisions import lock_revisions, recount_labels
from hateviz.database.engine import Database, upsert
from hateviz.database.tables.posts import datasets
from hateviz.database.tables.review import (
    accounts,
    check_answers,
    credentials,
    decisions,
    leases,
    served_checks,
    sign_in_attempts,
    spellings,
)

Kind = Literal["session", "token"]
_BATCH = 500


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    role: Role
    password_hash: str
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Token:
    """An API token, without its secret."""

    label: str
    created_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True, slots=True)
class Attempts:
    """Recent failed attempts: on this name from this address, from this address, and on this name."""

    both: int
    address: int
    name: int


_ANY = select(accounts.c.role).limit(1)
_OWNER = (
    select(accounts.c.name, accounts.c.role)
    .join_from(credentials, accounts)
    .where(credentials.c.digest == bindparam("digest"), credentials.c.kind == bindparam("kind"))
    .where(or_(credentials.c.expires_at.is_(None), credentials.c.expires_at > bindparam("now")))
)


def has_accounts(db: Database) -> bool:
    with db.read() as connection:
        return connection.execute(_ANY).first() is not None


def all_accounts(db: Database) -> list[Account]:
    with db.read() as connection:
        rows = connection.execute(select(accounts).order_by(accounts.c.name))
        return [Account(row.name, Role(row.role), row.password_hash, row.created_at) for row in rows]


def find_account(db: Database, name: str) -> Account | None:
    """In any case. Where two accounts differ only in that, the one that is spelt just so."""
    same = [account for account in all_accounts(db) if name_key(account.name) == name_key(name)]
    return min(same, key=lambda account: account.name != name, default=None)


def add_account(db: Database, name: str, role: Role, password_hash: str) -> None:
    row = {"name": name, "role": role.value, "password_hash": password_hash, "created_at": now()}
    with db.write() as connection:
        statement = upsert(connection, accounts).values(row).on_conflict_do_nothing()
        if connection.scalar(statement.returning(accounts.c.role)) is None:
            raise name_taken(name)


def set_role(db: Database, name: str, role: Role) -> None:
    with db.write() as connection:
        if not connection.execute(
            update(accounts).where(accounts.c.name == name).values(role=role.value)
        ).rowcount:
            raise no_account(name)


def set_password_hash(db: Database, name: str, password_hash: str, ended: Sequence[Kind]) -> None:
    """Also removes the account's credentials of the `ended` kinds."""
    change = update(accounts).where(accounts.c.name == name).values(password_hash=password_hash)
    with db.write() as connection:
        if not connection.execute(change).rowcount:
            raise no_account(name)
        connection.execute(
            delete(credentials).where(credentials.c.account == name, credentials.c.kind.in_(ended))
        )


def remove_account(db: Database, name: str) -> None:
    with db.write() as connection:
        if not connection.execute(delete(accounts).where(accounts.c.name == name)).rowcount:
            raise no_account(name)


def name_taken(name: str) -> BadInputError:
    return BadInputError(f"There is already an account named {name!r}.")


def no_account(name: str) -> NotFoundError:
    return NotFoundError(f"There is no account named {name!r}. `hateviz user list` shows them all.")


def add_credential(
    db: Database, digest: str, name: str, kind: Kind, label: str, expires_at: datetime | None
) -> None:
    row = {"digest": digest, "account": name, "kind": kind, "label": label, "expires_at": expires_at}
    with db.write() as connection:
        connection.execute(delete(credentials).where(credentials.c.expires_at < now()))
        if connection.scalar(select(accounts.c.role).where(accounts.c.name == name)) is None:
            raise no_account(name)
        connection.execute(insert(credentials).values(**row, created_at=now()))


def owner_of(db: Database, digest: str, kind: Kind) -> Person | None:
    """The person whose unexpired sign-in or token has this hash."""
    with db.read() as connection:
        row = connection.execute(_OWNER, {"digest": digest, "kind": kind, "now": now()}).first()
    return Person(row.name, Role(row.role), has_account=True) if row else None


def browser_of(db: Database, digest: str) -> str | None:
    """What all sign-ins of one browser share: the digest of its first, which the later ones have as label."""
    query = select(credentials.c.label).where(credentials.c.digest == digest, credentials.c.kind == "session")
    with db.read() as connection:
        label: str | None = connection.scalar(query)
    return None if label is None else label or digest


def end_sign_ins(db: Database, browser: str, *, but_of: str = "") -> None:
    its = or_(credentials.c.digest == browser, credentials.c.label == browser)
    with db.write() as connection:
        connection.execute(
            delete(credentials).where(its, credentials.c.kind == "session", credentials.c.account != but_of)
        )


def tokens_of(db: Database, name: str) -> list[Token]:
    query = select(*credentials.c["label", "created_at", "expires_at"]).where(
        credentials.c.account == name,
        credentials.c.kind == "token",
        or_(credentials.c.expires_at.is_(None), credentials.c.expires_at > now()),
    )
    with db.read() as connection:
        return [Token(*row) for row in connection.execute(query.order_by(credentials.c.created_at))]


def remove_token(db: Database, name: str, label: str) -> None:
    same = credentials.c.account == name, credentials.c.kind == "token", credentials.c.label == label
    with db.write() as connection:
        if not connection.execute(delete(credentials).where(*same)).rowcount:
            raise NotFoundError(f"{name!r} has no token named {label!r}.")


def begin_attempt(db: Database, name_digest: str, address: str, since: datetime, limits: Attempts) -> bool:
    """Count an attempt as failed before its password is checked, so that parallel guesses count too.

    False, and nothing is counted, if a limit has been reached since `since`.
    """
    on_name, from_address = (
        sign_in_attempts.c.name_digest == name_digest,
        sign_in_attempts.c.address == address,
    )
    counts = select(
        *(func.count().filter(which) for which in (on_name & from_address, from_address, on_name))
    )
    with db.write() as connection:
        if not db.is_sqlite:
            connection.exec_driver_sql("LOCK TABLE sign_in_attempts IN EXCLUSIVE MODE")
        connection.execute(delete(sign_in_attempts).where(sign_in_attempts.c.made_at < since))
        counted: Sequence[int] = connection.execute(counts.where(on_name | from_address)).one()
        seen = Attempts(*counted)
        if seen.both >= limits.both or seen.address >= limits.address or seen.name >= limits.name:
            return False
        connection.execute(
            insert(sign_in_attempts).values(name_digest=name_digest, address=address, made_at=now())
        )
        return True


def forget_attempts(db: Database, name_digest: str, address: str | None = None) -> None:
    """Drop the attempts to sign in under one name, from one address or from all."""
    forget = delete(sign_in_attempts).where(sign_in_attempts.c.name_digest == name_digest)
    with db.write() as connection:
        connection.execute(forget if address is None else forget.where(sign_in_attempts.c.address == address))


def merge_names(db: Database, kept: str, others: list[str]) -> int:
    """Respell the others' decisions, and count them. Of two votes on a post, the later one now stands.

    The others' accounts are removed in the last step, so a merge that was stopped can be run again.
    """
    theirs, moved = decisions.c.reviewer.in_(others), 0
    with db.read() as connection:
        dataset_ids = connection.scalars(select(datasets.c.id)).all()
    for dataset_id in dataset_ids:
        with db.read() as connection:
            decided = select(decisions.c.revision_id).where(decisions.c.dataset_id == dataset_id, theirs)
            rest = iter(connection.scalars(decided.distinct()).all())
        while batch := list(islice(rest, _BATCH)):
            respell = update(decisions).where(decisions.c.revision_id.in_(batch), theirs)
            with db.write() as connection:
                lock_revisions(connection, dataset_id, batch)
                moved += connection.execute(respell.values(reviewer=kept)).rowcount
                recount_labels(connection, batch)
    with db.write() as connection:
        answered = update(check_answers).where(check_answers.c.reviewer.in_(others))
        connection.execute(answered.values(reviewer=kept))
        for held in (leases, served_checks):
            connection.execute(delete(held).where(held.c.reviewer.in_(others)))
        connection.execute(delete(accounts).where(accounts.c.name.in_(others)))
        connection.execute(delete(spellings).where(spellings.c.name_key == name_key(kept)))
        connection.execute(insert(spellings).values(name_key=name_key(kept), rank=0, name=kept))
    return moved
