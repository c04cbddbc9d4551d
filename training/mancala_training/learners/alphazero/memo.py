"""Evaluating each position once a round, however many searches and games meet it.

A search starts where the one before it looked, and games share their openings and their end.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.hashing import first_slot, mix_in, position_hash
from mancala_env.compiled.jit import kernel
from mancala_env.game.boards import Positions, new_positions
from mancala_env.game.rules import Rules, side_type
from mancala_training.learners.alphazero.gumbel import Evaluate

_MOST_POSITIONS = 1 << 20
Sight = Literal["pits", "lead", "stores"]
"""What a network reads of a position: the pits alone, the lead too, or both stores."""


class Memo:
    """Stands in for `evaluate`, which must depend on the sides and on what it `sees` alone."""

    def __init__(self, evaluate: Evaluate, rules: Rules, sees: Sight, positions: int, batch: int):
        room = max(min(positions, _MOST_POSITIONS), batch)
        self._evaluate = evaluate
        self._sees_lead = sees != "pits"
        self._sees_stores = sees == "stores"
        self._known = 0
        self._keys = new_positions(room, side_type(rules))
        self._outputs = np.empty((room, rules.pits + 1), np.float32)
        self._table = np.full(2 << room.bit_length(), -1, np.int32)  # Rows of the two above.

    def __call__(self, positions: Positions) -> Floats:
        if self._known + len(positions) > len(self._keys):
            self._known = 0
            self._table[:] = -1
        entries, new = np.empty((2, len(positions)), np.int64)
        seen = positions, self._sees_lead, self._sees_stores
        count = _look_up(*seen, self._table, self._keys, self._known, entries, new)
        if count:
            self._outputs[self._known :][:count] = self._evaluate(positions.take(new[:count]))
            self._known += count
        return self._outputs.take(entries, axis=0)


@kernel
def _look_up(
    positions: Positions,
    sees_lead: bool,
    sees_stores: bool,
    table: NDArray[np.int32],
    keys: Positions,
    known: int,
    entries: Integers,
    new: Integers,
) -> int:
    """Give each position an entry. List the rows that needed a new one, and return how many."""
    count = 0
    for row in range(len(positions)):
        own, other = positions[row].own, positions[row].other
        lead = positions[row].lead if sees_lead else 0
        stored = positions[row].stored if sees_stores else 0
        slot = first_slot(mix_in(position_hash(own, other, lead), stored), len(table))
        while table[slot] >= 0:
            key = keys[table[slot]]
            if key.own == own and key.other == other and key.lead == lead and key.stored == stored:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = known + count
            key = keys[known + count]
            key.own, key.other, key.lead, key.stored = own, other, lead, stored
            new[count] = row
            count += 1
        entries[row] = table[slot]
    return count
