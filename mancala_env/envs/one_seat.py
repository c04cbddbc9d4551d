"""Games between a learner and an opponent, under the Gymnasium and SB3 environments."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Flags, Integers
from mancala_env.compiled.dispatchers import bind
from mancala_env.compiled.intrinsics import vectorise_loops_above
from mancala_env.compiled.jit import brief, inlined, kernel
from mancala_env.compiled.sides import (
    SPILL,
    Side,
    blank,
    can_spill,
    sown,
    write_side,
    write_spilling,
)
from mancala_env.envs import episode
from mancala_env.envs.columns import Record, Table, put_paid, take
from mancala_env.envs.game_array import GameArray, play_rows
from mancala_env.envs.history import RepetitionHistory
from mancala_env.envs.observations import encode
from mancala_env.envs.opponents import Opponents as Opponents
from mancala_env.envs.options import Options, Seat
from mancala_env.errors import one_of
from mancala_env.game.boards import Positions, new_positions
from mancala_env.game.kernels import Packed, empty_side, pit_count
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
        self.games = games = GameArray(count, options)
        self.opponents = opponents
        self.opponent_moves = 0  # In all the games so far.
        self._cost = cost
        self._memories = opponents.memories
        self.seats = np.full(count, 0 if seat == "random" else seat, np.int8)
        self.all_rows = np.arange(count)
        self._random_seat = seat == "random"
        self._fewest_together = max(count // 2, _FEWEST_TOGETHER)
        # The games that wait for the opponent come first in these two.
        self._waiting = np.empty(count, np.int64)
        self._positions = new_positions(count, games.side_type)
        waiting = games.table, self.seats, self._waiting, self._positions
        self._list_waiting: Callable[..., int] = bind(_list_waiting, waiting, (self.all_rows,))
        self._play_and_list: Callable[..., int] = bind(
            _play_and_list,
            (*waiting, games.rules, games.max_moves),
            (games.history, self.all_rows, self.all_rows),
        )
        views = np.empty((0, 0), np.float32), np.empty((0, 0), np.int8)
        self._observe = bind(_observe, (games.table, games.rules, self.seats), views)

    def begin(
        self,
        rows: Integers,
        rng: np.random.Generator,
        positions: State | list[State | None] | None = None,
    ) -> None:
        """`positions` is one for all the rows, or one for each. None is the usual start."""
        if isinstance(positions, list):
            self.games.begin(rows, rng)
            is_given = [each is not None for each in positions]
            if any(is_given):
                self.games.place(rows[is_given], [each for each in positions if each is not None])
        else:
            self.games.begin(rows, rng, positions)
        if self._random_seat:
            _draw_seats(self.seats, rows, rng.random(len(rows)))
        if self._memories.movers:
            self._memories.forget(rows.tolist())
        self.opponents.begin(rows, rng)
        if self._memories.movers:
            self._memories.note_moves(
                self.games, self.seats, rows, np.full(len(rows), episode.PASS)
            )
        self._reply(self._list_waiting(np.ascontiguousarray(rows, np.int64)), rng)

    def step(self, actions: ArrayLike, rng: np.random.Generator) -> Outcome:
        games = self.games
        count = len(self.seats)
        regrets = self.play(games.checked(actions), rng)
        out = Outcome(
            np.empty(count, np.float32),
            np.empty(count, np.bool_),
            np.empty(count, np.bool_),
            np.empty(count, np.bool_),
        )
        _collect(games.table, self.seats, games.pay_margin, *out)
        if regrets is not None:
            # A forfeit is paid once, in the step in which it changes the margin.
            forfeits = self.forfeit_costs() * (out.reward != 0)
            out.reward[:] = 0 - np.where(out.illegal_move, forfeits, regrets)
        return out

    def play(self, actions: Integers, rng: np.random.Generator) -> list[float] | None:
        """Play checked actions, and the replies. Returns any costs of the actions."""
        costs = None
        if self._cost:
            costs = [
                self._cost_in(row, action, self._cost)
                for row, action in enumerate(actions.tolist())
            ]
        self._reply(self._play(self.all_rows, actions), rng)
        return costs

    def forfeit_costs(self) -> Integers:
        """The most that all the moves left could cost, so that playing on is never worse.

        One move's worst is not enough. A weak opponent gives stones back, to be lost again.
        """
        moves_left: Integers = self.games.max_moves - self.games.records["moves"]
        return 2 * total_stones(self.games.options.rules) * moves_left

    def _cost_in(self, row: int, action: int, cost: Cost) -> float:
        playing = self.games.records["status"][row] == episode.PLAYING
        state = self.games.state(row)
        return cost(state, action) if playing and action in state.legal_actions() else 0.0

    def observe(self) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """The learner's observations and masks. An ended game allows, and ignores, any action."""
        counts, mask = self._counts_and_masks()
        return encode(counts, self.games.options), mask

    def action_masks(self) -> Flags:
        return self._counts_and_masks()[1].view(np.bool_)

    def _counts_and_masks(self) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        count = len(self.seats)
        pits = self.games.pits
        counts = np.empty((count, 2 * pits + 2), np.float32)
        mask = np.empty((count, pits), np.int8)
        self._observe(counts, mask)
        return counts, mask

    def winners(self) -> NDArray[np.int8]:
        """The seat that has won each game. A drawn, truncated or unfinished one has `NOBODY`."""
        winners = np.empty(len(self.seats), np.int8)
        _find_winners(self.games.table, winners)
        return winners

    def truncate(self, which: Flags) -> None:
        status = self.games.records["status"]
        status[which & (status == episode.PLAYING)] = episode.TRUNCATED

    def _play(self, rows: Integers, actions: Integers) -> int:
        """Returns how many of these games then wait for the opponent."""
        games = self.games
        if self._memories.movers:
            self._memories.note_moves(games, self.seats, rows, actions)
        if len(rows) < self._fewest_together:
            return self._play_and_list(games.history_for_a_move(), rows, actions)
        if rows is self.all_rows:
            games.play_all(actions)
        else:
            for_all = np.empty(games.count, np.int64)
            _pass_in_other_games(rows, actions, for_all)
            games.play_all(for_all)
        return self._list_waiting(rows)

    def _reply(self, waiting: int, rng: np.random.Generator) -> None:
        """Play the opponents' moves in the games that wait, until they have none left."""
        shortcut = self.opponents.shortcut
        while waiting:
            self.opponent_moves += waiting
            rows = self._waiting[:waiting]
            actions = shortcut(self._positions[:waiting], rng) if shortcut else None
            if actions is None:
                answer = self.opponents.reply(rows, self.games.boards(rows), rng)
                actions = np.ascontiguousarray(answer, np.int64)
            waiting = self._play(rows, actions)
        if self._memories.movers:
            self._memories.forget_ended(self.games)


@kernel
def _draw_seats(seats: NDArray[np.int8], rows: Integers, draws: NDArray[np.float64]) -> None:
    for index, row in enumerate(rows):
        seats[row] = draws[index] < 0.5


@kernel
def _pass_in_other_games(rows: Integers, actions: Integers, for_all: Integers) -> None:
    for row in range(len(for_all)):
        for_all[row] = episode.PASS
    for index in range(len(rows)):
        for_all[rows[index]] = actions[index]


@kernel
def _play_and_list(
    games: Table,
    seats: NDArray[np.int8],
    waiting: Integers,
    positions: Positions,
    rules: Packed,
    max_moves: int,
    past: RepetitionHistory | None,
    rows: Integers,
    actions: Integers,
) -> int:
    play_rows(games, rules, max_moves, past, rows, actions)
    return _list_waiting(games, seats, waiting, positions, rows)


@kernel
def _list_waiting(
    games: Table, seats: NDArray[np.int8], waiting: Integers, positions: Positions, rows: Integers
) -> int:
    """List the games that wait for the opponent, with their positions. `rows` may be `waiting`."""
    count = 0
    for row in rows:
        game = take(games, row)
        waiting.flat[count] = row
        position = positions[np.uint64(count)]
        position.own, position.other = game.own, game.other
        position.lead = game.own_store - game.other_store
        position.stored = game.own_store + game.other_store
        count += (game.status == episode.PLAYING) & (game.player != seats.flat[row])
    return count


@kernel
def _collect(
    games: Table,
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
        put_paid(games, row, game)
        reward[row] = np.int32(-earned if seats[row] else earned)
    for row in range(len(seats)):
        terminated[row], truncated[row], illegal_move[row] = episode.ending(take(games, row))
    vectorise_loops_above(None)


@inlined
def _winner(game: Record) -> int:
    """A seat, or `NOBODY`. It uses arithmetic in place of branches, for speed."""
    lead = (game.own_store - game.other_store) * (game.status == episode.FINISHED)
    lead -= game.status == episode.FORFEITED
    winner: int = (game.player ^ (lead < 0)) | -int(lead == 0)  # -1 is `NOBODY`.
    return winner


@kernel
def _find_winners(games: Table, winners: NDArray[np.int8]) -> None:
    for row in range(len(winners)):
        winners[row] = _winner(take(games, row))


@inlined
def _allowed(game: Record, rules: Packed) -> Side:
    """An ended game allows every pit, since an all-zero mask would give a masked policy NaN."""
    every_pit = sown(blank(game.own), pit_count(rules), 1, 0, 0)
    playable = episode.playable_pits(game, rules)
    return playable if game.status == episode.PLAYING else every_pit


@brief
def report_one(
    games: Table,
    rules: Packed,
    seats: NDArray[np.int8],
    pay_margin: bool,
    pay_now: bool,
    counts: NDArray[np.float32],
    mask: NDArray[np.int8],
) -> tuple[float, int, int, int]:
    """All that a single environment returns, in one call: reward, status, seat and winner."""
    game = take(games, 0)
    seat = seats[0]
    earned = 0
    if pay_now:
        earned = episode.collect(game, pay_margin)
        put_paid(games, 0, game)
    episode.write_board(game, len(mask), seat, counts, 0)
    write_side(mask, 0, _allowed(game, rules), len(mask))
    return float(-earned if seat else earned), game.status, seat, _winner(game)


@kernel
def _observe(
    games: Table,
    rules: Packed,
    seats: NDArray[np.int8],
    counts: NDArray[np.float32],
    mask: NDArray[np.int8],
) -> None:
    pits = mask.shape[1]
    # The quick way spoils the rows that follow, so the last few rows are written with care.
    quickly = len(seats) - SPILL if can_spill(empty_side(rules), pits) else 0
    for row in range(len(seats)):
        game = take(games, row)
        actions = _allowed(game, rules)
        if row < quickly:
            episode.write_view_spilling(game, pits, game.player == seats[row], counts, row)
            write_spilling(mask, row * pits, actions)
        else:
            episode.write_board(game, pits, seats[row], counts, row)
            write_side(mask, row * pits, actions, pits)
