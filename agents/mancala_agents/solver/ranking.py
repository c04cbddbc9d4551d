"""Numbering the positions of a board size, stores aside, without gaps or collisions.

The running totals over both sides' pits never fall, so they name a combination, and its rank in
the combinatorial number system is the position's. Positions with fewer stones come first.
"""

from functools import cache
from math import comb

import numpy as np

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import running_totals, stones_at

_TOO_LARGE = 1 << 58  # Sixteen of these still add up within an int64.


def position_count(pits: int, stones: int) -> int:
    """How many positions have at most this many stones in play."""
    return comb(stones + 2 * pits, 2 * pits)


@cache
def terms(pits: int) -> Integers:
    """`(2 * pits * 256,)`: what each running total adds at each place. Huge ranks are not exact."""
    return np.array(
        [
            min(comb(total + place, place + 1), _TOO_LARGE)
            for place in range(2 * pits)
            for total in range(256)
        ],
        np.int64,
    )


@inlined
def rank(terms: Integers, pits: int, own: int, other: int) -> int:
    mine = running_totals(own)
    theirs = running_totals(other + stones_at(mine, 7))
    result = 0
    for pit in range(pits):
        result += terms[np.uint64(256 * pit + (mine & 255))]
        result += terms[np.uint64(256 * (pits + pit) + (theirs & 255))]
        mine >>= 8
        theirs >>= 8
    return result
