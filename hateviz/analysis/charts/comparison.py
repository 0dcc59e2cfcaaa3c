"""Two models: the evidence behind the verdict, and where they differ."""

from collections.abc import Sequence
from dataclasses import replace

from hateviz.analysis.charts import groups
from hateviz.analysis.comparison import ModelComparison, Panel, SideChanges, SliceChange
from hateviz.analysis.metrics import FIGURE_NAMES
from hateviz.audit.evaluation_set import NOT_RATES
from hateviz.audit.evidence import average_precision, roc_auc
from hateviz.core.filters import PostFilter
from hateviz.core.intervals import mean_of_seeds
from hateviz.core.posts import LABEL_NAMES
from hateviz.promotion.cases import CaseChanges
from hateviz.reports.figures import Cell, Chart, Figure, Pick, ResultTable, number, with_interval
from hateviz.reports.plotting import HATE, MODEL_COLOURS, NEUTRAL, axis, plain, upright

NO_EVIDENCE = "no evidence"
_TEXT = 80
_STRICTER = (
    "The verdict's interval is wider than a 95% one, so that looking again and again does not end in a "
    "verdict by chance."
)


def comparison_figures(result: ModelComparison) -> list[Figure]:
    verdict = evidence(result)
    return [
        Figure(verdict.name, "Verdict", verdict.content, [result.reason, *verdict.notes]),
        *([broken_cases(result.cases)] if result.cases else ()),
        *([side_changes(result.sides)] if result.sides else ()),
        *map(differences, result.panels),
        *(by_slice(result) if result.slices else ()),
    ]


def evidence(result: ModelComparison) -> Figure:
    """The table of the posts that the verdict rests on, with each model's figures."""
    olds, news = len(result.old.runs), len(result.new.runs)
    sides = {f"Old: {result.old.name}": range(olds), f"New: {result.new.name}": range(olds, olds + news)}
    rows: list[list[Cell]] = [
        [
            *(each.name.capitalize(), each.posts, each.hate, name),
            *(
                with_interval(mean_of_seeds([each.measure(measure, at) for at in runs]))
                for measure in (average_precision, roc_auc)
            ),
        ]
        for each in result.judgement.evidence
        if each.sample.information
        for name, runs in sides.items()
    ]
    columns = [
        "Sample",
        "Posts",
        "Hate",
        "Model",
        "Average precision (95% interval)",
        "ROC-AUC (95% interval)",
    ]
    notes = [*result.judgement.notes, *([_STRICTER] if rows else [])]
    return Figure("verdict", "The evidence", ResultTable(columns, rows) if rows else (), notes)


def broken_cases(changes: CaseChanges) -> Figure:
    rows: list[list[Cell]] = [
        [LABEL_NAMES[each.case.label], number(each.score), each.case.text[:_TEXT]] for each in changes.broken
    ]
    table = ResultTable(["Must be", "New score", "Text"], rows)
    return Figure("broken-cases", "Must-pass cases that broke", table if rows else (), [changes.summary])


def side_changes(sides: SideChanges) -> Figure:
    rows: list[list[Cell]] = [
        [move.title, each.post.id, number(each.other_score), number(each.score)]
        for move in sides.moves
        for each in move.examples
    ]
    table = ResultTable(["Change", "Example", "Old score", "New score"], rows)
    return Figure("side-changes", "Unlabelled posts that change sides", table, [sides.summary])


def differences(panel: Panel) -> Figure:
    """The table of each metric's change on one set of labels, or of errors where they can only be counted."""
    found = panel.comparison
    rows = [
        [FIGURE_NAMES[name], number(d.old), number(d.new), with_interval(d.change, "+.3f"), number(d.p_value)]
        for name, d in found.differences.items()
    ]
    table = ResultTable(["Figure", "Old", "New", "Change (95% interval)", "p"], rows)
    if not rows:
        errors: list[list[Cell]] = [
            ["Hate missed", *found.missed],
            ["Wrongly flagged", *found.wrongly_flagged],
        ]
        table = ResultTable(["Posts", "Old", "New"], errors)
    return Figure(
        f"{panel.key}-labels",
        f"{panel.title}: {found.n:,} posts" + (f" ({NO_EVIDENCE})" if not panel.fair else ""),
        table,
        [panel.about, f"Fixed {len(found.fixed):,}, newly broken {len(found.broken):,}."],
    )


def changed_posts(result: ModelComparison, panel: Panel) -> dict[str, Pick]:
    """Fixed and newly broken posts, shown with both scores and judged by the panel's own labels."""
    which = _both(result).but(by_original_label=panel.key == "original")
    lists = {"Fixed": panel.comparison.fixed, "Newly broken": panel.comparison.broken}
    return {
        name: Pick(f"{name} by {result.new.name} ({panel.title.lower()})", which, ids)
        for name, ids in lists.items()
    }


def by_slice(result: ModelComparison) -> list[Figure]:
    """The chart, where there are rates to draw, then the table."""
    picks = [Pick(each.name, _both(result), each.post_ids) for each in result.slices]
    rows: list[list[Cell]] = [
        [
            s.name,
            s.n,
            *(number(rate, ".1%") for rate in (s.old_rate, s.new_rate)),
            s.fixed,
            s.broken,
            with_interval(s.change, "+.1%"),
        ]
        for s in result.slices
    ]
    columns = ["Slice", "Posts", "Old errors", "New errors", "Fixed", "Broken", "Change (95% interval)"]
    title = f"By slice ({NO_EVIDENCE})"
    table = Figure("change-by-slice", title, ResultTable(columns, rows, picks))
    if not all(each.change for each in result.slices):
        return [replace(table, notes=[NOT_RATES])]
    return [Figure("change-by-slice", title, [_changes(result.slices, picks)]), table]


def _both(result: ModelComparison) -> PostFilter:
    """A list shows the scores of a group's first seed."""
    return PostFilter(model=result.new.runs[0].name, other_model=result.old.runs[0].name)


def _changes(slices: Sequence[SliceChange], picks: Sequence[Pick]) -> Chart:
    changes = [each.change for each in slices if each.change]
    colours = [HATE if each.low > 0 else MODEL_COLOURS[2] if each.high < 0 else NEUTRAL for each in changes]
    texts = [f"{plain(s.name)}: {s.change:+.1%}<br>{s.fixed:,} fixed, {s.broken:,} broken" for s in slices]
    dots = groups.dots(changes, colours, texts)
    x = axis("Change in error rate (left is better)", tickformat="+.0%")
    return groups.in_rows([dots], x, picks, shapes=[upright(0)])
