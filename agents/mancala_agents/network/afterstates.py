"""The position after each legal move, for networks that choose a move by valuing those."""

from typing import NamedTuple

import numpy as np

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at
from mancala_env.game.boards import LEAD, OTHER, OWN, STORED
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, packed

ILLEGAL = -1000.0
"""In the place of the value of a move that may not be played."""


class Afterstates(NamedTuple):
    """A row for each legal move of some positions."""

    parents: Integers  # Which position the move is from.
    actions: Integers
    gains: Integers  # The change in the mover's lead.
    signs: Integers  # 1 if the mover goes again, or else -1.
    positions: Integers  # (moves, 4), for the next player. Both sides are 0 if the game is over.


def afterstates(rules: Rules, positions: Integers) -> Afterstates:
    """`positions` is as `positions_of` gives them."""
    room = len(positions) * rules.pits
    parents, actions, gains, signs = np.empty((4, room), np.int64)
    found = Afterstates(parents, actions, gains, signs, np.empty((room, 4), np.int64))
    count = _list_moves(packed(rules), positions, found)
    return Afterstates(*(column[:count] for column in found))


@kernel
def _list_moves(rules: Packed, positions: Integers, out: Afterstates) -> int:
    count = 0
    for row in range(len(positions)):
        before = positions[row]
        playable = legal(rules, before[OWN], before[OTHER])
        for action in range(pit_count(rules)):
            if not stones_at(playable, action):
                continue
            own, other, gained, given, again = move(rules, before[OWN], before[OTHER], action)
            sign = 1 if again else -1
            out.parents[count], out.actions[count] = row, action
            out.gains[count], out.signs[count] = gained - given, sign
            after = out.positions[count]
            after[OWN], after[OTHER] = own, other
            after[LEAD] = sign * (before[LEAD] + gained - given)
            after[STORED] = before[STORED] + gained + given
            count += 1
    return count
