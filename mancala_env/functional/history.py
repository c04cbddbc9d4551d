"""The positions since each game's last capture, for games that end when one comes back.

A history is int32 `(..., words, max_moves)`. Column `m` is the position `m` moves after the
capture: its pits as the mover saw them, a byte each and four to a word. Later columns are stale.

Less room would not be exact, since no rule forces a capture before `max_moves`. Stores need no
room, because they change only with a capture.
"""

import sys
from typing import Any

from mancala_env.errors import InputError
from mancala_env.functional.array_rules import Array, ArrayRules

_MOST_MOVES = 100_000
_CHUNK = 32  # The columns that JAX reads at a time.


class ArrayHistory:
    """For games in which turns alternate, so that every second column has the same mover."""

    def __init__(self, arrays: ArrayRules, max_moves: int) -> None:
        if max_moves > _MOST_MOVES:
            raise InputError(
                f"max_moves may be at most {_MOST_MOVES:,} in {arrays.rules.game}, because a "
                "state has room for the position at every move; or use BatchEnv"
            )
        self._xp: Any = arrays.xp
        self._device = arrays.device
        self._is_jax = "jax" in arrays.xp.__name__
        pits = [*range(arrays.pits), *range(arrays.pits + 1, 2 * arrays.pits + 1)]
        self._words = [pits[first : first + 4] for first in range(0, len(pits), 4)]
        self.shape = len(self._words), max_moves

    def noted(self, past: Array, column: Array, boards: Array, wanted: Array) -> Array:
        """The history with each wanted board written in its column."""
        xp = self._xp
        words = xp.concat(self._packed(boards), axis=-1)
        column = xp.where(wanted, column, self.shape[1])  # A column past the end is not written.
        if self._is_jax:  # Inside a compiled loop, this writes in place.
            games = xp.indices(column.shape, sparse=True)
            return xp.asarray(past).at[(*games, slice(None), column)].set(words, mode="drop")
        return xp.where(self._numbers(past) == column[..., None, None], words[..., None], past)

    def holds(self, past: Array, length: Array, boards: Array) -> Array:
        """Whether each board is among the first `length` columns, with the same player to move."""
        words = self._packed(boards)
        if not self._is_jax:  # A loop would have to read the lengths to the host.
            return self._among(past, length, words)
        lax = sys.modules["jax"].lax
        size = min(_CHUNK, self.shape[1])

        def look(chunk: Array, found: Array) -> Array:
            first = self._xp.minimum(chunk * size, self.shape[1] - size)
            some = lax.dynamic_slice_in_dim(past, first, size, axis=-1)
            return found | self._among(some, length - first, words)

        chunks = (self._xp.max(length, initial=0) + size - 1) // size
        none_found = self._xp.zeros_like(length, dtype=bool)
        return lax.fori_loop(0, chunks, look, none_found)

    def _among(self, past: Array, length: Array, words: list[Array]) -> Array:
        ago = length[..., None] - self._numbers(past)
        same = (ago > 0) & (ago & 1 == 0)
        for index, word in enumerate(words):
            same = same & (past[..., index, :] == word)
        return self._xp.any(same, axis=-1)

    def _numbers(self, past: Array) -> Array:
        return self._xp.arange(past.shape[-1], dtype=self._xp.int32, device=self._device)

    def _packed(self, boards: Array) -> list[Array]:
        """Each word as `(..., 1)`."""
        return [
            sum(boards[..., pit : pit + 1] << 8 * place for place, pit in enumerate(pits))
            for pits in self._words
        ]
