"""Numbering the positions of a board size, stores aside, without gaps or collisions.

The running totals over both sides' pits never fall, so they name a combination, and its rank in
the combinatorial number system is the position's. Positions with fewer stones come first.
"""

from functools import cache
from math import comb

import numpy as np

from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import shift_right, wrapping_add
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import running_totals, stones_at
from mancala_env.game.rules import MAX_PITS

_PAIR = (1 << 16) + 32  # The padding keeps the pairs out of each other's cache lines.
_TOO_LARGE = 1 << 58  # Sixteen of these still add up within an int64.


def position_count(pits: int, stones: int) -> int:
    """How many positions have at most this many stones in play."""
    return comb(stones + 2 * pits, 2 * pits)


@cache
def terms(pits: int) -> Integers:
    """What the running totals at each pair of pits add to the rank, for `rank` to look up.

    Pits that the board lacks add nothing. Huge ranks are not exact.
    """
    single = np.zeros((2, MAX_PITS, 256), np.int64)
    for place in range(2 * pits):
        ways = [min(comb(total + place, place + 1), _TOO_LARGE) for total in range(256)]
        single[divmod(place, pits)] = ways
    found = np.zeros((MAX_PITS, _PAIR), np.int64)
    for pair, (first, second) in enumerate(single.reshape(MAX_PITS, 2, 256)):
        found[pair, : 1 << 16] = np.add.outer(second, first).ravel()
    return found.ravel()


@inlined
def _term(terms: Integers, mine: int, theirs: int, pair: int) -> int:
    for_mine = _PAIR * pair + (shift_right(mine, 16 * pair) & 0xFFFF)
    for_theirs = _PAIR * (4 + pair) + (shift_right(theirs, 16 * pair) & 0xFFFF)
    return int(terms[np.uint64(for_mine)] + terms[np.uint64(for_theirs)])


@inlined
def rank(terms: Integers, pits: int, own: int, other: int) -> int:
    mine = running_totals(own)
    theirs = running_totals(wrapping_add(other, stones_at(mine, 7)))
    result = _term(terms, mine, theirs, 3) if pits > 6 else 0
    for pair in range(3):
        result += _term(terms, mine, theirs, pair)
    return result
