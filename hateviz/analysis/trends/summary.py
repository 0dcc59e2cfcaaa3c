"""A data set's trends: its periods, their alerts, the rising words and the largest new groups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from typing import Any
from urllib.parse import urlencode

from hateviz.analysis.thresholds import Use
from hateviz.analysis.trends.alerts import Alert, AlertKind, find_alerts, posts_behind
from hateviz.analysis.trends.periods import MOST_CHARTED, By, TrendPeriod, count_periods, up_to_the_present
from hateviz.analysis.trends.words import RisingWord, rising_words
from hateviz.audit.sample import AuditLabels, audit_labels
from hateviz.core.filters import PostFilter
from hateviz.database.models import StoredModel
from hateviz.database.posts.groups import NearGroup, largest_new_groups
from hateviz.database.posts.reading import Posts
from hateviz.models.store.catalogue import saved_thresholds

_STILL_NEWS = {"day": 7, "week": 2, "month": 2}


@dataclass(frozen=True, slots=True)
class Trends:
    """One `model` at one threshold flags every period, so that changing either moves them all alike.

    The backlog is of posts with a score of `review_from` or more. Charts show the periods in `charted`.
    `groups` are the largest groups of near copies that began in the latest ones.
    """

    dataset: str
    by: By
    model: StoredModel
    review_from: float
    periods: Sequence[TrendPeriod]
    charted: Sequence[TrendPeriod]
    alerts: Sequence[Alert]
    words: Sequence[RisingWord]
    groups: Sequence[NearGroup]

    @property
    def news(self) -> list[list[Alert]]:
        """The latest periods' alerts, newest first. The same change in successive periods is one run."""
        latest = {period.start for period in self.charted[-_STILL_NEWS[self.by] :]}
        runs: dict[tuple[AlertKind, bool, int], list[Alert]] = {}
        for alert in self.alerts:
            if alert.period.start in latest:
                run = runs.pop((alert.kind, alert.rose, alert.period.start.toordinal() - 1), [])
                runs[alert.kind, alert.rose, alert.period.end.toordinal()] = [*run, alert]
        return list(runs.values())[::-1]

    @property
    def notes(self) -> list[str]:
        unscored = sum(each.counts.posts - each.counts.scored for each in self.periods)
        left_out = f"The flag rate leaves out {unscored:,} posts that {self.model.name} has not scored."
        return [left_out] if unscored else []

    def posts(self, kind: AlertKind, period: TrendPeriod) -> PostFilter:
        """The posts that a period's figure of this kind counts."""
        return posts_behind(kind, period, self.model.name, self.model.threshold)

    def to_json(self) -> list[dict[str, Any]]:
        """A row a period, oldest first."""
        alerts = defaultdict(list)
        for alert in self.alerts:
            link = {"dataset": self.dataset, "filter": self.posts(alert.kind, alert.period).to_text()}
            alerts[alert.period.start].append(
                {
                    "kind": alert.kind,
                    "value": alert.value,
                    "usual": alert.usual,
                    "message": alert.sentence,
                    "link": f"/browse?{urlencode(link)}",
                }
            )
        return [_to_json(each) | {"alerts": alerts.get(each.start, [])} for each in self.periods]


def trends(source: Posts, model: StoredModel, by: By | None, audit: AuditLabels | None = None) -> Trends:
    """From stored scores. Pass `audit` where it is at hand."""
    review = saved_thresholds(source.db, model).get(Use.REVIEW)
    review_from = review.value if review else model.threshold
    by, periods = count_periods(source, model, review_from, audit or audit_labels(source), by)
    present = up_to_the_present(periods)
    return Trends(
        source.dataset.name,
        by,
        model,
        review_from,
        periods,
        present[-MOST_CHARTED:],
        find_alerts(present),
        rising_words(source, present),
        _new_groups(source, present[-_STILL_NEWS[by] :]),
    )


def _new_groups(source: Posts, latest: Sequence[TrendPeriod]) -> list[NearGroup]:
    if not latest:
        return []
    start, end = (
        datetime.combine(latest[0].start, time.min, UTC),
        datetime.combine(latest[-1].end, time.max, UTC),
    )
    return largest_new_groups(source, start, end)


def _to_json(period: TrendPeriod) -> dict[str, Any]:
    counts, hate = period.counts, period.prevalence
    return {
        "start": period.start.isoformat(),
        "posts": counts.posts,
        "scored": counts.scored,
        "flagged": counts.flagged,
        "reviewed_flags": counts.judged,
        "overturned": counts.overturned,
        "backlog": period.backlog,
        "prevalence": hate and hate.to_json(),
    }
