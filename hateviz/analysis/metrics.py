"""A model's figures with their intervals, and the paired bootstrap that compares two models.

The figures equal scikit-learn's, but are written on counts so that a thousand resamples are one array
operation. scikit-learn takes 9 s for those of one model on 3,000 posts, and a page has a second.

The score histogram and the ROC, precision-recall and calibration curves are here too.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hateviz.core.intervals import Estimate, percentiles, seed_error, with_seeds
from hateviz.core.lazy import scipy
from hateviz.core.tally import Confusion, Flags, Floats, Ints, Tally, Weights, checked, weighted_share

Metric = Literal["roc_auc", "average_precision", "macro_f1", "accuracy"]
RESAMPLES = 1000
# Drawn at a time, since with many seeds every post is a cell of its own.
_AT_ONCE = 100
_TINY = 1e-12


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A figure is None where it is undefined, such as ROC-AUC on posts of one class."""

    n: int
    positives: int
    threshold: float
    confusion: Confusion
    roc_auc: Estimate | None
    average_precision: Estimate | None
    macro_f1: Estimate | None
    accuracy: Estimate | None
    precision: Estimate | None
    recall: Estimate | None
    false_positive_rate: Estimate | None

    @property
    def figures(self) -> dict[str, Estimate | None]:
        return {name: getattr(self, name) for name in FIGURE_NAMES}


FIGURE_NAMES: Mapping[str, str] = {
    "roc_auc": "ROC-AUC",
    "average_precision": "Average precision",
    "macro_f1": "Macro-F1",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "false_positive_rate": "False-positive rate",
}


@dataclass(frozen=True, slots=True)
class Difference:
    """`change` is new minus old. `p_value` is two-sided, for the hypothesis of no change."""

    old: float
    new: float
    change: Estimate
    p_value: float

    @property
    def significant(self) -> bool:
        return self.change.low > 0 or self.change.high < 0


def evaluate(labels: ArrayLike, scores: ArrayLike, threshold: float = 0.5, *, seed: int = 0) -> Evaluation:
    """Every figure of one model on labelled posts, with 95% intervals."""
    return evaluate_tally(Tally.of(labels, scores), threshold, seed=seed)


def evaluate_tally(tally: Tally, threshold: float, *, seed: int = 0) -> Evaluation:
    """The same from a tally, by its weights. The intervals allow for its gaps."""
    confusion = tally.confusion(threshold)
    weights = Weights(np.concatenate([tally.hate, tally.not_hate]), tally.squares.ravel())
    is_hate = np.repeat([True, False], len(tally.scores))
    levels = _Levels(np.tile(tally.scores, 2), weights.values, threshold, most=256)
    resampled = _Resampled(is_hate, weights, [levels], seed)
    extremes = [tally.filled(threshold, right=right) for right in (True, False) if tally.gaps]

    def bootstrap(metric: Metric) -> Estimate | None:
        if (value := measure(tally, metric, threshold)) is None:
            return None
        deviations = resampled.deviations(0, metric)
        bounds = [bound for each in extremes if (bound := measure(each, metric, threshold)) is not None]
        found, *others = (percentiles(each, each + deviations) for each in (value, *bounds))
        return found.including(*others)

    return Evaluation(
        n=tally.n,
        positives=confusion.true_positives + confusion.false_negatives,
        threshold=threshold,
        confusion=confusion,
        roc_auc=bootstrap("roc_auc"),
        average_precision=bootstrap("average_precision"),
        macro_f1=bootstrap("macro_f1"),
        **confusion.rates,
    )


def measure(tally: Tally, metric: Metric, threshold: float = 0.5) -> float | None:
    """One figure with no interval."""
    value = float(_compute(metric, tally.hate, tally.not_hate, tally.scores >= threshold))
    return value if tally.total and np.isfinite(value) else None


def paired_differences(
    labels: ArrayLike,
    old: ArrayLike,
    new: ArrayLike,
    *,
    thresholds: Sequence[float] = (0.5, 0.5),
    weights: Weights | None = None,
    seed: int = 0,
) -> dict[Metric, Difference]:
    """Two models on the same posts, resampled for both at once, by every metric defined on them.

    A group of seeds has a row of scores and a threshold for each, and is judged by their mean.
    """
    olds, news = np.atleast_2d(old), np.atleast_2d(new)
    is_hate, _, counts = checked(labels, olds[0], None)
    scores = [checked(labels, each, None)[1] for each in (*olds, *news)]
    sides = range(len(olds)), range(len(olds), len(scores))
    most = 256 if len(counts) <= 2000 else 32
    weights = weights or Weights.of(counts)
    levels = [_Levels(s, weights.values, at, most) for s, at in zip(scores, thresholds, strict=True)]
    resampled = _Resampled(is_hate, weights, levels, seed)
    tallies = [Tally.of(is_hate, s, None, weights) for s in scores]
    differences = {}
    for metric in _METRICS:
        measured = (measure(t, metric, at) for t, at in zip(tallies, thresholds, strict=True))
        if len(values := [each for each in measured if each is not None]) < len(scores):
            continue
        by_seed = [[values[at] for at in side] for side in sides]
        before, after = map(fmean, by_seed)
        by_old, by_new = (np.mean([resampled.deviations(at, metric) for at in side], 0) for side in sides)
        changes = after - before + by_new - by_old
        changes = changes[np.isfinite(changes)].round(12)
        rarer_side = min(int((changes <= 0).sum()), int((changes >= 0).sum()))
        p_value = min(1.0, 2 * (rarer_side + 1) / (len(changes) + 1))
        if len(scores) > 2 and changes.size:
            error, freedom = seed_error(float(changes.std()), *by_seed)
            p_value = 2 * float(scipy.special.stdtr(freedom, -abs(after - before) / max(error, _TINY)))
        change = with_seeds(percentiles(after - before, changes, lowest=-1.0), *by_seed, lowest=-1.0)
        differences[metric] = Difference(before, after, change, p_value)
    return differences


class _Levels:
    """Scores merged into about `most` ranks of equal size, none of which straddles the threshold.

    Only the spread of the resamples is taken from merged scores. The figure itself is exact.
    """

    def __init__(self, scores: Floats, weights: Floats, threshold: float, most: int) -> None:
        distinct, index = np.unique(scores, return_inverse=True)
        sizes = np.bincount(index, weights, len(distinct))
        rank = (np.cumsum(sizes) - sizes) * most // (weights.sum() or 1)
        merged, level = np.unique(rank + (distinct >= threshold) * (most + 1), return_inverse=True)
        self.of_row: Ints = level[index]
        self.flagged: Flags = merged > most


class _Resampled:
    """Each model's counts of each label by level: row 0 as observed, then one row a resample."""

    def __init__(self, is_hate: Flags, weights: Weights, models: list[_Levels], seed: int) -> None:
        used = weights.values > 0
        keys = np.stack([is_hate, *(model.of_row for model in models)])[:, used]
        cell_of = np.zeros(keys.shape[1], np.int64)
        for key in keys:
            _, first, cell_of = np.unique(
                cell_of * (key.max(initial=0) + 1) + key, return_index=True, return_inverse=True
            )
        label, *levels = keys[:, first]
        observed, squares = (np.bincount(cell_of, each[used]) for each in (weights.values, weights.squares))
        parts: list[list[NDArray[Any]]] = [[] for _ in models]
        for draws in _draws(np.asarray(observed, np.float64), np.asarray(squares, np.float64), seed):
            for model, level, counts in zip(models, levels, parts, strict=True):
                width = len(model.flagged)
                slots = (np.arange(len(draws))[:, None] * 2 + label) * width + level
                summed = np.bincount(slots.ravel(), draws.ravel(), len(draws) * 2 * width)
                counts.append(summed.reshape(len(draws), 2, width))
        self._models, self._counts = models, [np.concatenate(counts) for counts in parts]

    def deviations(self, model: int, metric: Metric) -> Floats:
        """How far the figure in each resample lies from the observed one."""
        counts = self._counts[model]
        values = _compute(metric, counts[:, 1], counts[:, 0], self._models[model].flagged)
        return np.asarray(values[1:] - values[0])


def _draws(observed: Floats, squares: Floats, seed: int) -> Iterator[Floats]:
    """The weight in each cell as observed, and then in the resamples, a row for each."""
    yield observed[None]
    if len(observed):
        # A cell is drawn as the number of equal, independent posts that would vary as much as it does.
        sizes, random = observed**2 / squares, np.random.default_rng(seed)
        n, chances = round(sizes.sum()) or 1, sizes / sizes.sum()
        for _ in range(RESAMPLES // _AT_ONCE):
            yield random.multinomial(n, chances, _AT_ONCE) * (observed / (n * chances))


def _compute(metric: Metric, hate: ArrayLike, not_hate: ArrayLike, flagged: Flags) -> Floats:
    """The last axis runs over ascending scores. NaN where the figure is undefined."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return _METRICS[metric](np.asarray(hate, np.float64), np.asarray(not_hate, np.float64), flagged)


def _roc_auc(hate: Floats, not_hate: Floats, flagged: Flags) -> Floats:
    not_hate_below = np.cumsum(not_hate, axis=-1) - not_hate / 2
    return np.asarray((hate * not_hate_below).sum(-1) / (hate.sum(-1) * not_hate.sum(-1)))


def _average_precision(hate: Floats, not_hate: Floats, flagged: Flags) -> Floats:
    hate, not_hate = hate[..., ::-1], not_hate[..., ::-1]
    precision = np.cumsum(hate, axis=-1) / np.maximum(_TINY, np.cumsum(hate + not_hate, axis=-1))
    return np.asarray((hate * precision).sum(-1) / hate.sum(-1))


def _macro_f1(hate: Floats, not_hate: Floats, flagged: Flags) -> Floats:
    right = np.stack([hate[..., flagged].sum(-1), not_hate[..., ~flagged].sum(-1)])
    sizes = 2 * right + hate[..., ~flagged].sum(-1) + not_hate[..., flagged].sum(-1)
    # As in scikit-learn, a class that is neither present nor predicted is left out of the mean.
    return np.asarray((2 * right / np.maximum(_TINY, sizes)).sum(0) / (sizes > 0).sum(0))


def _accuracy(hate: Floats, not_hate: Floats, flagged: Flags) -> Floats:
    right = hate[..., flagged].sum(-1) + not_hate[..., ~flagged].sum(-1)
    return np.asarray(right / (hate + not_hate).sum(-1))


_METRICS: Mapping[Metric, Callable[[Floats, Floats, Flags], Floats]] = {
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
    "macro_f1": _macro_f1,
    "accuracy": _accuracy,
}


@dataclass(frozen=True, slots=True)
class Histogram:
    """Bin `i` holds scores from `edges[i]` up to but not including `edges[i + 1]`; the last includes 1."""

    edges: Floats
    hate: Ints
    not_hate: Ints


@dataclass(frozen=True, slots=True)
class CalibrationBin:
    low: float
    high: float
    n: int
    weight: float
    mean_score: float
    hate_rate: Estimate


def bin_edges(bins: int) -> Floats:
    return np.arange(bins + 1) / bins


def histogram(tally: Tally, bins: int = 50) -> Histogram:
    """Counts of posts, whatever their weights."""
    edges = bin_edges(bins)
    return Histogram(edges, *(_binned(tally, edges, side) for side in tally.posts))


def curve(tally: Tally, most: int = 400) -> dict[float, Confusion]:
    """Up to `most` thresholds from high to low, for ROC and precision-recall. Empty without both classes."""
    if not (tally.positives and tally.negatives):
        return {}
    caught, false_alarms = tally.flagged_at_each_score()
    # Even steps along the ROC curve, so that a rare class is drawn as finely as a common one.
    travelled = (caught / tally.positives + false_alarms / tally.negatives)[::-1]
    steps = np.searchsorted(travelled, np.linspace(0, 2, most)).clip(max=len(travelled) - 1)
    return {float(at): tally.confusion(at) for at in tally.scores[::-1][np.unique(steps)]}


def calibration(tally: Tally, bins: int = 10) -> list[CalibrationBin]:
    """The share of hate among posts with similar scores. Empty bins are left out."""
    counts = histogram(tally, bins)
    hate, not_hate, *squares = (
        _binned(tally, counts.edges, each).tolist() for each in (tally.hate, tally.not_hate, *tally.squares)
    )
    sums = _binned(tally, counts.edges, tally.scores * (tally.hate + tally.not_hate)).tolist()
    open_ = np.histogram(tally.gaps.scores.clip(0, 1), counts.edges, weights=tally.gaps.weights)[0].tolist()
    found = []
    for at, n in enumerate((counts.hate + counts.not_hate).tolist()):
        sides = hate[at], not_hate[at]
        if n and (rate := weighted_share(sides, (squares[0][at], squares[1][at]), (open_[at], open_[at]))):
            found.append(
                CalibrationBin(at / bins, (at + 1) / bins, n, sum(sides), sums[at] / sum(sides), rate)
            )
    return found


def calibration_error(bins: list[CalibrationBin]) -> float | None:
    """Expected calibration error: the mean gap between score and share of hate, weighted by posts."""
    total = sum(each.weight for each in bins)
    gaps = sum(each.weight * abs(each.mean_score - each.hate_rate.value) for each in bins)
    return gaps / total if total else None


def _binned(tally: Tally, edges: Floats, weights: NDArray[Any]) -> NDArray[Any]:
    return np.histogram(tally.scores.clip(0, 1), edges, weights=weights)[0]
