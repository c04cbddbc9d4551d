"""Which moves may still be chosen, given what has been proved about them."""

import numpy as np

from mancala_env.arrays import Flags, Integers

_BELOW_ANY_MARGIN = -999


def admissible(legal: Flags, low: Integers, high: Integers) -> Flags:
    """The moves worth playing, given bounds on the final margin after each. The result comes first.

    A sure win is never traded for a likely larger one, and a sure loss is the last resort.
    """
    best_low = np.where(legal, low, _BELOW_ANY_MARGIN).max(axis=-1, keepdims=True)
    best_high = np.where(legal, high, _BELOW_ANY_MARGIN).max(axis=-1, keepdims=True)
    could_be_best = (low == best_low) | (high > best_low)
    risks_a_sure_win = (low <= 0) & (best_low > 0)
    loses_needlessly = (high < 0) & (best_high >= 0)
    return np.asarray(legal & could_be_best & ~(risks_a_sure_win | loses_needlessly))
