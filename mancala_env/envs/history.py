"""The positions since each game's last capture, for games that end when one comes back.

A move costs two bytes: its action, and 13 bits of a hash of the position that it was played from.
When a hash matches, the moves are played again, so the verdict is exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.hashing import repetition_hash
from mancala_env.compiled.intrinsics import matches_in_32, prefetch, wrapping_add
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import stones_on
from mancala_env.envs.columns import Record
from mancala_env.game.kernels import Packed, move

OWN, OTHER, PLAYER, LENGTH = range(4)
_CHUNK = 32  # A game's room is a multiple of this.
_ACTION_MASK = 7
_PREFETCH_AHEAD = 16  # In games. The marks of a large batch do not fit in the cache.


class RepetitionHistory(NamedTuple):
    origins: Integers  # (games, 4): the position after the last capture, and the moves since.
    marks: NDArray[np.uint16]  # (games, room): for each of those moves.

    @classmethod
    def empty(cls, games: int) -> "RepetitionHistory":
        return cls(np.zeros((games, 4), np.int64), np.zeros((games, _CHUNK), np.uint16))

    def room(self) -> int:
        """How many more moves every game can take."""
        return int(self.marks.shape[1] - self.origins[:, LENGTH].max())

    def doubled(self) -> "RepetitionHistory":
        more = self.marks.shape[1] + _CHUNK  # Rows a power of two apart would crowd the cache.
        return RepetitionHistory(self.origins, np.pad(self.marks, ((0, 0), (0, more))))

    def actions(self, row: int) -> list[int]:
        return [
            mark & _ACTION_MASK for mark in self.marks[row, : self.origins[row, LENGTH]].tolist()
        ]


@inlined
def _hash(own: int, other: int, player: int) -> int:
    return repetition_hash(own, other, player) & ~_ACTION_MASK


@inlined
def note(history: RepetitionHistory, row: int, game: Record, action: int) -> None:
    """Call this before the move is played."""
    # A prefetch past the end of an array is harmless.
    prefetch(history.marks, (row + _PREFETCH_AHEAD) * history.marks.shape[1])
    origins = history.origins
    row = np.uint64(row)  # type: ignore[assignment]  # Spares Numba's test for a negative index.
    length = origins[row, LENGTH] * (game.moves > 0)
    # If the history is empty, this position becomes its origin. A branch would often be
    # mispredicted, so `first` has all its bits set then, and selects.
    first = -int(length == 0)
    origins[row, OWN] ^= (origins[row, OWN] ^ game.own) & first
    origins[row, OTHER] ^= (origins[row, OTHER] ^ game.other) & first
    origins[row, PLAYER] ^= (origins[row, PLAYER] ^ game.player) & first
    history.marks[row, np.uint64(length)] = _hash(game.own, game.other, game.player) | action
    origins[row, LENGTH] = length + 1


@inlined
def is_repeated(history: RepetitionHistory, row: int, game: Record, rules: Packed) -> bool:
    """Call this after the move. If that captured, what came before is forgotten."""
    own, other, player = game.own, game.other, game.player
    origin = history.origins[np.uint64(row)]
    stones_before = stones_on(wrapping_add(origin[OWN], origin[OTHER]))
    captured = stones_on(wrapping_add(own, other)) != stones_before
    length = origin[LENGTH] * (not captured)  # A branch would often be mispredicted.
    origin[LENGTH] = length

    wanted = _hash(own, other, player)
    start = row * history.marks.shape[1]
    suspects = 0
    for first in range(0, max(length, 1), _CHUNK):  # Nearly always once, so well predicted.
        in_use = (1 << min(length - first, _CHUNK)) - 1
        suspects |= matches_in_32(history.marks, start + first, wanted, _ACTION_MASK) & in_use
    return suspects != 0 and _replay_meets(history, row, rules, (own, other, player))


@kernel
def _replay_meets(
    history: RepetitionHistory, row: int, rules: Packed, position: tuple[int, int, int]
) -> bool:
    origin = history.origins[row]
    own, other, player = origin[OWN], origin[OTHER], origin[PLAYER]
    for index in range(origin[LENGTH]):
        if (own, other, player) == position:
            return True
        own, other, _, _, again = move(rules, own, other, history.marks[row, index] & _ACTION_MASK)
        player ^= not again
    return False
