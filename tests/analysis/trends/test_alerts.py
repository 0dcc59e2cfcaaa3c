"""False alerts and power, on simulated streams whose truth is known."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from scipy.special import expit, logit

from hateviz.analysis.trends.alerts import find_alerts
from hateviz.analysis.trends.periods import TrendPeriod
from hateviz.analysis.trends.store import Counts
from hateviz.audit.prevalence import PartShare
from hateviz.core.intervals import Estimate

MONDAY = date(2026, 3, 2)


def stream(random, days, posts, spread=0.0, weekend=(1, 1), last=1, ragged=True):
    """Days differ by `spread`, on a log scale. A weekend multiplies the volume and the flag rate."""
    first, periods = MONDAY + timedelta(int(random.integers(7))), []
    for at in range(days):
        day = first + timedelta(at)
        volume, rate = weekend if day.weekday() > 4 else (1, 1)
        volume *= random.random() if ragged and at in (0, days - 1) else 1
        rate *= 0.08 * (last if at == days - 1 else 1)
        size = random.poisson(posts * volume * np.exp(spread * random.normal()))
        flagged = random.binomial(size, expit(logit(rate) + spread * random.normal()))
        judged = random.binomial(flagged, 0.8)
        overturned = random.binomial(judged, expit(spread * random.normal() - 1))
        hate = random.binomial(flagged, 0.7) + random.binomial(size - flagged, 0.02)
        share = PartShare(Estimate(hate / size, 0, 1), size, size) if size else None
        periods.append(TrendPeriod(day, day, Counts(size, size, flagged, judged, overturned), 0, share))
    return periods


def alerts_for(*days):
    """(day, kind, rose) for days that are given by their counts."""
    periods = [TrendPeriod(*[MONDAY + timedelta(at)] * 2, Counts(*each)) for at, each in enumerate(days)]
    return [((each.period.start - MONDAY).days, each.kind, each.rose) for each in find_alerts(periods)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("posts", "spread", "weekend"),
    [
        (5, 0, (1, 1)),
        (30, 0.15, (1, 1)),
        (250, 0, (1, 1)),
        (250, 0.15, (0.6, 1)),
        (250, 0.3, (0.5, 1.3)),
        (50_000, 0.1, (1.6, 1.4)),
        (50_000, 0.3, (1, 1)),
    ],
)
@pytest.mark.parametrize(("days", "streams"), [(14, 150), (90, 25)])
def test_a_steady_stream_has_an_alert_in_at_most_one_period_of_twenty(posts, spread, weekend, days, streams):
    random = np.random.default_rng(posts + days)
    found = [find_alerts(stream(random, days, posts, spread, weekend)) for _ in range(streams)]
    share = sum(len({alert.period.start for alert in each}) for each in found) / (days * streams)
    print(f"{share:.1%} of the days")
    assert share <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(("posts", "steady", "least"), [(200, 3, 0.75), (300, 4, 0.9), (250, 14, 0.9)])
def test_a_doubled_flag_rate_is_caught_on_its_day(posts, steady, least):
    random = np.random.default_rng(posts)
    streams = [stream(random, steady + 1, posts, last=2, ragged=False) for _ in range(400)]
    caught = np.mean(
        [any(a.kind == "flag_rate" and a.period is s[-1] for a in find_alerts(s)) for s in streams]
    )
    print(f"{caught:.1%} caught")
    assert caught >= least


def test_three_steady_days_are_enough():
    usual = [(200, 200, flagged) for flagged in (13, 19, 16)]
    assert alerts_for(*usual, (200, 200, 32)) == [(3, "flag_rate", True)]
    assert alerts_for(*usual, (200, 200, 21)) == []


def test_an_incident_does_not_hide_the_next_and_a_lasting_change_becomes_usual():
    usual, high = (250, 250, 20), (250, 250, 40)
    for calm in (1, 10):
        days = [day for day, *_ in alerts_for(*[usual] * 3, (290, 290, 60), *[usual] * calm, high)]
        assert days == [3, 4 + calm]
    days = [day for day, *_ in alerts_for(*[usual] * 20, *[high] * 30)]
    assert days[0] == 20
    assert days[-1] < 30


def test_a_quiet_weekend_and_an_unfinished_day_are_no_outage():
    week = [(1000,)] * 5 + [(300,)] * 2
    assert alerts_for(*week, *week, (1000,), (40,)) == []
    assert alerts_for(*week, *week, (1000,), (0,), (1000,)) == [(15, "volume", False)]
    assert alerts_for(*week, *week, (1000,), (2500,)) == [(15, "volume", True)]


def test_a_day_of_which_only_some_posts_were_scored_is_not_judged():
    assert alerts_for(*[(250, 250, 20)] * 5, (250, 60, 40)) == []


def test_more_overturned_flags_and_more_hate_are_alerts_too():
    periods = stream(np.random.default_rng(0), 10, 1000, ragged=False)
    counts = periods[-1].counts._replace(overturned=periods[-1].counts.judged)
    periods[-1] = replace(periods[-1], counts=counts, prevalence=PartShare(Estimate(0.3, 0, 1), 100, 100))
    assert {each.kind for each in find_alerts(periods)} == {"overturned", "prevalence"}
