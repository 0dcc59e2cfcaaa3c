"""A figure with its 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, variance

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hateviz.core.lazy import scipy

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"

    def including(self, *others: "Estimate") -> "Estimate":
        """The same value, with an interval that holds the others' too."""
        both = (self, *others)
        return Estimate(self.value, min(each.low for each in both), max(each.high for each in both))


def proportion(hits: float, total: float) -> Estimate | None:
    """Wilson's interval, which unlike the bootstrap stays wide when a few posts are all right."""
    # SciPy's binomtest takes 0.9 ms. The curves of three models need 2,700, and a page has a second.
    if total == 0:
        return None
    rate, spread = min(1.0, hits / total), Z_95**2 / total
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return Estimate(rate, max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half)))


def mean(values: NDArray[np.float64]) -> Estimate:
    """The normal interval of the mean of one value or more."""
    value, half = float(values.mean()), Z_95 * float(scipy.stats.sem(values)) if len(values) > 1 else 0.0
    return Estimate(value, value - half, value + half)


def percentiles(value: float, replicates: NDArray[np.float64], *, lowest: float = 0.0) -> Estimate:
    """The middle 95% of bootstrap replicates. Those in which the figure is undefined are left out."""
    defined = replicates[np.isfinite(replicates)]
    if defined.size == 0:
        return Estimate(value, lowest, 1.0)
    low, high = np.clip(np.percentile(defined, (2.5, 97.5)), lowest, 1.0)
    return Estimate(value, min(value, float(low)), max(value, float(high)))


def seed_error(error: float, *groups: Sequence[float], freedom: float = math.inf) -> tuple[float, float]:
    """A standard error over posts and seeds, and its degrees of freedom (Welch and Satterthwaite).

    `error` and `freedom` are those over the posts alone. Each group holds its figure for each seed.
    """
    seeds = [(variance(each) / len(each), len(each) - 1) for each in groups if len(each) > 1]
    parts = [(error**2, freedom), *seeds]
    total, doubt = sum(part for part, _ in parts), sum(part**2 / its for part, its in parts)
    return math.sqrt(total), total**2 / doubt if doubt else freedom


def with_seeds(estimate: Estimate, *groups: Sequence[float], lowest: float = 0.0) -> Estimate:
    """An interval over the posts, widened by how much each group's figure varies between its seeds."""
    if all(len(each) < 2 for each in groups):
        return estimate
    value = estimate.value
    errors = (seed_error(abs(end - value) / Z_95, *groups) for end in (estimate.low, estimate.high))
    below, above = (error * float(scipy.special.stdtrit(freedom, 0.975)) for error, freedom in errors)
    return Estimate(value, max(lowest, value - below), min(1.0, value + above))


def mean_of_seeds(runs: Sequence[Estimate | None]) -> Estimate | None:
    """The mean of one figure over seeds on the same posts, with an interval that covers both."""
    found = [each for each in runs if each]
    if len(found) < len(runs):
        return None
    values = [each.value for each in found]
    over_posts = Estimate(
        fmean(values), fmean(each.low for each in found), fmean(each.high for each in found)
    )
    return with_seeds(over_posts, values)


def quantiles(values: ArrayLike) -> tuple[float, ...]:
    """The 5th, 25th, 50th, 75th and 95th percentiles."""
    return tuple(np.percentile(np.asarray(values), (5, 25, 50, 75, 95)).tolist())
