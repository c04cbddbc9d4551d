"""Elo ratings from a round robin, in one fit."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation.intervals import Estimate, Z

_ELO_PER_LOGIT = 400 / math.log(10)
_TINY = 1e-7
Floats = NDArray[np.float64]


class _Pairings(NamedTuple):
    """Ratings are in logits, and leave out the anchor's."""

    design: Floats  # (pairings, ratings): 1 for the first entrant and -1 for the second
    games: Floats
    points: Floats  # The first entrant's.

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


def fit_linked(scores: Mapping[tuple[int, int], Floats], anchor: int) -> dict[int, Estimate]:
    """As `fit_elo`, of an unfinished round robin: for those that games link to the anchor."""
    linked = {anchor}
    while more := {at for each in scores if linked & set(each) for at in each} - linked:
        linked |= more
    order, longest = sorted(linked), max(map(len, scores.values()))
    padded = {
        (order.index(a), order.index(b)): np.pad(
            each, (0, longest - len(each)), constant_values=np.nan
        )
        for (a, b), each in scores.items()
        if a in linked
    }
    fitted = fit_elo(padded, order.index(anchor)) if padded else [Estimate(0.0, 0.0, 0.0)]
    return dict(zip(order, fitted, strict=True))


def fit_elo(scores: Mapping[tuple[int, int], Floats], anchor: int) -> list[Estimate]:
    """Fit the Bradley-Terry model to each pairing's score on each opening, with `anchor` at 0.

    A pairing has NaN for an opening that gave it no sample. One imaginary drawn game for each
    entrant, shared among its opponents, keeps a rating finite after a clean sweep. The games then
    set no limit on how far out the rating is, and that end of its interval is None.
    """
    from scipy.sparse.csgraph import shortest_path

    entrants = max(map(max, scores)) + 1
    unit = np.delete(np.eye(entrants), anchor, axis=1)
    design = np.array([unit[first] - unit[second] for first, second in scores])
    by_opening = np.array(list(scores.values()))
    games, points = 2.0 * np.isfinite(by_opening).sum(axis=1), 2 * np.nansum(by_opening, axis=1)
    played, draws = _Pairings(design, games, points), 1 / (entrants - 1)
    padded = _Pairings(design, games + draws, points + draws / 2)
    ratings, _ = padded.fit(np.zeros(entrants - 1))
    limits = Z**2 * _dispersion(padded, ratings, by_opening)

    scored = np.zeros((entrants, entrants))
    for (first, second), won, lost in zip(scores, points, games - points, strict=True):
        scored[first, second], scored[second, first] = won, lost
    chained = np.isfinite(shortest_path(scored))  # By a chain of entrants that took points.

    found = []
    for index, entrant in enumerate(np.delete(np.arange(entrants), anchor)):
        low, high = (
            _ELO_PER_LOGIT * _end(played, ratings, index, side, limits[index]) if bounded else None
            for side, bounded in ((-1, chained[entrant, anchor]), (1, chained[anchor, entrant]))
        )
        found.append(Estimate(_ELO_PER_LOGIT * float(ratings[index]), low, high))
    return [*found[:anchor], Estimate(0.0, 0.0, 0.0), *found[anchor:]]


def _dispersion(pairings: _Pairings, ratings: Floats, by_opening: Floats) -> Floats:
    """By what factor each rating varies more because games share an opening, and at least 1."""
    from scipy.special import expit

    design = pairings.design
    expected = expit(design @ ratings)
    spread = np.linalg.inv(design.T * (pairings.games * expected * (1 - expected)) @ design)
    pulls = spread @ design.T @ np.nan_to_num(2 * (by_opening - expected[:, None]))
    return np.asarray(np.maximum((pulls**2).sum(axis=1) / np.diag(spread), 1))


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
