"""Where errors lie: the slices that were found, groups of posts, and a researcher's tags."""

from collections.abc import Sequence

from hateviz.analysis.bias import AUC_NAMES
from hateviz.analysis.charts.groups import RATE_NAMES, errors_by_tag, rates
from hateviz.analysis.groups import Group
from hateviz.analysis.slices import Breakdown, Slice, Slices
from hateviz.analysis.tags import TagCounts
from hateviz.reports.figures import (
    UNDEFINED,
    Cell,
    Figure,
    Numeric,
    Pick,
    ResultTable,
    number,
    rate,
    share,
    with_interval,
)

_EXPLAINED = (
    "A slice explains the errors that it has beyond those of the slices above it. Its rate is that of the "
    "error that it mostly makes, against posts in no slice."
)
_AUCS = (
    "After Borkan et al. (2019). Subgroup AUC ranks the group's own posts. A low BPSN means that its "
    "harmless posts score above other hate, and a low BNSP that its hate scores below other harmless ones."
)


def slices(result: Slices) -> list[Figure]:
    """The error rates of the slices that were found, as a chart and a table."""
    notes = [*result.notes, *([_EXPLAINED] if result.found else [])]
    table = Figure("slices", "Where errors concentrate", slice_table(result.found), notes)
    chart = rates([one.group for one in result.found], result.whole, "error_rate")
    if not result.found or result.basis == "counts":
        return [table]
    return [Figure("slice-rates", "Error rate by slice", [chart]), table]


def groups(found: Breakdown) -> list[Figure]:
    """The rates of each group of posts, as a chart and a table."""
    kind = "Counts" if found.basis == "counts" else "Rates"
    table = Figure(f"by-{found.by}", f"{kind} by {found.by}", group_table(found, found.by), found.notes)
    tables = [table, *([_aucs(found)] if any(any(each.values()) for each in found.aucs) else [])]
    if not any(getattr(group, found.measure) for group in found):
        return tables
    chart = rates(found, found.whole, found.measure)
    title = f"{RATE_NAMES[found.measure]} by {found.by}"
    return [Figure(f"rates-by-{found.by}", title, [chart]), *tables]


def tags(found: TagCounts) -> list[Figure]:
    """Each model's errors by tag, as charts and a table."""
    errors = found.errors.values()
    rows: list[list[Cell]] = [
        [tag, posts, *(each.by_tag.get(tag, 0) for each in errors)] for tag, posts in found.posts.items()
    ]
    picks = [Pick(f"Tagged {tag}", found.which.but(tags=(tag,))) for tag in found.posts]
    charts = []
    if rows:
        rows += [["(any tag)", found.tagged, *(each.tagged for each in errors)]]
        rows += [["(all posts)", found.total, *(each.total for each in errors)]]
        picks += [Pick("Tagged", found.which.but(tags=tuple(found.posts))), Pick("All posts", found.which)]
        charts = [Figure("errors-by-tag", "Errors by tag", [errors_by_tag(found)])]
    table = ResultTable(["Tag", "Posts", *(f"Errors of {name}" for name in found.errors)], rows, picks)
    return [*charts, Figure("tags", f"Counts by tag and model on {found.place}", table, found.notes)]


def group_table(found: Sequence[Group], title: str) -> ResultTable:
    """Groups whose posts can only be counted have counts in place of rates."""
    columns = [title[:1].upper() + title[1:], "Posts", "Hate"]
    picks = [Pick(group.name, post_ids=group.post_ids) for group in found]
    rows: list[list[Cell]]
    if found and not any(group.error_rate for group in found):
        rows = [
            [g.name, g.n, g.positives, g.confusion.false_positives, g.confusion.false_negatives]
            for g in found
        ]
        return ResultTable([*columns, "Wrongly flagged", "Missed"], rows, picks)
    rows = [
        [g.name, g.n, g.positives, *map(rate, (g.error_rate, g.false_positive_rate, g.false_negative_rate))]
        for g in found
    ]
    return ResultTable([*columns, "Error rate", "False-positive rate", "Missed hate"], rows, picks)


def slice_table(found: Sequence[Slice]) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            each.group.name,
            each.kind,
            number(each.explained, ",.0f"),
            each.mistake,
            Numeric(
                f"{each.rate:.0%}", f"against {each.usual_rate:.0%}", value=each.rate, usual=each.usual_rate
            ),
            rate(each.group.error_rate),
            number(each.error_rate_elsewhere, ".1%"),
            each.group.confusion.false_positives,
            each.group.confusion.false_negatives,
            _hate_in(each.group),
            share(each.training_hate, each.training_posts),
            ", ".join(each.merged[:4]),
        ]
        for each in found
    ]
    columns = ["Slice", "Kind", "Errors explained", "Mostly", "Its rate", "Error rate", "Elsewhere"]
    columns += ["Wrongly flagged", "Missed", "Hate here"]
    picks = [Pick(each.group.name, post_ids=each.group.post_ids) for each in found]
    return ResultTable([*columns, "Hate in training", "Includes"], rows, picks)


def _aucs(found: Breakdown) -> Figure:
    rows: list[list[Cell]] = [
        [group.name, group.n, *(with_interval(aucs[name], ".3f", ".2f") for name in AUC_NAMES)]
        for group, aucs in zip(found, found.aucs, strict=True)
    ]
    picks = [Pick(group.name, post_ids=group.post_ids) for group in found]
    table = ResultTable([found.by[:1].upper() + found.by[1:], "Posts", *AUC_NAMES.values()], rows, picks)
    return Figure(f"auc-by-{found.by}", f"ROC-AUC by {found.by}, with 95% intervals", table, [_AUCS])


def _hate_in(group: Group) -> Numeric:
    if not (hate := group.hate_rate):
        return UNDEFINED
    return Numeric(f"{hate.value:.0%}", f"of {group.n:,}", value=hate.value, of=group.n)
