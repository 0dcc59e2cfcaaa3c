"""Keep one reviewer's tab supplied with posts that nobody else is holding."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from hateviz.audit.sample import draw_audit
from hateviz.database.workspace import OpenWorkspace
from hateviz.review.cards import Card, cards_for
from hateviz.review.checks import Dealer, chance, disguised
from hateviz.review.queues import open_queue
from hateviz.review.store.checks import count_answered, count_to_come, open_checks
from hateviz.review.store.eligibility import Requester
from hateviz.review.store.leases import lease
from hateviz.review.store.queue_search import (
    Ending,
    count_done,
    count_left,
    ending,
    find_next,
    last_position,
    wanted_blind,
)
from hateviz.review.store.queues import AUDIT, BY_SCORE, Queue
from hateviz.review.store.team import revisions_of
from hateviz.review.team import desk_settings

# A search from the top slows as a queue's finished posts pile up. A tab rests this many times as long.
_REST = 50
# The last posts to arrive may not be published or scored yet, so they go on counting as new.
_STILL_NEW = 1000
_PAST_EVERY_SCORE = 2.0
_TRIES = 5
_MOST_CHECKS_COUNTED = 200


class SearchPlace(BaseModel):
    """A tab keeps this between searches. Posts that come free before `after` wait for one from the top."""

    model_config = ConfigDict(allow_inf_nan=False)

    after: float | None = Field(default=None, gt=-(2**31), lt=2**53)
    newer_than: int = Field(default=0, ge=0, lt=2**53)
    top_due: float = 0


def search(
    workspace: OpenWorkspace,
    queue: Queue,
    requester: Requester,
    place: SearchPlace,
    size: int,
    besides: Collection[int],
    *,
    asked: bool = True,
) -> list[int]:
    """Revision ids. It moves `place` on. Unless `asked`, the audit sample stays within its usual bounds."""

    def find(count: int, after: float | None) -> list[int]:
        found, place.after = find_next(
            workspace.db,
            queue,
            requester,
            size=count,
            after=after,
            besides=besides,
            newer_than=place.newer_than,
        )
        return found

    due = time.time() >= place.top_due
    first = due and (place.after is None or queue.order in (*BY_SCORE, AUDIT))
    found = [] if first else find(size, place.after)
    if due and len(found) < size:
        started = time.time()
        place.newer_than = max(0, last_position(workspace.db, queue) - _STILL_NEW)
        found = find(size, None)
        place.top_due = time.time() + _REST * (time.time() - started)
        if len(found) < size and queue.order in ("position", *BY_SCORE):
            place.after = place.newer_than if queue.order == "position" else _PAST_EVERY_SCORE

    # The audit sample grows only by what is about to be served, since its posts never train.
    short = size - len(found) if queue.name == AUDIT else 0
    if short and draw_audit(workspace, workspace.posts(queue.dataset), short, asked=asked):
        besides = {*besides, *found}
        found += find(short, place.after)
    return found


class Bookmark(BaseModel):
    """How far a tab has come in its queue and in the audit sample, and how many posts it was served."""

    queue: SearchPlace = SearchPlace()
    audit: SearchPlace = SearchPlace()
    served: int = Field(default=0, ge=0, lt=2**31)


@dataclass(frozen=True, slots=True)
class Supply:
    """`lost` names held posts that are no longer this tab's, and `renewed` has the others' cards, if asked.

    `ending` is set if the queue ran dry.
    """

    cards: list[Card]
    lost: list[str]
    renewed: list[Card]
    bookmark: Bookmark
    ending: Ending | None


def next_posts(
    workspace: OpenWorkspace,
    queue: Queue,
    requester: Requester,
    *,
    want: int,
    holding: Sequence[str] = (),
    resume: Sequence[str] = (),
    bookmark: Bookmark | None = None,
    model: str | None = None,
    audit_share: float = 0,
    check_share: float = 0,
    renew_cards: bool = False,
) -> Supply:
    """Renew the leases on `holding`, give up the tab's others, and lease `want` more, `resume` first.

    Posts of the audit sample come between them, to make up `audit_share` of all. Checks take the places
    of about `check_share` of the posts.
    """
    db, mark = workspace.db, bookmark.model_copy(deep=True) if bookmark else Bookmark()
    known = {each.post_id: each.id for each in revisions_of(db, queue.dataset, [*holding, *resume])}
    held = {known[post_id] for post_id in holding if post_id in known}
    resumed = (known[post_id] for post_id in dict.fromkeys(resume) if post_id in known)
    new = [revision_id for revision_id in resumed if revision_id not in held][:want]
    audit = None if queue.finish == "ruling" else open_queue(workspace, queue.dataset, AUDIT)
    mixed_in = audit if audit_share and queue.name != AUDIT else None

    def peek() -> list[int]:
        return search(workspace, queue, requester, mark.queue.model_copy(), want, held.union(new))

    source = workspace.posts(queue.dataset)
    checks = open_checks(db, queue, requester.reviewer, held.union(new))
    dealer = Dealer(source, queue, audit, requester, model, check_share, peek, checks) if audit else None
    first_fresh, dealt = len(new), dealer.for_queue(want - len(new)) if dealer else []
    new += dealt

    dry = False
    granted: dict[int, int] = {}
    between: dict[int, int] = {}
    # Searching takes no lock, so another reviewer may lease what it found. Then it searches again.
    for _ in range(_TRIES):
        if (short := want - len(new)) > 0:
            found = search(workspace, queue, requester, mark.queue, short, held.union(new))
            new, dry = new + found, len(found) < short
        turns = [at for at in _turns(mark.served, len(new), audit_share) if at not in between]
        if mixed_in and dealer:
            between |= dealer.for_audit(turns, audit_share)
        if mixed_in and (turns := [at for at in turns if at not in between]):
            had = held.union(new, between.values())
            found = search(workspace, mixed_in, requester, mark.audit, len(turns), had, asked=False)
            between |= zip(turns, found, strict=False)
        granted = lease(db, queue, requester, [*held, *new, *between.values()], mixed_in, checks)
        new = [revision_id for revision_id in new if revision_id in granted]
        if dry or len(new) >= want:
            break

    for revision_id in granted.keys() & dealt:
        new.remove(revision_id)
        new.insert(chance.randint(min(first_fresh, len(new)), len(new)), revision_id)
    mark.served += len(new)
    for at, revision_id in sorted(between.items(), reverse=True):
        if revision_id in granted and revision_id not in new:
            new.insert(at, revision_id)
    kept = [revision_id for revision_id in held if revision_id in granted] if renew_cards else []
    rows = [granted[revision_id] for revision_id in (*new, *kept)]
    blind = wanted_blind(db, audit, requester, rows) if audit and rows else set()
    blind |= {row for revision_id, row in granted.items() if checks.get(revision_id) == AUDIT}
    cards = cards_for(source, queue, requester, rows, blind, model)
    cards = [disguised(card) if card.stored.revision_id in checks else card for card in cards]
    return Supply(
        cards=cards[: len(new)],
        lost=[post_id for post_id in holding if known.get(post_id) not in granted],
        renewed=cards[len(new) :],
        bookmark=mark,
        ending=ending(db, queue, requester) if dry else None,
    )


def progress_of(workspace: OpenWorkspace, queue: Queue, requester: Requester) -> dict[str, int | None]:
    """The audit sample has no end, so nothing is `left` of it. Checks count as what they pass for."""
    db, reviewer = workspace.db, requester.reviewer
    done = Counter(count_done(db, queue, reviewer)) + Counter(count_answered(db, queue.dataset, reviewer))
    left = None if queue.name == AUDIT else count_left(db, queue, requester)
    if left is not None and queue.finish == "any":
        share = desk_settings(workspace.posts(queue.dataset)).check_share
        left += count_to_come(db, queue, reviewer, min(_MOST_CHECKS_COUNTED, int(left * share / (1 - share))))
    return {"done": done.pop(queue.name, 0), "audited": done.get(AUDIT, 0), "left": left}


def _turns(served: int, count: int, share: float) -> list[int]:
    """After how many of the next `count` posts each post of the audit sample is due."""
    due = [int((served + at) * share / (1 - share) + 1e-9) for at in range(count + 1)]
    return [at for at in range(1, count + 1) if due[at] > due[at - 1]]
