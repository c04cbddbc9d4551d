"""The position after each legal move, for networks that choose a move by valuing those."""

from typing import NamedTuple

import numpy as np

from mancala_env.arrays import Flags, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import is_empty
from mancala_env.game.boards import Positions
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
    positions: Positions  # For the next player.
    goes_on: Flags  # False if the move ends the game.


def afterstates(rules: Rules, positions: Positions) -> Afterstates:
    """`positions` is as `positions_of` gives them."""
    room = len(positions) * rules.pits
    parents, actions, gains, signs = np.empty((4, room), np.int64)
    following = np.empty(room, positions.dtype)
    found = Afterstates(parents, actions, gains, signs, following, np.empty(room, np.bool_))
    count = _list_moves(packed(rules), positions, found)
    return Afterstates._make(column[:count] for column in found)


@kernel
def _list_moves(rules: Packed, positions: Positions, out: Afterstates) -> int:
    count = 0
    for row in range(len(positions)):
        before = positions[row]
        playable = legal(rules, before.own, before.other)
        for action in range(pit_count(rules)):
            if not has_action(playable, action):
                continue
            own, other, gained, given, again = move(rules, before.own, before.other, action)
            sign = 1 if again else -1
            out.parents[count], out.actions[count] = row, action
            out.gains[count], out.signs[count] = gained - given, sign
            after = out.positions[count]
            after.own, after.other = own, other
            after.lead = sign * (before.lead + gained - given)
            after.stored = before.stored + gained + given
            out.goes_on[count] = not is_empty(own)
            count += 1
    return count
