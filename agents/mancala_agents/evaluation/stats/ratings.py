"""Elo ratings from a round robin, in one fit."""

import math
from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation.stats.intervals import Estimate, Z

_ELO_PER_LOGIT = 400 / math.log(10)
_TINY = 1e-7
Floats = NDArray[np.float64]


class _Pairings(NamedTuple):
    """Ratings are in logits."""

    design: Floats  # (pairings, ratings): 1 for the first entrant and -1 for the second
    games: Floats
    points: Floats  # The first entrant's.

    def anchored(self, anchor: int) -> "_Pairings":
        """With one rating fixed at 0, and so left out."""
        return self._replace(design=np.delete(self.design, anchor, axis=1))

    def fit(self, guess: Floats, held: int | None = None) -> tuple[Floats, float]:
        """The likeliest ratings and their deviance, by Newton's method. `held` stays as guessed."""
        from scipy.special import expit, log_expit

        ratings, free = guess.copy(), np.arange(len(guess)) != held
        design = self.design[:, free]
        ridge = _TINY * np.eye(design.shape[1])  # After a clean sweep, the curvature vanishes.
        while True:
            gaps = self.design @ ratings
            slope = design.T @ (self.points - self.games * expit(gaps))
            curvature = design.T * (self.games * expit(gaps) * expit(-gaps)) @ design
            step = np.linalg.solve(curvature + ridge, slope)
            if not slope @ step > _TINY:
                return ratings, -2 * float(self.points @ gaps + self.games @ log_expit(-gaps))
            stride = np.abs(design @ step).max()
            ratings[free] += step * np.log1p(stride) / stride  # So damped, it never overshoots.


class Ratings:
    """The Bradley-Terry model, fitted to each pairing's score on each opening.

    A pairing has NaN for an opening that gave it no sample. One imaginary drawn game for each
    entrant, shared among its opponents, keeps ratings finite after a clean sweep. Only `entrants`
    are rated: those that games link to the anchor, which in a finished round robin is all.
    """

    def __init__(self, scores: Mapping[tuple[int, int], Floats], anchor: int) -> None:
        from scipy.sparse.csgraph import shortest_path

        self._anchor = anchor
        linked = {anchor}
        while more := {at for each in scores if linked & set(each) for at in each} - linked:
            linked |= more
        self.entrants, count = sorted(linked), len(linked)
        if count == 1:
            return
        kept = {each: pairs for each, pairs in scores.items() if each[0] in linked}
        firsts, seconds = np.searchsorted(self.entrants, list(kept)).T
        self._by_opening = np.array(list(zip_longest(*kept.values(), fillvalue=np.nan))).T
        games = 2.0 * np.isfinite(self._by_opening).sum(axis=1)
        points, draws = 2 * np.nansum(self._by_opening, axis=1), 1 / (count - 1)
        design = np.eye(count)[firsts] - np.eye(count)[seconds]
        self._played = _Pairings(design, games, points)
        self._padded = _Pairings(design, games + draws, points + draws / 2)
        self._logits = np.append(0, self._padded.anchored(0).fit(np.zeros(count - 1))[0])
        scored = np.zeros((count, count))
        scored[firsts, seconds], scored[seconds, firsts] = points, games - points
        self._chained = np.isfinite(shortest_path(scored))  # By entrants that took points.

    def elo(self, entrant: int) -> Estimate:
        """An entrant's distance from the anchor.

        An end is None where the games set no limit, as after a clean sweep.
        """
        if entrant == self._anchor:
            return Estimate(0.0, 0.0, 0.0)
        first, second = map(self.entrants.index, (entrant, self._anchor))
        ratings = np.delete(self._logits - self._logits[second], second)
        index, played = first - (first > second), self._played.anchored(second)
        limit = Z**2 * _dispersion(self._padded.anchored(second), ratings, index, self._by_opening)
        low, high = (
            _ELO_PER_LOGIT * _end(played, ratings, index, side, limit)
            if self._chained[link]
            else None
            for side, link in ((-1, (first, second)), (1, (second, first)))
        )
        return Estimate(_ELO_PER_LOGIT * float(ratings[index]), low, high)


def lead(gap: float, score: Estimate | None) -> Estimate:
    """A gap between two ratings, with the interval of the two entrants' own `score`, in Elo.

    The fit assumes that strength is one number, and pairs no games. So only their own games say
    whether one is better, as they would in a match. The interval is stretched to hold the gap.
    """
    if score is None:
        return Estimate(gap, None, None)
    low, high = _elo_of(score.low), _elo_of(score.high)
    return Estimate(
        gap, None if low is None else min(low, gap), None if high is None else max(high, gap)
    )


def _elo_of(score: float | None) -> float | None:
    if score is None or not _TINY < score < 1 - _TINY:
        return None
    return _ELO_PER_LOGIT * math.log(score / (1 - score))


def _dispersion(pairings: _Pairings, ratings: Floats, index: int, by_opening: Floats) -> float:
    """By what factor a rating varies more because games share an opening, and at least 1."""
    from scipy.special import expit

    design = pairings.design
    expected = expit(design @ ratings)
    spread = np.linalg.inv(design.T * (pairings.games * expected * (1 - expected)) @ design)[index]
    pulls = design @ spread @ np.nan_to_num(2 * (by_opening - expected[:, None]))
    return max(float(pulls @ pulls / spread[index]), 1)


def _end(played: _Pairings, ratings: Floats, index: int, side: int, limit: float) -> float:
    """Where the profile deviance of one rating has risen by `limit`, above (1) or below (-1).

    Half an imaginary game against the anchor goes that way, as a correction for continuity.
    """
    from scipy.optimize import brentq

    along = np.eye(len(ratings))[index]
    pairings = _Pairings(
        np.vstack([played.design, side * along]),
        np.append(played.games, 0.5),
        np.append(played.points, 0.5),
    )
    _, least = pairings.fit(ratings)

    def excess(distance: float) -> float:
        return pairings.fit(ratings + side * distance * along, index)[1] - least - limit

    near, far = 0.0, 0.5
    while excess(far) < 0:
        near, far = far, 2 * far
    distance = brentq(excess, near, far, xtol=1e-3) if near or excess(0) < 0 else 0
    return float(ratings[index] + side * distance)
