"""A data set's counts by day, week or month, in UTC."""

import calendar
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, get_args

import numpy as np

from hateviz.analysis.trends import store
from hateviz.analysis.trends.store import Counts
from hateviz.audit.prevalence import PartShare, share_in_part
from hateviz.audit.sample import AuditLabels
from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter
from hateviz.core.intervals import Estimate, proportion
from hateviz.database.columns import now
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts

By = Literal["day", "week", "month"]
STEPS: tuple[By, ...] = get_args(By)
MOST_CHARTED = 60


@dataclass(frozen=True, slots=True)
class TrendPeriod:
    """From the day `start` to the day `end`. `backlog` posts were waiting for a reviewer as it ended."""

    start: date
    end: date
    counts: Counts
    backlog: int = 0
    prevalence: PartShare | None = None

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def name(self) -> str:
        if self.days > 7:
            return f"{self.start:%B %Y}"
        return f"{format(self.start, '%A') if self.days == 1 else 'the week of'} {short_date(self.start)}"

    @property
    def when(self) -> str:
        """The name, as it follows a verb."""
        return f"{'on' if self.days == 1 else 'in'} {self.name}"

    @property
    def which(self) -> PostFilter:
        return PostFilter(since=self.start, until=self.end)

    @property
    def flag_rate(self) -> Estimate | None:
        return proportion(self.counts.flagged, self.counts.scored)

    @property
    def overturned(self) -> Estimate | None:
        return proportion(self.counts.overturned, self.counts.judged)


def short_date(day: date) -> str:
    """With its year, unless that is this one."""
    return f"{day.day} {day:%b}" + ("" if day.year == now().year else f" {day.year}")


def count_periods(
    source: Posts, model: StoredModel, review_from: float, audit: AuditLabels, by: By | None
) -> tuple[By, list[TrendPeriod]]:
    """From the first post to the last. With no `by`, the shortest step whose charts are not mostly empty."""
    if by not in (None, *STEPS):
        raise BadInputError(f"Trends go by day, week or month, and not by {by!r}.")
    days = store.counts_by_day(source, model, review_from, audit.last_position)
    by = by or _fitting_step(days)
    if not days:
        return by, []
    counts: dict[date, list[Counts]] = defaultdict(list)
    for day, found in days.items():
        counts[_start(day, by)].append(found)
    cleared: Counter[date] = Counter()
    last = max(counts)
    for day, count in store.cleared_by_day(source, model, review_from):
        # The last period takes every later decision, so that its backlog is the present one.
        cleared[min(_start(day, by), last)] += count
    drawn = defaultdict(list)
    for row, day in enumerate(store.days_of(source, [s.position for s in (*audit.posts, *audit.declined)])):
        drawn[_start(day, by)].append(row)

    periods, backlog = [], 0
    for start, end in _spans(min(counts), last, by):
        total, share = Counts(*map(sum, zip(*counts.get(start, ()), strict=True))), None
        backlog += total.queued - cleared[start]
        if total.posts:
            rows = np.array(drawn[start], np.int64)
            share = share_in_part(audit, rows, total.posts, total.labelled, total.hate, total.unreached)
        periods.append(TrendPeriod(start, end, total, backlog, share))
    return by, periods


def up_to_the_present(periods: list[TrendPeriod]) -> list[TrendPeriod]:
    """Without stray posts from the future, which would push every real period off the charts."""
    today, last = now().date(), 0
    for at, period in enumerate(periods):
        if period.counts.posts:
            last = at
        elif period.start > today >= periods[0].start:
            break
    return periods[: last + 1]


def _fitting_step(days: Mapping[date, Counts]) -> By:
    today = now().date()
    past = [day for day in days if day <= today] or list(days)
    return next((by for by in STEPS if _mostly_filled(past, by)), "month")


def _mostly_filled(days: Iterable[date], by: By) -> bool:
    starts, length = {_start(day, by) for day in days}, {"day": 1, "week": 7, "month": 30}[by]
    last = max(starts, default=date.min)
    ages = [(last - start).days // length for start in starts]
    return 2 * sum(age < MOST_CHARTED for age in ages) >= min(MOST_CHARTED, max(ages, default=0))


def _start(day: date, by: By) -> date:
    return day - timedelta({"day": 0, "week": day.weekday(), "month": day.day - 1}[by])


def _spans(start: date, last: date, by: By) -> Iterator[tuple[date, date]]:
    while True:
        days = calendar.monthrange(start.year, start.month)[1] if by == "month" else 7 if by == "week" else 1
        end = start + min(timedelta(days - 1), date.max - start)
        yield start, end
        if start == last:
            return
        start = end + timedelta(1)
