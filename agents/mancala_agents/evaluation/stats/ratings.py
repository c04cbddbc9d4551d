"""Elo ratings from a round robin, in one fit."""

import math
from collections.abc import Collection, Mapping
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation.stats.intervals import Estimate, Z

_ELO_PER_LOGIT = 400 / math.log(10)
_TINY = 1e-7
Floats = NDArray[np.float64]


class _Pairings(NamedTuple):
    """The data of a logistic regression, whose coefficients are the ratings in logits."""

    design: Floats  # (pairings, ratings): 1 for the first entrant and -1 for the second
    games: Floats  # (pairings,)
    points: Floats  # (pairings,): the first entrant's.

    def anchored(self, anchor: int) -> "_Pairings":
        """With one rating fixed at 0, and so left out."""
        return self._replace(design=np.delete(self.design, anchor, axis=1))

    def fit(self, guess: Floats, held: int | None = None) -> tuple[Floats, float]:
        """The likeliest ratings and their deviance, by Newton's method. `held` stays as guessed."""
        from scipy.special import expit, log_expit

        ratings = guess.copy()
        free = np.arange(len(guess)) != held
        design = self.design[:, free]
        ridge = _TINY * np.eye(design.shape[1])  # After a clean sweep, the information vanishes.
        while True:
            gaps = self.design @ ratings
            gradient = design.T @ (self.points - self.games * expit(gaps))
            information = design.T * (self.games * expit(gaps) * expit(-gaps)) @ design
            step = np.linalg.solve(information + ridge, gradient)
            if not gradient @ step > _TINY:  # Written so that NaN ends the loop too.
                log_likelihood = float(self.points @ gaps + self.games @ log_expit(-gaps))
                return ratings, -2 * log_likelihood
            largest_change = np.abs(design @ step).max()
            # Damped like this, a step never overshoots.
            ratings[free] += step * np.log1p(largest_change) / largest_change


class Ratings:
    """The Bradley-Terry model, fitted to each pairing's score on each opening.

    A pairing has NaN for an opening that gave it no sample. One imaginary drawn game for each
    entrant, shared among its opponents, keeps ratings finite after a clean sweep. Only `entrants`
    are rated: those that games link to the anchor, which in a finished round robin is all.
    """

    def __init__(self, scores: Mapping[tuple[int, int], Floats], anchor: int) -> None:
        from scipy.sparse.csgraph import shortest_path

        self._anchor = anchor
        self.entrants = _linked_to(anchor, scores)
        count = len(self.entrants)
        if count == 1:
            return
        pairings = [pairing for pairing in scores if pairing[0] in self.entrants]
        firsts, seconds = np.searchsorted(self.entrants, pairings).T
        columns = zip_longest(*(scores[pairing] for pairing in pairings), fillvalue=np.nan)
        self._by_opening = np.array(list(columns)).T  # (pairings, openings)

        design = np.eye(count)[firsts] - np.eye(count)[seconds]
        games = 2.0 * np.isfinite(self._by_opening).sum(axis=1)
        points = 2 * np.nansum(self._by_opening, axis=1)
        draws = 1 / (count - 1)
        self._played = _Pairings(design, games, points)
        self._with_prior = _Pairings(design, games + draws, points + draws / 2)
        logits, _ = self._with_prior.anchored(0).fit(np.zeros(count - 1))
        self._logits = np.append(0, logits)

        # The games limit how far A can be below B only if A took points from B, or from somebody
        # who took points from B, and so on.
        points_taken = np.zeros((count, count))
        points_taken[firsts, seconds] = points
        points_taken[seconds, firsts] = games - points
        self._took_points_from = np.isfinite(shortest_path(points_taken))

    def elo(self, entrant: int) -> Estimate:
        """An entrant's distance from the anchor, with its profile-likelihood interval.

        An end is None where the games set no limit, as after a clean sweep.
        """
        if entrant == self._anchor:
            return Estimate(0.0, 0.0, 0.0)
        own = self.entrants.index(entrant)
        anchor = self.entrants.index(self._anchor)
        ratings = np.delete(self._logits - self._logits[anchor], anchor)
        index = own - 1 if own > anchor else own  # In `ratings`, which lacks the anchor.
        played = self._played.anchored(anchor)
        with_prior = self._with_prior.anchored(anchor)
        limit = Z**2 * _dispersion(with_prior, ratings, index, self._by_opening)
        low = high = None
        if self._took_points_from[own, anchor]:
            low = _ELO_PER_LOGIT * _interval_end(played, ratings, index, side=-1, limit=limit)
        if self._took_points_from[anchor, own]:
            high = _ELO_PER_LOGIT * _interval_end(played, ratings, index, side=1, limit=limit)
        return Estimate(_ELO_PER_LOGIT * float(ratings[index]), low, high)


def _linked_to(anchor: int, pairings: Collection[tuple[int, int]]) -> list[int]:
    """The anchor, its opponents, their opponents and so on, in order."""
    linked = {anchor}
    while True:
        before = len(linked)
        for first, second in pairings:
            if first in linked or second in linked:
                linked |= {first, second}
        if len(linked) == before:
            return sorted(linked)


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
    """By what factor a rating varies more because games share an opening, and at least 1.

    That is its cluster-robust variance, with the openings as clusters, over the model's own.
    """
    from scipy.special import expit

    design = pairings.design
    expected = expit(design @ ratings)
    information = design.T * (pairings.games * expected * (1 - expected)) @ design
    covariances = np.linalg.inv(information)[index]  # Of this rating with each one.
    residuals = np.nan_to_num(2 * (by_opening - expected[:, None]))
    influences = design @ covariances @ residuals  # How far each opening moves this rating.
    return max(float(influences @ influences / covariances[index]), 1)


def _interval_end(played: _Pairings, ratings: Floats, index: int, side: int, limit: float) -> float:
    """Where the profile deviance of one rating has risen by `limit`, above (1) or below (-1).

    Half an imaginary game against the anchor goes that way, as a correction for continuity.
    """
    from scipy.optimize import brentq

    direction = side * np.eye(len(ratings))[index]
    pairings = _Pairings(
        design=np.vstack([played.design, direction]),
        games=np.append(played.games, 0.5),
        points=np.append(played.points, 0.5),
    )
    _, least_deviance = pairings.fit(ratings)

    def excess(distance: float) -> float:
        _, deviance = pairings.fit(ratings + distance * direction, held=index)
        return deviance - least_deviance - limit

    # Bracket the root by doubling, and then find it.
    near, far = 0.0, 0.5
    while excess(far) < 0:
        near, far = far, 2 * far
    if near == 0 and excess(0) >= 0:  # The prior has put the rating itself beyond the limit.
        return float(ratings[index])
    return float(ratings[index] + side * brentq(excess, near, far, xtol=1e-3))
