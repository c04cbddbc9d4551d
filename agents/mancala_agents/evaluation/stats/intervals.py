"""Means with 95% intervals. See docs/evaluation.md and docs/sweeps.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z = 1.959964
TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. An end is None where the samples cannot give one."""

    value: float
    low: float | None
    high: float | None

    def show(self, style: str = ".3f") -> str:
        def shown(number: float) -> str:
            text = format(number, style)
            rounds_to_zero = not text.strip("+-0.")
            return text.lstrip("+-") if rounds_to_zero else text

        value = shown(self.value)
        if self.low is None:
            return value if self.high is None else f"{value} (at most {shown(self.high)})"
        if self.high is None:
            return f"{value} (at least {shown(self.low)})"
        return f"{value} ({shown(self.low)} to {shown(self.high)})"

    def within(self, least: float, most: float) -> "Estimate":
        """With its interval cut to the range that the figure can have."""
        low = None if self.low is None else float(max(self.low, least))
        high = None if self.high is None else float(min(self.high, most))
        return Estimate(self.value, low, high)


def share(samples: ArrayLike) -> Estimate:
    """For samples from 0 to 1. Where each is 0 or 1, this is Clopper and Pearson's interval."""
    return mean(samples, 0, 1)


def mean(samples: ArrayLike, least: float, most: float, comparisons: int = 1) -> Estimate:
    """An approximation of Gaffke's interval, for independent samples from `least` to `most`.

    Samples often miss what is rare and large, such as a strong agent's blunder. So each end is
    found as if one more sample had been as far out on that side as any can be.
    """
    values = np.asarray(samples, np.float64)
    centre = float(values.mean())
    low = _bootstrap_quantile(np.append(values, least), TAIL / comparisons)
    high = _bootstrap_quantile(np.append(values, most), 1 - TAIL / comparisons)
    return Estimate(centre, min(low, centre), max(high, centre))


def _bootstrap_quantile(values: NDArray[np.float64], level: float) -> float:
    """Of the Bayesian bootstrap's mean, by the beta distribution with its range and two moments."""
    from scipy.special import betaincinv

    least = values.min()
    span = np.ptp(values)
    if not span:
        return float(least)
    scaled = (values - least) / span
    centre = scaled.mean()
    variance = scaled.var() / (len(values) + 1)
    weight = centre * (1 - centre) / variance - 1
    return float(least + span * betaincinv(weight * centre, weight * (1 - centre), level))


def across_seeds(runs: Sequence[Estimate], least: float, most: float) -> Estimate:
    """Student's interval for the mean of several runs, widened by a run's own interval.

    The runs are measured on the same positions or openings. Their spread cannot show the luck of
    that choice, and more seeds do not average it away.
    """
    from scipy.special import stdtrit

    values = np.array([run.value for run in runs])
    centre = float(values.mean())
    own = np.array(reaches(runs))
    if len(runs) < 2 or not (np.ptp(values) or own.any()):
        return Estimate(centre, None, None)
    between = stdtrit(len(runs) - 1, 1 - TAIL) * values.std(ddof=1) / math.sqrt(len(runs))
    down, up = np.hypot(between, own)
    return Estimate(centre, centre - down, centre + up).within(least, most)


def reaches(estimates: Sequence[Estimate]) -> tuple[float, float]:
    """How far their intervals reach down and up, on average. A missing end reaches nowhere."""
    down = fmean(0 if each.low is None else each.value - each.low for each in estimates)
    up = fmean(0 if each.high is None else each.high - each.value for each in estimates)
    return down, up
