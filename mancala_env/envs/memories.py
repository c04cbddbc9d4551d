"""The games whose opponent is a player with memory, which must be shown each game as a whole."""

from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from mancala_env.agent import Mover
from mancala_env.arrays import Integers
from mancala_env.envs import episode
from mancala_env.envs.game_array import GameArray
from mancala_env.game.state import State


class Memories:
    """By the game's row, `movers` holds its opponent, and `games` its start and its moves."""

    def __init__(self) -> None:
        self.movers: dict[int, Mover] = {}
        self.games: dict[int, tuple[State, list[int]]] = {}

    def note_moves(
        self, games: GameArray, seats: NDArray[np.int8], rows: Integers, actions: Integers
    ) -> None:
        """Note the actions that are about to be played. `episode.PASS` only begins a game."""
        status = games.records["status"]
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if row in self.movers and status[row] == episode.PLAYING:
                if row not in self.games:
                    self.begin(row, games.state(row), 1 - int(seats[row]))
                if action >= 0:
                    _, moves = self.games[row]
                    moves.append(action)

    def begin(self, row: int, start: State, seat: int, moves: Iterable[int] = ()) -> None:
        """An object that is in another game, here or in any other environment, is copied."""
        mover = self.movers[row]
        if mover.is_in_another_game():
            # One that cannot be copied is shared, and `Mover` begins its game again at each turn.
            with suppress(Exception):
                mover.agent = deepcopy(mover.agent)
        self.games[row] = start, list(moves)
        mover.begin(start, seat)

    def choose(self, rows: Integers, rng: np.random.Generator) -> list[int]:
        return [self.movers[row].choose(*self.games[row], rng) for row in rows.tolist()]

    def forget(self, rows: Iterable[int]) -> None:
        """These games are over, so their opponents are free for others."""
        for row in rows:
            if self.games.pop(row, None):
                self.movers[row].end()

    def forget_ended(self, games: GameArray) -> None:
        status = games.records["status"]
        self.forget([row for row in self.games if status[row] != episode.PLAYING])
