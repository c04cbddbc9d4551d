"""Numbering the positions of a board size, stores aside, without gaps or collisions.

The running totals over both sides' pits never fall, so they name a combination, and its rank in
the combinatorial number system is the position's. Positions with fewer stones come first.
"""

from functools import cache
from math import comb

import numpy as np

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import NARROW_PITS, Side, added, pit_pair, running_totals, stones_on

# `rank` looks up two neighbouring pits at once, by `pit_pair`.
_PAIR_VALUES = 1 << 16
_PAIR_STRIDE = _PAIR_VALUES + 32  # The padding keeps the pairs out of each other's cache lines.
_PAIRS_A_SIDE = NARROW_PITS // 2
_TOO_LARGE = 1 << 58  # Sixteen of these still add up within an int64.


def position_count(pits: int, stones: int) -> int:
    """How many positions have at most this many stones in play."""
    return comb(stones + 2 * pits, 2 * pits)


@cache
def terms(pits: int) -> Integers:
    """What the running totals at each pair of pits add to the rank, for `rank` to look up.

    Pits that the board lacks add nothing. Huge ranks are not exact. On a wide board only the
    empty position has its true rank, and the searches' tables hold no other.
    """
    pits = min(pits, NARROW_PITS)
    by_pit = np.zeros((2, NARROW_PITS, 256), np.int64)  # By side, pit and running total.
    for place in range(2 * pits):
        side, pit = divmod(place, pits)
        by_pit[side, pit] = [
            min(comb(total + place, place + 1), _TOO_LARGE) for total in range(256)
        ]
    by_pair = np.zeros((2 * _PAIRS_A_SIDE, _PAIR_STRIDE), np.int64)
    for pair, (first, second) in enumerate(by_pit.reshape(-1, 2, 256)):
        by_pair[pair, :_PAIR_VALUES] = np.add.outer(second, first).ravel()
    return by_pair.ravel()


@inlined
def rank(terms: Integers, pits: int, own: Side, other: Side) -> int:
    own_totals = running_totals(own)
    # The opponent's totals go on from the mover's, so the mover's stones join their first pit.
    other_totals = running_totals(added(other, 0, stones_on(own)))
    # The usual boards have no fourth pair. The other three are always read, so the loop unrolls.
    result = _pair_terms(terms, own_totals, other_totals, 3) if pits > 6 else 0
    for pair in range(3):
        result += _pair_terms(terms, own_totals, other_totals, pair)
    return result


@inlined
def _pair_terms(terms: Integers, own_totals: Side, other_totals: Side, pair: int) -> int:
    """What one pair of pits adds on both sides. An unsigned index needs no test for a negative."""
    own_index = _PAIR_STRIDE * pair + pit_pair(own_totals, pair)
    other_index = _PAIR_STRIDE * (_PAIRS_A_SIDE + pair) + pit_pair(other_totals, pair)
    return int(terms[np.uint64(own_index)] + terms[np.uint64(other_index)])
