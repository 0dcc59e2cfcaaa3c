"""Whether a new model is better than an old one, from posts that neither chose nor learned from.

Average precision decides, unless ROC-AUC contradicts it. No choice of threshold can flatter either.
Both equal scikit-learn's. They are written out for each post's influence, which gives their variance.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hateviz.audit.design import effective_size
from hateviz.core.intervals import Z_95, Estimate, seed_error
from hateviz.core.lazy import scipy
from hateviz.core.tally import Flags, Floats, Ints

Outcome = Literal["better", "worse", "undecided"]
# From labels, scores and weights: the figure, and each post's influence on it.
Figure = Callable[[Flags, Floats, Floats], tuple[float, Floats]]

MIN_PER_CLASS = 5
# A lead looks again after every few audit labels, and stops at the first verdict. At 1.96 standard errors,
# two equal models would often get one sooner or later. This bar keeps that near one time in twenty.
Z_REPEATED = 2.6
# A test split does not grow, but it judges one model after another.
Z_ONCE = 2.1
# A smaller change in average precision is not worth more labels.
NEGLIGIBLE = 0.02


@dataclass(frozen=True, slots=True)
class WeightedLabels:
    """Labels with their weights. An audit sample `grows`, and a test split does not.

    Posts with the same number in `copies` are one piece of evidence.
    """

    is_hate: Flags
    weights: Floats
    grows: bool
    copies: Ints | None = None

    def merged(self, values: Floats) -> Floats:
        """One sum for each set of copies."""
        return values if self.copies is None else np.asarray(np.bincount(self.copies, values), np.float64)

    @property
    def information(self) -> float:
        """Variances fall in step with this. It is 0 with too few posts of one label to tell anything."""
        sides = [self.merged(self.weights * side) for side in (self.is_hate, ~self.is_hate)]
        if min(np.count_nonzero(side) for side in sides) < MIN_PER_CLASS:
            return 0.0
        return 1 / sum(1 / effective_size(side) for side in sides)

    def measure(self, figure: Figure, scores: Floats) -> Estimate:
        value, influence = figure(self.is_hate, scores, self.weights)
        half = _bar(Z_95, self.information - 1) * math.sqrt((self.merged(influence) ** 2).sum())
        return Estimate(value, max(0.0, value - half), min(1.0, value + half))


@dataclass(frozen=True, slots=True)
class WeighedEvidence:
    """`change` is in average precision, with the interval that decides.

    `shortfall` is about how much more information would decide, if the change is as large as it looks.
    """

    outcome: Outcome
    change: Estimate
    roc_auc_change: float
    shortfall: float
    # The seeds differ so much that no number of posts would decide.
    needs_seeds: bool
    # The posts with a label and both scores would decide, but those without could overturn that.
    held_back: bool = False

    def allowing_for(self, others: Sequence["WeighedEvidence"]) -> "WeighedEvidence":
        """`others` fill in missing labels and scores in opposite ways. An outcome must hold in all."""
        change = self.change.including(*(other.change for other in others))
        if self.outcome == "undecided" or all(other.outcome == self.outcome for other in others):
            return replace(self, change=change)
        return replace(self, outcome="undecided", change=change, held_back=True)

    @property
    def contradicted(self) -> bool:
        return self.outcome == "undecided" and (self.change.low > 0 or self.change.high < 0)

    @property
    def negligible(self) -> bool:
        return self.change.low >= -NEGLIGIBLE and self.change.high <= NEGLIGIBLE


def weigh_evidence(evidence: Sequence[tuple[WeightedLabels, Floats, Floats]]) -> WeighedEvidence | None:
    """From samples that share no post, each with the old and the new scores. None if all are too small.

    A group of seeds has a row of scores for each. It is judged by their mean, with their spread as doubt.
    """
    used = [(sample, old, new) for sample, old, new in evidence if sample.information]
    if not used:
        return None
    information = sum(sample.information for sample, _, _ in used)

    def pooled(figure: Figure) -> tuple[float, float, list[list[float]]]:
        """The change, its standard error over the posts, and each side's figure by seed."""
        variance, figures = 0.0, [np.zeros(1), np.zeros(1)]
        for sample, *sides in used:
            share, influence = sample.information / information, []
            for at, side in enumerate(sides):
                runs = [figure(sample.is_hate, scores, sample.weights) for scores in np.atleast_2d(side)]
                figures[at] = figures[at] + share * np.array([value for value, _ in runs])
                influence.append(np.mean([by_post for _, by_post in runs], axis=0))
            variance += share**2 * float((sample.merged(influence[1] - influence[0]) ** 2).sum())
        return (
            float(figures[1].mean() - figures[0].mean()),
            math.sqrt(variance),
            [f.tolist() for f in figures],
        )

    (change, error, by_seed), (other, other_error, others) = pooled(average_precision), pooled(roc_auc)
    error, freedom = seed_error(error, *by_seed, freedom=max(1.0, information - 1))
    other_error = seed_error(other_error, *others)[0]
    growing = sum(sample.information for sample, _, _ in used if sample.grows) / information
    half = error * _bar(Z_ONCE + (Z_REPEATED - Z_ONCE) * math.sqrt(growing), freedom) + 1e-9
    outcome: Outcome = "undecided"
    if abs(change) > half and math.copysign(1, change) * other >= -other_error:
        outcome = "better" if change > 0 else "worse"
    seeds_error, seeds_freedom = seed_error(0.0, *by_seed)
    needs_seeds = seeds_error * _bar(Z_ONCE, seeds_freedom) > max(abs(change), NEGLIGIBLE)
    # Just enough would decide only half the time, so it asks for a third more.
    enough = information * (Z_REPEATED * error / max(abs(change), NEGLIGIBLE)) ** 2 * 4 / 3
    interval = Estimate(change, max(-1.0, change - half), min(1.0, change + half))
    return WeighedEvidence(outcome, interval, other, max(0.0, enough - information), needs_seeds)


def average_precision(is_hate: Flags, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """The weighted average precision, and each post's influence on it."""
    level = np.unique(-scores, return_inverse=True)[1]
    hate, flagged = np.bincount(level, weights * is_hate), np.cumsum(np.bincount(level, weights))
    precision = np.cumsum(hate) / flagged
    value = float(hate @ precision / hate.sum())
    # A post also moves the precision at each hateful post from its own score down.
    gain, loss = (np.cumsum((hate * part / flagged)[::-1])[::-1] for part in (1 - precision, precision))
    return value, weights / hate.sum() * np.where(is_hate, (precision - value + gain)[level], -loss[level])


def roc_auc(is_hate: Flags, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """The influence is that of DeLong et al. (1988), with weights."""
    level = np.unique(scores, return_inverse=True)[1]
    shares = weights / np.where(is_hate, weights[is_hate].sum(), weights[~is_hate].sum())
    hate, not_hate = (np.bincount(level, shares * side) for side in (is_hate, ~is_hate))
    outranks, outranked = np.cumsum(not_hate) - not_hate / 2, 1 - np.cumsum(hate) + hate / 2
    value = float(hate @ outranks)
    return value, shares * (np.where(is_hate, outranks[level], outranked[level]) - value)


def _bar(z: float, freedom: float) -> float:
    """Student's t in place of `z`, since a variance rests on the few posts of the rarer label."""
    return float(scipy.special.stdtrit(max(1.0, freedom), scipy.special.ndtr(z)))
