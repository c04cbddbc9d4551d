"""Games between a learner and an opponent, under the Gymnasium and SB3 environments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Flags, Integers
from mancala_env.compiled.intrinsics import put_record, take_record, vectorise_loops_above
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import ONES
from mancala_env.encoding import encode
from mancala_env.envs import episode
from mancala_env.envs.game_array import Games
from mancala_env.envs.history import History
from mancala_env.envs.opponents import ChosenOpponents
from mancala_env.envs.opponents import Opponents as Opponents
from mancala_env.envs.options import Options, Seat
from mancala_env.errors import one_of
from mancala_env.game.kernels import Packed
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State

NOBODY = -1
Cost = Callable[[State, int], float]
"""What a legal action gives away. Where there is one, it is paid in place of the reward."""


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

    def __init__(
        self,
        count: int,
        opponents: Opponents,
        seat: Seat,
        options: Options,
        cost: Cost | None = None,
    ) -> None:
        one_of("seat", seat, 0, 1, "random")
        self.games = Games(count, options)
        self.opponents, self._cost = opponents, cost
        self.seats = np.full(count, 0 if seat == "random" else seat, np.int8)
        self.all_rows = np.arange(count)
        self._random_seat = seat == "random"
        self._block = np.zeros(min(count, episode.BLOCK), episode.GAME)

    def begin(
        self,
        rows: Integers,
        rng: np.random.Generator,
        positions: State | Sequence[State | None] | None = None,
    ) -> None:
        """`positions` is one for all the rows, or one for each. None is the usual start."""
        if isinstance(positions, Sequence):
            self.games.begin(rows, rng)
            if given := [each for each in positions if each is not None]:
                self.games.place(rows[[each is not None for each in positions]], given)
        else:
            self.games.begin(rows, rng, positions)
        if self._random_seat:
            self.seats[rows] = rng.random(len(rows)) < 0.5
        self.opponents.begin(rows, rng)
        self._play(rows, np.full(len(rows), _PASS), rng)

    def step(self, actions: ArrayLike, rng: np.random.Generator) -> Outcome:
        games, count = self.games, len(self.seats)
        checked = games.checked(actions)
        costs = self._cost and [
            self._cost_in(row, action, self._cost) for row, action in enumerate(checked.tolist())
        ]
        self._play(self.all_rows, checked, rng)
        out = Outcome(np.empty(count, np.float32), *(np.empty(count, np.bool_) for _ in range(3)))
        _collect(games.records, self.seats, games.pay_margin, *out)
        if costs:
            # A forfeit costs the most that any move can. The margin's reward shows if it is new.
            forfeit = 2 * total_stones(games.options.rules) * (out.reward != 0)
            out.reward[:] = 0 - np.where(out.illegal_move, forfeit, costs)
        return out

    def _cost_in(self, row: int, action: int, cost: Cost) -> float:
        playing = self.games.records["status"][row] == episode.PLAYING
        state = self.games.state(row)
        return cost(state, action) if playing and action in state.legal_actions() else 0.0

    def observe(self) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """The learner's observations and masks. An ended game allows, and ignores, any action."""
        count, pits = len(self.seats), self.games.pits
        counts = np.empty((count, 2 * pits + 2), np.float32)
        mask = np.empty((count, pits), np.int8)
        _observe(self.games.records, self.games.rules, self.seats, counts, mask)
        return encode(counts, self.games.options), mask

    def winners(self) -> NDArray[np.int8]:
        """The seat that has won each game. A drawn, truncated or unfinished one has `NOBODY`."""
        winners = np.empty(len(self.seats), np.int8)
        _find_winners(self.games.records, winners)
        return winners

    def truncate(self, which: Flags) -> None:
        status = self.games.records["status"]
        status[which & (status == episode.PLAYING)] = episode.TRUNCATED

    def _play(self, rows: Integers, actions: Integers, rng: np.random.Generator) -> None:
        """Play the actions, then the opponents' moves until they have none left."""
        games, opponents = self.games, self.opponents
        chosen = opponents if isinstance(opponents, ChosenOpponents) else None
        shortcut = chosen and chosen.shortcut()
        settings = games.records, games.rules, games.max_moves, self.seats, self._block
        sides = np.empty((len(rows), 2), np.int64)
        while True:
            if chosen and chosen.movers:
                chosen.hear(games, self.seats, rows, actions)
            waiting = np.empty(len(rows), np.int64)
            count = _play(*settings, games.history_for_a_move(), rows, actions, waiting, sides)
            if count == 0:
                return
            rows = waiting[:count]
            if shortcut:
                actions = shortcut(sides[:count], rng)
            else:
                actions = opponents.reply(rows, games.boards(rows), rng)


_PASS = -1


@kernel
def _play_together(games: NDArray[Any], rules: Packed, max_moves: int, actions: Integers) -> None:
    for row in range(len(games)):
        game, action = take_record(games, row), actions[row]
        if (game.status == episode.PLAYING) & (action != _PASS):
            episode.play(game, rules, max_moves, action, None, 0)
        put_record(games, row, game)
    vectorise_loops_above(rules)


@kernel
def _play(
    games: NDArray[Any],
    rules: Packed,
    max_moves: int,
    seats: NDArray[np.int8],
    block: NDArray[Any],
    past: History | None,
    rows: Integers,
    actions: Integers,
    waiting: Integers,
    sides: Integers,
) -> int:
    """Play, then list the games that wait for the opponent, with their sides."""
    count = 0
    for at in range(0, len(rows), len(block)):
        some, their_actions = rows[at : at + len(block)], actions[at:]
        for index, row in enumerate(some):  # Side by side, games can move in SIMD.
            put_record(block, index, take_record(games, row))
        if past is None:
            _play_together(block[: len(some)], rules, max_moves, their_actions)
        for index, row in enumerate(some):
            game, action = block[index], their_actions[index]
            if past is not None:  # noqa: SIM102  # Numba leaves out only a branch this plain.
                if game.status == episode.PLAYING and action != _PASS:
                    episode.play(game, rules, max_moves, action, past, row)
            put_record(games, row, take_record(block, index))
            waiting[count] = row
            sides[count, 0], sides[count, 1] = game.own, game.other
            count += (game.status == episode.PLAYING) & (game.player != seats[row])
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
        reward[row] = episode.collect(games[row], pay_margin) * (1 - 2 * seats[row])
        terminated[row] = (status == episode.FINISHED) | (status == episode.FORFEITED)
        truncated[row] = status == episode.TRUNCATED
        illegal_move[row] = status == episode.FORFEITED


@kernel
def _find_winners(games: NDArray[Any], winners: NDArray[np.int8]) -> None:
    for row in range(len(games)):
        game = games[row]
        lead = (game.own_store - game.other_store) * (game.status == episode.FINISHED)
        lead -= game.status == episode.FORFEITED
        winners[row] = (game.player ^ (lead < 0)) | -int(lead == 0)  # -1 is `NOBODY`.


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
        playing = game.status == episode.PLAYING
        # An all-zero mask would turn a masked policy's probabilities into NaN.
        actions = episode.playable(game, rules) if playing else ONES
        if game.player == seats[row] and row < len(games) - episode.SPILL:
            episode.write_spilling(game, pits, actions, counts, mask, row)
        else:
            episode.write_board(game, pits, seats[row], counts, row)
            episode.write_mask(actions, pits, mask, row)
