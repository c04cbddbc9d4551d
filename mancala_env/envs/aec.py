"""The PettingZoo environment. It makes its own checks: a stock wrapper costs several steps."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from pettingzoo import AECEnv

from mancala_env.compiled.dispatchers import direct
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import blank, write_side
from mancala_env.envs import episode
from mancala_env.envs.actions import Actions
from mancala_env.envs.columns import Table, put, take
from mancala_env.envs.copying import quick_copy
from mancala_env.envs.game_array import GameArray
from mancala_env.envs.history import RepetitionHistory
from mancala_env.envs.manual import with_manual
from mancala_env.envs.observations import encode, observation_space
from mancala_env.envs.options import RENDER_MODES, Options
from mancala_env.game.kernels import Packed
from mancala_env.game.state import State, checked_action
from mancala_env.render.frames import FRAMES_PER_SECOND, Frame

_FIRST = "player_0"
_SECOND = "player_1"
_AGENTS = (_FIRST, _SECOND)
_SEATS = {_FIRST: 0, _SECOND: 1}
_ACTION_TYPES = (int, np.int64)
_REFUSED = -1  # In place of a status: the action was illegal, and nothing has changed.
_LOOK = -1  # In place of an action: only write what the mover sees.
_ONLY_GAME = np.zeros(1, np.int64)


@with_manual
def env(**options: Any) -> "MancalaAEC":
    """The two-player environment, in which an illegal move loses the game."""
    return MancalaAEC(Options.read(options, on_illegal="forfeit"))


@with_manual
def raw_env(**options: Any) -> "MancalaAEC":
    """The two-player environment, in which an illegal move raises."""
    return MancalaAEC(Options.read(options, on_illegal="raise"))


@with_manual
class MancalaAEC(AECEnv):  # type: ignore[misc]
    """Mancala for two agents, "player_0" and "player_1", under PettingZoo's turn-based API.

    An observation is {"observation", "action_mask"}. The player who waits has a mask of zeros.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "mancala_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": FRAMES_PER_SECOND,
        "is_parallelizable": False,
    }

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._games = GameArray(1, options)
        self._raise_on_illegal = options.on_illegal == "raise"
        self._needs_encoding = options.encoding != "counts"
        self._rng: np.random.Generator | None = None
        self.render_mode = options.render_mode
        self.possible_agents = list(_AGENTS)
        self.agents: list[str] = []
        pits = options.rules.pits
        self.action_spaces = {agent: Actions.of(options.rules) for agent in _AGENTS}
        # What the agent to move sees. Each move writes it, which saves `last` a kernel call.
        self._counts = np.empty(2 * pits + 2, np.float32)
        self._mask = np.empty(pits, np.int8)
        self._move = self._bound_step()

    # Spaces take long to make and to copy, and a tree search never asks for these.
    @cached_property
    def observation_spaces(self) -> dict[str, spaces.Dict]:
        return {
            agent: spaces.Dict(
                observation=observation_space(self._games.options),
                action_mask=spaces.Box(0, 1, (self._games.pits,), np.int8),
            )
            for agent in _AGENTS
        }

    @cached_property
    def state_space(self) -> spaces.Box:
        return observation_space(self._games.options)

    @cached_property
    def full_state_space(self) -> spaces.Box:
        highest = np.append(self.state_space.high, np.float32(1))
        return spaces.Box(np.append(self.state_space.low, np.float32(0)), highest)

    def _bound_step(self, code: Any = None) -> partial[tuple[int, int, float, float]]:
        """`_step` for this game's arrays. `code` spares looking for the machine code."""
        games = self._games
        settings = games.rules, games.max_moves, games.pay_margin, self._raise_on_illegal
        fixed = games.table, *settings, self._counts, self._mask
        return partial(code or direct(_step, *fixed, games.history, 0), *fixed)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_move"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self._move = self._bound_step()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Tree searches copy the environment at every node, so this must be quick."""
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__dict__ = quick_copy(self.__getstate__(), memo)
        twin._move = twin._bound_step(self._move.func)
        return twin

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Actions:
        return self.action_spaces[agent]

    @property
    def game(self) -> State:
        """The current position."""
        self._require_reset()
        return self._games.state(0)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        position = self._games.options.start(options)
        if seed is not None or self._rng is None:
            self._rng = np.random.default_rng(seed)
        self._games.begin(_ONLY_GAME, self._rng, position)
        self._over = False
        self._stepped = True
        self.agents = list(_AGENTS)
        _, player, _, _ = self._move(self._games.history, _LOOK)
        self.agent_selection = self._viewer = _AGENTS[player]
        self.rewards = {_FIRST: 0.0, _SECOND: 0.0}
        self._cumulative_rewards = {_FIRST: 0.0, _SECOND: 0.0}
        self.terminations = {_FIRST: False, _SECOND: False}
        self.truncations = {_FIRST: False, _SECOND: False}
        self.infos = {_FIRST: {"illegal_move": 0}, _SECOND: {"illegal_move": 0}}
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("no game is in progress: call reset() before step()")
        self._stepped = True
        if self._over:
            self._was_dead_step(action)
            return
        games = self._games
        mover = self.agent_selection
        if type(action) not in _ACTION_TYPES or not 0 <= action < games.pits:
            action = checked_action(action, games.pits)
        past = None if games.history is None else games.history_for_a_move()
        status, player, reward, other_reward = self._move(past, action)
        if status == _REFUSED:
            raise games.refusal(0, action)
        self.rewards = {_FIRST: reward, _SECOND: other_reward}
        owed = self._cumulative_rewards
        owed[mover] = 0.0
        if reward:
            owed[_FIRST] += reward
            owed[_SECOND] += other_reward
        self.agent_selection = self._viewer = _AGENTS[player]
        if status != episode.PLAYING:
            self._over = True
            self.terminations = dict.fromkeys(_AGENTS, status != episode.TRUNCATED)
            self.truncations = dict.fromkeys(_AGENTS, status == episode.TRUNCATED)
            self.infos = {
                **self.infos,
                mover: {"illegal_move": int(status == episode.FORFEITED)},
            }
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        if self._rng is None:
            self._require_reset()
        games = self._games
        counts = self._counts.copy()
        mask = self._mask.copy()
        if agent != self._viewer:
            _observe(games.table, games.rules, _SEATS[agent], counts, mask)
        if self._needs_encoding:  # Even a call that does nothing shows in the speed of a move.
            counts = encode(counts, games.options)
        return {"observation": counts, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, int]]:
        if not self.agents:
            raise ResetNeeded("no game is in progress: call reset() before last()")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self._require_reset()
        for _ in range(min(max_iter, 2**62)):
            if not self.agents:
                return
            self._stepped = False
            yield self.agent_selection
            if not self._stepped:
                raise RuntimeError("call step() or reset() on each turn of an agent_iter() loop")

    def state(self) -> NDArray[np.float32]:
        """The board as player 0 sees it. `full_state` also says who moves."""
        return self.observe(_FIRST)["observation"]

    def full_state(self) -> NDArray[np.float32]:
        """`state()` as one row, and then who moves: 0 or 1. It lies in `full_state_space`."""
        return np.append(self.state(), np.float32(self._games.records["player"][0]))

    def render(self) -> Frame:
        self._require_reset()
        return self._games.render(0)

    def close(self) -> None:
        """Rendering opens no window, so there is nothing to release."""

    def _require_reset(self) -> None:
        if self._rng is None:
            raise ResetNeeded("call reset() first")


@kernel
def _step(
    games: Table,
    rules: Packed,
    max_moves: int,
    pay_margin: bool,
    strict: bool,
    counts: NDArray[np.float32],
    mask: NDArray[np.int8],
    past: RepetitionHistory | None,
    action: int,
) -> tuple[int, int, float, float]:
    """Returns the status, the player to move and each player's reward."""
    game = take(games, 0)
    if action == _LOOK:
        _observe(games, rules, game.player, counts, mask)
        return game.status, game.player, 0.0, 0.0
    episode.play(game, rules, max_moves, action, past, 0)
    if strict and game.status == episode.FORFEITED:
        return _REFUSED, 0, 0.0, 0.0
    reward = episode.collect(game, pay_margin)
    put(games, 0, game)
    _observe(games, rules, game.player, counts, mask)
    return game.status, game.player, float(reward), float(-reward)


@kernel
def _observe(
    games: Table,
    rules: Packed,
    seat: int,
    counts: NDArray[np.float32],
    mask: NDArray[np.int8],
) -> None:
    game = take(games, 0)
    moves = game.player == seat and game.status == episode.PLAYING
    episode.write_board(game, len(mask), seat, counts, 0)
    allowed = episode.playable_pits(game, rules) if moves else blank(game.own)
    write_side(mask, 0, allowed, len(mask))
