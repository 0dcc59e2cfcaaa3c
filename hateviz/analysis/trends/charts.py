"""The figures of trends: five charts over time, the same as a table, and the lists of what is new."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from hateviz.analysis.trends.alerts import AlertKind
from hateviz.analysis.trends.periods import TrendPeriod, short_date
from hateviz.analysis.trends.summary import Trends
from hateviz.core.filters import PostFilter
from hateviz.core.intervals import Estimate
from hateviz.reports.figures import Cell, Chart, Figure, Pick, ResultTable, number, rate
from hateviz.reports.plotting import (
    ATTENTION,
    HATE,
    MODEL_COLOURS,
    NEUTRAL,
    NOT_HATE,
    Trace,
    axis,
    error_bars,
    faint,
    hover,
    plot,
)

_MOST_TICKS = 4
_NOTHING = Estimate(0, 0, 0)


def trend_figures(found: Trends) -> list[Figure]:
    """The table of periods, the charts, the alerts, the rising words and the new groups."""
    return [period_table(found), over_time(found), _alerts(found), _words(found), _groups(found)]


def over_time(found: Trends) -> Figure:
    """A click on a mark opens the posts that it counts."""
    periods, model = found.charted, found.model
    if not periods:
        return Figure("trends", "Trends", (), ["There are no posts."])
    waiting = PostFilter(model=model.name, min_score=found.review_from, reviewed=False)
    flags = [(p.flag_rate, f"{p.counts.flagged:,} of {p.counts.scored:,} scored posts") for p in periods]
    hate = [(s.share, f"{s.n:,} labels") if (s := p.prevalence) else (None, "") for p in periods]
    wrong = [
        (p.overturned, f"{p.counts.overturned:,} of {p.counts.judged:,} reviewed flags") for p in periods
    ]
    backlog = _bars(periods, [p.backlog for p in periods], [NEUTRAL] * len(periods), "waiting")
    volume = _bars(periods, [p.counts.posts for p in periods], _colours(found, "volume", NEUTRAL), "posts")
    panels = [
        _panel(found, "Posts", volume, lambda period: period.which),
        _rates(found, "flag_rate", "Flag rate", flags, MODEL_COLOURS[0]),
        _rates(found, "prevalence", "Share of hate", hate, HATE),
        _rates(found, "overturned", "Flags overturned", wrong, NOT_HATE),
        _panel(found, "Backlog", backlog, lambda period: waiting.but(until=period.end)),
    ]
    about = (
        f"By {found.by}, in UTC, with 95% intervals. Orange marks an alert. A flag is a score of "
        f"{model.threshold:.3g} or more from {model.name}. The backlog is the unreviewed posts with "
        f"{found.review_from:.3g} or more. The share of hate needs ten audit labels in a {found.by}."
    )
    return Figure("trends", "Trends", panels, [about, *found.notes])


def period_table(found: Trends) -> Figure:
    rows: list[list[Cell]] = [
        [
            each.start.isoformat(),
            each.counts.posts,
            each.counts.flagged,
            rate(each.flag_rate),
            rate(each.prevalence.share if each.prevalence else None),
            rate(each.overturned),
            each.backlog,
        ]
        for each in found.periods
    ]
    columns = ["Start", "Posts", "Flagged", "Flag rate", "Hate", "Overturned", "Backlog"]
    return Figure("periods", f"By {found.by}", ResultTable(columns, rows), found.notes)


def _alerts(found: Trends) -> Figure:
    rows: list[list[Cell]] = [[each.period.start.isoformat(), each.sentence] for each in found.alerts[::-1]]
    return Figure("alerts", "Alerts", ResultTable(["Start", "Change"], rows))


def _words(found: Trends) -> Figure:
    rows: list[list[Cell]] = [
        [each.word, each.since.start.isoformat(), number(each.share, ".1%"), number(each.before, ".1%")]
        for each in found.words
    ]
    return Figure("rising-words", "Rising words", ResultTable(["Word", "Since", "In posts", "Before"], rows))


def _groups(found: Trends) -> Figure:
    rows: list[list[Cell]] = [[each.posts, each.first.post.text[:80] or "(a photo)"] for each in found.groups]
    return Figure(
        "new-groups", "Largest new groups of near copies", ResultTable(["Posts", "The first"], rows)
    )


def _rates(
    found: Trends, kind: AlertKind, title: str, shares: Sequence[tuple[Estimate | None, str]], colour: str
) -> Chart:
    known = [share or _NOTHING for share, _ in shares]
    texts = [
        f"{_name(period)}: {share:.1%}<br>{basis}"
        for period, share, (_, basis) in zip(found.charted, known, shares, strict=True)
    ]
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "y": [share and share.value for share, _ in shares],
        "error_y": error_bars(known, faint(colour, 0.35)) | {"width": 0},
        "line": {"color": colour, "width": 1.5},
        "marker": {"color": _colours(found, kind, colour), "size": 8 if len(shares) < 20 else 5},
        **hover(texts),
    }
    top = 1.05 * max(share.high for share in known) or 1
    y = {"tickformat": ".0%" if top > 0.05 else ".1%", "range": [-0.06 * top, top]}
    title += "" if any(share for share, _ in shares) else ": not known yet"
    return _panel(found, title, trace, lambda period: found.posts(kind, period), **y)


def _bars(periods: Sequence[TrendPeriod], counts: list[int], colours: list[str], noun: str) -> Trace:
    texts = [f"{_name(period)}: {count:,} {noun}" for period, count in zip(periods, counts, strict=True)]
    return {"type": "bar", "y": counts, "marker": {"color": colours}, **hover(texts)}


def _panel(
    found: Trends, title: str, trace: Trace, behind: Callable[[TrendPeriod], PostFilter], **y: Any
) -> Chart:
    periods = found.charted
    ticks = list(range(len(periods) - 1, -1, -math.ceil(len(periods) / _MOST_TICKS)))
    starts = [periods[at].start for at in ticks]
    names = [f"{start:%b %Y}" if found.by == "month" else short_date(start) for start in starts]
    x = axis("", tickvals=ticks, ticktext=names, range=[-0.6, len(periods) - 0.4])
    y = y or {"range": [0, 1.05 * max(4, *trace["y"])]}
    look = {"height": 150, "margin": {"l": 10, "r": 30, "t": 5, "b": 5}, "showlegend": False}
    figure = plot([trace | {"x": list(range(len(periods)))}], x, axis("", nticks=5, **y), **look)
    return Chart(figure, lambda _, at: Pick(f"{title} {periods[at].when}", behind(periods[at])), title)


def _colours(found: Trends, kind: AlertKind, colour: str) -> list[str]:
    alerted = {alert.period.start for alert in found.alerts if alert.kind == kind}
    return [ATTENTION if period.start in alerted else colour for period in found.charted]


def _name(period: TrendPeriod) -> str:
    return period.name[0].upper() + period.name[1:]
