"""Find a queue's next posts, and count what is left of it. Nothing here writes."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, exists, func, select, true, tuple_

from hateviz.database.columns import now
from hateviz.database.decisions import stands
from hateviz.database.engine import Database
from hateviz.database.posts.matching import Matching, matching, without_idle_models
from hateviz.database.tables.audit import audit_posts
from hateviz.database.tables.models import scores, suspects
from hateviz.database.tables.posts import imports, posts, revisions, selected_posts
from hateviz.database.tables.queues import complaints, term_matches
from hateviz.database.tables.review import decisions, leases
from hateviz.review.store.eligibility import (
    Condition,
    Requester,
    alive,
    available,
    awaits_a_reviewer,
    in_audit_sample,
    in_other_tab,
    in_share,
    passes,
    wanted,
)
from hateviz.review.store.queues import AUDIT, BY_SCORE, Queue

_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Ending:
    """Why a queue has nothing more for a reviewer."""

    held: int
    in_other_tabs: int
    skipped: int


@dataclass(frozen=True, slots=True)
class _IndexScan:
    """Posts in the order of one index. A post's place in the queue is `sign * (key - origin)`."""

    query: Select[Any]
    key: ColumnElement[Any]
    sign: int = 1
    origin: float = 0


def find_next(
    db: Database,
    queue: Queue,
    requester: Requester,
    *,
    size: int,
    after: float | None,
    besides: Collection[int],
    newer_than: int | None = None,
) -> tuple[list[int], float | None]:
    """Revision ids in the queue's order, from the place `after` on, and the place of the last.

    The place only saves passing over finished posts again. Posts before it may have come free since.
    In an order by score, revisions `newer_than` one are found wherever they sort.
    """
    free = available(queue, requester) & posts.c.revision_id.not_in(besides)
    placed: list[tuple[float, int]] = []
    with db.read() as connection:
        begun = _begun(connection, queue, free, size)
        for stream in _streams(_members(connection, queue, in_order=True), queue):
            query = stream.query.add_columns(stream.key).where(free)
            if after is not None and newer_than is not None and queue.order in BY_SCORE:
                query = query.where(_from_place(stream, after) | (scores.c.revision_id > newer_than))
            elif after is not None:
                query = query.where(_from_place(stream, after))
            rows = connection.execute(
                query.order_by(stream.key if stream.sign > 0 else stream.key.desc()).limit(size)
            )
            placed += [(stream.sign * (key - stream.origin), revision_id) for revision_id, key in rows]
    placed = sorted(entry for entry in placed if entry[1] not in begun)[: size - len(begun)]
    reached = [place for place, _ in placed] + ([] if after is None else [after])
    return [*begun, *(revision_id for _, revision_id in placed)], max(reached, default=None)


def last_position(db: Database, queue: Queue) -> int:
    query = select(func.max(posts.c.position)).where(posts.c.dataset_id == queue.dataset.id)
    with db.read() as connection:
        return connection.scalar(query) or 0


def ending(db: Database, queue: Queue, requester: Requester) -> Ending:
    """What became of the posts that a queue has left: held by others, in another tab, or skipped."""
    leased = posts.c.revision_id.in_(select(leases.c.revision_id).where(leases.c.tab != requester.tab))
    skips = select(decisions.c.revision_id).where(
        decisions.c.dataset_id == queue.dataset.id,
        decisions.c.reviewer == requester.reviewer,
        decisions.c.action.in_(passes(queue.finish)),
    )
    forgiven = Requester(requester.reviewer, requester.tab, skips_since=now())
    with db.read() as connection:
        members = _among_few(_members(connection, queue), queue)
        waiting = members.where(leased, wanted(queue, requester), ~available(queue, requester))
        in_other_tabs = connection.execute(waiting.where(in_other_tab(requester))).scalar_one()
        skipped = members.where(
            posts.c.revision_id.in_(skips), ~wanted(queue, requester), wanted(queue, forgiven)
        )
        return Ending(
            held=max(0, connection.execute(waiting).scalar_one() - in_other_tabs),
            in_other_tabs=in_other_tabs,
            skipped=connection.execute(skipped).scalar_one(),
        )


def count_left(db: Database, queue: Queue, requester: Requester) -> int:
    """Posts that the queue still wants from this reviewer, held by others or not."""
    with db.read() as connection:
        members = _members(connection, queue)
        if queue.finish == "ruling" or queue.order in ("watched", "reported"):
            waiting = members.select(func.count()).where(wanted(queue, requester))
            return int(connection.execute(waiting).scalar_one())
        # Only a post with a decision can be finished, so the costly condition runs on those alone.
        decided = select(decisions.c.revision_id).where(decisions.c.dataset_id == queue.dataset.id)
        some = _among_few(members, queue).where(posts.c.revision_id.in_(decided))
        touched = connection.execute(some.where(*members.conditions[1:])).scalar_one()
        unfinished = connection.execute(some.where(wanted(queue, requester))).scalar_one()
        whole = len(members.conditions) == 1 and queue.order == "position"
        total = queue.dataset.size if whole else members.count(connection)
        return max(0, int(total - touched + unfinished))


def waiting_since(db: Database, queue: Queue) -> datetime | None:
    """When the oldest post that the queue still wants was imported."""
    with db.read() as connection:
        waiting = _members(connection, queue).select(posts.c.revision_id).where(wanted(queue, Requester("")))
        oldest = connection.scalar(waiting.order_by(posts.c.position).limit(1))
        its_import = select(revisions.c.import_id).where(revisions.c.id == oldest).scalar_subquery()
        since: datetime | None = connection.scalar(
            select(imports.c.started_at).where(imports.c.id == its_import)
        )
    return since


def count_done(db: Database, queue: Queue, reviewer: str) -> dict[str, int]:
    """For this queue and the audit sample: the posts on which this reviewer has a decision that stands."""
    query = select(decisions.c.queue, func.count(decisions.c.revision_id.distinct())).where(
        decisions.c.dataset_id == queue.dataset.id,
        decisions.c.queue.in_((queue.name, AUDIT)),
        decisions.c.reviewer == reviewer,
        stands(),
    )
    with db.read() as connection:
        return {name: count for name, count in connection.execute(query.group_by(decisions.c.queue))}


def wanted_blind(db: Database, audit: Queue, requester: Requester, row_ids: Collection[int]) -> set[int]:
    """Those of these rows of `posts` that the audit sample still wants from this reviewer."""
    drawn = select(posts.c.id).where(posts.c.id.in_(row_ids), in_audit_sample())
    with db.read() as connection:
        if connection.scalar(drawn.limit(1)) is None:
            return set()
        return set(connection.scalars(drawn.where(wanted(audit, requester))))


def members_among(db: Database, queue: Queue, revision_ids: Collection[int]) -> set[int]:
    """Those of these posts that belong to the queue, finished or not."""
    with db.read() as connection:
        members = _members(connection, queue)
        query = select(posts.c.revision_id).select_from(members.source).where(*members.conditions[1:])
        return set(
            connection.scalars(query.where(alive(queue.dataset), posts.c.revision_id.in_(revision_ids)))
        )


def _members(connection: Connection, queue: Queue, *, in_order: bool = False) -> Matching:
    by_score = queue.order in BY_SCORE
    which = queue.which if by_score else without_idle_models(queue.which)
    found = matching(connection, queue.dataset, which, scored=by_score, by_score=by_score and in_order)
    if queue.order == "audit":
        source = found.source.join(audit_posts, audit_posts.c.position == posts.c.position)
        drawn = audit_posts.c.dataset_id == queue.dataset.id, audit_posts.c.held_out.is_(true())
        return Matching(source, (*found.conditions, *drawn), found.label)
    if queue.order == "watched":
        return Matching(posts.join(term_matches, _first_match(queue)), (alive(queue.dataset),), found.label)
    if queue.order == "reported":
        return Matching(posts.join(complaints, _first_complaint(queue)), found.conditions, found.label)
    if queue.order != "suspect":
        return found
    source = found.source.join(suspects, suspects.c.revision_id == posts.c.revision_id)
    doubts = suspects.c.dataset_id == queue.dataset.id, suspects.c.suggested != suspects.c.label
    return Matching(source, (*found.conditions, *doubts), found.label)


def _first_match(queue: Queue) -> Condition:
    """Joins each post to only one of its matches."""
    other = term_matches.alias()
    earlier = tuple_(*other.c["term_id", "in_photo"]) < tuple_(*term_matches.c["term_id", "in_photo"])
    return and_(
        term_matches.c.dataset_id == queue.dataset.id,
        term_matches.c.revision_id == posts.c.revision_id,
        ~exists().where(other.c.revision_id == term_matches.c.revision_id, earlier).correlate(term_matches),
    )


def _first_complaint(queue: Queue) -> Condition:
    """Joins each post to the complaint that has waited longest."""
    other = complaints.alias()
    earlier = (
        other.c.position == complaints.c.position,
        other.c.id < complaints.c.id,
        awaits_a_reviewer(other),
    )
    return and_(
        complaints.c.dataset_id == queue.dataset.id,
        complaints.c.position == posts.c.position,
        awaits_a_reviewer(complaints),
        ~exists().where(*earlier).correlate(complaints, posts),
    )


def _among_few(members: Matching, queue: Queue) -> Select[Any]:
    """A count of the queue's members and begun posts, to which the caller adds a short list of revisions."""
    belongs = and_(true(), *members.conditions[1:])
    if queue.overlaps:
        belongs |= _is_begun(queue)
    return select(func.count()).select_from(members.source).where(alive(queue.dataset), belongs)


def _streams(members: Matching, queue: Queue) -> list[_IndexScan]:
    query = members.select(posts.c.revision_id)
    if queue.order == "position":
        return [_IndexScan(query, posts.c.position)]
    if queue.order == "suspect":
        return [_IndexScan(query, suspects.c.score, -1)]
    if queue.order == "audit":
        # The posts that are still in line have no rank, and SQLite would read them all first.
        return [_IndexScan(query.where(audit_posts.c.rank >= 0), audit_posts.c.rank)]
    if queue.order == "watched":
        return [_IndexScan(query, term_matches.c.revision_id)]
    if queue.order == "reported":
        return [_IndexScan(query, complaints.c.id)]
    if queue.order == "selection":
        chosen = (
            selected_posts.c.selection_id == queue.which.selection,
            selected_posts.c.position == posts.c.position,
        )
        return [_IndexScan(query.where(*chosen), selected_posts.c.rank)]
    assert members.threshold is not None
    query = query.where(scores.c.dataset_id == queue.dataset.id)
    if queue.order in ("highest", "lowest"):
        return [_IndexScan(query, scores.c.judged, -1 if queue.order == "highest" else 1)]
    outwards = 1 if queue.order == "uncertain" else -1
    score, threshold = scores.c.judged, members.threshold
    return [
        _IndexScan(query.where(score >= threshold), score, outwards, threshold),
        _IndexScan(query.where(score < threshold), score, -outwards, threshold),
    ]


def _from_place(stream: _IndexScan, place: float) -> Condition:
    key = stream.origin + stream.sign * (place - _ROUNDING)
    if isinstance(stream.key.type.python_type(), int):
        return stream.key >= int(key)
    return stream.key >= key if stream.sign > 0 else stream.key <= key


def _begun(connection: Connection, queue: Queue, free: Condition, size: int) -> list[int]:
    if not queue.overlaps:
        return []
    query = select(posts.c.revision_id).where(_is_begun(queue), alive(queue.dataset), free)
    return list(connection.scalars(query.limit(size)))


def _is_begun(queue: Queue) -> Condition:
    """The post has some of its reviews. A first vote may have taken it out of the queue's filter."""
    voted = select(decisions.c.revision_id).where(
        decisions.c.dataset_id == queue.dataset.id, decisions.c.queue == queue.name
    )
    return and_(posts.c.revision_id.in_(voted), posts.c.reviews > 0, in_share(queue.share))
