"""A score's interval that may be looked at after any pair of games. See docs/evaluation.md.

A usual interval is right for a sample whose size was fixed beforehand. Stop as soon as it leaves
out 0.5, and equal players are sooner or later called unequal. A *confidence sequence* holds at
every size at once. This one comes from betting (Waudby-Smith and Ramdas, "Estimating means of
bounded random variables by betting").

To test whether the true score is above some value, a gambler bets on each pair that it will be.
If it is not, no bet is favourable. The chance that her wealth ever grows to 1 / p times its start
is then at most p (Ville's inequality). So the interval holds the values that she has not ruled out
in this way, from either side.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.evaluation.stats.intervals import TAIL, Estimate
from mancala_agents.evaluation.stats.paired import beyond_noise

Verdict = Literal["better", "worse", "equal", "undecided"]

PAIR_SCORES = np.linspace(0, 1, 5)
"""The mean scores that a pair of games can have."""

# A small lead is best shown by small stakes, and a large one by large. So the wealth is split among
# purses, each of which stakes a fixed share of what it holds. Few matches are long enough for the
# smallest shares to pay, so those purses start with less.
_STAKES = 0.95 * 0.7 ** np.arange(18)
_PURSES = np.minimum(_STAKES, 0.1) / np.minimum(_STAKES, 0.1).sum()
_HALVINGS = 24  # Each end of an interval is found to seven places.


def score(pair_scores: ArrayLike) -> Estimate:
    """The mean so far. With 95% confidence, the true score is in all such intervals of a match."""
    scores = np.asarray(pair_scores, np.float64)
    counts = (scores[:, None] == PAIR_SCORES).sum(axis=0)
    low = _lower_end(counts)
    high = 1 - _lower_end(counts[::-1])  # From the opponent's side.
    return Estimate(float(scores.mean()), low, high)


def verdict(interval: Estimate, within: float) -> Verdict:
    """Players are equal if the whole interval is no further than `within` from 0.5."""
    side = beyond_noise(interval, even=0.5)
    if side:
        return "better" if side > 0 else "worse"
    if beyond_noise(interval, 0.5 - within) > 0 and beyond_noise(interval, 0.5 + within) < 0:
        return "equal"
    return "undecided"


def rounds(pairs: int) -> list[range]:
    """The pairs between two looks at the interval. A look costs time, so each adds a tenth."""
    found = []
    played = 0
    while played < pairs:
        end = min(played + max(played // 10, 4), pairs)
        found.append(range(played, end))
        played = end
    return found


def is_above(counts: ArrayLike, value: float) -> NDArray[np.bool_]:
    """Whether the true score is shown to exceed `value`.

    `counts` is `(..., 5)`: how many pairs had each of `PAIR_SCORES`, in any number of matches.
    """
    growth = 1 + np.outer(PAIR_SCORES / value - 1, _STAKES)  # (scores, purses)
    log_purses = np.log(_PURSES) + np.asarray(counts) @ np.log(growth)
    log_wealth = np.logaddexp.reduce(log_purses, axis=-1)
    return np.asarray(log_wealth >= -np.log(TAIL))


def _lower_end(counts: NDArray[np.int64]) -> float:
    """By bisection, since the wealth only falls as the value rises."""
    ruled_out, possible = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (ruled_out + possible) / 2
        if is_above(counts, middle):
            ruled_out = middle
        else:
            possible = middle
    return ruled_out
