"""The SQL of the audit sample: drawing posts, and the labels that count for them.

Whoever lines posts up or draws them holds the data set's lock.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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

from hateviz.core.posts import Action, Decision
from hateviz.database.decisions import published_by_now, to_decision
from hateviz.database.engine import Database
from hateviz.database.models import StoredModel
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.tables.audit import audit_posts, audit_strata
from hateviz.database.tables.models import scores
from hateviz.database.tables.posts import posts, revisions, tombstones
from hateviz.database.tables.review import decisions

# Ways of labelling in which no model picks the post.
_UNCHOSEN = ("file", "api", "all", "page")
_ANSWERS = (Action.VOTE, Action.ADJUDICATE, Action.UNSURE, Action.ESCALATE)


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


def _next_rank(connection: Connection, dataset: Dataset) -> int:
    last = connection.scalar(select(func.max(audit_posts.c.rank)).filter_by(dataset_id=dataset.id))
    return 0 if last is None else int(last) + 1


def _drawn(dataset: Dataset) -> ColumnElement[bool]:
    return and_(
        audit_posts.c.dataset_id == dataset.id,
        audit_posts.c.rank.is_not(None),
        posts.c.position == audit_posts.c.position,
        visible(dataset),
    )
