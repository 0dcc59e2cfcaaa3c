"""The SQL of trends: counts by day, and samples of a period's texts."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, func, select

from hateviz.core.filters import PostFilter
from hateviz.core.posts import Action
from hateviz.database.columns import listed
from hateviz.database.decisions import published, stands
from hateviz.database.models import StoredModel
from hateviz.database.posts.datasets import visible
from hateviz.database.posts.matching import POSTED_AT, matching
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import in_sample
from hateviz.database.tables.models import scores
from hateviz.database.tables.posts import near_copies, posts, revisions
from hateviz.database.tables.review import decisions


class Counts(NamedTuple):
    """Of the posts of one day or period.

    `judged` flags have a reviewer's label, which for the `overturned` is not hate. `queued` posts reach the
    review threshold, and `unreached` posts came after the audit sample's last draw.
    """

    posts: int = 0
    scored: int = 0
    flagged: int = 0
    judged: int = 0
    overturned: int = 0
    queued: int = 0
    labelled: int = 0
    hate: int = 0
    unreached: int = 0


def counts_by_day(source: Posts, model: StoredModel, review_from: float, reached: int) -> dict[date, Counts]:
    """Only days that have posts. `reached` is the last position that the audit sample speaks for."""
    flagged = scores.c.judged >= model.threshold
    judged = and_(flagged, posts.c.reviews > 0, ~posts.c.disputed, posts.c.label.is_not(None))
    count = func.count()
    with source.db.read() as connection:
        day = _day(connection, POSTED_AT).label("day")
        query = matching(connection, source.dataset, PostFilter(model=model.name)).select(
            day,
            count,
            func.count(scores.c.judged),
            count.filter(flagged),
            count.filter(judged),
            count.filter(judged, posts.c.label == 0),
            count.filter(scores.c.judged >= review_from),
            func.count(posts.c.label),
            count.filter(posts.c.label == 1),
            count.filter(posts.c.position > reached),
        )
        return {_as_date(day): Counts(*rest) for day, *rest in connection.execute(query.group_by("day"))}


def cleared_by_day(source: Posts, model: StoredModel, review_from: float) -> list[tuple[date, int]]:
    """How many posts that reach the review threshold had their first review on each day."""
    answers = Action.VOTE, Action.ADJUDICATE, Action.UNSURE
    first = (
        select(decisions.c.revision_id, func.min(decisions.c.made_at).label("made_at"))
        .where(decisions.c.dataset_id == source.dataset.id, decisions.c.action.in_(answers))
        .where(published(source.dataset), stands())
        .group_by(decisions.c.revision_id)
        .subquery()
    )
    with source.db.read() as connection:
        days = _day(connection, POSTED_AT).label("posted"), _day(connection, first.c.made_at).label("decided")
        query = (
            select(*days, func.count())
            .join_from(first, posts, posts.c.revision_id == first.c.revision_id)
            .join(scores, and_(scores.c.revision_id == posts.c.revision_id, scores.c.model_id == model.id))
            # "+ 0" keeps the planner from starting at the scores.
            .where(visible(source.dataset), scores.c.judged + 0 >= review_from)
        )
        rows = connection.execute(query.group_by("posted", "decided"))
        return [(max(_as_date(posted), _as_date(decided)), count) for posted, decided, count in rows]


def days_of(source: Posts, positions: Sequence[int]) -> list[date]:
    """The day of each of these posts."""
    with source.db.read() as connection:
        wanted = posts.c.position.in_(listed(connection.dialect.name, list(positions)))
        query = select(posts.c.position, _day(connection, POSTED_AT)).where(visible(source.dataset), wanted)
        found = {position: _as_date(day) for position, day in connection.execute(query)}
    return [found[position] for position in positions]


def sampled_texts(source: Posts, which: PostFilter, share: float) -> list[tuple[date, str]]:
    """The day and the text of a share of the filter's posts. Of near copies, only the first is given."""
    its = revisions.alias("its")
    with source.db.read() as connection:
        query = matching(connection, source.dataset, which).select(
            near_copies.c.group_id,
            its.c.copy_key,
            _day(connection, POSTED_AT),
            func.substr(its.c.text, 1, 2000),
        )
        query = query.join(its, its.c.id == posts.c.revision_id)
        query = query.outerjoin(near_copies, near_copies.c.revision_id == posts.c.revision_id)
        rows = connection.execute(query.where(*in_sample(connection, source.dataset, share)))
        latest_first = sorted(rows, key=lambda row: row[2], reverse=True)
    return list({group or key: (_as_date(day), text) for group, key, day, text in latest_first}.values())


def _day(connection: Connection, moment: ColumnElement[Any]) -> ColumnElement[Any]:
    # SQLite keeps a time as text, and its `date` rounds the last instant of a day up.
    return func.substr(moment, 1, 10) if connection.dialect.name == "sqlite" else func.date(moment)


def _as_date(day: str | date) -> date:
    return date.fromisoformat(str(day))
