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


def mean(samples: ArrayLike) -> Estimate:
    """Student's interval."""
    from scipy.special import stdtrit

    values = np.asarray(samples, np.float64)
    centre = float(values.mean())
    if len(values) < 2:
        return Estimate(centre, None, None)
    reach = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))
    return Estimate(centre, centre - reach, centre + reach)
