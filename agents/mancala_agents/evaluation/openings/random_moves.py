"""The distinct positions that lie one, two and more moves into a game, in a seeded order.

While they are few, all of them are listed. Those further on are listed ones, played on at random.
How many are asked for changes neither which there are nor their order.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Flags, Integers
from mancala_env.envs import episode
from mancala_env.envs.game_array import GameArray
from mancala_env.envs.options import Options
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, from_view

_MOST_EXPANDED = 30_000  # Positions from which every move is tried.
_BATCH = 2048  # Positions that are played on at random together.
_LEAST_YIELD = 0.01  # The share of new positions at which random play is still worth repeating.


class Positions(NamedTuple):
    rules: Rules
    fields: dict[str, NDArray[Any]]  # (N,) for each of `episode.POSITION`
    boards: Integers  # (N, 2 * pits + 2), as the mover sees them

    @classmethod
    def of(cls, games: GameArray) -> "Positions":
        """Of the games that are not over."""
        rows = np.flatnonzero(games.records["status"] == episode.PLAYING)
        fields = {name: games.records[name][rows] for name in episode.POSITION}
        return cls(games.options.rules, fields, games.boards(rows))

    @property
    def size(self) -> int:
        return len(self.boards)

    def take(self, rows: Integers | Flags | slice) -> "Positions":
        fields = {name: values[rows] for name, values in self.fields.items()}
        return Positions(self.rules, fields, self.boards[rows])

    def states(self) -> Iterator[State]:
        for board, player in zip(self.boards, self.fields["player"], strict=True):
            yield from_view(self.rules, board.tolist(), int(player))

    def games(self) -> GameArray:
        games = GameArray(self.size, Options(self.rules, "raise"))
        for name, values in self.fields.items():
            games.records.write(name, slice(None), values)
        return games


def by_length(starts: Sequence[State], seed: int) -> Iterator[Iterable[Positions]]:
    """For no moves, for one, and so on: the positions that no fewer moves reach, in batches."""
    rng = np.random.default_rng([seed, 0])
    seen: set[bytes] = set()
    games = GameArray(len(starts), Options(starts[0].rules, "raise"))
    games.place(np.arange(len(starts)), starts)
    level = _unseen(Positions.of(games), seen)
    while level.size:
        level = level.take(rng.permutation(level.size))
        yield [level]
        if level.size > _MOST_EXPANDED:  # This has no end, so nothing further is listed.
            yield from (_played_on(level, moves, seed, seen) for moves in count(1))
        level = _unseen(_after_every_move(level), seen)


def _unseen(positions: Positions, seen: set[bytes]) -> Positions:
    """One of each board that is not in `seen`, which gains them."""
    boards = positions.boards.astype(np.uint8)
    keys = boards.view(f"V{boards.shape[1]}").ravel().tolist()  # Each row as `bytes`.
    rows = {key: row for row, key in enumerate(keys) if key not in seen}
    seen.update(rows)
    return positions.take(np.fromiter(rows.values(), np.int64))


def _after_every_move(positions: Positions) -> Positions:
    rows, actions = np.nonzero(positions.rules.action_masks(positions.boards))
    games = positions.take(rows).games()
    games.play(np.arange(len(rows)), np.ascontiguousarray(actions, np.int64))
    return Positions.of(games)


def _played_on(listed: Positions, moves: int, seed: int, seen: set[bytes]) -> Iterator[Positions]:
    """From each listed position in turn, again and again, until that finds little that is new."""
    rng = np.random.default_rng([seed, 0, moves])
    found = listed.size
    while found >= _LEAST_YIELD * listed.size:
        found = 0
        for first in range(0, listed.size, _BATCH):
            batch = listed.take(slice(first, first + _BATCH))
            fresh = _unseen(_after_random_moves(batch, moves, rng), seen)
            found += fresh.size
            yield fresh


def _after_random_moves(positions: Positions, moves: int, rng: np.random.Generator) -> Positions:
    games = positions.games()
    for _ in range(moves):
        rows = np.flatnonzero(games.records["status"] == episode.PLAYING)
        legal = positions.rules.action_masks(games.boards(rows))
        draws = np.where(legal, 1 + rng.random(legal.shape), 0)
        games.play(rows, draws.argmax(axis=1))
    return Positions.of(games)
