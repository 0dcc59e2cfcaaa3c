"""Undo a data set's latest import, or rename or delete it. The caller holds its import lock."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from hateviz.core.errors import BadInputError
from hateviz.database.changes import ChangeAction, note_changes
from hateviz.database.columns import now
from hateviz.database.deleting import delete_in_batches, tables_with
from hateviz.database.engine import Database
from hateviz.database.posts.datasets import Dataset, to_dataset, visible
from hateviz.database.posts.leftovers import BEING_REMOVED
from hateviz.database.schemes import withdraw_questions
from hateviz.database.tables.audit import audit_posts, audit_strata
from hateviz.database.tables.models import findings, models, scores
from hateviz.database.tables.posts import datasets, imports, posts, revisions, tombstones
from hateviz.database.tables.queues import watched_terms
from hateviz.database.tables.review import decisions, leases


@dataclass(frozen=True, slots=True)
class Stake:
    """What would go with an import or a data set.

    `decisions` counts, by reviewer, those made here, and `imported_votes` those that came in a file.
    `present` are the reviewers who hold any of its posts at this moment.
    """

    added: int
    changed: int
    decisions: dict[str, int]
    imported_votes: int
    scored_by: list[str]
    present: list[str]


def stake_in(db: Database, dataset: Dataset, import_id: int | None = None) -> Stake:
    """Of one import, or of them all."""
    its = _revisions_of(dataset, import_id)
    written = select(func.count()).select_from(posts).where(visible(dataset))
    written = written.where(posts.c.added_in == import_id) if import_id else written
    imported = decisions.c.import_id == import_id if import_id else decisions.c.import_id.is_not(None)
    votes = select(func.count()).where(decisions.c.dataset_id == dataset.id, imported)
    scored = select(models.c.name).join_from(scores, models).join(revisions).where(its).distinct()
    present = select(leases.c.reviewer).join_from(leases, revisions).where(its, leases.c.expires_at > now())
    with db.read() as connection:
        added = connection.execute(written.where(posts.c.position.in_(select(revisions.c.id).where(its))))
        count = added.scalar_one()
        return Stake(
            count,
            connection.execute(written).scalar_one() - count,
            _decided(connection, its),
            connection.execute(votes).scalar_one(),
            sorted(connection.scalars(scored)),
            sorted(connection.scalars(present.distinct())),
        )


def undo_import(db: Database, dataset: Dataset, agreed: int) -> None:
    """The import vanishes in one step. Its rows are still to be rolled back."""
    its = _revisions_of(dataset, dataset.head)
    earlier = (
        (imports.c.dataset_id == dataset.id)
        & (imports.c.state == "published")
        & (imports.c.id < dataset.head)
    )
    with db.write() as connection:
        _check_agreed(connection, its, agreed)
        head = connection.scalar(select(func.max(imports.c.id)).where(earlier)) or 0
        before = Dataset(dataset.id, dataset.name, head, 0)
        changes = {
            "head": head,
            "size": connection.scalar(select(func.count()).select_from(posts).where(visible(before))),
        }
        connection.execute(update(datasets).filter_by(id=dataset.id).values(changes))
        connection.execute(update(imports).filter_by(id=dataset.head).values(state="rolling back"))
        started = connection.execute(select(imports.c.started_at).filter_by(id=dataset.head)).scalar_one()
        withdraw_questions(connection, dataset.id, started)
        if not head:  # Otherwise they stay, and show as out of date if they saw this import.
            connection.execute(delete(findings).filter_by(dataset_id=dataset.id))
        kept = revisions.c.dataset_id == dataset.id, revisions.c.import_id <= head
        last = connection.scalar(select(func.max(revisions.c.id)).where(*kept)) or 0
        _leave_audit(connection, dataset, its, last)
        # SQLite gives the ids of removed revisions again, and those posts must be searched too.
        for mark in watched_terms.c["texts_to", "photos_to"]:
            beyond = update(watched_terms).filter_by(dataset_id=dataset.id).where(mark > last)
            connection.execute(beyond.values({mark: last}))
        written = select(posts.c.revision_id).where(visible(dataset), posts.c.added_in == dataset.head)
        note_changes(connection, ChangeAction.UNDO_IMPORT, revisions.c.id.in_(written))


def rename_dataset(db: Database, dataset: Dataset, name: str) -> None:
    with db.write() as connection:
        # An import that failed may have left the name on a row that holds nothing.
        for (other,) in connection.execute(select(datasets.c.id).filter_by(name=name, head=0)).all():
            _retire(connection, other)
        if connection.scalar(select(datasets.c.id).filter_by(name=name)):
            raise BadInputError(f"There already is a data set named {name!r}.")
        connection.execute(update(datasets).filter_by(id=dataset.id).values(name=name))


def delete_dataset(db: Database, dataset: Dataset, agreed: int) -> None:
    """Its nameless row stays, so that no id is given twice and what was purged from it stays barred."""
    with db.write() as connection:
        _check_agreed(connection, _revisions_of(dataset, None), agreed)
        _retire(connection, dataset.id)


def being_removed(db: Database) -> dict[Dataset, list[int]]:
    """By data set, the imports that were undone or deleted and whose rows are still there."""
    query = (
        select(datasets, imports.c.id.label("import_id")).join_from(imports, datasets).where(BEING_REMOVED)
    )
    found: dict[Dataset, list[int]] = {}
    with db.read() as connection:
        for row in connection.execute(query):
            found.setdefault(to_dataset(row), []).append(row.import_id)
    return found


def is_deleted(dataset: Dataset) -> bool:
    return dataset.name == _retired_name(dataset.id)


def finish_deleting(db: Database, dataset: Dataset) -> None:
    """Remove the rows of a deleted data set."""
    for table in reversed(tables_with("dataset_id")):
        if table not in (imports, tombstones):
            delete_in_batches(db, table, table.c.dataset_id == dataset.id)
    with db.write() as connection:
        connection.execute(update(imports).filter_by(dataset_id=dataset.id).values(state="deleted"))


def _retired_name(dataset_id: int) -> str:
    # No user's name may hold a tab.
    return f"\t{dataset_id}"


def _retire(connection: Connection, dataset_id: int) -> None:
    gone = {"name": _retired_name(dataset_id), "head": 0, "size": 0, "about": ""}
    connection.execute(update(datasets).filter_by(id=dataset_id).values(gone))
    connection.execute(update(imports).filter_by(dataset_id=dataset_id).values(state="deleting", source=""))


def _revisions_of(dataset: Dataset, import_id: int | None) -> ColumnElement[bool]:
    its = revisions.c.dataset_id == dataset.id
    return its & (revisions.c.import_id == import_id) if import_id else its


def _decided(connection: Connection, its: ColumnElement[bool]) -> dict[str, int]:
    query = select(decisions.c.reviewer, func.count()).join_from(decisions, revisions)
    rows = connection.execute(
        query.where(its, decisions.c.import_id.is_(None)).group_by(decisions.c.reviewer)
    )
    return dict(sorted((name, count) for name, count in rows))


def _check_agreed(connection: Connection, its: ColumnElement[bool], agreed: int) -> None:
    if (found := sum(_decided(connection, its).values())) > agreed:
        raise BadInputError(
            f"This would now lose {found:,} of the reviewers' decisions, not {agreed:,}. Nothing was changed."
        )


def _leave_audit(connection: Connection, dataset: Dataset, its: ColumnElement[bool], last: int) -> None:
    """Those in line are a random part of their stratum, so it shrinks by the share of them that leaves."""
    leaving = audit_posts.c.position.in_(select(revisions.c.id).where(its))
    counts = select(audit_posts.c.stratum_id, func.count(), func.count().filter(~leaving))
    for stratum, had, left in connection.execute(
        counts.filter_by(dataset_id=dataset.id).group_by(audit_posts.c.stratum_id)
    ).all():
        if not left:
            connection.execute(delete(audit_strata).filter_by(id=stratum))
        elif left < had:
            size = connection.execute(select(audit_strata.c.posts).filter_by(id=stratum)).scalar_one()
            connection.execute(update(audit_strata).filter_by(id=stratum).values(posts=size * left // had))
    connection.execute(delete(audit_posts).where(leaving))
    beyond = update(audit_strata).filter_by(dataset_id=dataset.id).where(audit_strata.c.last_position > last)
    connection.execute(beyond.values(last_position=last))
