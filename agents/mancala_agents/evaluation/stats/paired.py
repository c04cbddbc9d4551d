"""Comparing two things on the same positions or openings. See docs/evaluation.md.

Some positions are hard for every agent, and some openings are lost for every agent. That luck
cancels in the difference on each one, so the interval is that of those differences. Matches,
tournaments, runs and sweeps all call `difference`, and read it with `beyond_noise`.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.evaluation.stats import intervals
from mancala_agents.evaluation.stats.intervals import TAIL, Estimate, Z


@dataclass(frozen=True)
class Samples:
    """One agent's regret on each of some positions, or its score on each of some openings.

    `on` is a digest of those positions or openings, in order. Samples pair up only if it is equal.
    `most` is the size of a rare, large sample that these may have missed. Intervals allow for one.
    """

    on: str
    values: list[float]
    most: float

    def estimate(self) -> Estimate:
        """Their mean."""
        return intervals.mean(self.values, 0, max(self.most, *self.values))


Figure = Samples | Estimate
"""An `Estimate` stands in where the samples were not kept, as by earlier releases."""


@dataclass(frozen=True)
class Difference(Estimate):
    paired: bool  # If not, the interval allows for the whole noise of both sides, and is wider.


def digest(*arrays: ArrayLike) -> str:
    """For `Samples.on`."""
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(np.asarray(array, "<f8").tobytes())
    return hasher.hexdigest()[:16]


def value_of(figure: Figure) -> float:
    return fmean(figure.values) if isinstance(figure, Samples) else figure.value


def average(figures: Sequence[Figure]) -> Figure:
    """Of one agent's figures, such as its scores against several opponents."""
    samples = _pairable(figures)
    if samples:
        values = np.mean([each.values for each in samples], axis=0)
        return Samples(samples[0].on, values.tolist(), max(each.most for each in samples))
    # The mean of the intervals' ends is safe, however the figures are correlated.
    estimates = [_estimate(each) for each in figures]
    value = fmean(each.value for each in estimates)
    down, up = intervals.reaches(estimates)
    if not (down or up):
        return Estimate(value, None, None)
    return Estimate(value, value - down, value + up)


def difference(
    first: Figure | Sequence[Figure], second: Figure | Sequence[Figure], comparisons: int = 1
) -> Difference:
    """The first's mean less the second's, with its 95% interval.

    A side is one agent's figure, or a list with the figure of each seed of a setting. Lists are
    judged as settings, so the interval also allows for the luck of their seeds. It is widened so
    that all of `comparisons` such intervals hold at once (Bonferroni's rule).
    """
    has_seeds = isinstance(first, Sequence) or isinstance(second, Sequence)
    firsts = first if isinstance(first, Sequence) else [first]
    seconds = second if isinstance(second, Sequence) else [second]
    gap = fmean(map(value_of, firsts)) - fmean(map(value_of, seconds))
    samples = _pairable([*firsts, *seconds])
    unknown = Difference(gap, None, None, paired=bool(samples))
    if has_seeds and min(len(firsts), len(seconds)) < 2:
        return unknown

    # `down` and `up` are how far the interval reaches from the gap.
    # Step 1: the luck of the positions or openings. All seeds share it, so they do not reduce it.
    tables = []  # For each side, `(seeds, positions)`.
    if samples:
        tables = np.split(np.array([each.values for each in samples]), [len(firsts)])
        differences = tables[0].mean(axis=0) - tables[1].mean(axis=0)
        most = max(np.abs(differences).max(), *(each.most for each in samples))
        down, up = intervals.reaches([intervals.mean(differences, -most, most, comparisons)])
    else:
        down, up = _unpaired_reaches(firsts, seconds, comparisons)

    # Step 2: the luck of the seeds, less the part of their spread that step 1 has counted.
    if has_seeds:
        counted = _normal_quantile(comparisons) ** 2 * sum(map(_measuring_variance, tables))
        whole_spread = _welchs_reach(firsts, seconds, comparisons) ** 2
        from_seeds = math.sqrt(max(whole_spread - counted, 0))
        down, up = math.hypot(down, from_seeds), math.hypot(up, from_seeds)
    if not (down or up):
        return unknown
    return Difference(gap, gap - down, gap + up, paired=bool(samples))


def beyond_noise(estimate: Estimate, even: float = 0) -> int:
    """1 if the whole interval is above `even`, -1 if it is below, and otherwise 0."""
    if estimate.low is not None and estimate.low > even:
        return 1
    if estimate.high is not None and estimate.high < even:
        return -1
    return 0


def match_score(scores: Samples, comparisons: int = 1) -> Estimate:
    """A player's mean score. It is beyond 0.5 just where it differs from its opponent's."""
    lead = difference(scores, opponents(scores), comparisons)
    assert lead.low is not None and lead.high is not None
    score = value_of(scores)
    low, high = (1 + lead.low) / 2, (1 + lead.high) / 2
    return Estimate(score, min(max(low, 0), score), max(min(high, 1), score))


def opponents(scores: Samples) -> Samples:
    """The other player's scores in the same games."""
    return Samples(scores.on, [1 - each for each in scores.values], scores.most)


def _pairable(figures: Sequence[Figure]) -> list[Samples]:
    """The figures, if all are samples of the same positions or openings. Otherwise none."""
    samples = [each for each in figures if isinstance(each, Samples)]
    if len(samples) == len(figures) and len({each.on for each in samples}) == 1:
        return samples
    return []


def _estimate(figure: Figure) -> Estimate:
    return figure.estimate() if isinstance(figure, Samples) else figure


def _unpaired_reaches(
    firsts: Sequence[Figure], seconds: Sequence[Figure], comparisons: int
) -> tuple[float, float]:
    """Down and up, from each side's own interval. Nothing is known if a side has none."""
    first_down, first_up = intervals.reaches([_estimate(each) for each in firsts])
    second_down, second_up = intervals.reaches([_estimate(each) for each in seconds])
    if not (first_down or first_up) or not (second_down or second_up):
        return 0, 0
    wider = _normal_quantile(comparisons) / Z
    return wider * math.hypot(first_down, second_up), wider * math.hypot(first_up, second_down)


def _welchs_reach(firsts: Sequence[Figure], seconds: Sequence[Figure], comparisons: int) -> float:
    """Half the width of Welch's t interval for the difference of the two sides' means."""
    from scipy.special import stdtrit

    means = [np.array([value_of(each) for each in side]) for side in (firsts, seconds)]
    if not any(np.ptp(side) for side in means):
        return 0
    sizes = np.array([len(side) for side in means])
    variances = np.array([side.var(ddof=1) for side in means]) / sizes
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(stdtrit(degrees_of_freedom, 1 - TAIL / comparisons) * math.sqrt(variances.sum()))


def _measuring_variance(table: NDArray[np.float64]) -> float:
    """The variance of a table's mean that comes from equal seeds erring on different positions.

    That is the residual variance of a two-way analysis of variance, over the number of cells.
    """
    seeds, positions = table.shape
    if positions < 2:
        return 0
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    return float((residuals**2).sum() / ((seeds - 1) * (positions - 1)) / table.size)


def _normal_quantile(comparisons: int) -> float:
    from scipy.special import ndtri

    return float(ndtri(1 - TAIL / comparisons))
