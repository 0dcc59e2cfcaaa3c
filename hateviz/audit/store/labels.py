"""Count a data set's labels, and read the test labels and the scores that may judge a model."""

from collections.abc import Collection, Container, Iterator, Sequence
from datetime import date, datetime
from functools import partial
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    and_,
    func,
    or_,
    select,
)

from hateviz.core.posts import Action, Split
from hateviz.database.columns import listed
from hateviz.database.engine import Database
from hateviz.database.models import StoredModel
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.posts.groups import evidence_key_of
from hateviz.database.posts.samples import in_sample
from hateviz.database.tables.audit import audit_posts
from hateviz.database.tables.models import scores
from hateviz.database.tables.posts import near_copies, posts, revisions
from hateviz.database.tables.review import decisions

_BATCH = 2000


def count_labels(db: Database, dataset: Dataset) -> tuple[int, int]:
    """How many posts have a current label, and how many of those are hate."""
    query = select(func.count(posts.c.label), func.sum(posts.c.label)).where(visible(dataset))
    with db.read() as connection:
        labelled, hate = connection.execute(query).one()
    return labelled, hate or 0


def labels_by_split(db: Database, dataset: Dataset, only: str | None = None) -> dict[str, tuple[int, int]]:
    """How many posts each split has, and how many of them have a label."""
    query = select(posts.c.split, func.count(), func.count(posts.c.label)).where(visible(dataset))
    if only:
        query = query.where(posts.c.split == (None if only == "none" else only))
    with db.read() as connection:
        rows = connection.execute(query.group_by(posts.c.split))
        return {split or "none": (size, labelled) for split, size, labelled in rows}


def dev_drawn_from(db: Database, dataset: Dataset) -> list[str]:
    """The splits from which posts went to dev because a reviewer had labelled them."""
    query = select(posts.c.given_split).where(
        visible(dataset),
        posts.c.split == Split.DEV.value,
        posts.c.given_split.is_distinct_from(Split.DEV.value),
        posts.c.original_label.is_(None),
    )
    with db.read() as connection:
        return [split or "none" for split in connection.scalars(query.distinct())]


def labels_by_day(db: Database, dataset: Dataset) -> list[tuple[date, int, int]]:
    """(day, label, posts) over the labelled posts that have a time."""
    keys = func.date(posts.c.time), posts.c.label
    query = select(*keys, func.count()).where(visible(dataset), *(key.is_not(None) for key in keys))
    with db.read() as connection:
        rows = connection.execute(query.group_by(*keys))
        return [(date.fromisoformat(str(day)), label, count) for day, label, count in rows]


class AlikeInTest(NamedTuple):
    """How many test posts have these labels."""

    original: int | None
    current: int | None
    reviewed: bool
    audited: bool
    posts: int


def count_test_labels(db: Database, dataset: Dataset, audited: Collection[int]) -> list[AlikeInTest]:
    with db.read() as connection:
        is_audited = posts.c.revision_id.in_(listed(connection.dialect.name, list(audited)))
        labels, reviewed = (posts.c.original_label, posts.c.label), (posts.c.reviews > 0).label("reviewed")
        query = select(*labels, reviewed, is_audited.label("audited"), func.count())
        query = query.where(_in_test(dataset)).group_by(*labels, "reviewed", "audited")
        return [AlikeInTest(*row) for row in connection.execute(query)]


class LabelsOfTestPost(NamedTuple):
    """It is `copied` if any other revision has the same content."""

    revision_id: int
    original: int | None
    current: int | None
    evidence_key: str
    copied: bool


def labels_in_test(db: Database, dataset: Dataset, share: float) -> list[LabelsOfTestPost]:
    copy = revisions.alias("copy_of")
    copied = select(copy.c.id).where(copy.c.copy_key == revisions.c.copy_key, copy.c.id != revisions.c.id)
    columns = posts.c.revision_id, posts.c.original_label, posts.c.label, evidence_key_of(revisions)
    query = select(*columns, copied.exists()).join_from(posts, revisions)
    with db.read() as connection:
        query = query.where(_in_test(dataset), *in_sample(connection, dataset, share))
        return [LabelsOfTestPost(*row) for row in connection.execute(query.order_by(posts.c.position)).all()]


def unlearned_scores(
    db: Database, model: StoredModel, revision_ids: Sequence[int], uncopied: Container[int] = ()
) -> dict[int, float | None]:
    """By revision, where there is a score. None if the model trained on the post or on a copy of it.

    Name the revisions that are known to be `uncopied`, which spares looking for their copies.
    """
    copy, its = revisions.alias("copy_of"), scores.alias("its")
    learned = select(copy.c.id).where(
        copy.c.copy_key == revisions.c.copy_key,
        select(its.c.trained_on)
        .where(its.c.revision_id == copy.c.id, its.c.model_id == model.id)
        .correlate(copy)
        .scalar_subquery(),
    )
    with db.read() as connection:
        among = partial(listed, connection.dialect.name)
        query = select(*scores.c["revision_id", "score", "trained_on"]).filter_by(model_id=model.id)
        rows = connection.execute(query.where(scores.c.revision_id.in_(among(list(revision_ids))))).all()
        found = {at: None if trained_on else score for at, score, trained_on in rows}
        doubtful = revisions.c.id.in_(among([at for at in found if at not in uncopied]))
        found.update(
            dict.fromkeys(connection.scalars(select(revisions.c.id).where(doubtful, learned.exists())))
        )
    return found


def scores_of_reviewed(db: Database, model: StoredModel, revision_ids: Collection[int]) -> dict[int, float]:
    """Those that cannot come from a post's review: out of fold, or by a model that is older than the review.

    A file of scores may have learned from exported labels, and does not say so.
    """
    earlier = select(decisions.c.id).where(
        decisions.c.revision_id == scores.c.revision_id, decisions.c.received_at < model.created_at
    )
    innocent = or_(scores.c.out_of_fold, and_(~scores.c.trained_on, ~earlier.exists()))
    query = select(scores.c.revision_id, scores.c.judged).where(scores.c.model_id == model.id, innocent)
    found: dict[int, float] = {}
    with db.read() as connection:
        for batch in _batches(list(revision_ids)):
            found |= {at: score for at, score in connection.execute(query.where(batch))}
    return found


def scores_of_learned_groups(
    db: Database, model: StoredModel, revision_ids: Collection[int]
) -> dict[int, float | None]:
    """For each post of a group of near copies that the model trained on: the group's out-of-fold score.

    A fold holds whole groups, so that is what the model would say had it never met the group.
    """
    with db.read() as connection:
        asked = near_copies.c.revision_id.in_(listed(connection.dialect.name, list(revision_ids)))
        members = connection.execute(select(near_copies).where(asked)).all()
        groups = listed(connection.dialect.name, list({row.group_id for row in members}))
        query = (
            select(near_copies.c.group_id, func.avg(scores.c.judged).filter(scores.c.out_of_fold))
            .join_from(near_copies, scores, scores.c.revision_id == near_copies.c.revision_id)
            .where(near_copies.c.group_id.in_(groups), scores.c.model_id == model.id, scores.c.trained_on)
            .group_by(near_copies.c.group_id)
        )
        learned = {group: score for group, score in connection.execute(query)}
    return {row.revision_id: learned[row.group_id] for row in members if row.group_id in learned}


def count_learned(db: Database, dataset: Dataset, model: StoredModel) -> int:
    query = select(func.count()).where(
        scores.c.model_id == model.id, scores.c.dataset_id == dataset.id, scores.c.trained_on
    )
    with db.read() as connection:
        return int(connection.execute(query).scalar_one())


def count_trainable(db: Database, dataset: Dataset, since: datetime | None = None) -> int:
    """Labelled posts outside test and the audit sample. With `since`, those that got a label after it."""
    audited = select(audit_posts.c.position).where(
        audit_posts.c.dataset_id == dataset.id, audit_posts.c.held_out
    )
    query = select(func.count()).where(
        visible(dataset),
        posts.c.label.is_not(None),
        posts.c.split.is_distinct_from(Split.TEST.value),
        posts.c.position.not_in(audited),
    )
    if since:
        decided = select(decisions.c.revision_id).where(
            decisions.c.dataset_id == dataset.id,
            decisions.c.received_at > since,
            decisions.c.action.in_((Action.VOTE, Action.ADJUDICATE)),
        )
        query = query.where(posts.c.revision_id.in_(decided))
    with db.read() as connection:
        return int(connection.execute(query).scalar_one())


def _in_test(dataset: Dataset) -> ColumnElement[bool]:
    return and_(visible(dataset), posts.c.split == Split.TEST.value)


def _batches(revision_ids: Sequence[int]) -> Iterator[ColumnElement[bool]]:
    for start in range(0, len(revision_ids), _BATCH):
        yield scores.c.revision_id.in_(revision_ids[start : start + _BATCH])
