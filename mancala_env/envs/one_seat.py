"""Games between a learner and an opponent, under the Gymnasium and SB3 environments."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.agent import Agent, checked_act
from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import ONES
from mancala_env.envs import game_record
from mancala_env.envs.game_array import Games
from mancala_env.envs.history import History
from mancala_env.envs.observations import encode
from mancala_env.envs.options import Options, Seat
from mancala_env.errors import InputError, one_of
from mancala_env.game.kernels import Packed
from mancala_env.game.rules import Rules
from mancala_env.game.state import State


class Opponents(Protocol):
    """Whoever sits across from the learner. It may be somebody else in each game."""

    def begin(self, rows: Integers, rng: np.random.Generator) -> None: ...

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers: ...


class OneOpponent:
    def __init__(self, agent: Agent, name: str, rules: Rules) -> None:
        if not isinstance(agent, Agent):
            raise InputError(f"opponent must be a spec or have an act method, not {agent!r}")
        self._agent, self._name, self._rules = agent, name, rules

    def begin(self, rows: Integers, rng: np.random.Generator) -> None:
        """The same agent plays every game."""

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers:
        return checked_act(self._agent, self._name, self._rules, boards, rng)


class Outcome(NamedTuple):
    reward: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    illegal_move: NDArray[np.bool_]


class Versus:
    """Between calls, each game has either ended or waits for the learner.

    On a tiny board the opponent can end a game before the learner has moved. The next step then
    ignores the action and reports the result.
    """

    def __init__(self, count: int, opponents: Opponents, seat: Seat, options: Options) -> None:
        one_of("seat", seat, 0, 1, "random")
        self.games = Games(count, options)
        self.opponents = opponents
        self.seats = np.full(count, 0 if seat == "random" else seat, np.int8)
        self.all_rows = np.arange(count)
        self._random_seat = seat == "random"

    def begin(
        self, rows: Integers, rng: np.random.Generator, position: State | None = None
    ) -> None:
        self.games.begin(rows, rng, position)
        if self._random_seat:
            self.seats[rows] = rng.random(len(rows)) < 0.5
        self.opponents.begin(rows, rng)
        self._play(rows, np.full(len(rows), _PASS), rng)

    def step(self, actions: ArrayLike, rng: np.random.Generator) -> Outcome:
        games, count = self.games, len(self.seats)
        self._play(self.all_rows, games.checked(actions), rng)
        out = Outcome(np.empty(count, np.float32), *(np.empty(count, np.bool_) for _ in range(3)))
        _collect(games.records, self.seats, games.pay_margin, *out)
        return out

    def observe(self) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """The learner's observations and masks. An ended game allows, and ignores, any action."""
        count, pits = len(self.seats), self.games.pits
        counts = np.empty((count, 2 * pits + 2), np.float32)
        mask = np.empty((count, pits), np.int8)
        _observe(self.games.records, self.games.rules, self.seats, counts, mask)
        return encode(counts, self.games.options), mask

    def _play(self, rows: Integers, actions: Integers, rng: np.random.Generator) -> None:
        """Play the actions, then the opponents' moves until they have none left."""
        games = self.games
        while True:
            waiting = np.empty(len(rows), np.int64)
            boards = np.empty((len(rows), 2 * games.pits + 2), np.int64)
            count = _play(
                games.records,
                games.rules,
                games.max_moves,
                games.history_for_a_move(),
                self.seats,
                rows,
                actions,
                waiting,
                boards,
            )
            if count == 0:
                return
            rows = waiting[:count]
            actions = self.opponents.reply(rows, boards[:count], rng)


_PASS = -1


@kernel
def _play(
    games: NDArray[Any],
    rules: Packed,
    max_moves: int,
    past: History | None,
    seats: NDArray[np.int8],
    rows: Integers,
    actions: Integers,
    waiting: Integers,
    boards: Integers,
) -> int:
    """Play, then list the games that wait for the opponent, with their boards."""
    count = 0
    for index in range(len(rows)):
        row = rows[index]
        game = games[row]
        if game.status == game_record.PLAYING and actions[index] != _PASS:
            game_record.play(game, rules, max_moves, actions[index], past, row)
        waiting[count] = row
        game_record.write_board(game, boards.shape[1] // 2 - 1, game.player, boards, count)
        count += (game.status == game_record.PLAYING) & (game.player != seats[row])
    return count


@kernel
def _collect(
    games: NDArray[Any],
    seats: NDArray[np.int8],
    pay_margin: bool,
    reward: NDArray[np.float32],
    terminated: NDArray[np.bool_],
    truncated: NDArray[np.bool_],
    illegal_move: NDArray[np.bool_],
) -> None:
    for row in range(len(games)):
        status = games[row].status
        reward[row] = game_record.collect(games[row], pay_margin) * (1 - 2 * seats[row])
        terminated[row] = (status == game_record.FINISHED) | (status == game_record.FORFEITED)
        truncated[row] = status == game_record.TRUNCATED
        illegal_move[row] = status == game_record.FORFEITED


@kernel
def _observe(
    games: NDArray[Any],
    rules: Packed,
    seats: NDArray[np.int8],
    counts: NDArray[np.float32],
    mask: NDArray[np.int8],
) -> None:
    pits = mask.shape[1]
    for row in range(len(games)):
        game = games[row]
        game_record.write_board(game, pits, seats[row], counts, row)
        # An all-zero mask would turn a masked policy's probabilities into NaN.
        playing = game.status == game_record.PLAYING
        game_record.write_mask(
            game_record.playable(game, rules) if playing else ONES, pits, mask, row
        )
