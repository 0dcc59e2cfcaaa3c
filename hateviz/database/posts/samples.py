"""Labels, scores and posts for analyses: all that match a filter, or a fixed sample where they are many.

A `share` below 1 picks the same revisions every time, and a smaller share picks among a larger one's.

It also knows which content is held out for testing, and the dev splits that were drawn.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    Select,
    func,
    literal,
    select,
    update,
)

from hateviz.core.filters import PostFilter
from hateviz.core.lazy import np
from hateviz.core.posts import Split
from hateviz.database.columns import listed
from hateviz.database.engine import Database
from hateviz.database.models import StoredModel
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.posts.groups import evidence_key_of
from hateviz.database.posts.matching import matching, other_scores, without_idle_models
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.tables.models import MEMORISED, scores
from hateviz.database.tables.posts import datasets, imports, posts, revisions
from hateviz.database.tables.review import decisions

_WHEEL = 2**32
# The golden ratio of the wheel: consecutive ids land evenly on it, and no pattern in a file lines up.
_STEP = 2654435769
_BATCH = 2000
# Looking an id up takes about as long as testing this many posts' ids.
_TESTS_A_LOOKUP = {"sqlite": 4, "postgresql": 20}


class ScoreCount(NamedTuple):
    """`score` is the judged one. `memorised` posts trained the model and have no out-of-fold score."""

    score: float
    own_score: float
    out_of_fold: bool
    label: int
    original_label: int | None
    memorised: bool
    evidence_key: str
    posts: int


@dataclass(frozen=True, slots=True)
class SampledPost:
    stored: StoredPost
    memorised: bool
    signals: Mapping[str, float]


def score_counts(
    source: Posts, which: PostFilter, share: float = 1.0, *, for_threshold: bool = False
) -> list[ScoreCount]:
    """How many of the filter's labelled posts have each judged score, label and group of near copies.

    `for_threshold` leaves out memorised posts, and copies of any data set's test posts.
    """
    its, labels = revisions.alias("its"), posts.c["label", "original_label"]
    keys = (
        *scores.c["judged", "score", "out_of_fold"],
        *labels,
        MEMORISED,
        evidence_key_of(its).label("evidence"),
    )
    with source.db.read() as connection:
        query = matching(connection, source.dataset, which, scored=True).select(*keys, func.count())
        query = query.join(its, its.c.id == posts.c.revision_id)
        query = query.where(posts.c.label.is_not(None), *in_sample(connection, source.dataset, share))
        if for_threshold:
            query = query.where(~MEMORISED, ~has_a_test_copy())
        return [ScoreCount(*row) for row in connection.execute(query.group_by(*keys))]


def posts_by_score(
    source: Posts, which: PostFilter, share: float = 1.0, *, for_threshold: bool = False
) -> dict[float, int]:
    """How many of the filter's posts have each judged score. `for_threshold` leaves out test copies."""
    with source.db.read() as connection:
        query = matching(connection, source.dataset, which, scored=True).select(scores.c.judged, func.count())
        query = query.where(*in_sample(connection, source.dataset, share)).group_by(scores.c.judged)
        if for_threshold:
            query = query.where(~has_a_test_copy())
        return {score: count for score, count in connection.execute(query)}


def recent_flow(source: Posts, window: timedelta) -> tuple[float, timedelta]:
    """How many posts came in the `window` up to the latest one, and how long they took to come.

    It goes by the posts' own times where most have one, and otherwise by when they were imported.
    """
    its, size = visible(source.dataset), source.dataset.size
    with source.db.read() as connection:
        timed = connection.execute(select(func.count(posts.c.time)).where(its)).scalar_one()
        rows: FromClause = posts
        moment, stands_for = posts.c.time, size / max(1, timed)
        if 2 * timed < size:
            rows = posts.join(revisions).join(imports, imports.c.id == revisions.c.import_id)
            moment, stands_for = imports.c.started_at, 1.0
        if not (last := connection.scalar(select(func.max(moment)).select_from(rows).where(its))):
            return 0, timedelta()
        recent = select(func.count(), func.count(moment.distinct()), func.min(moment)).select_from(rows)
        count, moments, first = connection.execute(recent.where(its, moment > last - window)).one()
    # Ten dates lie nine days apart, and stand for ten days.
    return count * stands_for, (last - first) * moments / max(1, moments - 1)


def sample_posts(source: Posts, which: PostFilter, share: float = 1.0) -> list[SampledPost]:
    """In the data set's order. Where the filter names models, only posts that they have scored."""
    of_the_score = *scores.c["judged", "score", "out_of_fold", "signals"], MEMORISED
    with source.db.read() as connection:
        query = matching(connection, source.dataset, which, scored=bool(which.model)).select(
            posts.c.id,
            other_scores.c.judged if which.other_model else None,
            *(of_the_score if which.model else [None] * len(of_the_score)),
        )
        rows = connection.execute(query.where(*in_sample(connection, source.dataset, share))).all()
        sampled = []
        for start in range(0, len(rows), 2000):
            part = rows[start : start + 2000]
            for stored, row in zip(source.load(connection, [row[0] for row in part]), part, strict=True):
                _, stored.other_score, stored.score, own, out_of_fold, signals, memorised = row
                stored.own_score = own if out_of_fold else None
                sampled.append(SampledPost(stored, bool(memorised), signals or {}))
    return sorted(sampled, key=lambda each: each.stored.position)


def sample_revisions(source: Posts, which: PostFilter, share: float) -> set[int]:
    with source.db.read() as connection:
        query = matching(connection, source.dataset, without_idle_models(which)).select(posts.c.revision_id)
        return set(connection.scalars(query.where(*in_sample(connection, source.dataset, share))))


def stored_scores(source: Posts, model: StoredModel, most: int) -> int:
    """Up to `most`. Counts replaced revisions too, which makes it an upper bound that needs no join."""
    its = scores.c.model_id == model.id, scores.c.dataset_id == source.dataset.id
    # The order names an index, without which PostgreSQL reads past every other model's scores.
    some = select(scores.c.judged).where(*its).order_by(scores.c.judged).limit(most)
    query = select(func.count()).select_from(some.subquery())
    with source.db.read() as connection:
        return int(connection.execute(query).scalar_one())


def labels_version(source: Posts) -> str:
    """Changes whenever the data set's posts or labels may have."""
    latest = select(func.max(decisions.c.sequence)).where(decisions.c.dataset_id == source.dataset.id)
    with source.db.read() as connection:
        return f"{source.dataset.head}.{source.dataset.size}.{connection.scalar(latest) or 0}"


def some_signals(source: Posts, model: StoredModel, most: int) -> list[Mapping[str, float]]:
    """Looked up by evenly spaced revision ids, so that the cost does not grow with the data set."""
    theirs = (scores.c.model_id == model.id) & (scores.c.dataset_id + 0 == source.dataset.id)
    with source.db.read() as connection:
        ids = select(posts.c.position).where(posts.c.dataset_id == source.dataset.id).limit(1)
        first, last = (
            connection.scalar(ids.order_by(end)) or 0 for end in (posts.c.position, posts.c.position.desc())
        )
        wanted = range(first, last + 1, (last - first) // most + 1)
        return list(
            connection.scalars(select(scores.c.signals).where(theirs, scores.c.revision_id.in_(wanted)))
        )


def held_out_copies(db: Database, among: Collection[str] | None = None) -> set[str]:
    """The copy keys of every data set's test posts, or those `among` a few thousand keys at most."""
    query = _test_copy_keys()
    if among is not None:
        query = query.where(query.selected_columns.copy_key.in_(among))
    with db.read() as connection:
        return set(connection.scalars(query))


def has_a_test_copy() -> ColumnElement[bool]:
    """The same rule, as a condition on a row of `posts`."""
    own, keys = revisions.alias("own"), _test_copy_keys()
    same = own.c.id == posts.c.revision_id, keys.selected_columns.copy_key == own.c.copy_key
    return keys.where(*same).correlate(posts).exists()


def move_to_dev(db: Database, dataset: Dataset, revision_ids: Sequence[int]) -> None:
    """In one transaction, since half a dev split would count as drawn."""
    with db.write() as connection:
        for start in range(0, len(revision_ids), _BATCH):
            chosen = posts.c.revision_id.in_(revision_ids[start : start + _BATCH])
            still_there = posts.c.removed_in > dataset.head
            connection.execute(update(posts).where(chosen, still_there).values(split=Split.DEV.value))


def in_sample(connection: Connection, dataset: Dataset, share: float) -> list[ColumnElement[Any]]:
    """The conditions on `posts` that keep this share of them."""
    if share >= 1:
        return []
    cut = int(share * _WHEEL)
    dialect = connection.dialect.name
    first = connection.scalar(select(func.min(posts.c.position)).where(posts.c.dataset_id == dataset.id))
    last = connection.scalar(select(func.max(revisions.c.id)))
    if first and last and share * (last - first) < dataset.size / _TESTS_A_LOOKUP[dialect]:
        ids = np.arange(first, last + 1, dtype=np.uint64)
        return [posts.c.revision_id.in_(listed(dialect, ids[ids * _STEP % _WHEEL < cut].tolist()))]
    step, wheel, most = (literal(value, BigInteger) for value in (_STEP, _WHEEL, cut - 1))
    # PostgreSQL expects few rows from a range, and looks up their scores. With one bound it reads them all.
    return [(posts.c.revision_id * step % wheel).between(0, most)]


def _test_copy_keys() -> Select[str]:
    held, its = posts.alias("held"), revisions.alias("its")
    return (
        select(its.c.copy_key)
        .join_from(held, its)
        .join(datasets, datasets.c.id == held.c.dataset_id)
        .where(held.c.split == Split.TEST.value, held.c.added_in <= datasets.c.head)
        .where(held.c.removed_in > datasets.c.head)
    )
