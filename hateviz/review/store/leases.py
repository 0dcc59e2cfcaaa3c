"""Hand posts to one tab at a time, and take them back."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta

from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update

from hateviz.core.posts import Action, Decision
from hateviz.database.columns import now
from hateviz.database.decisions import record_in
from hateviz.database.engine import Database
from hateviz.database.posts.datasets import Dataset
from hateviz.database.tables.posts import posts
from hateviz.database.tables.review import leases
from hateviz.review.store.checks import note_served, record_answers
from hateviz.review.store.eligibility import LEASE, Requester, alive, available, in_audit_sample, in_other_tab
from hateviz.review.store.queues import Queue

# How long a closed tab's posts stay its reviewer's: enough for a reload.
GRACE = timedelta(seconds=30)
_LEASE_LOCK = 0x6C656173
_THEIRS = leases.c.reviewer == bindparam("who")
_AMONG = leases.c.revision_id.in_(bindparam("revisions", expanding=True))
_RELEASE = delete(leases).where(_THEIRS, _AMONG)
_REPLACE = delete(leases).where(
    (_THEIRS & or_(leases.c.tab == bindparam("tab"), _AMONG)) | (leases.c.expires_at <= bindparam("now"))
)


def lease(
    db: Database,
    queue: Queue,
    requester: Requester,
    revision_ids: Sequence[int],
    audit: Queue | None,
    checks: Mapping[int, str],
) -> dict[int, int]:
    """Make those of these posts that are available the tab's only leases. Maps each to its row of `posts`.

    `audit` is the queue that is mixed into this one. `checks` names the queue of each post that is one.
    """
    free = available(queue, requester)
    if audit:
        free |= in_audit_sample() & available(audit, requester)
    if checks:
        free |= posts.c.revision_id.in_(checks) & ~in_other_tab(requester)
    query = select(posts.c.revision_id, posts.c.id).where(
        posts.c.revision_id.in_(revision_ids), alive(queue.dataset), free
    )
    with db.write() as connection:
        _take_turn(connection)
        # One statement sees decisions and leases at one instant, and a decision ends its lease as it commits.
        granted = {revision_id: row_id for revision_id, row_id in connection.execute(query)}
        whose = {"who": requester.reviewer, "tab": requester.tab}
        connection.execute(_REPLACE, whose | {"revisions": list(granted), "now": now()})
        _grant(connection, requester, granted)
        note_served(connection, requester.reviewer, granted, checks)
    return granted


def lease_too(db: Database, queue: Queue, requester: Requester, revision_ids: Collection[int]) -> set[int]:
    """Add those of these posts that are available to the tab's leases, and return them."""
    query = select(posts.c.revision_id).where(
        posts.c.revision_id.in_(revision_ids), alive(queue.dataset), available(queue, requester)
    )
    with db.write() as connection:
        _take_turn(connection)
        granted = set(connection.scalars(query))
        connection.execute(_RELEASE, {"who": requester.reviewer, "revisions": list(granted)})
        _grant(connection, requester, granted)
    return granted


def record_and_release(
    db: Database, dataset: Dataset, requester: Requester, made: Sequence[tuple[int, Decision]]
) -> None:
    """Store decisions and end their leases in one step. An undone post goes back to the tab that undid it."""
    last = {revision_id: decision.action for revision_id, decision in made}
    undone = {revision_id for revision_id, action in last.items() if action is Action.UNDO}
    with db.write() as connection:
        _take_turn(connection)
        record_in(connection, dataset, record_answers(connection, dataset, requester.reviewer, made))
        connection.execute(_RELEASE, {"who": requester.reviewer, "revisions": list(last)})
        if undone and requester.tab:
            taken = select(leases.c.revision_id).where(
                leases.c.revision_id.in_(undone), leases.c.expires_at > now()
            )
            _grant(connection, requester, undone - set(connection.scalars(taken)))


def park(db: Database, reviewer: str, tab: str | None) -> None:
    """Let a tab's leases, or all of a reviewer's, run out soon. Until then only they can take them over."""
    until = now() + GRACE
    which = [leases.c.expires_at > until, leases.c.reviewer == reviewer]
    which += [leases.c.tab == tab] if tab is not None else []
    with db.read() as reading:
        if reading.execute(select(leases.c.tab).where(*which).limit(1)).first() is None:
            return
    with db.write() as writing:
        _take_turn(writing)
        writing.execute(update(leases).where(*which).values(expires_at=until))


def _grant(connection: Connection, requester: Requester, revision_ids: Collection[int]) -> None:
    if revision_ids:
        holder = {"reviewer": requester.reviewer, "tab": requester.tab, "connection": requester.connection}
        rows = [holder | {"revision_id": each, "expires_at": now() + LEASE} for each in revision_ids]
        connection.execute(insert(leases), rows)


def _take_turn(connection: Connection) -> None:
    """Writers of leases go one at a time, across processes. SQLite's write lock already sees to that."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_LEASE_LOCK)))
