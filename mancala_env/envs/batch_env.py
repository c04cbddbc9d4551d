"""Many self-play games stepped by one kernel call."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import threads
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import SPILL, Sides, can_spill, write_side, write_spilling
from mancala_env.envs import episode
from mancala_env.envs.actions import Actions
from mancala_env.envs.columns import Table, put, take
from mancala_env.envs.game_array import GAMES_PER_THREAD, GameArray
from mancala_env.envs.history import RepetitionHistory
from mancala_env.envs.manual import with_manual
from mancala_env.envs.observations import encode, observation_space
from mancala_env.envs.options import Options
from mancala_env.game.kernels import Packed, empty_side, pit_count
from mancala_env.game.state import State
from mancala_env.render.frames import Frame


class BatchStep(NamedTuple):
    """New arrays with a row for each game.

    observation, action_mask, player     for whoever moves next, in the new game if one began
    rewards                              (N, 2): by seat, for the move just played
    terminated, truncated, illegal_move  how that move ended the game, if it did
    final_board                          an ended game's last board, as `State.board`; or zeros
    """

    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]  # (N, pits)
    player: NDArray[np.int8]  # (N,)
    rewards: NDArray[np.float32]  # (N, 2), by seat
    terminated: NDArray[np.bool_]  # (N,)
    truncated: NDArray[np.bool_]  # (N,)
    illegal_move: NDArray[np.bool_]  # (N,): the mover forfeited
    final_board: NDArray[np.int16]  # (N, 2 * pits + 2), as `State.board`; zeros unless it ended


@with_manual
class BatchEnv:
    """Many games at once, in which the caller plays both seats.

    `reset` and `step` return a `BatchStep`. A game that ends restarts in the same step.
    """

    def __init__(self, num_envs: int, **options: Any) -> None:
        self._games = GameArray(num_envs, Options.read(options, on_illegal="raise"))
        self._rng: np.random.Generator | None = None
        self.num_envs = int(num_envs)
        self.rules = self._games.options.rules
        self.single_observation_space = observation_space(self._games.options)
        self.single_action_space = Actions.of(self.rules)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> BatchStep:
        """Begin every game anew."""
        games = self._games
        position = games.options.start(options)
        if seed is not None or self._rng is None:
            self._rng = np.random.default_rng(seed)
        games.begin(np.arange(self.num_envs), self._rng, position)
        out = self._arrays(np.zeros)
        views = out.observation, out.action_mask, out.player
        _observe(games.table, 0, games.rules, *views, games.known_legal)
        return self._encoded(out)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Play one action in each game. If any is refused, no game moves."""
        if self._rng is None:
            raise ResetNeeded("call reset() before step()")
        games = self._games
        checked = games.checked(actions)
        out = self._arrays(np.empty)
        past = games.history_for_a_move()
        settings = games.rules, games.start, games.max_moves, games.pay_margin, past
        rest: tuple[Any, ...] = *settings, games.known_legal, *out

        def step_rows(rows: slice) -> None:
            _step(games.table, checked, rows.start, rows.stop, *rest)

        threads.split(step_rows, self.num_envs, GAMES_PER_THREAD)
        return self._encoded(out)

    def game(self, index: int) -> State:
        """The current position of one game."""
        return self._games.state(index)

    def render(self, index: int = 0) -> Frame:
        """One game, in the environment's `render_mode`."""
        return self._games.render(index)

    def _arrays(self, new: Any) -> BatchStep:
        count = self.num_envs
        pits = self.rules.pits
        return BatchStep(
            new((count, 2 * pits + 2), np.float32),
            new((count, pits), np.int8),
            new(count, np.int8),
            new((count, 2), np.float32),
            new(count, np.bool_),
            new(count, np.bool_),
            new(count, np.bool_),
            new((count, 2 * pits + 2), np.int16),
        )

    def _encoded(self, out: BatchStep) -> BatchStep:
        observation = encode(out.observation, self._games.options)
        return out if observation is out.observation else out._replace(observation=observation)


@kernel
def _observe(
    games: Table,
    first: int,
    rules: Packed,
    observation: NDArray[np.float32],
    mask: NDArray[np.int8],
    player: NDArray[np.int8],
    known_legal: Sides,
) -> None:
    pits = pit_count(rules)
    count = len(player)
    for row in range(count):
        game = take(games, first + row)
        player[row] = game.player
        known_legal[row] = episode.playable_pits(game, rules)
    # The quick way spoils the rows that follow, so the last few rows are written with care.
    quickly = max(count - SPILL, 0) if can_spill(empty_side(rules), pits) else 0
    for row in range(quickly):
        episode.write_view_spilling(take(games, first + row), pits, True, observation, row)
        write_spilling(mask, row * pits, known_legal[row])
    for row in range(quickly, count):
        episode.write_view(take(games, first + row), pits, True, observation, row)
        write_side(mask, row * pits, known_legal[row], pits)


@inlined
def _clear(array: NDArray[Any]) -> None:
    for index in range(array.size):
        array.flat[index] = 0


@kernel
def _pay_and_restart(
    games: Table,
    first: int,
    rules: Packed,
    start: episode.Start,
    pay_margin: bool,
    rewards: NDArray[np.float32],
    terminated: NDArray[np.bool_],
    truncated: NDArray[np.bool_],
    illegal_move: NDArray[np.bool_],
    final_board: NDArray[np.int16],
) -> None:
    """Few games have anything to report, so it is quickest to write zeros for all first."""
    _clear(rewards)
    _clear(final_board)
    for flags in (terminated, truncated, illegal_move):
        _clear(flags)
    for row in range(len(rewards)):
        if pay_margin or take(games, first + row).status != episode.PLAYING:
            game = take(games, first + row)
            reward = episode.collect(game, pay_margin)
            rewards.flat[2 * row] = reward
            rewards.flat[2 * row + 1] = -reward
            if game.status != episode.PLAYING:
                terminated[row], truncated[row], illegal_move[row] = episode.ending(game)
                episode.write_board(game, pit_count(rules), 0, final_board, row)
                episode.begin(game, rules, start)
            put(games, first + row, game)


@kernel
def _step(
    games: Table,
    actions: Integers,
    first: int,
    stop: int,
    rules: Packed,
    start: episode.Start,
    max_moves: int,
    pay_margin: bool,
    past: RepetitionHistory | None,
    known_legal: Sides,
    observation: NDArray[np.float32],
    mask: NDArray[np.int8],
    player: NDArray[np.int8],
    rewards: NDArray[np.float32],
    terminated: NDArray[np.bool_],
    truncated: NDArray[np.bool_],
    illegal_move: NDArray[np.bool_],
    final_board: NDArray[np.int16],
) -> None:
    for at in range(first, stop, episode.BLOCK):
        rows = slice(at, min(at + episode.BLOCK, stop))
        episode.play_all(games, at, actions[rows], rules, max_moves, past)
        results = rewards[rows], terminated[rows], truncated[rows], illegal_move[rows]
        _pay_and_restart(games, at, rules, start, pay_margin, *results, final_board[rows])
        _observe(games, at, rules, observation[rows], mask[rows], player[rows], known_legal[rows])
