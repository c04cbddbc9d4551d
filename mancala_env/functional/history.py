"""The positions of each game so far, for games that end when one comes back.

A history is int32 `(..., words, max_moves)`. Column `m` is the position that move `m` was played
from: its pits as the mover saw them, a byte each and four to a word. Unused columns are zero.

Nothing shorter is exact, since no rule forces a capture before `max_moves`. Stores need no room,
and a capture need not clear anything, because the pits never get back the stones that they lose.
"""

from typing import Any

from mancala_env.errors import InputError
from mancala_env.functional.array_rules import Array, ArrayRules

_MOST_MOVES = 100_000


class History:
    """For games in which turns alternate, so that every second column has the same mover."""

    def __init__(self, arrays: ArrayRules, max_moves: int) -> None:
        if max_moves > _MOST_MOVES:
            raise InputError(
                f"max_moves may be at most {_MOST_MOVES:,} in {arrays.rules.game}, because a "
                "state has room for the position at every move; or use BatchEnv"
            )
        self._xp: Any = arrays.xp
        self._device = arrays.device
        pits = [*range(arrays.pits), *range(arrays.pits + 1, 2 * arrays.pits + 1)]
        self._words = [pits[first : first + 4] for first in range(0, len(pits), 4)]
        self.shape = len(self._words), max_moves

    def noted(self, past: Array, moves: Array, boards: Array) -> Array:
        """With the boards that come after `moves` moves."""
        here = self._columns() == moves[..., None, None]
        return self._xp.where(here, self._xp.stack(self._packed(boards), axis=-2), past)

    def holds(self, past: Array, moves: Array, boards: Array) -> Array:
        """Whether the boards that come after `moves` moves were seen with the same mover."""
        same = self._columns() & 1 == moves[..., None] & 1
        for index, word in enumerate(self._packed(boards)):
            same = same & (past[..., index, :] == word)
        return self._xp.any(same, axis=-1)

    def _columns(self) -> Array:
        return self._xp.arange(self.shape[1], dtype=self._xp.int32, device=self._device)

    def _packed(self, boards: Array) -> list[Array]:
        """Each word as `(..., 1)`."""
        return [
            sum(boards[..., pit : pit + 1] << 8 * place for place, pit in enumerate(pits))
            for pits in self._words
        ]
