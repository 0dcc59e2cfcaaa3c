"""Read posts: one, a page, a count, or all of them in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, Select, func, select, tuple_

from hateviz.core.answers import marks_of
from hateviz.core.errors import NotFoundError
from hateviz.core.filters import EVERYTHING, PostFilter
from hateviz.core.posts import Answers, Post, Split
from hateviz.database.engine import Database
from hateviz.database.posts.datasets import Dataset
from hateviz.database.posts.matching import Matching, matching, other_scores, without_idle_models
from hateviz.database.posts.photo_files import PhotoFiles
from hateviz.database.posts.search import MatchRange, next_matches, ranges_ahead
from hateviz.database.schemes import no_unless_hate
from hateviz.database.tables.models import models, scores
from hateviz.database.tables.posts import near_copies, post_tags, posts, revisions, selected_posts, tags

Order = Literal["position", "highest", "lowest", "uncertain", "selection"]
# Where a page ended: its last post's sort value and tie-breaker.
Cursor = tuple[float, int]
_SPLITS: Mapping[str | None, Split | None] = {None: None} | {split.value: split for split in Split}


@dataclass(slots=True)
class StoredPost:
    """`post` carries the current label.

    `score` and `other_score` are the judged scores of the filter's models. Where `score` is an
    out-of-fold one, `own_score` is what the model itself gives.
    """

    post: Post
    revision_id: int
    revision: int
    position: int
    original_label: int | None
    original_answers: Answers
    given_split: Split | None
    notes: Mapping[str, str]
    reviews: int
    adjudicated: bool
    disputed: bool
    escalated: bool
    flagged: bool
    score: float | None = None
    other_score: float | None = None
    own_score: float | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Page:
    """Some posts, and where the next page starts."""

    posts: list[StoredPost]
    next: Cursor | None


class Posts:
    """The posts of one data set."""

    def __init__(self, db: Database, photos: PhotoFiles, dataset: Dataset) -> None:
        self.db, self.photos, self.dataset = db, photos, dataset

    def get(self, post_id: str, *, model: str | None = None) -> StoredPost:
        if found := self.page(PostFilter(ids=(post_id,), model=model)).posts:
            return found[0]
        raise NotFoundError(f"{self.dataset.name!r} has no post with the id {post_id!r}.")

    def by_id(self, ids: Sequence[str], *, model: str | None = None) -> dict[str, StoredPost]:
        """Ids that the data set lacks are left out."""
        parts = (tuple(ids[start : start + 2000]) for start in range(0, len(ids), 2000))
        pages = (self.page(PostFilter(ids=part, model=model), size=len(part)) for part in parts)
        return {stored.post.id: stored for page in pages for stored in page.posts}

    def count(self, which: PostFilter = EVERYTHING, *, most: int | None = None) -> int:
        """With `most`, a filter's count stops there, which spares reading a million rows."""
        with self.db.read() as connection:
            near = next_matches(connection, self.dataset, which.search, gaps=True) if most else None
            counted = self._count(connection, which, most, near)
            return self._count(connection, which, most) if near and counted != most else counted

    def page(
        self,
        which: PostFilter = EVERYTHING,
        *,
        order: Order = "position",
        after: Cursor | None = None,
        size: int = 50,
        skip: int = 0,
    ) -> Page:
        """Orders by score leave out posts that the filter's model has not scored.

        `skip` reads past that many posts, so it suits a page's number, and `after` a long walk.
        """
        with self.db.read() as connection:
            passed, wanted = after[1] if after else 0, skip + size + 1
            ranges = ranges_ahead(connection, self.dataset, which.search, passed, wanted)
            for near in chain(ranges if order == "position" else (), [None]):
                chosen = self._choose(connection, which, order, after, wanted, near)[skip:]
                if len(chosen) > size:
                    break
            loaded = self.load(connection, [row[0] for row in chosen[:size]])
            own = _own_scores(connection, which.model, loaded) if which.model else {}
        for stored, row in zip(loaded, chosen, strict=False):
            stored.score, stored.other_score, stored.own_score = row[1], row[2], own.get(stored.revision_id)
        return Page(loaded, (chosen[size - 1][3], chosen[size - 1][-1]) if len(chosen) > size else None)

    def batches(self, which: PostFilter = EVERYTHING, *, size: int = 2000) -> Iterator[list[StoredPost]]:
        """Every matching post in order, with no transaction left open between batches."""
        page = self.page(which, size=size)
        while page.posts:
            yield page.posts
            if page.next is None:
                return
            page = self.page(which, after=page.next, size=size)

    def all(self, which: PostFilter = EVERYTHING) -> list[StoredPost]:
        return [stored for batch in self.batches(which) for stored in batch]

    def load(self, connection: Connection, row_ids: Sequence[int]) -> list[StoredPost]:
        """The rows of `posts` with these ids, in the order given."""
        rows = {row[0]: row for row in connection.execute(_IN_FULL.where(posts.c.id.in_(row_ids)))}
        if_not_hate = no_unless_hate(connection, self.dataset.id)
        loaded = [self._stored(rows[row_id], if_not_hate) for row_id in row_ids]
        tagged = tags_at(connection, self.dataset, [stored.position for stored in loaded])
        for stored in loaded:
            stored.tags = tagged.get(stored.position, ())
        return loaded

    def _count(
        self, connection: Connection, which: PostFilter, most: int | None, within: MatchRange | None = None
    ) -> int:
        found = matching(connection, self.dataset, without_idle_models(which), within=within)
        if len(found.conditions) == 1:
            return self.dataset.size
        if most is not None:
            some = found.select(posts.c.id).limit(most).subquery()
            return int(connection.execute(select(func.count()).select_from(some)).scalar_one())
        return found.count(connection)

    def _choose(
        self,
        connection: Connection,
        which: PostFilter,
        order: Order,
        after: Cursor | None,
        size: int,
        within: MatchRange | None = None,
    ) -> list[Row[*tuple[Any, ...]]]:
        """Row ids, scores and sort keys, from the indexes alone. Only a page's own rows are read in full."""
        by_score = order not in ("position", "selection")
        found = matching(connection, self.dataset, which, scored=by_score, by_score=by_score, within=within)
        keys = _sort_keys(order, found, which)
        query = found.select(
            posts.c.id,
            scores.c.judged if which.model else None,
            other_scores.c.judged if which.other_model else None,
            *keys,
        )
        if by_score:
            query = query.where(scores.c.dataset_id == self.dataset.id)
        if after is not None:
            here, last = (tuple_(*keys), tuple_(*after)) if len(keys) > 1 else (keys[0], after[1])
            query = query.where(here < last if order == "highest" else here > last)
        if order == "uncertain":
            sides = _outwards(query, found.threshold or 0, after[0] if after else 0)
            rows = (row for side in sides for row in connection.execute(side.limit(size)))
            return sorted(rows, key=lambda row: tuple(row[3:]))[:size]
        query = query.order_by(*(key.desc() if order == "highest" else key for key in keys))
        return list(connection.execute(query.limit(size)))

    def _stored(self, row: Sequence[Any], if_not_hate: Answers) -> StoredPost:
        # Unpacked by place, which is several times faster than by name over a million rows.
        _, post_id, text, digest, split, label, answers, time, meta, transcribed, group, *rest = row
        photo = self.photos.photo(digest) if digest else None
        marks = marks_of(answers) if answers else None
        if label == 0:
            answers.update(if_not_hate)
        post = Post(
            post_id, text, photo, _SPLITS[split], label, answers, time, meta, marks, transcribed, group
        )
        fields: list[Any] = [post, *rest[1:6], _SPLITS[rest[0]], *rest[6:]]
        return StoredPost(*fields)


_IN_FULL = select(
    posts.c.id,
    *revisions.c["post_id", "text", "photo"],
    *posts.c["split", "label", "answers", "time", "meta", "transcribed"],
    near_copies.c.group_id,
    *posts.c["given_split", "revision_id"],
    revisions.c.number,
    *posts.c["position", "original_label", "original_answers"],
    *posts.c["notes", "reviews", "adjudicated", "disputed", "escalated", "flagged"],
).select_from(posts.join(revisions).outerjoin(near_copies, near_copies.c.revision_id == posts.c.revision_id))


def tag_names(connection: Connection, dataset: Dataset) -> dict[int, str]:
    """By id, in the order in which they were first used."""
    query = select(tags.c.id, tags.c.name).where(tags.c.dataset_id == dataset.id).order_by(tags.c.id)
    return {row.id: row.name for row in connection.execute(query)}


def tags_at(connection: Connection, dataset: Dataset, positions: Sequence[int]) -> dict[int, tuple[str, ...]]:
    """By position, for the posts that have any."""
    found: dict[int, tuple[str, ...]] = {}
    if names := tag_names(connection, dataset):
        query = select(post_tags).where(post_tags.c.position.in_(positions)).order_by(post_tags.c.tag_id)
        for row in connection.execute(query):
            found[row.position] = (*found.get(row.position, ()), names[row.tag_id])
    return found


def _own_scores(connection: Connection, model: str, loaded: Sequence[StoredPost]) -> dict[int, float]:
    """By revision, where an out-of-fold score stands for them. No index holds them, so they come last."""
    its = scores.c.model_id == select(models.c.id).where(models.c.name == model).scalar_subquery()
    query = select(scores.c.revision_id, scores.c.score).where(
        its, scores.c.revision_id.in_([stored.revision_id for stored in loaded]), scores.c.out_of_fold
    )
    return {row.revision_id: row.score for row in connection.execute(query)}


def _outwards(
    query: Select[*tuple[Any, ...]], threshold: float, passed: float
) -> list[Select[*tuple[Any, ...]]]:
    """No index holds the distance to a threshold, but the one on scores can be walked away from it."""
    near = max(passed - 1e-9, 0)
    return [
        query.where(scores.c.judged >= threshold + near).order_by(scores.c.judged, scores.c.revision_id),
        query.where(scores.c.judged < threshold - near).order_by(
            scores.c.judged.desc(), scores.c.revision_id
        ),
    ]


def _sort_keys(order: Order, found: Matching, which: PostFilter) -> tuple[ColumnElement[Any], ...]:
    if order == "selection" and which.selection is not None:
        same = selected_posts.c.selection_id == which.selection, selected_posts.c.position == posts.c.position
        return select(selected_posts.c.rank).where(*same).correlate(posts).scalar_subquery(), posts.c.position
    if order == "uncertain":
        return func.abs(scores.c.judged - found.threshold), scores.c.revision_id
    if order in ("highest", "lowest"):
        return scores.c.judged, scores.c.revision_id
    return (posts.c.position,)
