"""Append decisions, and keep each post's current label in step with them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    FromClause,
    Row,
    bindparam,
    exists,
    or_,
    select,
    update,
)

from hateviz.core.complaints import UNANSWERED, status_of
from hateviz.core.errors import NotFoundError
from hateviz.core.label_rules import Verdict, checked, decide
from hateviz.core.posts import Action, Decision
from hateviz.database.changes import ChangeAction, note_changes
from hateviz.database.columns import now
from hateviz.database.engine import Database, upsert
from hateviz.database.names import settle_in
from hateviz.database.posts.datasets import Dataset
from hateviz.database.posts.reading import Posts
from hateviz.database.schemes import only_if_hate
from hateviz.database.tables.posts import datasets, posts, revisions
from hateviz.database.tables.queues import complaints
from hateviz.database.tables.review import decisions

_BATCH = 500
_DECISION_FIELDS = [field.name for field in fields(Decision)]
_VERDICT_FIELDS = [field.name for field in fields(Verdict)]
# These run under the write lock for every decision, so they are built once.
_WANTED: BindParameter[Any] = bindparam("revisions", expanding=True)
_LOCK = (
    select(*revisions.c["id", "dataset_id"])
    .where(revisions.c.id.in_(_WANTED))
    .order_by(revisions.c.id)
    .with_for_update(key_share=True)
)
_MADE_ON = select(decisions).where(decisions.c.revision_id.in_(_WANTED)).order_by(decisions.c.sequence)
_VERSIONS = select(
    *posts.c["id", "revision_id", "added_in", "original_label", "original_answers", "dataset_id"]
).where(posts.c.revision_id.in_(_WANTED))
_RELABEL = update(posts).where(posts.c.id == bindparam("row"))
# With their posts' verdicts. Every request of the desk runs it, so it is built once.
COMPLAINTS_ON = (
    select(complaints, *posts.c[("revision_id", *_VERDICT_FIELDS)])
    .join_from(posts, complaints, complaints.c.position == posts.c.position)
    .where(posts.c.revision_id.in_(bindparam("ids", expanding=True)))
    .where(posts.c.added_in <= bindparam("head"), posts.c.removed_in > bindparam("head"))
)


@dataclass(frozen=True, slots=True)
class PastDecision:
    """A stored decision, and the revision of the post that it was made on."""

    decision: Decision
    revision: int
    imported: bool


def record(db: Database, dataset: Dataset, made: Sequence[tuple[int, Decision]]) -> int:
    """Store (revision id, decision) pairs in one transaction, and count those that were new.

    A decision whose id is already stored is passed over, so sending one twice is harmless.
    """
    with db.write() as connection:
        return record_in(connection, dataset, made)


def record_in(connection: Connection, dataset: Dataset, made: Sequence[tuple[int, Decision]]) -> int:
    """`record`, inside the caller's write transaction."""
    new = 0
    rest = iter(made)
    while batch := list(islice(rest, _BATCH)):
        wanted = {revision_id for revision_id, _ in batch}
        if missing := wanted - lock_revisions(connection, dataset.id, wanted):
            raise NotFoundError(f"Revision {min(missing)} is not a post of {dataset.name!r}.")
        new += append(connection, dataset.id, batch, import_id=None)
        refresh_labels(connection, wanted)
        _answer_complaints(connection, dataset, wanted)
    return new


def decisions_on(db: Database, dataset: Dataset, revision_ids: Collection[int]) -> dict[int, list[Decision]]:
    """Every decision on these revisions, undone ones too, in the order stored.

    Pass a few thousand at most.
    """
    found: dict[int, list[Decision]] = defaultdict(list)
    query = select(decisions).where(decisions.c.revision_id.in_(revision_ids), published(dataset))
    with db.read() as connection:
        for row in connection.execute(query.order_by(decisions.c.sequence)):
            found[row.revision_id].append(to_decision(row))
    return dict(found)


def history(source: Posts, post_id: str) -> list[PastDecision]:
    """Every decision on every revision of a post, oldest first."""
    query = (
        select(decisions, revisions.c.number)
        .join_from(revisions, decisions)
        .where(
            revisions.c.dataset_id == source.dataset.id,
            revisions.c.post_id == post_id,
            published(source.dataset),
        )
        .order_by(decisions.c.made_at, decisions.c.sequence)
    )
    with source.db.read() as connection:
        rows = connection.execute(query)
        return [PastDecision(to_decision(row), row.number, row.import_id is not None) for row in rows]


def published(dataset: Dataset, rows: FromClause = decisions) -> ColumnElement[bool]:
    """The condition that leaves out decisions of an unfinished import."""
    return or_(rows.c.import_id.is_(None), rows.c.import_id <= dataset.head)


def published_by_now(rows: FromClause) -> ColumnElement[bool]:
    """`published`, as of the statement that holds the condition."""
    head = select(datasets.c.head).where(datasets.c.id == rows.c.dataset_id).correlate(rows).scalar_subquery()
    return or_(rows.c.import_id.is_(None), rows.c.import_id <= head)


@lru_cache
def stands(rows: FromClause = decisions) -> ColumnElement[bool]:
    """`label_rules.in_force`, as a condition."""
    undo = decisions.alias()
    undone = exists().where(undo.c.revision_id == rows.c.revision_id, undo.c.undoes == rows.c.id)
    return (rows.c.action != Action.UNDO.value) & ~undone.correlate(rows)


def to_decision(row: Row[Any]) -> Decision:
    values = {name: row._mapping[decisions.c[name]] for name in _DECISION_FIELDS}
    values["action"], values["left_open"] = Action(values["action"]), tuple(values["left_open"])
    return Decision(**values)


def lock_revisions(connection: Connection, dataset_id: int, revision_ids: Collection[int]) -> set[int]:
    """Make other writers on these posts wait, so that none computes a label from half of the decisions."""
    rows = connection.execute(_LOCK, {"revisions": list(revision_ids)})
    return {row.id for row in rows if row.dataset_id == dataset_id}


def append(
    connection: Connection, dataset_id: int, made: Sequence[tuple[int, Decision]], import_id: int | None
) -> int:
    """Insert decisions in the caller's transaction, and count those that were new."""
    if not made:
        return 0
    common = {"dataset_id": dataset_id, "import_id": import_id, "received_at": now()}
    rows: list[dict[str, Any]] = [
        common | {"revision_id": revision_id} | _to_row(checked(one)) for revision_id, one in made
    ]
    spelt = settle_in(connection, {one.reviewer for _, one in made})
    rows = [row | {"reviewer": spelt[row["reviewer"]]} for row in rows]
    statement = upsert(connection, decisions).on_conflict_do_nothing().returning(decisions.c.sequence)
    return len(connection.execute(statement, rows).all())


def refresh_labels(connection: Connection, revision_ids: Collection[int]) -> None:
    """Apply the label rules to every version of these posts, each with the decisions that it can see."""
    if not revision_ids:
        return
    made: dict[int, list[tuple[int, Decision]]] = defaultdict(list)
    wanted = {"revisions": list(revision_ids)}
    for row in connection.execute(_MADE_ON, wanted):
        made[row.revision_id].append((row.import_id or 0, to_decision(row)))

    conditional = cache(partial(only_if_hate, connection))
    changes = []
    for row in connection.execute(_VERSIONS, wanted).all():
        seen = [decision for import_id, decision in made[row.revision_id] if import_id <= row.added_in]
        answered = row.original_answers or any(decision.answers for decision in seen)
        if_hate = conditional(row.dataset_id) if answered else ()
        verdict = decide(row.original_label, row.original_answers, seen, if_hate)
        changes.append(verdict_columns(verdict) | {"row": row.id})
    if changes:
        connection.execute(_RELABEL, changes)


def refresh_in_batches(db: Database, revision_ids: Sequence[int]) -> None:
    for start in range(0, len(revision_ids), _BATCH):
        batch = revision_ids[start : start + _BATCH]
        with db.write() as connection:
            lock_revisions(connection, 0, batch)
            recount_labels(connection, batch)


def recount_labels(connection: Connection, revision_ids: Collection[int]) -> None:
    """`refresh_labels` where no new decision tells the feed's readers of the outcome."""
    verdicts = select(posts.c.id, posts.c.revision_id, *posts.c[tuple(_VERDICT_FIELDS)])
    verdicts = verdicts.where(posts.c.revision_id.in_(revision_ids))
    before = {row.id: row for row in connection.execute(verdicts)}
    refresh_labels(connection, revision_ids)
    if changed := [row.revision_id for row in connection.execute(verdicts) if row != before.get(row.id)]:
        note_changes(connection, ChangeAction.RECOUNT, revisions.c.id.in_(changed))


def verdict_columns(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in _VERDICT_FIELDS}


def _answer_complaints(connection: Connection, dataset: Dataset, revision_ids: Collection[int]) -> None:
    """After new decisions. An answer is final, unless a decision that led to it is undone."""
    its_history = cache(partial(_decisions_at, connection, dataset))
    for row in connection.execute(COMPLAINTS_ON, {"head": dataset.head, "ids": list(revision_ids)}).all():
        history = its_history(row.position)
        later = [(at, made) for at, received, made in history if received > row.received_at]
        if row.status not in UNANSWERED:
            ids = [made.id for _, made in later]
            end = ids.index(row.changed_by) + 1 if row.changed_by in ids else 0
            if not any(made.undoes in ids[:end] for _, made in later[end:]):
                continue
        before = [made for _, received, made in history if received <= row.received_at]
        since = [made for at, made in later if at == row.revision_id]
        verdict = Verdict(**{name: getattr(row, name) for name in _VERDICT_FIELDS})
        if since and (status := status_of(row.kind, before, since, verdict)) != row.status:
            changed = update(complaints).filter_by(id=row.id)
            connection.execute(changed.values(status=status, changed_by=since[-1].id))


def _decisions_at(
    connection: Connection, dataset: Dataset, position: int
) -> list[tuple[int, datetime, Decision]]:
    """On every revision of a post, in the order stored: the revision's id, when it was received, and what."""
    versions = select(posts.c.revision_id).filter_by(dataset_id=dataset.id, position=position)
    query = select(decisions).where(decisions.c.revision_id.in_(versions), published(dataset))
    rows = connection.execute(query.order_by(decisions.c.sequence))
    return [(row.revision_id, row.received_at, to_decision(row)) for row in rows]


def _to_row(decision: Decision) -> dict[str, Any]:
    row = {name: getattr(decision, name) for name in _DECISION_FIELDS}
    return row | {"action": decision.action.value, "answers": dict(decision.answers)}
