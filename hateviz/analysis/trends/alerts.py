"""Which changes from the periods before are larger than chance.

A steady stream varies by more than its counts explain: days differ, and so do weekdays. How much is learned
from the stream itself, in a model of random effects whose two spreads are averaged over a grid.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hateviz.analysis.trends.periods import TrendPeriod
from hateviz.core.filters import PostFilter
from hateviz.core.lazy import scipy
from hateviz.core.tally import Floats

AlertKind = Literal["flag_rate", "volume", "prevalence", "overturned"]

_FEWEST_BEFORE, _MOST_BEFORE = 3, 28
# The chance of a false alert that each test may take. A steep rise in the flag rate matters most, so it gets
# the most, and more while few periods are known. Together they stay under one in twenty.
_STEEP_RISE, _WHILE_YOUNG, _OTHER = 0.012, 0.08, 0.001
# An alert this sure is left out of later comparisons, or one raid would hide the next change.
_INCIDENT = 0.005
# In a large stream any change is certain, so it must be worth a look too. These are ratios of odds or counts.
_LEAST_IN_A_RATE, _STEEP, _LEAST_IN_VOLUME, _LEAST_ON_A_NEW_WEEKDAY = 1.3, 1.65, 1.5, 2.5
_FEWEST_POSTS = 5
# Where more have no score, somebody may have chosen which to score.
_LEAST_SCORED = 0.8
# Standard deviations, as shares of the level. Each cell has the prior's mass between its edges.
_EDGES = np.array([0, 0.03, 0.07, 0.12, 0.18, 0.26, 0.38, 0.55, 0.8, 1.3, 3])
_SPREADS = (_EDGES[1:] + _EDGES[:-1]) / 2
_USUAL_SPREAD_OF_A_RATE, _USUAL_SPREAD_OF_VOLUME = 0.06, 0.15
_TITLES = {
    "flag_rate": "The flag rate",
    "volume": "The number of posts",
    "prevalence": "The share of hate",
    "overturned": "The share of flags that reviewers overturned",
}


@dataclass(frozen=True, slots=True)
class Alert:
    """In `period`, a rate or the number of posts was `value` and not the `usual`, which had this `chance`."""

    kind: AlertKind
    period: TrendPeriod
    value: float
    usual: float
    chance: float

    @property
    def rose(self) -> bool:
        return self.value > self.usual

    @property
    def sentence(self) -> str:
        spec = ",.0f" if self.kind == "volume" else ".1%"
        return (
            f"{_TITLES[self.kind]} {'rose' if self.rose else 'fell'} to {self.value:{spec}} "
            f"{self.period.when}, from a usual {self.usual:{spec}}."
        )


def posts_behind(kind: AlertKind, period: TrendPeriod, model: str, threshold: float) -> PostFilter:
    """The posts that a period's figure of this kind counts."""
    scored = {"model": model, "threshold": threshold}
    counted: dict[AlertKind, dict[str, object]] = {
        "flag_rate": {"model": model, "min_score": threshold},
        "volume": {},
        "prevalence": {"labels": (1,)},
        "overturned": scored | {"outcomes": ("fp",), "reviewed": True},
    }
    return period.which.but(**counted[kind])


def find_alerts(periods: Sequence[TrendPeriod]) -> list[Alert]:
    """Oldest first. A period is judged by those before it alone, so later posts never change its alerts."""
    found: list[Alert] = []
    for kind, seen in _observations(periods).items():
        found += _scan(kind, seen, _volume_change if kind == "volume" else _rate_change)
    # The last period may be unfinished, and then its posts are not too few.
    found = [each for each in found if each.kind != "volume" or each.rose or each.period is not periods[-1]]
    return sorted(found, key=lambda alert: alert.period.start)


class _Seen(NamedTuple):
    """`hits` among `size` posts, or for the volume, in `size` days."""

    period: TrendPeriod
    hits: float
    size: float


def _observations(periods: Sequence[TrendPeriod]) -> dict[AlertKind, list[_Seen]]:
    filled = [(each, each.counts) for each in periods if each.counts.posts]
    return {
        "flag_rate": [
            _Seen(p, c.flagged, c.scored) for p, c in filled if c.scored >= _LEAST_SCORED * c.posts
        ],
        # The first period may have begun before the posts did.
        "volume": [_Seen(p, p.counts.posts, p.days) for p in periods[1:]],
        "prevalence": [_Seen(p, s.share.value * s.worth, s.worth) for p, _ in filled if (s := p.prevalence)],
        "overturned": [_Seen(p, c.overturned, c.judged) for p, c in filled if c.judged],
    }


def _scan(
    kind: AlertKind, seen: list[_Seen], change: Callable[[AlertKind, list[_Seen], _Seen], Alert | None]
) -> Iterator[Alert]:
    incidents: set[int] = set()
    for at, latest in enumerate(seen):
        places = range(max(0, at - _MOST_BEFORE), at)
        before = [
            seen[place]
            for place in places
            if place not in incidents or _became_usual(seen, incidents, place, at)
        ]
        if alert := change(kind, before, latest):
            if alert.chance < _INCIDENT:
                incidents.add(at)
            yield alert


def _became_usual(seen: list[_Seen], incidents: set[int], place: int, at: int) -> bool:
    """After a week, if the incident lasted, or if it may be how this weekday always is."""
    age, lasted = (seen[at].period.start - seen[place].period.start).days, {place - 1, place + 1} & incidents
    if seen[at].period.days > 1:
        return at - place > 1 and bool(lasted)
    return age % 7 == 0 or (age > 7 and bool(lasted))


def _rate_change(kind: AlertKind, before: list[_Seen], latest: _Seen) -> Alert | None:
    if len(before) < _FEWEST_BEFORE:
        return None
    hits, sizes = np.array([(each.hits, each.size) for each in (*before, latest)], np.float64).T
    value, usual = latest.hits / latest.size, float(hits[:-1].sum() / sizes[:-1].sum())
    low, high = sorted((value, usual))
    if high * latest.size < _FEWEST_POSTS or high * (1 - low) <= _LEAST_IN_A_RATE * low * (1 - high):
        return None
    # On Anscombe's scale a share's variance does not depend on the share.
    angles, variances = np.arcsin(np.sqrt((hits + 3 / 8) / (sizes + 3 / 4))), 1 / (4 * sizes + 2)
    unit = np.sin(2 * np.average(angles[:-1], weights=sizes[:-1])) / 4
    above = _chance_above(angles, variances, [*before, latest], unit, _USUAL_SPREAD_OF_A_RATE)
    steep = kind == "flag_rate" and value * (1 - usual) > _STEEP * usual * (1 - value)
    chance = above if value > usual else 1 - above
    allowed = _STEEP_RISE + _WHILE_YOUNG / len(before) if steep else _OTHER
    return Alert(kind, latest.period, value, usual, chance) if chance < allowed else None


def _volume_change(kind: AlertKind, before: list[_Seen], latest: _Seen) -> Alert | None:
    if sum(each.hits > 0 for each in before) < max(_FEWEST_BEFORE - 1, len(before) / 2):
        return None
    alike = [each for each in before if _season(each) == _season(latest)]
    usual = float(np.median([each.hits / each.size for each in alike or before])) * latest.size
    low, high = sorted((latest.hits, usual))
    least = _LEAST_IN_VOLUME if alike else _LEAST_ON_A_NEW_WEEKDAY
    # A stream's first weekend may be as quiet as it likes.
    if high - low < _FEWEST_POSTS or high < least * low or (latest.hits < usual and not alike):
        return None
    posts, days = np.array([(each.hits, each.size) for each in (*before, latest)], np.float64).T
    roots = np.sqrt((posts + 3 / 8) / days)
    unit = max(roots[:-1].mean(), np.sqrt(usual / latest.size)) / 2
    above = _chance_above(roots, 1 / (4 * days), [*before, latest], unit, _USUAL_SPREAD_OF_VOLUME)
    chance = above if latest.hits > usual else 1 - above
    return Alert(kind, latest.period, latest.hits, usual, chance) if chance < _OTHER else None


def _season(seen: _Seen) -> int:
    return seen.period.start.weekday() if seen.period.days == 1 else 0


def _chance_above(values: Floats, variances: Floats, seen: list[_Seen], unit: float, spread: float) -> float:
    """That the last value would be this high, if the stream went on as it did in the others.

    A value is the level, plus its weekday's effect, plus its own period's, plus the noise of counting. The
    effects' spreads, which `unit` puts on the values' scale, have a half-Cauchy prior of median `spread`.
    The arrays' axes are the period's spread, the weekday's spread, and the periods or the weekdays.
    """
    own, shared = (unit * _SPREADS[:, None, None]) ** 2, (unit * _SPREADS[None, :, None]) ** 2
    seasons = np.array([_season(each) for each in seen])
    past, member = values[:-1], seasons[:-1, None] == np.arange(7)
    weights = 1 / (variances[:-1] + own)
    precision, total = weights @ member, (weights * past) @ member
    shrink = 1 / (1 + shared * precision)
    level_precision = (shrink * precision).sum(-1)
    level = (shrink * total).sum(-1) / level_precision
    misfit = (weights * past**2).sum(-1) - (shared * shrink * total**2).sum(-1) - level**2 * level_precision
    fit = (np.log(weights).sum(-1) + np.log(shrink).sum(-1) - np.log(level_precision) - misfit) / 2
    prior = np.diff(np.arctan(_EDGES / spread))
    belief = np.outer(prior, prior) * np.exp(fit - fit.max())

    its, shared = shrink[..., seasons[-1]], shared[..., 0]
    expected = its * (level + shared * total[..., seasons[-1]])
    variance = variances[-1] + own[..., 0] + its * shared + its**2 / level_precision
    return float(np.average(scipy.special.ndtr((expected - values[-1]) / np.sqrt(variance)), weights=belief))
