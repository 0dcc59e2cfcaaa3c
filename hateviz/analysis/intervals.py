"""A figure with its 95% interval."""

import math
from dataclasses import dataclass

import numpy as np

from hateviz.analysis.tally import Floats

Z_95 = 1.959964


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def proportion(hits: int, total: int) -> Estimate | None:
    """Wilson's interval, which unlike the bootstrap stays wide when a few posts are all right."""
    if total == 0:
        return None
    rate, spread = hits / total, Z_95**2 / total
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return Estimate(rate, max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half)))


def mean(total: float, total_of_squares: float, n: int) -> Estimate | None:
    """The normal interval of a mean, from the sums that SQL can give."""
    if n == 0:
        return None
    value = total / n
    variance = max(0.0, total_of_squares - n * value**2) / max(1, n - 1)
    half = Z_95 * math.sqrt(variance / n)
    return Estimate(value, value - half, value + half)


def percentiles(value: float, replicates: Floats, *, lowest: float = 0.0) -> Estimate:
    """The middle 95% of bootstrap replicates. Those in which the figure is undefined are left out."""
    defined = replicates[np.isfinite(replicates)]
    if defined.size == 0:
        return Estimate(value, lowest, 1.0)
    low, high = np.clip(np.percentile(defined, (2.5, 97.5)), lowest, 1.0)
    return Estimate(value, min(value, float(low)), max(value, float(high)))
