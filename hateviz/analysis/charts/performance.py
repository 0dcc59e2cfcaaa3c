"""Models beside each other on one split: Figure 2, the table of figures, curves and thresholds."""

from collections.abc import Sequence

from hateviz.analysis.charts.scores import (
    calibration_curve,
    plain_histogram,
    score_histograms,
    threshold_curve,
)
from hateviz.analysis.evaluation import ModelFigures, ScoreSpread, Standings, over_seeds
from hateviz.analysis.metrics import FIGURE_NAMES, Evaluation
from hateviz.analysis.thresholds import UseThreshold
from hateviz.core.filters import OUTCOME_NAMES
from hateviz.reports.figures import (
    UNDEFINED,
    Cell,
    Figure,
    Numeric,
    Pick,
    ResultTable,
    number,
    rate,
    with_interval,
)
from hateviz.reports.markup import OUT_OF_FOLD

_OUTCOMES = {"tp": "true_positives", "fn": "false_negatives", "fp": "false_positives", "tn": "true_negatives"}
_SHOWN = {
    "labels": "labelled posts",
    "audit": "posts of the audit sample, which draws high scores more often than the data set has them",
    "counts": "labelled posts, which a queue may have picked. They do not show how the data set's scores lie",
}


def everything(standings: Standings, *, logarithmic: bool = False) -> list[Figure]:
    """Every figure of an evaluation: scores by label, metrics, confusion counts and curves."""
    if not standings.scored:
        return [figures(standings)]
    shown = [scores(standings, logarithmic=logarithmic), figures(standings)]
    return (
        shown if standings.models[0].basis == "counts" else [*shown, confusion(standings), *curves(standings)]
    )


def scores(standings: Standings, *, logarithmic: bool = False) -> Figure:
    """Figure 2 of Yang et al. (2019)."""
    charts = score_histograms(standings.pooled, logarithmic=logarithmic)
    first = standings.models[0]
    posts = " or ".join(dict.fromkeys(f"{model.current.n:,}" for model in standings.scored))
    shown = f"The bars count {posts} {_SHOWN[first.basis]}."
    if standings.seeds:
        shown += " A group of seeds has the mean of their bars and of their thresholds."
    return Figure("scores", f"Scores by label on {first.place}", charts, [shown])


def unlabelled_scores(spreads: Sequence[ScoreSpread], *, logarithmic: bool = False) -> list[Figure]:
    """Empty where no unlabelled post has a score."""
    scored = [spread for spread in spreads if spread.posts]
    notes = ["From a fixed random sample."] * any(spread.sampled for spread in scored)
    for spread in scored:
        flagged = sum(posts for score, posts in spread.posts.items() if score >= spread.threshold)
        total = sum(spread.posts.values())
        notes.append(f"{spread.name} flags {flagged:,} of {total:,} ({flagged / total:.1%}).")
    charts = [plain_histogram(spread, logarithmic=logarithmic) for spread in scored]
    return [Figure("unlabelled-scores", "Scores of the unlabelled posts", charts, notes)] if scored else []


def figures(standings: Standings) -> Figure:
    """A row a model, with more wherever a label was corrected or an out-of-fold score stands in."""
    if standings.scored and standings.models[0].basis == "counts":
        title = f"Counts on the labelled posts of {standings.models[0].place}"
        return Figure(
            "figures", title, confusion(standings).content, [*standings.notes, *both_scores(standings)]
        )
    rows: list[list[Cell]] = [
        [model.name + variant, each.n, number(each.threshold), *map(with_interval, each.figures.values())]
        for model in standings.models
        for variant, each in _variants(model).items()
    ]
    for name, runs in standings.seeds.items():
        for variant in _variants(runs[0]):
            found = [each for run in runs if (each := _variants(run).get(variant))]
            if spread := over_seeds(found):
                cells = [_spread(*spread[key]) if key in spread else UNDEFINED for key in FIGURE_NAMES]
                posts = min(each.n for each in found)
                rows.append([f"{name}, mean of {len(found)} seeds{variant}", posts, UNDEFINED, *cells])
    notes = [*standings.notes, *(["± is the standard deviation over the seeds."] if standings.seeds else [])]
    notes += both_scores(standings)
    table = ResultTable(["Model", "Posts", "Threshold", *FIGURE_NAMES.values()], rows)
    return Figure("figures", f"Figures on {standings.models[0].place}, with 95% intervals", table, notes)


def both_scores(standings: Standings) -> list[str]:
    """Says so wherever an out-of-fold score stands for the model's own."""
    counts = [
        f"{model.out_of_fold:,} posts for {model.name}" for model in standings.models if model.out_of_fold
    ]
    return [f"Out-of-fold scores stand in on {', '.join(counts)}. {OUT_OF_FOLD}"] if counts else []


def outcomes(model: ModelFigures) -> list[tuple[str, int, Pick]]:
    """The confusion counts in reading order, each with its name and its posts."""
    return [
        (
            name,
            getattr(model.current.confusion, field),
            Pick(f"{name} by {model.name}", which, model.post_ids),
        )
        for code, field in _OUTCOMES.items()
        for name, which in [(OUTCOME_NAMES[code].capitalize(), model.which.but(outcomes=(code,)))]
    ]


def confusion(standings: Standings) -> Figure:
    rows: list[list[Cell]] = [
        [model.name + variant, *(getattr(each.confusion, field) for field in _OUTCOMES.values())]
        for model in standings.models
        for variant, each in _variants(model).items()
    ]
    columns = ["Model", *(OUTCOME_NAMES[code].capitalize() for code in _OUTCOMES)]
    return Figure("confusion", "Confusion counts", ResultTable(columns, rows))


def curves(standings: Standings) -> list[Figure]:
    """The ROC, precision-recall and calibration curves."""
    models = standings.scored
    charts = {
        "ROC": threshold_curve(models, "roc"),
        "Precision and recall": threshold_curve(models, "precision-recall"),
        "Calibration": calibration_curve(models),
    }
    return [Figure(title.lower().replace(" ", "-"), title, [chart]) for title, chart in charts.items()]


def thresholds(model: str, uses: Sequence[UseThreshold]) -> Figure:
    """The table of a model's saved thresholds, and what each does."""
    rows: list[list[Cell]] = []
    for each in uses:
        rates = each.point.precision, each.point.recall, each.point.flagged
        rows.append([each.title, number(each.point.threshold, ".4f"), each.basis, *map(rate, rates)])
    table = ResultTable(["Use", "Threshold", "Set from", "Precision", "Recall", "Flagged"], rows)
    return Figure("thresholds", f"The saved thresholds of {model}", table, ["Test posts never set one."])


def _variants(model: ModelFigures) -> dict[str, Evaluation]:
    """By the words that follow the model's name."""
    labels, scores = ", corrected labels" if model.original else "", ", out of fold" if model.own else ""
    found = {labels + scores: model.current, f"{labels}, own scores": model.own}
    return {
        name: each for name, each in (found | {f", original labels{scores}": model.original}).items() if each
    }


def _spread(mean: float, deviation: float) -> Numeric:
    return Numeric(f"{mean:.3f}", f"± {deviation:.3f}", value=mean, std=deviation)
