"""Give one label to all of a filter's posts, and take that back."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Action, Decision
from hateviz.core.roles import Person, Role
from hateviz.database.columns import now
from hateviz.database.decisions import record
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import sample_revisions
from hateviz.review.store.related import decided_alone
from hateviz.review.store.team import guideline_versions, last_made_in, standing_between

MOST_POSTS = 100_000
ALONE = "Posts of the audit sample, and those under a report or an appeal, are decided at the desk."
_QUEUE = "browse"
_UNDO_WITHIN = timedelta(days=1)
_PER_COMMIT = 500


@dataclass(frozen=True, slots=True)
class Batch:
    """The posts as they were when they were counted. Audited, reported and appealed ones are `left_out`."""

    revision_ids: list[int]
    left_out: int


def batch_of(source: Posts, which: PostFilter) -> Batch:
    if (count := source.count(which, most=MOST_POSTS + 1)) > MOST_POSTS:
        raise BadInputError(f"At most {MOST_POSTS:,} posts can be labelled together. Narrow the filter.")
    revision_ids = _together(source, sample_revisions(source, which, 1))
    if not revision_ids:
        raise BadInputError(f"There is no post to label. {ALONE}")
    return Batch(revision_ids, count - len(revision_ids))


def label_batch(source: Posts, lead: Person, batch: Batch, label: int) -> int:
    """Each post gets the lead's vote. The votes share their time, by which an undo finds them."""
    lead.require(Role.LEAD)
    moment, version = now(), next((each.version for each in guideline_versions(source, most=1)), None)
    votes = [
        (
            at,
            Decision(
                _id(),
                lead.name,
                Action.VOTE,
                moment,
                label,
                queue=_QUEUE,
                guidelines_version=version,
                seen_label=True,
            ),
        )
        for at in _together(source, batch.revision_ids)
    ]
    return _record(source, votes)


def last_batch(source: Posts, lead: Person) -> datetime | None:
    """When the lead last labelled posts together, if that can still be undone."""
    return last_made_in(source, lead.name, _QUEUE, now() - _UNDO_WITHIN)


def undo_batch(source: Posts, lead: Person, made_at: datetime) -> int:
    """Returns how many votes it took back."""
    lead.require(Role.LEAD)
    moment = now()
    standing = standing_between(source.db, source.dataset, lead.name, made_at, made_at + timedelta.resolution)
    return _record(
        source,
        [
            (at, Decision(_id(), lead.name, Action.UNDO, moment, undoes=vote, queue=_QUEUE))
            for at, vote in standing
        ],
    )


def _together(source: Posts, revision_ids: Collection[int]) -> list[int]:
    return sorted(set(revision_ids) - decided_alone(source.db, revision_ids, shown=False))


def _record(source: Posts, made: list[tuple[int, Decision]]) -> int:
    """In short transactions, so that the desk need not wait."""
    starts = range(0, len(made), _PER_COMMIT)
    return sum(record(source.db, source.dataset, made[start : start + _PER_COMMIT]) for start in starts)


def _id() -> str:
    return secrets.token_hex(12)
