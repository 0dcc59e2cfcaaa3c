"""How much of a data set is hate, overall and over time, from the weighted audit sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date
from typing import Any, Literal

import numpy as np

from hateviz.audit.design import effective_size
from hateviz.audit.sample import AuditLabels, audit_labels
from hateviz.audit.store.labels import count_labels, labels_by_day
from hateviz.core.intervals import Estimate, proportion
from hateviz.core.lazy import pd
from hateviz.core.tally import Flags, Floats, Ints
from hateviz.database.posts.reading import Posts

# A set that is all but fully labelled is counted, until its audit sample is large enough to check that count.
_MOST_UNLABELLED = 0.02
_FEWEST_TO_OVERRULE = 100
_FEWEST_IN_A_PART = 10
_MOST_PERIODS = 24
_LABELS_PER_PERIOD = 40
_PERIODS = {"D": "%Y-%m-%d", "W": "week to %Y-%m-%d", "M": "%Y-%m", "Q": "%Y Q%q", "Y": "%Y"}


@dataclass(frozen=True, slots=True)
class Period:
    """The share of hate in one stretch of time, from `n` audit labels."""

    name: str
    start: date
    share: Estimate
    n: int


@dataclass(frozen=True, slots=True)
class PartShare:
    """The share of hate in part of a data set, by `n` labels that are `worth` a plain sample of that size."""

    share: Estimate
    n: int
    worth: float

    def to_json(self) -> dict[str, Any]:
        return _to_json(self.share, self.n)


@dataclass(frozen=True, slots=True)
class Prevalence:
    """`share` of the `posts` are hate, by `n` labels. It is None where there are none to go by."""

    share: Estimate | None
    n: int
    posts: int
    basis: Literal["audit", "labels"]
    periods: Sequence[Period]
    notes: Sequence[str]

    @property
    def counted(self) -> bool:
        """No sample was involved, so there is no 95% interval."""
        return self.basis == "labels" or self.n == self.posts

    @property
    def sentence(self) -> str:
        if self.share is None:
            return "How much is hate is not known yet: no post of the audit sample has a label."
        if self.counted:
            return f"{self.share.value:.1%} of the posts are hate, by a count of all {self.n:,} labels."
        return (
            f"About {self.share.value:.1%} of the {self.posts:,} posts are hate (95% interval "
            f"{self.share.low:.1%} to {self.share.high:.1%}), by {self.n:,} labels of the audit sample."
        )

    def to_json(self) -> dict[str, Any]:
        periods = [
            {"period": each.name, "start": each.start.isoformat()} | _to_json(each.share, each.n)
            for each in self.periods
        ]
        return _to_json(self.share, self.n) | {
            "basis": self.basis,
            "periods": periods,
            "notes": list(self.notes),
        }


def prevalence(source: Posts, audit: AuditLabels | None = None) -> Prevalence:
    """Labels from other queues never count: a model chose those posts. Pass `audit` where it is at hand."""
    audit, size = audit or audit_labels(source), source.dataset.size
    (labelled, hate), notes = count_labels(source.db, source.dataset), list(_notes(audit))
    if labelled and size - labelled <= _MOST_UNLABELLED * size:
        if len(audit.posts) < _FEWEST_TO_OVERRULE:
            counted = with_unknown(_exact(hate / labelled), 1 - labelled / size)
            note = "It is as right as those labels are. The audit sample would check them."
            if labelled < size:
                note = f"{size - labelled:,} posts have no label. {note}"
            return Prevalence(counted, labelled, size, "labels", _counted_periods(source), [note])
        notes.append(f"A count of all {labelled:,} current labels gives {hate / labelled:.1%}.")
    if not audit.posts:
        return Prevalence(None, 0, size, "audit", (), notes)

    share = _share(audit, np.arange(len(audit.all_weights)), whole=True)
    if (missing := audit.missing).posts:
        part, most = (
            min(1.0, (missing.posts + z * missing.error) / max(1, size - audit.unreached)) for z in (0, 2)
        )
        value = share.value + part * (missing.hate - share.value)
        share = Estimate(value, value, value).including(with_unknown(share, most))
    if audit.unreached:
        notes.append(
            f"{audit.unreached:,} posts arrived after the last audit post was drawn, and the interval allows "
            f"for any rate among them. Among the others it is {share:.1%}. More audit labels will reach them."
        )
    share = with_unknown(share, audit.unreached / size)
    return Prevalence(share, len(audit.posts), size, "audit", _sampled_periods(audit), notes)


def share_in_part(
    audit: AuditLabels, rows: Ints, posts: int, labelled: int, hate: int, unreached: int
) -> PartShare | None:
    """`prevalence` for some of the posts. `rows` are theirs, among the labelled and then the declined."""
    known = rows[rows < len(audit.posts)]
    if labelled and posts - labelled <= _MOST_UNLABELLED * posts and len(known) < _FEWEST_TO_OVERRULE:
        return PartShare(with_unknown(_exact(hate / labelled), 1 - labelled / posts), labelled, labelled)
    if len(known) < _FEWEST_IN_A_PART:
        return None
    share = with_unknown(_share(audit, rows, whole=False), unreached / posts)
    return PartShare(share, len(known), effective_size(audit.weights[known]))


def audit_notes(audit: AuditLabels) -> Iterator[str]:
    """What any figure from the audit sample cannot see."""
    if audit.declined:
        yield (
            f"{len(audit.declined):,} audit posts were passed over, or left blank, unsure or tied. "
            "The interval allows for any labels on them, and narrows once they are answered."
        )
    if audit.missing.posts:
        yield (
            "Posts were purged from the audit sample more often than from the rest, so it lacks the like of "
            f"about {audit.missing.posts:,.0f} posts that are still here."
        )


def share_of_hate(is_hate: Flags, weights: Floats, bands: Ints, *, whole: bool = True) -> Estimate:
    """Wilson's interval, for the plain sample that would have this one's variance.

    In the `whole` sample each band's size is known. In a part, such as one month, it is estimated too.
    """
    share = float(np.average(is_hate, weights=weights))
    band = np.unique(bands, return_inverse=True)[1]
    counts = np.bincount(band)
    rates = np.bincount(band, weights * is_hate) / np.bincount(band, weights)
    # A fifth of a post of each label, so that a band in which no hate turned up is not taken as certain.
    smoothed = (rates * counts + 0.2) / (counts + 0.4)
    spread = smoothed * (1 - smoothed) + (0 if whole else (rates - share) ** 2)
    variance = float((weights * np.maximum(0, weights - 1)) @ spread[band] / weights.sum() ** 2)
    if variance < 1e-12:
        return Estimate(share, share, share)
    size = share * (1 - share) / variance or effective_size(weights)
    interval = proportion(share * size, size)
    assert interval is not None
    return interval


def with_unknown(known: Estimate, unknown_share: float) -> Estimate:
    """The interval for a data set of which a share had no chance to be drawn, and could be anything."""
    rest = 1 - unknown_share
    return Estimate(known.value, known.low * rest, known.high * rest + unknown_share)


def _share(audit: AuditLabels, rows: Ints, *, whole: bool) -> Estimate:
    """Among these rows of the labelled posts and then the declined, which could all be hate or all not."""
    known = rows[rows < len(audit.posts)]
    share = share_of_hate(audit.is_hate[known], audit.weights[known], audit.bands[known], whole=whole)
    if len(known) == len(rows):
        return share
    extremes = (
        np.append(audit.is_hate, np.full(len(audit.declined), label))[rows] for label in (False, True)
    )
    return share.including(
        *(
            share_of_hate(each, audit.all_weights[rows], audit.all_bands[rows], whole=whole)
            for each in extremes
        )
    )


def _notes(audit: AuditLabels) -> Iterator[str]:
    if earlier := int((~audit.held_out).sum()):
        yield f"{earlier:,} of the drawn posts had been reviewed already, and count with that label."
    yield from audit_notes(audit)
    if audit.early:
        yield f"{audit.early:,} audit labels will count once the posts drawn before them have been reviewed."


def _sampled_periods(audit: AuditLabels) -> list[Period]:
    drawn = enumerate([*audit.posts, *audit.declined])
    days = {row: s.post.time.astimezone(UTC).date() for row, s in drawn if s.post.time}
    dated, periods = np.array(list(days), np.int64), []
    for name, start, members in _by_period(list(days.values()), len(days)):
        if labels := int((dated[members] < len(audit.posts)).sum()):
            periods.append(Period(name, start, _share(audit, dated[members], whole=False), labels))
    return periods


def _counted_periods(source: Posts) -> list[Period]:
    found = labels_by_day(source.db, source.dataset)
    labels, counts = (np.array([row[at] for row in found], np.int64) for at in (1, 2))
    return [
        Period(
            name,
            start,
            _exact(float(np.average(labels[rows], weights=counts[rows]))),
            int(counts[rows].sum()),
        )
        for name, start, rows in _by_period([row[0] for row in found], int(counts.sum()))
    ]


def _by_period(days: Sequence[date], labels: int) -> list[tuple[str, date, Ints]]:
    """The name, first day and rows of each period, the shortest kind that leaves enough labels in each."""
    if not days:
        return []
    most = min(_MOST_PERIODS, max(2, labels // _LABELS_PER_PERIOD))
    choices = {kind: pd.PeriodIndex(days, freq=kind) for kind in _PERIODS}
    kind = next((kind for kind, periods in choices.items() if periods.nunique() <= most), "Y")
    return [
        (
            period.strftime(_PERIODS[kind]),
            period.asfreq("D", "start").to_timestamp().date(),
            np.flatnonzero(choices[kind] == period),
        )
        for period in sorted(choices[kind].unique())
    ]


def _exact(share: float) -> Estimate:
    return Estimate(share, share, share)


def _to_json(share: Estimate | None, n: int) -> dict[str, Any]:
    if share is None:
        return {"estimate": None, "low": 0.0, "high": 1.0, "n": n}
    return {"estimate": share.value, "low": share.low, "high": share.high, "n": n}
