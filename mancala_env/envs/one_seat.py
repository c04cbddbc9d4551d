"""Games between a learner and an opponent, under the Gymnasium and SB3 environments."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Flags, Integers
from mancala_env.compiled.intrinsics import spread_eight, vectorise_loops_above
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import MAX_PITS, ONES
from mancala_env.encoding import encode
from mancala_env.envs import episode
from mancala_env.envs.columns import PAID, take
from mancala_env.envs.game_array import Games
from mancala_env.envs.opponents import ChosenOpponents
from mancala_env.envs.opponents import Opponents as Opponents
from mancala_env.envs.options import Options, Seat
from mancala_env.errors import one_of
from mancala_env.game.kernels import Packed
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State

NOBODY = -1
_FEWEST_TOGETHER = 32  # Fewer games than this gain nothing from SIMD.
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
        self._chosen = opponents if isinstance(opponents, ChosenOpponents) else None
        self.seats = np.full(count, 0 if seat == "random" else seat, np.int8)
        self.all_rows = np.arange(count)
        self._random_seat = seat == "random"
        self._sides = np.empty((count, 2), np.int64)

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
        if self._chosen and self._chosen.movers:
            self._chosen.hear(self.games, self.seats, rows, np.full(len(rows), episode.PASS))
        self._reply(rows, rng)

    def step(self, actions: ArrayLike, rng: np.random.Generator) -> Outcome:
        games, count = self.games, len(self.seats)
        checked = games.checked(actions)
        costs = self._cost and [
            self._cost_in(row, action, self._cost) for row, action in enumerate(checked.tolist())
        ]
        self._play(self.all_rows, checked)
        self._reply(self.all_rows, rng)
        out = Outcome(np.empty(count, np.float32), *(np.empty(count, np.bool_) for _ in range(3)))
        _collect(games.table, self.seats, games.pay_margin, *out)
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
        _observe(self.games.table, self.games.rules, self.seats, counts, mask)
        return encode(counts, self.games.options), mask

    def winners(self) -> NDArray[np.int8]:
        """The seat that has won each game. A drawn, truncated or unfinished one has `NOBODY`."""
        winners = np.empty(len(self.seats), np.int8)
        _find_winners(self.games.table, winners)
        return winners

    def truncate(self, which: Flags) -> None:
        status = self.games.records["status"]
        status[which & (status == episode.PLAYING)] = episode.TRUNCATED

    def _play(self, rows: Integers, actions: Integers) -> None:
        games = self.games
        if self._chosen and self._chosen.movers:
            self._chosen.hear(games, self.seats, rows, actions)
        if len(rows) < max(games.count // 2, _FEWEST_TOGETHER):
            games.play(rows, actions)
        elif rows is self.all_rows:
            games.play_all(actions)
        else:
            for_all = np.full(games.count, episode.PASS)
            for_all[rows] = actions
            games.play_all(for_all)

    def _reply(self, rows: Integers, rng: np.random.Generator) -> None:
        """Play the opponents' moves in these games until they have none left."""
        games, shortcut = self.games, self._chosen and self._chosen.shortcut()
        while True:
            waiting = np.empty(len(rows), np.int64)
            count = _list_waiting(games.table, self.seats, rows, waiting, self._sides)
            if count == 0:
                return
            rows = waiting[:count]
            if shortcut:
                self._play(rows, shortcut(self._sides[:count], rng))
            else:
                self._play(rows, self.opponents.reply(rows, games.boards(rows), rng))


@kernel
def _list_waiting(
    games: Integers, seats: NDArray[np.int8], rows: Integers, waiting: Integers, sides: Integers
) -> int:
    """List the games that wait for the opponent, with their sides."""
    count = 0
    for row in rows:
        game = take(games, row)
        waiting.flat[count], sides.flat[2 * count] = row, game.own
        sides.flat[2 * count + 1] = game.other
        count += (game.status == episode.PLAYING) & (game.player != seats.flat[row])
    return count


@kernel
def _collect(
    games: Integers,
    seats: NDArray[np.int8],
    pay_margin: bool,
    reward: NDArray[np.float32],
    terminated: NDArray[np.bool_],
    truncated: NDArray[np.bool_],
    illegal_move: NDArray[np.bool_],
) -> None:
    for row in range(len(seats)):
        game = take(games, row)
        earned = episode.collect(game, pay_margin)
        games[PAID, row], reward[row] = game.paid, np.int32(-earned if seats[row] else earned)
    for row in range(len(seats)):
        terminated[row], truncated[row], illegal_move[row] = episode.ending(take(games, row))
    vectorise_loops_above(None)


@kernel
def _find_winners(games: Integers, winners: NDArray[np.int8]) -> None:
    for row in range(len(winners)):
        game = take(games, row)
        lead = (game.own_store - game.other_store) * (game.status == episode.FINISHED)
        lead -= game.status == episode.FORFEITED
        winners[row] = (game.player ^ (lead < 0)) | -int(lead == 0)  # -1 is `NOBODY`.


@kernel
def _observe(
    games: Integers,
    rules: Packed,
    seats: NDArray[np.int8],
    counts: NDArray[np.float32],
    mask: NDArray[np.int8],
) -> None:
    pits = mask.shape[1]
    quickly = len(seats) - episode.SPILL if pits < MAX_PITS else 0
    for row in range(len(seats)):
        game = take(games, row)
        # An all-zero mask would turn a masked policy's probabilities into NaN.
        actions = episode.playable(game, rules) | (ONES if game.status != episode.PLAYING else 0)
        if row < quickly:
            episode.write_spilling(game, pits, game.player == seats[row], counts, row)
            spread_eight(mask, row * pits, actions)
        else:
            episode.write_board(game, pits, seats[row], counts, row)
            episode.write_mask(actions, pits, mask, row)
