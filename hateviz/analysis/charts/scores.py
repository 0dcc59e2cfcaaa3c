"""Figure 2 of Yang et al. (2019), and the ROC, precision-recall and calibration curves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import Literal

import numpy as np

from hateviz.analysis.evaluation import ModelFigures, ScoreSpread, score_spread
from hateviz.analysis.metrics import FIGURE_NAMES, bin_edges, calibration, calibration_error, curve, histogram
from hateviz.core.filters import EVERYTHING
from hateviz.core.posts import LABEL_NAMES
from hateviz.core.tally import Floats
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.reports.figures import Chart, Pick, rate
from hateviz.reports.plotting import (
    GUIDE,
    HATE,
    NEUTRAL,
    NOT_HATE,
    Trace,
    axis,
    error_bars,
    faint,
    hover,
    legend_below,
    model_line,
    plain,
    plot,
    upright,
)

_BINS = 25
_UNIT = [-0.02, 1.02]
_DIAGONAL = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": GUIDE}
_COLOURS = {0: NOT_HATE, 1: HATE, None: NEUTRAL}


def score_histograms(
    panels: Sequence[tuple[str, Sequence[ModelFigures]]], *, logarithmic: bool = False
) -> list[Chart]:
    """One chart for each name, on the same scale. Seeds give their mean, and a click goes by the first."""
    counts = []
    for _, runs in panels:
        bars = [histogram(run.tally, _BINS) for run in runs]
        counts.append(np.mean([(each.not_hate, each.hate) for each in bars], axis=0))
    y = _posts_axis(math.ceil(np.max(counts)), logarithmic)
    charts = []
    for (name, runs), (not_hate, hate) in zip(panels, counts, strict=True):
        first, threshold = runs[0], fmean(run.current.threshold for run in runs)
        chart = _histogram(
            Pick(first.name, first.which, first.post_ids), threshold, {0: not_hate, 1: hate}, y
        )
        charts.append(replace(chart, title=name))
    return charts


def plain_histogram(spread: ScoreSpread, *, logarithmic: bool = False) -> Chart:
    """The scores alone, whatever the labels."""
    counts = np.histogram(list(spread.posts), bin_edges(_BINS), weights=list(spread.posts.values()))[0]
    y = _posts_axis(int(counts.max()), logarithmic)
    return _histogram(Pick(spread.name, spread.which), spread.threshold, {None: counts.astype(np.float64)}, y)


def all_scores(source: Posts, model: StoredModel) -> Chart:
    return plain_histogram(score_spread(source, model, EVERYTHING))


def threshold_curve(models: Sequence[ModelFigures], kind: Literal["roc", "precision-recall"]) -> Chart:
    """A band of 95% intervals lies around each curve, and a dot marks each model's threshold."""
    x_name, y_name = ("false_positive_rate", "recall") if kind == "roc" else ("recall", "precision")
    traces: list[Trace] = []
    thresholds: dict[int, tuple[ModelFigures, list[float | None]]] = {}
    for number, model in enumerate(models):
        points = {at: confusion.rates for at, confusion in curve(model.tally, 150).items()}
        xs, ys = ([each for p in points.values() if (each := p[name])] for name in (x_name, y_name))
        x, y, line = [each.value for each in xs], [each.value for each in ys], model_line(number)
        texts = [
            f"{plain(model.name)} at {at:.3f}"
            + "".join(f"<br>{FIGURE_NAMES[key]} {rate(p[key])}" for key in p)
            for at, p in points.items()
        ]
        band = {"x": x + x[::-1], "y": [each.high for each in ys] + [each.low for each in ys[::-1]]}
        traces.append(_decoration(mode="none", fill="toself", fillcolor=faint(line["color"]), **band))
        levels: list[float | None] = list(points)
        if kind == "roc" and points:  # It starts where nothing is flagged.
            x, y, texts, levels = [0, *x], [0, *y], ["Above every score", *texts], [None, *levels]
        thresholds[len(traces)] = model, levels
        now = model.current.figures
        area, title = (now["roc_auc"], "ROC-AUC") if kind == "roc" else (now["average_precision"], "AP")
        name = _entry(model, title, area.value if area else None)
        look = {"mode": "lines+markers", "line": line, "marker": {"size": 1}}
        traces.append({"type": "scatter", "name": name, "x": x, "y": y, **look, **hover(texts)})
        if (now_x := now[x_name]) and (now_y := now[y_name]):
            dot = {"size": 11, "color": line["color"]}
            traces.append(_decoration(mode="markers", x=[now_x.value], y=[now_y.value], marker=dot))

    def pick(trace: int, index: int) -> Pick | None:
        if trace not in thresholds or (at := thresholds[trace][1][index]) is None:
            return None
        model = thresholds[trace][0]
        return Pick(
            f"Flagged by {model.name} at {at:.3f}",
            model.which.but(min_score=at, threshold=at),
            model.post_ids,
        )

    titles = FIGURE_NAMES[x_name], FIGURE_NAMES[y_name]
    return Chart(_square(traces, titles, len(models), diagonal=kind == "roc"), pick)


def calibration_curve(models: Sequence[ModelFigures]) -> Chart:
    bins = [calibration(model.tally) for model in models]
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": _entry(model, "ECE", calibration_error(found)),
            "x": [each.mean_score for each in found],
            "y": [each.hate_rate.value for each in found],
            "error_y": error_bars([each.hate_rate for each in found], faint(model_line(at)["color"], 0.5)),
            "line": model_line(at),
            "marker": {"size": 8, "color": model_line(at)["color"]},
            **hover(
                [f"{b.n:,} scored {b.low:.1f} to {b.high:.1f}<br>Hate: {rate(b.hate_rate)}" for b in found]
            ),
        }
        for at, (model, found) in enumerate(zip(models, bins, strict=True))
    ]

    def pick(trace: int, index: int) -> Pick:
        model, chosen = models[trace], bins[trace][index]
        which = model.which.but(min_score=chosen.low, max_score=chosen.high)
        return Pick(f"Scored {chosen.low:.1f} to {chosen.high:.1f} by {model.name}", which, model.post_ids)

    return Chart(_square(traces, ("Mean score", "Share labelled hate"), len(models), diagonal=True), pick)


def _posts_axis(tallest: int, logarithmic: bool) -> dict[str, object]:
    top = max(1, tallest)
    if logarithmic:
        return axis("Posts", type="log", range=[-0.2, math.log10(top) + 0.1], dtick=1)
    return axis("Posts", range=[0, top * 1.05], **({"dtick": 1} if top < 8 else {}))


def _histogram(
    posts: Pick, threshold: float, counts: Mapping[int | None, Floats], y: dict[str, object]
) -> Chart:
    """`counts` is by label, where None stands for all the `posts`."""
    name, which = posts.title, posts.which
    bins = list(pairwise(bin_edges(_BINS).tolist()))

    def title(label: int | None, index: int) -> str:
        start = "Scored" if label is None else f"Labelled {LABEL_NAMES[label]}, scored"
        return f"{start} {bins[index][0]:.2f} to {bins[index][1]:.2f}"

    def pick(trace: int, index: int) -> Pick:
        label, inside = list(counts)[trace], which.but(min_score=bins[index][0], max_score=bins[index][1])
        return Pick(
            f"{title(label, index)} by {name}",
            inside if label is None else inside.but(labels=(label,)),
            posts.post_ids,
        )

    traces = [
        {
            "type": "bar",
            "name": "Posts" if label is None else LABEL_NAMES[label].capitalize(),
            "x": [(low + high) / 2 for low, high in bins],
            "y": side.tolist(),
            "marker": {"color": _COLOURS[label]},
            **hover(
                [
                    f"{title(label, index)}: {count:,.1f}".removesuffix(".0")
                    for index, count in enumerate(side)
                ]
            ),
        }
        for label, side in counts.items()
    ]
    layout = {"bargap": 0.1, "shapes": [upright(threshold, "Threshold")], "showlegend": True}
    return Chart(plot(traces, axis("Score", range=[0, 1]), y, **layout), pick, name)


def _entry(model: ModelFigures, figure: str, value: float | None) -> str:
    return plain(model.name, 28) + ("" if value is None else f", {figure} {value:.3f}")


def _square(
    traces: Sequence[Trace], titles: tuple[str, str], entries: int, *, diagonal: bool
) -> dict[str, object]:
    x, y = (axis(title, range=_UNIT) for title in titles)
    layout = {"shapes": [_DIAGONAL] * diagonal, "showlegend": True, "height": 320 + 20 * entries}
    return plot(traces, x, y, legend=legend_below(), **layout)


def _decoration(**options: object) -> Trace:
    return {"type": "scatter", "hoverinfo": "skip", "showlegend": False, **options}
