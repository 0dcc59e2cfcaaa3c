"""The SQL of the audit: drawing posts, the labels that count for them, and what a verdict reads.

Whoever lines posts up or draws them holds the data set's lock.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    and_,
    bindparam,
    func,
    insert,
    or_,
    select,
    update,
)

from hateviz.core.posts import Action, Decision, Split
from hateviz.database.columns import listed
from hateviz.database.decisions import published_by_now, to_decision
from hateviz.database.engine import Database
from hateviz.database.models import StoredModel
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.posts.groups import evidence_key_of
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.posts.samples import in_sample
from hateviz.database.tables.audit import audit_posts, audit_strata
from hateviz.database.tables.models import scores
from hateviz.database.tables.posts import near_copies, posts, revisions, tombstones
from hateviz.database.tables.review import decisions

# Ways of labelling in which no model picks the post.
_UNCHOSEN = ("file", "api", "all", "page")
_ANSWERS = (Action.VOTE, Action.ADJUDICATE, Action.UNSURE, Action.ESCALATE)
_BATCH = 2000


class Stratum(NamedTuple):
    """Posts that arrived together and share a band of scores, and so are drawn at one rate."""

    id: int
    inherited: bool
    last_position: int
    band: int
    posts: int
    rate: float
    since: int
    last_key: float


def strata_of(db: Database, dataset: Dataset) -> list[Stratum]:
    query = select(*audit_strata.c[Stratum._fields]).filter_by(dataset_id=dataset.id)
    with db.read() as connection:
        return [Stratum(*row) for row in connection.execute(query)]


class PurgedDraw(NamedTuple):
    """A post that was in line and has been purged. It has a `rank` if it was drawn."""

    stratum_id: int
    rank: int | None
    label: int | None


def purged_from_line(db: Database, dataset: Dataset) -> list[PurgedDraw]:
    ids = select(tombstones.c.post_id).filter_by(dataset_id=dataset.id)
    erased = select(revisions.c.id).where(revisions.c.dataset_id == dataset.id, revisions.c.post_id.in_(ids))
    its = and_(posts.c.dataset_id == dataset.id, posts.c.position == audit_posts.c.position)
    label = select(posts.c.label).where(its).order_by(posts.c.id.desc()).limit(1).scalar_subquery()
    query = select(audit_posts.c.stratum_id, audit_posts.c.rank, label).where(
        audit_posts.c.position.in_(erased), ~select(posts.c.id).where(its, visible(dataset)).exists()
    )
    with db.read() as connection:
        return [PurgedDraw(*row) for row in connection.execute(query)]


def newcomers(
    db: Database, dataset: Dataset, model: StoredModel | None, *, with_unscored: bool
) -> list[tuple[int, float | None]]:
    """The position and score of each post that is not in line yet, in order.

    Without `with_unscored`, the list ends where the model's scores do.
    """
    lined_up = select(func.coalesce(func.max(audit_strata.c.last_position), 0)).filter_by(
        dataset_id=dataset.id, inherited=False
    )
    its_score = and_(scores.c.revision_id == posts.c.revision_id, scores.c.model_id == (model and model.id))
    inherited = select(audit_posts.c.position).where(audit_posts.c.position == posts.c.position).exists()
    query = select(posts.c.position, scores.c.judged).outerjoin_from(posts, scores, its_score)
    with db.read() as connection:
        query = query.where(visible(dataset), posts.c.position > connection.scalar(lined_up), ~inherited)
        if not with_unscored:
            its = select(func.max(scores.c.revision_id)).filter_by(
                model_id=model and model.id, dataset_id=dataset.id
            )
            query = query.where(posts.c.position <= (connection.scalar(its) or 0))
        return [(position, score) for position, score in connection.execute(query.order_by(posts.c.position))]


def latest_scores(db: Database, dataset: Dataset, model: StoredModel, most: int) -> list[float]:
    query = select(scores.c.judged).filter_by(model_id=model.id, dataset_id=dataset.id)
    with db.read() as connection:
        return list(connection.scalars(query.order_by(scores.c.revision_id.desc()).limit(most)))


def line_up(
    db: Database, dataset: Dataset, strata: Sequence[tuple[Mapping[str, Any], Mapping[int, float]]]
) -> None:
    """Each stratum comes with the keys of its posts, by position."""
    with db.write() as connection:
        common = {"dataset_id": dataset.id, "inherited": False, "since": _next_rank(connection, dataset)}
        for fields, keys in strata:
            added = connection.scalar(
                insert(audit_strata).values(common | {**fields}).returning(audit_strata.c.id)
            )
            if rows := [{"position": position, "key": key} for position, key in keys.items()]:
                waiting = insert(audit_posts).values(dataset_id=dataset.id, stratum_id=added, held_out=False)
                connection.execute(waiting, rows)


def draw(db: Database, dataset: Dataset, more: int) -> int:
    """Draw until `more` posts that nobody has reviewed are among the drawn, and count those."""
    in_line = (
        select(audit_posts.c.position, audit_posts.c.key, posts.c.reviews)
        .join_from(audit_posts, posts, and_(posts.c.position == audit_posts.c.position, visible(dataset)))
        .where(audit_posts.c.dataset_id == dataset.id, audit_posts.c.rank.is_(None))
        .order_by(audit_posts.c.key)
    )
    held_out = 0
    with db.write() as connection:
        while held_out < more:
            size = max(100, more - held_out)
            line = connection.execute(in_line.limit(size + 1)).all()
            drawn: list[dict[str, Any]] = []
            first = _next_rank(connection, dataset)
            # With no post left in line, the draw has reached every key.
            for post, reach in zip(line[:size], [*(row.key for row in line[1:]), 1.0], strict=False):
                if held_out < more:
                    held_out += not post.reviews
                    drawn.append(
                        {
                            "at": post.position,
                            "rank": first + len(drawn),
                            "reach": reach,
                            "held_out": not post.reviews,
                        }
                    )
            if not drawn:
                break
            connection.execute(update(audit_posts).where(audit_posts.c.position == bindparam("at")), drawn)
    return held_out


def whole_line(db: Database, dataset: Dataset) -> list[Mapping[Any, Any]]:
    """The row of `audit_posts` of every post that is in line or drawn."""
    query = select(audit_posts).join(
        posts, and_(posts.c.position == audit_posts.c.position, visible(dataset))
    )
    with db.read() as connection:
        return list(connection.execute(query.where(audit_posts.c.dataset_id == dataset.id)).mappings())


def posts_up_to(db: Database, dataset: Dataset, position: int) -> tuple[int, str | None]:
    """How many posts lie up to a position, and the id of the last."""
    its = visible(dataset), posts.c.position <= position
    last = select(revisions.c.post_id).join_from(posts, revisions).order_by(posts.c.position.desc())
    with db.read() as connection:
        count = connection.execute(select(func.count()).where(*its)).scalar_one()
        return count, connection.scalar(last.where(*its).limit(1))


def restore_line(
    db: Database, dataset: Dataset, strata: Sequence[tuple[Mapping[str, Any], Sequence[Mapping[str, Any]]]]
) -> None:
    """Each stratum comes with its rows of `audit_posts`."""
    with db.write() as connection:
        for fields, rows in strata:
            stratum = (
                insert(audit_strata).values(dataset_id=dataset.id, **fields).returning(audit_strata.c.id)
            )
            added = connection.scalar(stratum)
            connection.execute(insert(audit_posts).values(dataset_id=dataset.id, stratum_id=added), rows)


def count_held_out(db: Database, dataset: Dataset) -> int:
    query = select(func.count()).where(audit_posts.c.dataset_id == dataset.id, audit_posts.c.held_out)
    with db.read() as connection:
        # Only a drawn post is held out. Saying so spares reading the thousands that are still in line.
        return int(connection.execute(query.where(audit_posts.c.rank >= 0)).scalar_one())


@dataclass(frozen=True, slots=True)
class Drawn:
    """`decisions` are those that count for the audit, and every undo."""

    stored: StoredPost
    stratum_id: int
    rank: int
    reach: float
    held_out: bool
    decisions: list[Decision]


def counts_for_audit(made: FromClause) -> ColumnElement[bool]:
    """A correction made because a model disagreed, or with its score in sight, would favour that model."""
    blind = and_(made.c.queue.in_(_UNCHOSEN), made.c.seen_score.is_(None))
    # A file's votes have a queue of their own, unless hateviz exported them with their history.
    return and_(published_by_now(made), or_(made.c.queue.in_(("audit", "disputes")), blind))


def drawn_posts(source: Posts) -> list[Drawn]:
    """In the order of the draw."""
    members = select(posts.c.id, *audit_posts.c["stratum_id", "rank", "reach", "held_out"])
    members = members.where(_drawn(source.dataset)).order_by(audit_posts.c.rank)
    counted = select(decisions).where(
        decisions.c.revision_id.in_(select(posts.c.revision_id).where(_drawn(source.dataset))),
        or_(counts_for_audit(decisions), decisions.c.action == Action.UNDO.value),
    )
    made: dict[int, list[Decision]] = defaultdict(list)
    found = []
    with source.db.read() as connection:
        for row in connection.execute(counted.order_by(decisions.c.sequence)).all():
            made[row.revision_id].append(to_decision(row))
        rows = connection.execute(members).all()
        for start in range(0, len(rows), 2000):
            part = rows[start : start + 2000]
            for stored, row in zip(source.load(connection, [row[0] for row in part]), part, strict=True):
                found.append(Drawn(stored, row[1], row[2], row[3], row[4], made[stored.revision_id]))
    return found


def unanswered(db: Database, dataset: Dataset) -> list[str]:
    """The ids of the posts that wait for a blind label, in the order of the draw. A skipped post waits."""
    undo = decisions.alias()
    undone = select(undo.c.id).where(
        undo.c.revision_id == decisions.c.revision_id, undo.c.undoes == decisions.c.id
    )
    answers = select(decisions.c.id).where(
        decisions.c.revision_id == posts.c.revision_id,
        decisions.c.action.in_(_ANSWERS),
        counts_for_audit(decisions),
        ~undone.exists(),
    )
    query = select(revisions.c.post_id).where(
        _drawn(dataset), audit_posts.c.held_out, revisions.c.id == posts.c.revision_id, ~answers.exists()
    )
    with db.read() as connection:
        return list(connection.scalars(query.order_by(audit_posts.c.rank)))


def count_after(db: Database, dataset: Dataset, position: int) -> int:
    if not position:
        return dataset.size
    query = select(func.count()).where(visible(dataset), posts.c.position > position)
    with db.read() as connection:
        return int(connection.execute(query).scalar_one())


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


def _next_rank(connection: Connection, dataset: Dataset) -> int:
    last = connection.scalar(select(func.max(audit_posts.c.rank)).filter_by(dataset_id=dataset.id))
    return 0 if last is None else int(last) + 1


def _in_test(dataset: Dataset) -> ColumnElement[bool]:
    return and_(visible(dataset), posts.c.split == Split.TEST.value)


def _drawn(dataset: Dataset) -> ColumnElement[bool]:
    return and_(
        audit_posts.c.dataset_id == dataset.id,
        audit_posts.c.rank.is_not(None),
        posts.c.position == audit_posts.c.position,
        visible(dataset),
    )


def _batches(revision_ids: Sequence[int]) -> Iterator[ColumnElement[bool]]:
    for start in range(0, len(revision_ids), _BATCH):
        yield scores.c.revision_id.in_(revision_ids[start : start + _BATCH])
