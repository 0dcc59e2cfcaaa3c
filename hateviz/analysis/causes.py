"""Choose, from thousands of sets of posts, the few that explain a model's errors.

Posts are compared only with others of the same label, or a topic with little hate would stand out wherever a
model flags too much. They are also compared only within the causes found so far. So a word that merely
travels with a cause is not taken for one, and a large cause does not hide the next.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hateviz.analysis.groups import Scored
from hateviz.analysis.terms import Incidence, evidence, excess_p_values
from hateviz.core.lazy import scipy
from hateviz.core.tally import Floats, Ints

MIN_POSTS = 8
_MOST_A_ROUND = 25
# Of the sets with most evidence, so many get the exact test at each step.
_TESTED = 10
# A cause stays only if it still passes this once all the others are known.
_STILL_STANDS = 1e-3
_RELATED_EVIDENCE = 5.0
_EM_STEPS = 300


@dataclass(frozen=True, slots=True)
class Cause:
    """The set at `index` has `explained` more errors than its posts would have by the causes before it.

    Most of those are on posts with `label`, where its error `rate` stands against the `usual_rate` of posts
    with no cause. The `related` sets lie mostly inside it, and have too many errors as well.
    """

    index: int
    q_value: float
    explained: float
    label: int
    rate: float
    usual_rate: float
    related: Sequence[int]


def find_causes(scored: Scored, sets: Incidence, rounds: Sequence[Floats], level: float) -> list[Cause]:
    """The one that explains most errors comes first. `level` is the false discovery rate.

    Each of the `rounds` multiplies the sets' evidence, and leaves out those that it gives a 0.
    """
    q_values: dict[int, float] = {}
    for preference in rounds:
        for _ in range(_MOST_A_ROUND):
            if not (found := _next_cause(scored, sets, list(q_values), preference, level)):
                break
            q_values[found[0]] = found[1]
    chosen = list(q_values)
    # A set that was chosen early may only have stood in for later ones.
    for index in q_values:
        others = [each for each in chosen if each != index]
        tables = _Tables(scored, sets.holds[:, [index]], _strata(scored, sets, others))
        if min(tables.p_value(at, 0) for at in range(len(tables.evidence))) > _STILL_STANDS:
            chosen = others
    return _ranked(scored, sets, {index: q_values[index] for index in chosen}) if chosen else []


class _Tables:
    """Errors and posts by label, stratum and set, as those of a plain sample that says as much."""

    def __init__(self, scored: Scored, holds: scipy.sparse.csc_array, strata: Ints) -> None:
        count, weights = int(strata.max()) + 1, scored.weights
        cells = scored.is_hate * count + strata, np.arange(len(scored))
        by_cell = [
            scipy.sparse.csr_array((each, cells), shape=(2 * count, len(scored)))
            for each in (weights.values * scored.wrong, weights.values, weights.squares)
        ]

        def effective(wrong: Floats, total: Floats, squares: Floats) -> Ints:
            counts = np.array([wrong, total]) * total / np.maximum(squares, 1e-12)
            return np.rint(counts).astype(np.int64).reshape(2, 2, count, -1)

        self.errors, self.n = effective(*(each.sum(axis=1) for each in by_cell))
        hits, sizes = effective(*((each @ holds).toarray() for each in by_cell))
        self.sizes = np.minimum(sizes, self.n)
        self.hits = hits.clip(self.sizes - (self.n - self.errors), self.errors)
        self.testable = self.sizes.sum(axis=0) >= MIN_POSTS / 2
        # The log-likelihood gained by giving a set a higher rate of its own. It grows with size and contrast.
        at = np.nonzero((self.hits * self.n > self.sizes * self.errors) & self.testable)
        gained = np.zeros(self.hits.shape)
        gained[at] = evidence(self.hits[at], self.sizes[at], self.errors[*at[:2], 0], self.n[*at[:2], 0])
        self.evidence: Floats = gained.sum(axis=0)

    def p_value(self, stratum: int, index: int) -> float:
        """For too many false flags, too many misses, or both together."""
        counts = self.hits[:, stratum, index], self.sizes[:, stratum, index]
        sides = excess_p_values(*counts, self.errors[:, stratum, 0], self.n[:, stratum, 0])
        sides = np.nan_to_num(sides, nan=1.0).clip(1e-300, 1)
        return min(1.0, 3 * float(min(*sides, scipy.special.chdtrc(4, -2 * np.log(sides).sum()))))


def _next_cause(
    scored: Scored, sets: Incidence, chosen: Sequence[int], preference: Floats, level: float
) -> tuple[int, float] | None:
    """With its q-value, by the forward selection of Benjamini and Gavrilov (2009)."""
    tables = _Tables(scored, sets.holds, _strata(scored, sets, chosen))
    merit = tables.evidence * preference
    merit[:, list(chosen)] = 0
    best = merit.max(axis=0)
    for index in np.argsort(-best, kind="stable")[:_TESTED].tolist():
        p_value = tables.p_value(int(merit[:, index].argmax()), index)
        q_value = p_value * int(tables.testable.sum()) / (len(chosen) + 1)
        if best[index] > 0 and q_value <= level:
            return index, q_value
    return None


def _strata(scored: Scored, sets: Incidence, chosen: Sequence[int]) -> Ints:
    """0 for a post with no cause. Any other goes with its cause that has the highest rate on its label."""
    strata, highest = np.zeros(len(scored), np.int64), np.full(len(scored), -1.0)
    for number, index in enumerate(chosen, 1):
        rows = sets.members(index)
        rates = _rates(scored, rows)[scored.is_hate[rows].astype(np.int64)]
        higher = rates > highest[rows]
        strata[rows[higher]], highest[rows[higher]] = number, rates[higher]
    return strata


def _rates(scored: Scored, rows: Ints) -> Floats:
    """The error rate of the harmless posts, then of the hateful ones."""
    weights, label = scored.weights.values[rows], scored.is_hate[rows]
    wrong, total = (np.bincount(label, each, 2) for each in (weights * scored.wrong[rows], weights))
    return np.asarray(wrong / np.maximum(total, 1e-12), np.float64)


def _strengths(scored: Scored, members: Sequence[Ints]) -> Floats:
    """For each set and label, the chance that it alone makes a post wrong: a noisy-or, fitted by EM.

    They are fitted together, so that a broad, weak cause gets no credit for the strong ones inside it.
    """
    label, weights = scored.is_hate.astype(np.int64), scored.weights.values
    rows = np.concatenate(members)
    slots = np.concatenate([2 * at + label[each] for at, each in enumerate(members)])
    totals = np.maximum(np.bincount(slots, weights[rows], 2 * len(members)), 1e-12)
    strengths = np.full(len(totals), 0.3)
    for _ in range(_EM_STEPS):
        chance = -np.expm1(np.bincount(rows, np.log1p(-strengths[slots]), len(scored)))
        blame = np.bincount(slots, (weights * scored.wrong / chance)[rows], len(totals))
        strengths = (strengths * blame / totals).clip(1e-9, 1 - 1e-9)
    return strengths.reshape(-1, 2)


def _ranked(scored: Scored, sets: Incidence, q_values: dict[int, float]) -> list[Cause]:
    """Each cause takes its errors out of those that are left to explain."""
    members = {index: sets.members(index) for index in q_values}
    label, weights = scored.is_hate.astype(np.int64), scored.weights.values / scored.weights.values.mean()
    rest = np.setdiff1d(np.arange(len(scored)), np.concatenate(list(members.values())))
    usual = _rates(scored, rest)
    background, *fitted = _strengths(scored, [np.arange(len(scored)), *members.values()])
    strengths, expected = dict(zip(members, fitted, strict=True)), background[label]
    alone = _Tables(scored, sets.holds, np.zeros(len(scored), np.int64)).evidence[0]
    strong = [
        at for at in np.argsort(-alone)[: (alone >= _RELATED_EVIDENCE).sum()].tolist() if at not in members
    ]

    def added(index: int) -> Floats:
        """By label, the errors that it makes of posts that would be right by the causes so far."""
        rows = members[index]
        return np.asarray(strengths[index] * np.bincount(label[rows], (weights * (1 - expected))[rows], 2))

    causes = []
    while members:
        beyond = {index: added(index) for index in members}
        index = max(beyond, key=lambda each: beyond[each].sum())
        rows, side = members.pop(index), int(beyond[index].argmax())
        expected[rows] += (1 - expected[rows]) * strengths[index][label[rows]]
        inside = 2 * sets.count(np.isin(np.arange(len(scored)), rows)) >= sets.sizes
        rates = float(_rates(scored, rows)[side]), float(usual[side])
        related = [at for at in strong if inside[at]]
        causes.append(Cause(index, q_values[index], float(beyond[index].sum()), side, *rates, related))
    return [cause for cause in causes if cause.explained >= 1]
