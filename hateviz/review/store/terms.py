"""A data set's watched terms, their matches, and how far the search for each has come."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, exists, func, select, tuple_, update

from hateviz.database.columns import now
from hateviz.database.engine import Database, upsert
from hateviz.database.posts.datasets import Dataset, to_dataset
from hateviz.database.tables.posts import datasets, imports, posts, revisions
from hateviz.database.tables.queues import term_matches, watched_terms
from hateviz.review.store.eligibility import alive

_MATCHES_ON = (
    select(term_matches.c.revision_id, watched_terms.c.term, term_matches.c.in_photo)
    .join_from(term_matches, watched_terms)
    .where(term_matches.c.revision_id.in_(bindparam("ids", expanding=True)))
    .order_by(watched_terms.c.id)
)


class Sweep(NamedTuple):
    """One of a term's four searches: of texts or of photos, among later posts or back through past ones."""

    photos: bool
    past: bool

    @property
    def mark(self) -> str:
        """The column that says how far it has come."""
        return f"{'photos' if self.photos else 'texts'}_{'from' if self.past else 'to'}"


# In the order of their urgency.
SWEEPS = [Sweep(photos, past) for photos in (False, True) for past in (False, True)]


@dataclass(frozen=True, slots=True)
class WatchedTerm:
    """`marks` holds the id of the last revision that each sweep has searched. A past one ends at 0."""

    id: int
    term: str
    key: str
    added_at: datetime
    marks: dict[Sweep, int]


class Searchable(NamedTuple):
    """A revision. It has no `photo` where its text already is the photo's lettering."""

    id: int
    import_id: int
    post_id: str
    text: str
    photo: str | None
    is_current: bool


def terms_of(db: Database, dataset: Dataset) -> list[WatchedTerm]:
    """Oldest first."""
    query = select(watched_terms).filter_by(dataset_id=dataset.id).order_by(watched_terms.c.id)
    with db.read() as connection:
        return [
            WatchedTerm(
                row.id, row.term, row.key, row.added_at, {each: getattr(row, each.mark) for each in SWEEPS}
            )
            for row in connection.execute(query)
        ]


def watched_datasets(db: Database) -> list[Dataset]:
    """Those that have a term."""
    query = select(datasets).where(datasets.c.head > 0, datasets.c.id.in_(select(watched_terms.c.dataset_id)))
    with db.read() as connection:
        return [to_dataset(row) for row in connection.execute(query)]


def insert_term(db: Database, dataset: Dataset, term: str, key: str) -> bool:
    """False if it is there already. Its sweeps start at the newest post, and go both ways."""
    with db.write() as connection:
        its = (
            revisions.c.dataset_id + 0 == dataset.id,
            revisions.c.import_id <= _held_head(connection, dataset),
        )
        newest = connection.scalar(
            select(revisions.c.id).where(*its).order_by(revisions.c.id.desc()).limit(1)
        )
        marks = {each.mark: (newest or 0) + each.past for each in SWEEPS}
        row = {"dataset_id": dataset.id, "term": term, "key": key, "added_at": now(), **marks}
        adding = upsert(connection, watched_terms).values(row).on_conflict_do_nothing()
        return connection.scalar(adding.returning(watched_terms.c.id)) is not None


def delete_term(db: Database, dataset: Dataset, key: str) -> bool:
    """Its matches go with it. False if there was none."""
    with db.write() as connection:
        return bool(
            connection.execute(delete(watched_terms).filter_by(dataset_id=dataset.id, key=key)).rowcount
        )


def revisions_beyond(
    db: Database, dataset: Dataset, mark: int | None, past: bool, most: int
) -> list[Searchable]:
    """The nearest first. Earlier revisions are among them, since undoing an import brings those back."""
    same = posts.c.revision_id == revisions.c.id
    transcribed = exists().where(same, posts.c.transcribed)
    photo = case((revisions.c.photo.is_not(None) & ~transcribed, revisions.c.photo))
    query = select(
        *revisions.c["id", "import_id", "post_id", "text"], photo, exists().where(same, alive(dataset))
    )
    # With "+ 0", the planner walks the ids and sorts nothing.
    query = query.where(revisions.c.dataset_id + 0 == dataset.id, revisions.c.import_id <= dataset.head)
    if mark is not None:
        query = query.where(revisions.c.id < mark if past else revisions.c.id > mark)
    query = query.order_by(revisions.c.id.desc() if past else revisions.c.id).limit(most)
    with db.read() as connection:
        return [Searchable._make(row) for row in connection.execute(query)]


def save_matches(
    db: Database,
    dataset: Dataset,
    sweep: Sweep,
    terms: Sequence[WatchedTerm],
    searched: Sequence[Searchable],
    matches: Collection[tuple[int, str]],
) -> None:
    """Store (revision id, term's key) pairs, and move the sweep past `searched`. With none, it has ended."""
    mark, reached = watched_terms.c[sweep.mark], searched[-1].id if searched else 0
    # A term may have been removed during the search, a post purged or an import undone.
    same = tuple_(*watched_terms.c["id", "added_at"]).in_([(each.id, each.added_at) for each in terms])
    kept = select(revisions.c.id).where(
        revisions.c.id.in_({revision_id for revision_id, _ in matches}), revisions.c.copy_key.is_not(None)
    )
    latest = select(imports.c.state).filter_by(id=max((each.import_id for each in searched), default=0))
    with db.write() as connection:
        _held_head(connection, dataset)
        if searched and connection.scalar(latest) != "published":
            return
        behind = mark > reached if sweep.past else mark < reached
        moved = update(watched_terms).where(same, behind).values({mark: reached})
        ids = {key: at for key, at in connection.execute(moved.returning(*watched_terms.c["key", "id"]))}
        present = set(connection.scalars(kept))
        if rows := [
            {"revision_id": at, "term_id": ids[key], "in_photo": sweep.photos, "dataset_id": dataset.id}
            for at, key in matches
            if at in present and key in ids
        ]:
            connection.execute(upsert(connection, term_matches).on_conflict_do_nothing(), rows)


def count_matches(db: Database, dataset: Dataset) -> dict[int, int]:
    """By a term's id, the posts that hold it."""
    query = (
        select(term_matches.c.term_id, func.count(term_matches.c.revision_id.distinct()))
        .where(term_matches.c.dataset_id == dataset.id)
        .where(exists().where(posts.c.revision_id == term_matches.c.revision_id, alive(dataset)))
    )
    with db.read() as connection:
        return {
            term_id: count for term_id, count in connection.execute(query.group_by(term_matches.c.term_id))
        }


def matches_on(db: Database, revision_ids: Collection[int]) -> dict[int, dict[str, set[bool]]]:
    """By revision id and term: False for a match in the text, and True for one in the photo."""
    found: dict[int, dict[str, set[bool]]] = defaultdict(dict)
    with db.read() as connection:
        for revision_id, term, in_photo in connection.execute(_MATCHES_ON, {"ids": list(revision_ids)}):
            found[revision_id].setdefault(term, set()).add(in_photo)
    return dict(found)


def _held_head(connection: Connection, dataset: Dataset) -> int:
    """The data set's head now. No import is published or undone until the transaction ends."""
    query = select(datasets.c.head).filter_by(id=dataset.id).with_for_update(read=True)
    return int(connection.execute(query).scalar_one())
