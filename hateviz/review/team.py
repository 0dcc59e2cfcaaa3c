"""What a lead needs to know about a team's work, and the withdrawal of one reviewer's decisions."""

import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from hateviz.core.errors import BadInputError
from hateviz.core.posts import Action, Decision
from hateviz.core.roles import Person, Role
from hateviz.database.decisions import record
from hateviz.database.posts.reading import Posts
from hateviz.review.store import team as store
from hateviz.review.store.team import guideline_versions, reviewers_of

# A longer gap between two decisions is a break, not work.
BREAK = timedelta(minutes=5)
MOST_AUDIT_SHARE = MOST_CHECK_SHARE = 0.5


class DeskSettings(BaseModel):
    """What a lead sets for a data set. Until they pick `fields`, the desk shows author, source and link."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    fields: tuple[str, ...] | None = None
    audit_share: float = Field(default=0.1, ge=0, le=MOST_AUDIT_SHARE)
    check_share: float = Field(default=0.05, ge=0, le=MOST_CHECK_SHARE)


@dataclass(frozen=True, slots=True)
class Throughput:
    """One reviewer's decisions and hours of work over a period."""

    reviewer: str
    decisions: int
    hate: int
    unsure: int
    skipped: int
    escalated: int
    hours: float

    @property
    def per_hour(self) -> float | None:
        return self.decisions / self.hours if self.hours >= 1 / 60 else None


def desk_settings(source: Posts) -> DeskSettings:
    return DeskSettings.model_validate(store.get_desk_settings(source.db, source.dataset))


def change_desk_settings(source: Posts, lead: Person, **changes: Any) -> None:
    lead.require(Role.LEAD)
    settings = DeskSettings.model_validate(dict(desk_settings(source)) | changes)
    store.set_desk_settings(source.db, source.dataset, settings.model_dump(exclude_unset=True))


def throughput(source: Posts, days: int) -> list[Throughput]:
    """In order of name. Reviewers are never ranked by speed."""
    times: dict[str, list[datetime]] = defaultdict(list)
    counts: Counter[tuple[str, str]] = Counter()
    since = datetime.now(UTC) - timedelta(days)
    for reviewer, action, label, made_at in store.activity(source.db, source.dataset, since):
        times[reviewer].append(made_at)
        counts[reviewer, "hate" if label else action] += 1
    return [
        Throughput(
            reviewer,
            len(moments),
            hate=counts[reviewer, "hate"],
            unsure=counts[reviewer, Action.UNSURE],
            skipped=counts[reviewer, Action.SKIP],
            escalated=counts[reviewer, Action.ESCALATE],
            hours=sum((b - a).total_seconds() for a, b in pairwise(sorted(moments)) if b - a < BREAK) / 3600,
        )
        for reviewer, moments in sorted(times.items(), key=lambda item: item[0].casefold())
    ]


def withdraw(source: Posts, lead: Person, reviewer: str, start: datetime, end: datetime, reason: str) -> int:
    """Append an undo, in the lead's name, for each of the reviewer's decisions in the period. Counts them."""
    lead.require(Role.LEAD)
    if reviewer not in reviewers_of(source):
        raise BadInputError(f"Nobody named {reviewer!r} has reviewed {source.dataset.name!r}.")
    if end <= start:
        raise BadInputError("The period ends before it starts.")
    now = datetime.now(UTC)
    undo = partial(Decision, reviewer=lead.name, action=Action.UNDO, made_at=now, reason=reason)
    standing = store.standing_between(source.db, source.dataset, reviewer, start, end)
    undos = [(revision, undo(secrets.token_hex(12), undoes=decision)) for revision, decision in standing]
    return record(source.db, source.dataset, undos)


def team_policy(source: Posts) -> str:
    """The newest guidelines of the data set, or nothing."""
    return next((each.text for each in guideline_versions(source, most=1)), "")
