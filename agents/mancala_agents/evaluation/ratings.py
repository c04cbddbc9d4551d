"""Elo ratings from a round robin, in one fit."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation.intervals import Estimate, Z

_ELO_PER_LOGIT = 400 / math.log(10)
Floats = NDArray[np.float64]


def fit_elo(scores: Mapping[tuple[int, int], Floats], anchor: int) -> list[Estimate]:
    """Fit the Bradley-Terry model to each pairing's score on each opening, with `anchor` at 0.

    One imaginary drawn game in each pairing keeps a clean sweep finite. The intervals treat an
    opening, with all the games played from it, as one sample. A pairing has NaN for an opening
    that gave it no sample.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit

    entrants = max(map(max, scores)) + 1
    unit = np.delete(np.eye(entrants), anchor, axis=1)
    design = np.array([unit[first] - unit[second] for first, second in scores])
    by_opening = np.array(list(scores.values()))
    games = 2 * np.isfinite(by_opening).sum(axis=1) + 1
    points = 2 * np.nansum(by_opening, axis=1) + 0.5

    def loss(ratings: Floats) -> tuple[float, Floats]:
        gaps = design @ ratings
        likelihood = points @ log_expit(gaps) + (games - points) @ log_expit(-gaps)
        return -likelihood, design.T @ (games * expit(gaps) - points)

    ratings = minimize(loss, np.zeros(entrants - 1), jac=True, method="BFGS").x
    expected = expit(design @ ratings)
    curvature = design.T * (games * expected * (1 - expected)) @ design
    surprises = design.T @ np.nan_to_num(2 * (by_opening - expected[:, None]))
    imagined = design.T * (0.5 - expected * (1 - expected)) @ design
    spread = unit @ np.linalg.inv(curvature)
    errors = np.sqrt(np.diag(spread @ (surprises @ surprises.T + imagined) @ spread.T))
    return [
        Estimate(float(elo), float(elo - Z * error), float(elo + Z * error))
        for elo, error in zip(unit @ ratings * _ELO_PER_LOGIT, errors * _ELO_PER_LOGIT, strict=True)
    ]
