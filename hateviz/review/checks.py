"""Checks: adjudicated posts that the desk mixes in unannounced, to measure reviewers.

A check takes the place of a card that looks like it. Where its score and imported label fit among the
queue's next posts, it is one of those. Any other takes a turn of the audit sample, whose cards show neither.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.filters import PostFilter
from hateviz.core.roles import Person, Role
from hateviz.database.models import model_named
from hateviz.database.posts.reading import Posts
from hateviz.models.store.scores import scores_of
from hateviz.review.cards import Card
from hateviz.review.store import checks as store
from hateviz.review.store.checks import Check
from hateviz.review.store.eligibility import Requester
from hateviz.review.store.queue_search import members_among, wanted_blind
from hateviz.review.store.queues import AUDIT, BY_SCORE, Queue

chance = random.Random()
_CANDIDATES = 50
_NEAR_IN_SCORE = 0.05
_MOST_OF_THE_AUDIT = 0.5
_IDS_A_FILTER = 5000


def mark_checks(
    source: Posts, lead: Person, which: PostFilter | Sequence[str], *, remove: bool = False
) -> int:
    """Make posts checks, or stop using them, and count those that changed.

    Of a filter's posts, the adjudicated ones are marked. Posts that are named must all be adjudicated.
    """
    lead.require(Role.LEAD)
    change = store.remove_checks if remove else store.add_checks
    if isinstance(which, PostFilter):
        return change(source, which)
    found = source.by_id(which)
    for post_id in which:
        if post_id not in found:
            raise NotFoundError(f"{source.dataset.name!r} has no post with the id {post_id!r}.")
        if not (remove or found[post_id].adjudicated):
            raise BadInputError(f"Post {post_id!r} is not adjudicated, so it cannot be a check.")
    parts = (which[start : start + _IDS_A_FILTER] for start in range(0, len(which), _IDS_A_FILTER))
    return sum(change(source, PostFilter(ids=tuple(part))) for part in parts)


def disguised(card: Card) -> Card:
    """A check's card as it was before anyone reviewed the post."""
    stored = card.stored
    post = replace(stored.post, label=stored.original_label, near_group=None)
    return replace(card, stored=replace(stored, post=post, reviews=0))


@dataclass
class Dealer:
    """Picks the checks of one request for posts. `peek` gives the queue's next posts without taking them.

    It adds each check to `served`, with the queue that its decision will name.
    """

    source: Posts
    queue: Queue
    audit: Queue
    requester: Requester
    model: str | None
    share: float
    peek: Callable[[], list[int]]
    served: dict[int, str]
    _groups: set[int] = field(default_factory=set)

    def for_queue(self, places: int) -> list[int]:
        """The revision ids of the checks that take some of these places in the queue."""
        count = sum(chance.random() < self.share for _ in range(places))
        if not (count and self._unseen):
            return []
        return self._pick(self._sorted[0], min(count, len(self._next)), self.queue.name)

    def for_audit(self, turns: Sequence[int], audit_share: float) -> dict[int, int]:
        """By turn, the checks that take some of the audit sample's. Its own posts wait, in their order."""
        odds = min(_MOST_OF_THE_AUDIT, self.share / audit_share)
        taken = [turn for turn in turns if chance.random() < odds]
        if not (taken and self._unseen):
            return {}
        return dict(zip(taken, self._pick(self._sorted[1], len(taken), AUDIT), strict=False))

    def _pick(self, pool: list[Check], count: int, queue_name: str) -> list[int]:
        picked: list[int] = []
        while len(picked) < count and (pool := [each for each in pool if _group(each) not in self._groups]):
            # Both labels come equally often, or never saying hate would pass where hate is rare.
            label = chance.choice(sorted({each.label for each in pool}))
            check = chance.choice([each for each in pool if each.label == label])
            self._groups.add(_group(check))
            self.served[check.revision_id] = queue_name
            picked.append(check.revision_id)
        return picked

    @cached_property
    def _next(self) -> list[int]:
        return self.peek()

    @cached_property
    def _unseen(self) -> list[Check]:
        db = self.source.db
        found = store.unseen_checks(db, self.queue.dataset, self.requester.reviewer, _CANDIDATES)
        # A post that the audit sample still wants must get a real vote.
        wanted = (
            wanted_blind(db, self.audit, self.requester, [each.row_id for each in found]) if found else ()
        )
        return [each for each in found if each.row_id not in wanted]

    @cached_property
    def _sorted(self) -> tuple[list[Check], list[Check]]:
        """Those that pass for the queue's next posts, and those that must come blind."""
        db, queue, unseen = self.source.db, self.queue, self._unseen
        if queue.name == AUDIT:
            return unseen, []
        if queue.finish != "any":
            # Such a queue serves its own posts however often they were reviewed, and each gets a real vote.
            own = members_among(db, queue, [each.revision_id for each in unseen])
            return [], [each for each in unseen if each.revision_id not in own]
        as_imported = replace(queue, which=queue.which.but(by_original_label=True))
        unlabelled = {label is None for label in store.labels_of(db, queue.dataset, self._next)}
        alike = [each.revision_id for each in unseen if (each.original_label is None) in unlabelled]
        fitting = members_among(db, as_imported, alike)
        if queue.order in BY_SCORE and self.model:
            found = scores_of(db, model_named(db, self.model), [*fitting, *self._next])
            near = [found[each].judged for each in self._next if each in found]
            fitting = {
                each
                for each in fitting & found.keys()
                if any(abs(found[each].judged - score) <= _NEAR_IN_SCORE for score in near)
            }
        return (
            [each for each in unseen if each.revision_id in fitting],
            [each for each in unseen if each.revision_id not in fitting],
        )


def _group(check: Check) -> int:
    return check.group_id or check.revision_id
