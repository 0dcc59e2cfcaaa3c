"""Store users' reports and appeals, and find them again. `database.decisions` keeps their status in step."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Row, select

from hateviz.core.complaints import UNANSWERED, Complaint
from hateviz.core.errors import NotFoundError
from hateviz.core.posts import Action
from hateviz.database.decisions import COMPLAINTS_ON, lock_revisions, published, stands
from hateviz.database.engine import Database, upsert
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.tables.posts import posts, revisions
from hateviz.database.tables.queues import complaints
from hateviz.database.tables.review import decisions
from hateviz.review.store.eligibility import alive, awaits_a_reviewer

_FIELDS = ("kind", "reference", "reason", "received_at", "status")
_UNANSWERED_ON = COMPLAINTS_ON.where(complaints.c.status.in_(UNANSWERED))


def add_complaint(
    db: Database, dataset: Dataset, revision_id: int, key: str, complaint: Complaint
) -> tuple[Complaint, bool]:
    """The post's complaint of this kind and key, and whether it is new."""
    its_post = select(posts.c.position).where(posts.c.revision_id == revision_id, alive(dataset))
    with db.write() as connection:
        lock_revisions(connection, dataset.id, [revision_id])
        if (position := connection.scalar(its_post)) is None:
            raise NotFoundError(f"The post has just left {dataset.name!r}.")
        row = {name: getattr(complaint, name) for name in _FIELDS}
        adding = upsert(connection, complaints).values(
            dataset_id=dataset.id, position=position, key=key, **row
        )
        is_new = connection.scalar(adding.on_conflict_do_nothing().returning(complaints.c.id)) is not None
        stored = select(complaints).filter_by(position=position, kind=complaint.kind, key=key)
        return _complaint(connection.execute(stored).one()), is_new


def unanswered_on(
    db: Database, dataset: Dataset, revision_ids: Collection[int]
) -> dict[int, list[Complaint]]:
    """By the id of their post's current revision, the oldest first."""
    with db.read() as connection:
        rows = connection.execute(_UNANSWERED_ON, {"head": dataset.head, "ids": list(revision_ids)})
        return _grouped(rows, "revision_id")


def changed_by(db: Database, dataset: Dataset, decision_ids: Collection[str]) -> dict[str, list[Complaint]]:
    """By the id of the decision that gave them their present status."""
    query = (
        select(complaints).filter_by(dataset_id=dataset.id).where(complaints.c.changed_by.in_(decision_ids))
    )
    with db.read() as connection:
        return _grouped(connection.execute(query), "changed_by")


def deciders_of(db: Database, dataset: Dataset, post_ids: Collection[str]) -> dict[str, set[str]]:
    """By post, who has a decision that stands on any of its revisions. A skip is none."""
    query = (
        select(revisions.c.post_id, decisions.c.reviewer)
        .join_from(revisions, decisions)
        .where(revisions.c.dataset_id == dataset.id, revisions.c.post_id.in_(post_ids))
        .where(published(dataset), stands(), decisions.c.action != Action.SKIP.value)
    )
    found: dict[str, set[str]] = {post_id: set() for post_id in post_ids}
    with db.read() as connection:
        for post_id, reviewer in connection.execute(query):
            found[post_id].add(reviewer)
    return found


def longest_waiting(db: Database, dataset: Dataset, most: int) -> list[str]:
    """The ids of the posts of the oldest `most` complaints that await a reviewer."""
    query = (
        select(revisions.c.post_id)
        .join_from(complaints, posts, complaints.c.position == posts.c.position)
        .join(revisions, revisions.c.id == posts.c.revision_id)
        .where(complaints.c.dataset_id == dataset.id, visible(dataset), awaits_a_reviewer(complaints))
    )
    with db.read() as connection:
        return list(dict.fromkeys(connection.scalars(query.order_by(complaints.c.id).limit(most))))


def _grouped(rows: Iterable[Row[Any]], column: str) -> dict[Any, list[Complaint]]:
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.id):
        found[getattr(row, column)].append(_complaint(row))
    return dict(found)


def _complaint(row: Row[Any]) -> Complaint:
    return Complaint(**{name: getattr(row, name) for name in _FIELDS})
