"""A model's scores on labelled posts, and how it does on a named group of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hateviz.analysis.terms import Incidence
from hateviz.core.intervals import Estimate, mean_of_seeds
from hateviz.core.posts import Post
from hateviz.core.tally import FN, FP, TN, TP, Confusion, Flags, Floats, Gaps, Ints, Weights, checked


@dataclass(frozen=True, slots=True)
class Group:
    """How a model does on one named set of posts. A group of seeds has the mean of the rates `by_seed`."""

    name: str
    post_ids: tuple[str, ...]
    confusion: Confusion
    mean_score: float
    by_seed: tuple[Confusion, ...] = ()

    @property
    def n(self) -> int:
        return len(self.post_ids)

    @property
    def positives(self) -> int:
        return self.confusion.true_positives + self.confusion.false_negatives

    @property
    def error_rate(self) -> Estimate | None:
        return self._share((FP, FN), (TP, TN))

    @property
    def hate_rate(self) -> Estimate | None:
        return self.confusion.share((TP, FN), (FP, TN))

    @property
    def false_positive_rate(self) -> Estimate | None:
        return self._share((FP,), (TN,))

    @property
    def false_negative_rate(self) -> Estimate | None:
        return self._share((FN,), (TP,))

    def to_json(self, **more: Estimate | None) -> dict[str, object]:
        names = ("error_rate", "false_positive_rate", "false_negative_rate")
        rates = {name: getattr(self, name) for name in names} | dict(more)
        return {
            "name": self.name,
            "n": self.n,
            **{name: each.value if each else None for name, each in rates.items()},
            "positives": self.positives,
            "confusion": self.confusion.counts,
            "intervals": {name: [each.low, each.high] if each else None for name, each in rates.items()},
        }

    def _share(self, these: Sequence[int], others: Sequence[int]) -> Estimate | None:
        return mean_of_seeds([each.share(these, others) for each in self.by_seed or [self.confusion]])


@dataclass(frozen=True)
class Scored:
    """Labelled posts, one score for each, and the threshold at and above which a post is flagged.

    Each post `stands_for` some number of the data set's posts, by default one.
    With `seeds`, it flags the posts that most of them flag. That gives counts and lists, and no rate.
    """

    posts: Sequence[Post]
    scores: Floats
    threshold: float
    stands_for: Floats | None = None
    gaps: Gaps = field(default_factory=Gaps)
    seeds: Sequence["Scored"] = ()

    @staticmethod
    def pooled(runs: Sequence["Scored"]) -> "Scored":
        """From one or more models' scores on the same posts."""
        if len(runs) == 1:
            return runs[0]
        threshold = float(np.mean([run.threshold for run in runs]))
        margins = np.median([run.scores - run.threshold for run in runs], axis=0)
        return replace(runs[0], scores=margins + threshold, threshold=threshold, seeds=runs)

    @property
    def runs(self) -> Sequence["Scored"]:
        return self.seeds or [self]

    def __len__(self) -> int:
        return len(self.posts)

    @cached_property
    def is_hate(self) -> Flags:
        return checked(np.array([post.label for post in self.posts]), self.scores, None)[0]

    @cached_property
    def wrong(self) -> Flags:
        return np.asarray(self.is_hate != (self.scores >= self.threshold))

    @cached_property
    def weights(self) -> Weights:
        each = np.ones(len(self)) if self.stands_for is None else self.stands_for
        return Weights.of(each, [post.evidence_key for post in self.posts])

    def ids(self, rows: Ints) -> tuple[str, ...]:
        return tuple(self.posts[row].id for row in rows.tolist())

    def subset(self, rows: Ints) -> "Scored":
        posts = [self.posts[row] for row in rows.tolist()]
        seeds = [run.subset(rows) for run in self.seeds]
        return Scored(posts, self.scores[rows], self.threshold, self.weights.values[rows], seeds=seeds)

    def group(self, name: str, rows: Ints) -> Group:
        """The group's posts are listed worst error first."""
        scores = self.scores[rows]
        order = np.lexsort((-np.abs(self.is_hate[rows] - scores), ~self.wrong[rows]))
        by_seed = tuple(run.confusion(rows) for run in self.seeds)
        mean_score = float(scores.mean()) if len(rows) else 0.0
        return Group(name, self.ids(rows[order]), self.confusion(rows), mean_score, by_seed)

    def confusion(self, rows: Ints) -> Confusion:
        """These posts are taken to have their share of the gaps."""
        hate, wrong, weights = self.is_hate[rows], self.wrong[rows], self.weights[rows]
        outcomes = (hate & ~wrong, ~hate & wrong, hate & wrong, ~hate & ~wrong)
        part = float(weights.values.sum() / (self.weights.values.sum() or 1))
        caught, false_alarms, missed, passed = (int(outcome.sum()) for outcome in outcomes)
        sums, squares = (
            tuple(float(each[outcome].sum()) for outcome in outcomes)
            for each in (weights.values, weights.squares)
        )
        doubt = tuple(part * each for each in self.gaps.doubt(self.threshold))
        return Confusion(caught, false_alarms, missed, passed, sums, squares, doubt)

    def groups(self, sets: Incidence) -> list[Group]:
        return [self.group(name, sets.members(index)) for index, name in enumerate(sets.names)]

    def whole(self, name: str = "All posts") -> Group:
        return self.group(name, np.arange(len(self)))
