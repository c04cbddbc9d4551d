"""Evaluating each position once a round, however many searches and games meet it.

A search starts where the one before it looked, and games share their openings and their end.
"""

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.hashing import first_slot, mix_in, position_hash
from mancala_env.compiled.jit import kernel
from mancala_env.game.boards import LEAD, OTHER, OWN
from mancala_training.learners.alphazero.gumbel import Evaluate

_MOST_POSITIONS = 1 << 20


class Memo:
    """Stands in for `evaluate`, which must depend on the first `columns` of a position alone."""

    def __init__(self, evaluate: Evaluate, pits: int, columns: int, positions: int, batch: int):
        room = max(min(positions, _MOST_POSITIONS), batch)
        self._evaluate, self._known = evaluate, 0
        self._keys = np.empty((room, columns), np.int64)
        self._outputs = np.empty((room, pits + 1), np.float32)
        self._table = np.full(2 << room.bit_length(), -1, np.int32)  # Rows of the two above.

    def __call__(self, positions: Integers) -> Floats:
        if self._known + len(positions) > len(self._keys):
            self._known, self._table[:] = 0, -1
        entries, new = np.empty((2, len(positions)), np.int64)
        count = _look_up(positions, self._table, self._keys, self._known, entries, new)
        if count:
            self._outputs[self._known :][:count] = self._evaluate(positions[new[:count]])
            self._known += count
        return self._outputs.take(entries, axis=0)


@kernel
def _look_up(
    positions: Integers,
    table: NDArray[np.int32],
    keys: Integers,
    known: int,
    entries: Integers,
    new: Integers,
) -> int:
    """Give each position an entry. List the rows that needed a new one, and return how many."""
    count, last = 0, len(table) - 1
    for row in range(len(positions)):
        hashed = position_hash(positions[row, OWN], positions[row, OTHER], 0)
        for column in range(LEAD, keys.shape[1]):
            hashed = mix_in(hashed, positions[row, column])
        slot = first_slot(hashed, len(table))
        while table[slot] >= 0:
            differs = 0
            for column in range(keys.shape[1]):
                differs |= keys[table[slot], column] ^ positions[row, column]
            if not differs:
                break
            slot = (slot + 1) & last
        if table[slot] < 0:
            table[slot], new[count] = known + count, row
            for column in range(keys.shape[1]):
                keys[known + count, column] = positions[row, column]
            count += 1
        entries[row] = table[slot]
    return count
