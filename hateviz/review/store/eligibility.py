"""SQL conditions on `posts`: does a queue still need this post, and may this reviewer have it?"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Integer,
    and_,
    bindparam,
    case,
    exists,
    func,
    literal,
    or_,
    select,
    true,
)

from hateviz.audit.store.sample import counts_for_audit
from hateviz.core.complaints import UNANSWERED
from hateviz.core.posts import Action
from hateviz.database.columns import Moment, now
from hateviz.database.decisions import published_by_now, stands
from hateviz.database.posts.datasets import Dataset
from hateviz.database.tables.audit import audit_posts
from hateviz.database.tables.posts import posts
from hateviz.database.tables.queues import complaints, term_matches, watched_terms
from hateviz.database.tables.review import NEEDS_A_LEAD, decisions, leases
from hateviz.review.store.queues import AUDIT, WATCHED, Finish, Queue

LEASE = timedelta(minutes=5)
# A tab renews its leases every ten seconds. After this long without, its reviewer's other tabs may take them.
SILENCE = timedelta(seconds=30)

Condition = ColumnElement[bool]
_made, _later = decisions.alias("made"), decisions.alias("later")
_versions, _complaints, _matches = posts.alias(), complaints.alias(), term_matches.alias()
_SPREAD, _RANGE = 2654435761, 2**32


@dataclass(frozen=True, slots=True)
class Requester:
    """One reviewer's browser tab. Skips made before `skips_since` no longer keep a post away."""

    reviewer: str
    tab: str = ""
    connection: str = ""
    skips_since: datetime | None = None


class _Rules(NamedTuple):
    """What finishes a post in a queue. Its conditions are kept: they take longer to build than to run."""

    dataset_id: int
    name: str
    finish: Finish
    made_at: datetime | None
    overlap: tuple[int, float] | None


def alive(dataset: Dataset) -> Condition:
    """`datasets.visible`, for looking up a few posts: it hides the data set's index from the planner."""
    return and_(
        posts.c.dataset_id + 0 == dataset.id,
        posts.c.added_in <= dataset.head,
        posts.c.removed_in > dataset.head,
    )


def wanted(queue: Queue, requester: Requester) -> Condition:
    """The queue needs another decision on the post, and this reviewer has not made theirs."""
    return _is_open(_rules(queue), requester, leased_too=False)


def available(queue: Queue, requester: Requester) -> Condition:
    """`wanted`, counting the votes that other reviewers' leases promise when the statement runs."""
    return _is_open(_rules(queue), requester, leased_too=True)


@lru_cache
def in_audit_sample() -> Condition:
    return exists().where(audit_posts.c.position == posts.c.position, audit_posts.c.held_out).correlate(posts)


def awaits_a_reviewer(rows: FromClause) -> Condition:
    """For a post's complaints. One that went to a lead comes back if an edit has ended the post's dispute."""
    with_a_lead = or_(posts.c.disputed, posts.c.escalated, posts.c.flagged)
    return and_(rows.c.status.in_(UNANSWERED), or_(rows.c.status == "open", ~with_a_lead))


def passes(finish: Finish) -> list[str]:
    """The actions that only put a post off. A dispute that a lead is unsure of still needs a ruling."""
    return [Action.SKIP.value] + ([Action.UNSURE.value] if finish == "ruling" else [])


def in_other_tab(requester: Requester) -> Condition:
    mine = leases.c.reviewer == requester.reviewer, leases.c.tab != requester.tab
    return exists().where(_lease_outlasts(LEASE - SILENCE), *mine).correlate(posts)


def _lease_outlasts(span: timedelta) -> Condition:
    moment = bindparam(None, callable_=lambda: now() + span, type_=Moment)
    return and_(leases.c.revision_id == posts.c.revision_id, leases.c.expires_at > moment)


def _rules(queue: Queue) -> _Rules:
    overlap = (queue.reviews, queue.share) if queue.overlaps else None
    return _Rules(queue.dataset.id, queue.name, queue.finish, queue.made_at, overlap)


@lru_cache(1024)
def _is_open(queue: _Rules, requester: Requester, *, leased_too: bool) -> Condition:
    undecided = and_(_unsettled(queue), ~_dealt_with(queue, requester))
    if not leased_too:
        return undecided & (_votes(queue) < _needed(queue))
    others = select(func.count()).where(_lease_outlasts(timedelta()), leases.c.reviewer != requester.reviewer)
    promised = _votes(queue) + others.correlate(posts).scalar_subquery()
    return and_(undecided, promised < _needed(queue), ~in_other_tab(requester))


@lru_cache
def _unsettled(queue: _Rules) -> Condition:
    if queue.finish == "ruling":
        return and_(NEEDS_A_LEAD)
    if queue.finish == "answer":
        waiting = _complaints.c.position == posts.c.position, awaits_a_reviewer(_complaints)
        return exists().where(*waiting).correlate(posts)
    if queue.finish in ("own", "blind"):
        escalated_here = exists().where(_in_force(queue), _made.c.action == Action.ESCALATE.value)
        return or_(~posts.c.escalated, ~escalated_here.correlate(posts))
    return and_(~posts.c.adjudicated, ~posts.c.escalated)


def _dealt_with(queue: _Rules, requester: Requester) -> Condition:
    # Whoever passed a post to a lead is done with it, also as a post of the audit sample.
    in_force = _in_force(queue, or_escalated=queue.finish == "blind")
    conditions = [in_force, _made.c.reviewer == requester.reviewer]
    if queue.finish == "ruling":
        # A ruling takes the post out by itself, and a later vote or escalation must bring it back.
        conditions.append(_made.c.action != Action.ADJUDICATE.value)
    if requester.skips_since:
        conditions.append(
            or_(_made.c.action.not_in(passes(queue.finish)), _made.c.received_at > requester.skips_since)
        )
    return exists().where(*conditions).correlate(posts)


@lru_cache
def _votes(queue: _Rules) -> ColumnElement[Any]:
    """Standing votes made in this workspace. Those that came in a file do not finish a post."""
    if queue.finish in ("ruling", "answer"):
        return literal(0, Integer)
    withdrawn = exists().where(
        _later.c.revision_id == _made.c.revision_id,
        _later.c.reviewer == _made.c.reviewer,
        _later.c.action == Action.UNSURE.value,
        _later.c.made_at > _made.c.made_at,
        stands(_later),
    )
    voters = select(func.count(_made.c.reviewer.distinct())).where(
        _in_force(queue), _made.c.import_id.is_(None), _made.c.action == Action.VOTE.value, ~withdrawn
    )
    return case((posts.c.reviews == 0, 0), else_=voters.correlate(posts).scalar_subquery())


def _needed(queue: _Rules) -> ColumnElement[Any]:
    if not queue.overlap:
        return literal(1, Integer)
    reviews, share = queue.overlap
    return case((in_share(share), reviews), else_=1)


def in_share(share: float) -> Condition:
    """Multiples of the golden ratio spread evenly, and a larger share keeps every post of a smaller one."""
    return posts.c.position * _SPREAD % _RANGE < int(share * _RANGE)


@lru_cache
def _in_force(queue: _Rules, *, or_escalated: bool = False) -> Condition:
    here: Condition = true() if queue.finish == "any" else _made.c.queue == queue.name
    if queue.finish == "blind":
        here = counts_for_audit(_made)
    elif queue.made_at:
        # A post of the audit sample is decided in the sample's name, whichever queue it comes up in.
        here |= (_made.c.queue == AUDIT) & (_made.c.received_at > queue.made_at)
    same_post: Condition = _made.c.revision_id == posts.c.revision_id
    if queue.name == WATCHED:
        # Whoever passed the post before its term was known may have missed the meaning.
        known = exists().where(
            _matches.c.revision_id == _made.c.revision_id,
            _matches.c.term_id == watched_terms.c.id,
            watched_terms.c.added_at < _made.c.received_at,
        )
        here = or_(_made.c.queue == WATCHED, _made.c.label == 1, known.correlate(_made))
    elif queue.finish == "answer":
        # Whoever has decided the post, in any queue and before any edit, may not hear the complaint.
        here |= _made.c.action != Action.SKIP.value
        its = _versions.c.dataset_id == queue.dataset_id, _versions.c.position == posts.c.position
        same_post = _made.c.revision_id.in_(select(_versions.c.revision_id).where(*its).correlate(posts))
    if or_escalated:
        here |= _made.c.action == Action.ESCALATE.value
    return and_(same_post, here, published_by_now(_made), stands(_made))
