"""The result of any analysis as a DataFrame, a figure or files."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hateviz.analysis.charts import comparison, errors, labels, performance, signals
from hateviz.analysis.charts.counterfactuals import flip_figures
from hateviz.analysis.charts.photo_grid import grid_figures
from hateviz.analysis.charts.post_map import map_figures
from hateviz.analysis.comparison import ModelComparison
from hateviz.analysis.counterfactuals import Counterfactuals
from hateviz.analysis.evaluation import ModelFigures, Standings
from hateviz.analysis.health import HealthReport
from hateviz.analysis.photo_grid import PhotoGrid
from hateviz.analysis.photo_use import PhotoUse
from hateviz.analysis.post_map import PostMap
from hateviz.analysis.report import Report
from hateviz.analysis.signals import Inside
from hateviz.analysis.slices import Breakdown, Slices
from hateviz.analysis.suspects import Suspects
from hateviz.analysis.tags import TagCounts
from hateviz.analysis.trends.charts import trend_figures
from hateviz.analysis.trends.summary import Trends
from hateviz.audit import charts
from hateviz.audit.prevalence import Prevalence
from hateviz.audit.versions import LearningCurve
from hateviz.core.errors import BadInputError
from hateviz.core.lazy import LazyModule, mpl, pd
from hateviz.reports.figures import Figure
from hateviz.reports.output import files
from hateviz.reports.output.tables import as_frame

FIGURES: Mapping[type, Callable[[Any], list[Figure]]] = {
    ModelFigures: lambda figures: performance.everything(Standings([figures], {})),
    Standings: performance.everything,
    Slices: errors.slices,
    Breakdown: errors.groups,
    TagCounts: errors.tags,
    Inside: signals.inside,
    PhotoUse: signals.photo_use,
    Counterfactuals: flip_figures,
    PostMap: map_figures,
    PhotoGrid: grid_figures,
    ModelComparison: comparison.comparison_figures,
    Suspects: labels.suspect_figures,
    HealthReport: labels.health_figures,
    Prevalence: charts.prevalence_figures,
    Trends: trend_figures,
    LearningCurve: charts.learning_figures,
    Report: lambda report: report.figures,
}
if TYPE_CHECKING:
    from hateviz.reports.output import printing
else:
    # Matplotlib is slow to import.
    printing = LazyModule("hateviz.reports.output.printing")


def figures_of(result: object) -> list[Figure]:
    """The figures that show the result of any analysis."""
    if type(result) not in FIGURES:
        raise BadInputError(
            f"A {type(result).__name__} is not the result of an analysis, so it has no tables."
        )
    return FIGURES[type(result)](result)


def table(result: object, name: str | None = None) -> pd.DataFrame:
    """The main table of what an `Analyses` method gave, or the one of that `name`, unrounded."""
    chosen = _chosen([each for each in figures_of(result) if each.table], name, "table")
    assert chosen.table
    frame = as_frame(chosen.table)
    frame.attrs = {"title": chosen.title, "notes": list(chosen.notes)}
    return frame


def figure(result: object, name: str | None = None) -> mpl.figure.Figure:
    """The main figure of what an `Analyses` method gave, or the one of that `name`, sized for print."""
    return printing.draw(_chosen([each for each in figures_of(result) if each.panels], name, "figure").panels)


def save(result: object, path: str | Path, name: str | None = None) -> list[Path]:
    """A .svg or .pdf file gets a figure, a .csv or .tex file a table, and a folder all of them."""
    figures = [each for each in figures_of(result) if files.kinds_of(each)]
    if name:
        _chosen(figures, name, "table or figure")
    return files.save([each for each in figures if name in (None, each.name)], Path(path).expanduser())


def _chosen(figures: Sequence[Figure], name: str | None, kind: str) -> Figure:
    for figure in figures:
        if name in (None, figure.name):
            return figure
    known = f" It has: {', '.join(dict.fromkeys(each.name for each in figures))}." if figures else ""
    raise BadInputError(f"This result has no {kind}{f' named {name!r}' if name else ''}.{known}")
