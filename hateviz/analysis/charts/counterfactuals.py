"""How often a swap flips a post, and the pairs that lie furthest apart."""

from collections.abc import Sequence

from hateviz.analysis.charts.groups import dots, in_rows
from hateviz.analysis.counterfactuals import Counterfactuals, Flips
from hateviz.reports.figures import Cell, Figure, Pick, ResultTable, number, rate, with_interval
from hateviz.reports.plotting import MODEL_COLOURS, axis, plain, upright


def flip_figures(found: Counterfactuals) -> list[Figure]:
    """The flips by term as a table and a chart, then by new term, then the worst pairs."""
    title = f"Posts that flip for {found.model} on {found.place}, by the group that they name"
    texts = [
        f"{plain(each.term)}: {rate(each.flipped)}<br>{len(each.post_ids):,} posts" for each in found.by_term
    ]
    marks = dots([each.flipped for each in found.by_term], [MODEL_COLOURS[0]] * len(texts), texts)
    x = axis("Posts that flip", range=[-0.02, 1.02], tickformat=".0%")
    chart = in_rows([marks], x, _picks(found.by_term), shapes=[upright(found.overall.flipped.value)])
    shown = [
        Figure("flips", title, _table([found.overall, *found.by_term], "Named"), found.notes),
        Figure("flip-rates", "Share of posts that flip, by the group that they name", [chart]),
    ]
    if found.by_new_term:
        title = "Posts that flip, by the group that is put in"
        shown.append(Figure("flips-by-new-term", title, _table(found.by_new_term, "Put in")))
    return [*shown, _worst(found)]


def _picks(found: Sequence[Flips]) -> list[Pick]:
    return [Pick(each.term, post_ids=each.post_ids) for each in found]


def _table(found: Sequence[Flips], title: str) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            f.term,
            len(f.post_ids),
            rate(f.flipped),
            f.newly_flagged,
            f.no_longer_flagged,
            with_interval(f.change, "+.3f"),
        ]
        for f in found
    ]
    columns = [title, "Posts", "Flip", "Newly flagged", "No longer flagged", "Mean change in score"]
    return ResultTable(columns, rows, _picks(found))


def _worst(found: Counterfactuals) -> Figure:
    photos = found.swap == "photo"
    rows: list[list[Cell]] = [
        [
            p.id,
            number(p.score),
            number(p.new_score),
            "yes" if p.flipped else "no",
            p.text,
            p.new if photos else p.new_text,
        ]
        for p in found.worst
    ]
    columns = [
        "Post",
        "Score",
        "Swapped score",
        "Flips",
        "Text",
        "With the photo of" if photos else "Swapped text",
    ]
    picks = [Pick(f"Post {p.id}", post_ids=[p.id, p.new] if photos else [p.id]) for p in found.worst]
    return Figure("worst-pairs", "The worst pairs", ResultTable(columns, rows, picks))
