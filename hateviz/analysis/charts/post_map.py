"""The map of posts, as a chart and as a table of its points."""

from collections.abc import Callable
from itertools import cycle

from hateviz.analysis import post_map
from hateviz.analysis.post_map import MapPoint, PostMap
from hateviz.reports.figures import Cell, Chart, Figure, ResultTable, number
from hateviz.reports.plotting import HATE, MODEL_COLOURS, NEUTRAL, NOT_HATE, axis, faint, plain, plot

_BACKGROUND = (post_map.UNLABELLED, post_map.UNJUDGED, post_map.UNTAGGED, post_map.RIGHT)
_COLOURS = dict.fromkeys(_BACKGROUND, NEUTRAL) | {
    post_map.RIGHT: MODEL_COLOURS[3],
    post_map.NOT_HATE_GROUP: NOT_HATE,
    post_map.HATE_GROUP: HATE,
    post_map.FLAGGED: MODEL_COLOURS[1],
    post_map.MISSED: HATE,
}
_HOVER = 90


def map_figures(found: PostMap) -> list[Figure]:
    rows: list[list[Cell]] = [[p.id, number(p.x), number(p.y), p.group] for p in found.points]
    table = ResultTable(["Post", "x", "y", found.colour.capitalize()], rows)
    return [map_figure(found), Figure("points", "The map's points", table, found.notes)]


def map_figure(found: PostMap, shown: Callable[[str], str] = str) -> Figure:
    """A point's `customdata` is its post's id. `shown` masks a text, before it is cut or escaped."""
    groups: dict[str, list[MapPoint]] = {}
    for point in found.points:
        groups.setdefault(point.group, []).append(point)

    def hover(point: MapPoint) -> str:
        score = "" if point.score is None else f", score {point.score:.2f}"
        text = " ".join(shown(point.text[: 2 * _HOVER]).split())
        return f"{plain(text, _HOVER)}<br>{plain(point.id, 30)}{score}"

    traces, spare, size = [], cycle(MODEL_COLOURS), 5 if len(found.points) > 1000 else 8
    # The rarest group is drawn last, so that nothing covers it.
    for name in sorted(groups, key=lambda name: (name not in _BACKGROUND, -len(groups[name]))):
        points, colour = groups[name], _COLOURS.get(name) or next(spare)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"{plain(shown(name), 40)} ({len(points):,})",
                "x": [point.x for point in points],
                "y": [point.y for point in points],
                "customdata": [point.id for point in points],
                "hovertext": [hover(point) for point in points],
                "hoverinfo": "text",
                "marker": {"size": size, "color": faint(colour, 0.35 if name in _BACKGROUND else 0.8)},
            }
        )
    x, y = (axis("", tickvals=[], showgrid=False, fixedrange=False) for _ in "xy")
    chart = Chart(plot(traces, x, y, height=560, showlegend=True, dragmode="lasso"))
    return Figure("map", f"Posts of {found.place} by their {found.by}", [chart], found.notes)
