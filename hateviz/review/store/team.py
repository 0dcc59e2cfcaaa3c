"""Guidelines, the desk's settings, and queries about who decided what."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Column, Select, bindparam, exists, func, insert, select, union_all

from hateviz.core.label_rules import standing_votes
from hateviz.core.posts import Decision
from hateviz.database.columns import now
from hateviz.database.decisions import published, stands, to_decision
from hateviz.database.engine import Database, upsert
from hateviz.database.posts.datasets import Dataset
from hateviz.database.posts.reading import Posts
from hateviz.database.tables.posts import datasets, near_copies, posts, revisions
from hateviz.database.tables.review import check_answers, decisions, desk_settings, guidelines, spellings
from hateviz.review.store.eligibility import alive

_REVISIONS = (
    select(
        *revisions.c["id", "post_id", "number", "content_key"],
        near_copies.c.group_id,
        revisions.c.copy_key.is_(None),
    )
    .outerjoin_from(revisions, near_copies)
    .where(revisions.c.dataset_id == bindparam("dataset"), revisions.c.import_id <= bindparam("head"))
    .where(revisions.c.post_id.in_(bindparam("ids", expanding=True)))
    .order_by(revisions.c.number)
)
_AUTHORS = union_all(
    *(
        select(*table.c["id", "reviewer", "revision_id"]).where(
            table.c.dataset_id == bindparam("dataset"), table.c.id.in_(bindparam("ids", expanding=True))
        )
        for table in (decisions, check_answers)
    )
)


@dataclass(frozen=True, slots=True)
class Guidelines:
    version: int
    text: str
    author: str
    written_at: datetime


@dataclass(frozen=True, slots=True)
class Revision:
    """One version of a post's text and photo."""

    id: int
    post_id: str
    number: int
    content_key: str
    near_group: int | None
    erased: bool


class Reviewed(NamedTuple):
    """`group_id` is set for a post with near copies."""

    revision_id: int
    post_id: str
    group_id: int | None


def guideline_versions(source: Posts, *, most: int | None = None) -> list[Guidelines]:
    """Newest first."""
    query = select(*guidelines.c["version", "text", "author", "written_at"]).where(
        guidelines.c.dataset_id == source.dataset.id
    )
    with source.db.read() as connection:
        rows = connection.execute(query.order_by(guidelines.c.version.desc()).limit(most))
        return [Guidelines(*row) for row in rows]


def add_guidelines(db: Database, dataset: Dataset, text: str, author: str) -> int:
    latest = select(func.max(guidelines.c.version)).where(guidelines.c.dataset_id == dataset.id)
    with db.write() as connection:
        connection.execute(
            select(datasets.c.id).where(datasets.c.id == dataset.id).with_for_update(key_share=True)
        )
        version: int = (connection.scalar(latest) or 0) + 1
        row = {"dataset_id": dataset.id, "version": version, "text": text, "author": author}
        connection.execute(insert(guidelines).values(**row, written_at=now()))
    return version


def get_desk_settings(db: Database, dataset: Dataset) -> Any:
    with db.read() as connection:
        query = select(desk_settings.c.settings).where(desk_settings.c.dataset_id == dataset.id)
        return connection.scalar(query) or {}


def set_desk_settings(db: Database, dataset: Dataset, settings: dict[str, Any]) -> None:
    with db.write() as connection:
        statement = upsert(connection, desk_settings).values(dataset_id=dataset.id, settings=settings)
        connection.execute(
            statement.on_conflict_do_update(index_elements=["dataset_id"], set_={"settings": settings})
        )


def revisions_of(db: Database, dataset: Dataset, post_ids: Collection[str]) -> list[Revision]:
    """Every published revision of these posts, oldest first."""
    asked = {"dataset": dataset.id, "head": dataset.head, "ids": list(post_ids)}
    with db.read() as connection:
        rows: Iterable[Sequence[Any]] = connection.execute(_REVISIONS, asked)
        return [Revision(*row) for row in rows]


def texts_of(db: Database, revision_ids: Sequence[int]) -> dict[int, str]:
    return _by_revision(db, revisions.c.text, revision_ids)


def post_ids_of(db: Database, revision_ids: Sequence[int]) -> list[str]:
    found = _by_revision(db, revisions.c.post_id, revision_ids)
    return [found[revision_id] for revision_id in revision_ids]


def _by_revision(db: Database, column: Column[str], revision_ids: Sequence[int]) -> dict[int, str]:
    query = select(revisions.c.id, column)
    parts = (revision_ids[start : start + 2000] for start in range(0, len(revision_ids), 2000))
    with db.read() as connection:
        rows = (row for part in parts for row in connection.execute(query.where(revisions.c.id.in_(part))))
        return {revision_id: value for revision_id, value in rows}


def authors_of(db: Database, dataset: Dataset, decision_ids: Collection[str]) -> dict[str, tuple[str, int]]:
    """The reviewer and the revision id of each of these that is stored, also as the answer to a check."""
    with db.read() as connection:
        rows = connection.execute(_AUTHORS, {"dataset": dataset.id, "ids": list(decision_ids)})
        return {row.id: (row.reviewer, row.revision_id) for row in rows}


def reviewers_of(source: Posts) -> list[str]:
    query = select(decisions.c.reviewer).where(decisions.c.dataset_id == source.dataset.id).distinct()
    with source.db.read() as connection:
        return sorted(connection.scalars(query), key=str.casefold)


def active_reviewers(source: Posts) -> set[str]:
    """Everyone who has made a decision in the data set, and not only in an imported file."""
    made = exists().where(
        decisions.c.dataset_id == source.dataset.id,
        decisions.c.reviewer == spellings.c.name,
        decisions.c.import_id.is_(None),
    )
    with source.db.read() as connection:
        return set(connection.scalars(select(spellings.c.name).where(made)))


def shared_histories(source: Posts) -> Iterator[tuple[Reviewed, list[Decision]]]:
    """Each post that several people have reviewed, with its decisions."""
    dataset = source.dataset
    query = (
        select(decisions, revisions.c.post_id, near_copies.c.group_id)
        .select_from(decisions.join(revisions).outerjoin(near_copies))
        .join(posts, posts.c.revision_id == decisions.c.revision_id)
        .where(decisions.c.dataset_id == dataset.id, published(dataset), alive(dataset), posts.c.reviews > 1)
        .order_by(decisions.c.revision_id, decisions.c.sequence)
    )
    with source.db.read() as connection:
        for post, rows in groupby(connection.execute(query), attrgetter(*Reviewed._fields)):
            yield Reviewed(*post), [to_decision(row) for row in rows]


def shared_votes(source: Posts) -> Iterator[tuple[int, Decision]]:
    """The standing votes on those posts, with their revision ids."""
    for post, made in shared_histories(source):
        yield from ((post.revision_id, vote) for vote in standing_votes(made))


def activity(db: Database, dataset: Dataset, since: datetime) -> list[tuple[str, str, int | None, datetime]]:
    """Reviewer, action, label and time of each standing decision made here, and of each answer to a check."""
    decided, answered = (
        select(*table.c["reviewer", "action", "label", "made_at"]).where(
            table.c.dataset_id == dataset.id, table.c.made_at >= since
        )
        for table in (decisions, check_answers)
    )
    query = union_all(
        decided.where(decisions.c.import_id.is_(None), stands()), answered.where(~check_answers.c.undone)
    )
    with db.read() as connection:
        return [
            (reviewer, action, label, made_at)
            for reviewer, action, label, made_at in connection.execute(query)
        ]


def last_made_in(source: Posts, reviewer: str, queue: str, since: datetime) -> datetime | None:
    """When the reviewer last decided in a queue, unless that was an undo."""
    query = select(*decisions.c["made_at", "undoes"]).filter_by(
        dataset_id=source.dataset.id, reviewer=reviewer
    )
    query = query.where(decisions.c.made_at >= since, decisions.c.queue == queue)
    with source.db.read() as connection:
        last = connection.execute(query.order_by(decisions.c.made_at.desc()).limit(1)).first()
    return last.made_at if last and not last.undoes else None


def standing_between(
    db: Database, dataset: Dataset, reviewer: str, start: datetime, end: datetime
) -> list[tuple[int, str]]:
    """Revision id and decision id of what one reviewer decided from `start` up to, but not at, `end`."""
    query: Select[int, str] = select(decisions.c.revision_id, decisions.c.id).where(
        decisions.c.dataset_id == dataset.id,
        decisions.c.reviewer == reviewer,
        decisions.c.made_at >= start,
        decisions.c.made_at < end,
        published(dataset),
        stands(),
    )
    with db.read() as connection:
        return [(revision_id, decision_id) for revision_id, decision_id in connection.execute(query)]
