"""Means with 95% intervals. See docs/evaluation.md and docs/sweeps.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z = 1.959964
_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. An end is None where the samples cannot give one."""

    value: float
    low: float | None
    high: float | None

    def show(self, style: str = ".3f") -> str:
        value = f"{self.value:{style}}"
        if self.low is None:
            return value if self.high is None else f"{value} (at most {self.high:{style}})"
        if self.high is None:
            return f"{value} (at least {self.low:{style}})"
        return f"{value} ({self.low:{style}} to {self.high:{style}})"


def share(samples: ArrayLike) -> Estimate:
    """For samples from 0 to 1. Where each is 0 or 1, this is Clopper and Pearson's interval."""
    return mean(samples, 0, 1)


def mean(samples: ArrayLike, least: float, most: float, comparisons: int = 1) -> Estimate:
    """Gaffke's interval, for independent samples that lie from `least` to `most`.

    Samples often miss what is rare and large, such as a strong agent's blunder. So each end is
    found as if one more sample had been as far out on that side as any can be.
    """
    values = np.asarray(samples, np.float64)
    centre = float(values.mean())
    low = _bootstrap_quantile(np.append(values, least), _TAIL / comparisons)
    high = _bootstrap_quantile(np.append(values, most), 1 - _TAIL / comparisons)
    return Estimate(centre, min(low, centre), max(high, centre))


def _bootstrap_quantile(values: NDArray[np.float64], level: float) -> float:
    """Of the Bayesian bootstrap's mean, by the beta distribution with its range and two moments."""
    from scipy.special import betaincinv

    least, span = values.min(), np.ptp(values)
    if not span:
        return float(least)
    scaled = (values - least) / span
    centre, variance = scaled.mean(), scaled.var() / (len(values) + 1)
    weight = centre * (1 - centre) / variance - 1
    return float(least + span * betaincinv(weight * centre, weight * (1 - centre), level))


def across_seeds(runs: Sequence[Estimate], least: float, most: float) -> Estimate:
    """Student's interval for the mean of several runs, widened by a run's own interval.

    The runs are measured on the same positions or openings. Their spread cannot show the luck of
    that choice, and more seeds do not average it away.
    """
    from scipy.special import stdtrit

    values = np.array([run.value for run in runs])
    centre, own = float(values.mean()), _own_reach(runs)
    if len(runs) < 2 or not (np.ptp(values) or own.any()):
        return Estimate(centre, None, None)
    between = stdtrit(len(runs) - 1, 1 - _TAIL) * values.std(ddof=1) / math.sqrt(len(runs))
    down, up = np.hypot(between, own)
    return Estimate(centre, float(max(centre - down, least)), float(min(centre + up, most)))


def difference(
    first: Sequence[Estimate], second: Sequence[Estimate], comparisons: int = 1
) -> Estimate:
    """Welch's interval for the mean of the first runs less that of the second.

    Seeds may agree by chance, so it is never narrower than the noise of measuring would make it.
    It is widened (by Bonferroni's rule) so that all of `comparisons` such intervals hold at once.
    """
    from scipy.special import ndtri, stdtrit

    groups = [np.array([run.value for run in runs]) for runs in (first, second)]
    gap, sizes = float(groups[0].mean() - groups[1].mean()), np.array(list(map(len, groups)))
    if sizes.min() < 2:
        return Estimate(gap, None, None)
    level = 1 - _TAIL / comparisons
    errors = np.array([_own_reach(runs).max() / Z for runs in (first, second)])
    reach = float(ndtri(level) * math.sqrt((errors**2 / sizes).sum()))
    if any(map(np.ptp, groups)):
        variances = np.array([group.var(ddof=1) for group in groups]) / sizes
        freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
        reach = max(reach, float(stdtrit(freedom, level) * math.sqrt(variances.sum())))
    return Estimate(gap, gap - reach, gap + reach) if reach else Estimate(gap, None, None)


def _own_reach(runs: Sequence[Estimate]) -> NDArray[np.float64]:
    """How far the runs' own intervals reach down and up, on average."""
    reaches = [
        [0 if end is None else abs(end - run.value) for end in (run.low, run.high)] for run in runs
    ]
    return np.asarray(np.mean(reaches, axis=0))
