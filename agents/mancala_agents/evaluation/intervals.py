"""Means with 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval, whose ends are None where one sample cannot give any."""

    value: float
    low: float | None
    high: float | None

    def show(self, style: str = ".3f") -> str:
        if self.low is None or self.high is None:
            return f"{self.value:{style}}"
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"


def share(samples: ArrayLike) -> Estimate:
    """For samples from 0 to 1: Agresti and Coull's interval, which stays open at a clean sweep."""
    values = np.asarray(samples, np.float64)
    padded = len(values) + Z**2
    centre = (values.sum() + Z**2 / 2) / padded
    variance = ((values**2).sum() + Z**2 / 2) / padded - centre**2
    reach = Z * math.sqrt(variance / padded)
    return Estimate(
        float(values.mean()), float(max(centre - reach, 0)), float(min(centre + reach, 1))
    )


def mean(samples: ArrayLike, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """Student's interval, cut to the range that the figure can have."""
    from scipy.special import stdtrit

    values = np.asarray(samples, np.float64)
    centre = float(values.mean())
    if len(values) < 2:
        return Estimate(centre, None, None)
    reach = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))
    return Estimate(centre, float(max(centre - reach, least)), float(min(centre + reach, most)))


def difference(first: ArrayLike, second: ArrayLike, comparisons: int = 1) -> Estimate:
    """Welch's interval for the first mean less the second.

    It is widened (by Bonferroni's rule) so that all of `comparisons` such intervals hold at once.
    """
    from scipy.special import stdtrit

    groups = [np.asarray(samples, np.float64) for samples in (first, second)]
    gap, sizes = float(groups[0].mean() - groups[1].mean()), np.array(list(map(len, groups)))
    if sizes.min() < 2:
        return Estimate(gap, None, None)
    variances = np.array([group.var(ddof=1) for group in groups]) / sizes
    if not variances.any():
        return Estimate(gap, gap, gap)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    reach = float(stdtrit(freedom, 1 - 0.025 / comparisons) * math.sqrt(variances.sum()))
    return Estimate(gap, gap - reach, gap + reach)
