"""The positions since each game's last capture, for games that end when one comes back.

A move costs two bytes: its action in the lowest bits, and above them a hash of the position that it
was played from. When a hash matches, the moves are played again, so the verdict is exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_env.compiled.hashing import repetition_hash
from mancala_env.compiled.intrinsics import matches_in_32, prefetch
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import NARROW, Side, SideType, is_wide, selected, stones_in_play
from mancala_env.envs.columns import Record, layout
from mancala_env.game.kernels import Packed, move

_ORIGIN = "own", "other", "player", "length"
_CHUNK = 32  # A game's room is a multiple of this.
# The bits of a mark that hold its action. Resume files hold marks, so these never change.
_NARROW_ACTION = 0b111
_WIDE_ACTION = 0b1111
_PREFETCH_AHEAD = 16  # In games. The marks of a large batch do not fit in the cache.


class RepetitionHistory(NamedTuple):
    origins: NDArray[Any]  # (games,): the position after the last capture, and the moves since.
    marks: NDArray[np.uint16]  # (games, room): for each of those moves.

    @classmethod
    def empty(cls, games: int, side_type: SideType) -> "RepetitionHistory":
        origins = np.zeros(games, layout(side_type, _ORIGIN))
        return cls(origins, np.zeros((games, _CHUNK), np.uint16))

    def room(self) -> int:
        """How many more moves every game can take."""
        return int(self.marks.shape[1] - self.origins["length"].max())

    def doubled(self) -> "RepetitionHistory":
        more = self.marks.shape[1] + _CHUNK  # Rows a power of two apart would crowd the cache.
        return RepetitionHistory(self.origins, np.pad(self.marks, ((0, 0), (0, more))))

    def actions(self, row: int) -> list[int]:
        marks = self.marks[row, : self.origins["length"][row]]
        bits = _NARROW_ACTION if self.origins.dtype["own"] == NARROW else _WIDE_ACTION
        return [mark & bits for mark in marks.tolist()]


@inlined
def _action_bits(side: Side) -> int:
    return _WIDE_ACTION if is_wide(side) else _NARROW_ACTION


@inlined
def _hash(own: Side, other: Side, player: int) -> int:
    return repetition_hash(own, other, player) & ~_action_bits(own)


@inlined
def note(history: RepetitionHistory, row: int, game: Record, action: int) -> None:
    """Call this before the move is played."""
    # A prefetch past the end of an array is harmless.
    prefetch(history.marks, (row + _PREFETCH_AHEAD) * history.marks.shape[1])
    index = np.uint64(row)  # Spares Numba's test for a negative index.
    origin = history.origins[index]
    # If the history is empty, this position becomes its origin. A branch would often be
    # mispredicted, so there is none.
    length = origin.length * (game.moves > 0)
    origin.own = selected(length == 0, game.own, origin.own)
    origin.other = selected(length == 0, game.other, origin.other)
    origin.player ^= (origin.player ^ game.player) & -int(length == 0)
    origin.length = length + 1
    history.marks[index, np.uint64(length)] = _hash(game.own, game.other, game.player) | action


@inlined
def is_repeated(history: RepetitionHistory, row: int, game: Record, rules: Packed) -> bool:
    """Call this after the move. If that captured, what came before is forgotten."""
    own, other, player = game.own, game.other, game.player
    origin = history.origins[np.uint64(row)]
    captured = stones_in_play(own, other) != stones_in_play(origin.own, origin.other)
    length = origin.length * (not captured)  # A branch would often be mispredicted.
    origin.length = length

    wanted = _hash(own, other, player)
    start = row * history.marks.shape[1]
    suspects = 0
    for first in range(0, max(length, 1), _CHUNK):  # Nearly always once, so well predicted.
        in_use = (1 << min(length - first, _CHUNK)) - 1
        suspects |= matches_in_32(history.marks, start + first, wanted, _action_bits(own)) & in_use
    return suspects != 0 and _replay_meets(history, row, rules, (own, other, player))


@kernel
def _replay_meets(
    history: RepetitionHistory, row: int, rules: Packed, position: tuple[Side, Side, int]
) -> bool:
    origin = history.origins[row]
    own, other, player = origin.own, origin.other, origin.player
    for index in range(origin.length):
        if (own, other, player) == position:
            return True
        action = history.marks[row, index] & _action_bits(own)
        own, other, _, _, again = move(rules, own, other, action)
        player ^= not again
    return False
