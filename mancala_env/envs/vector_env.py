"""The natively batched Gymnasium vector environment."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from mancala_env.arrays import Flags
from mancala_env.compiled.jit import kernel
from mancala_env.envs.actions import ActionBatch, Actions
from mancala_env.envs.gym_env import METADATA, Observation
from mancala_env.envs.manual import with_manual
from mancala_env.envs.observations import observation_space
from mancala_env.envs.one_seat import NOBODY, Cost, Versus
from mancala_env.envs.opponents import ChosenOpponents
from mancala_env.envs.options import Options, Seat
from mancala_env.errors import InputError, whole_number
from mancala_env.game.state import State


@with_manual
class MancalaVectorEnv(VectorEnv):
    """Many games for one learner, from `gymnasium.make_vec("mancala_env:Mancala-v0", num_envs)`.

    `opponent`, `seat` and the infos are those of the single environment. `autoreset_mode` is
    "NextStep", "SameStep" or "Disabled". `max_episode_steps` truncates a game after that many of
    the learner's moves. `set_attr("opponent", ...)` changes the opponents.
    """

    def __init__(
        self,
        num_envs: int,
        opponents: ChosenOpponents,
        seat: Seat,
        options: Options,
        autoreset_mode: AutoresetMode | str,
        max_episode_steps: int | None,
        cost: Cost | None = None,
    ) -> None:
        if max_episode_steps == -1:  # Gymnasium's other way to say that there is no limit.
            max_episode_steps = None
        if max_episode_steps is not None:
            whole_number("max_episode_steps", max_episode_steps, 1, 10**9)
        self._versus = Versus(num_envs, opponents, seat, options, cost)
        self._opponents = opponents
        self._max_steps = max_episode_steps
        self._steps = np.zeros(num_envs, np.int64)
        self._every_game = np.ones(num_envs, np.bool_)
        self._ended: Flags | None = None
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.num_envs = num_envs
        self.render_mode = options.render_mode
        self.single_observation_space = observation_space(options)
        self.single_action_space = Actions.of(options.rules)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = ActionBatch(np.full(num_envs, options.rules.pits))

    @property
    def opponent(self) -> object:
        """The first game's opponent. Setting this changes the opponent in every game."""
        return self._opponents.given(0)

    @opponent.setter
    def opponent(self, given: object) -> None:
        self._opponents.seat(range(self.num_envs), [given] * self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        position = self._versus.games.options.start(options, "reset_mask")
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        if self._ended is None and not chosen.all():
            raise ResetNeeded("the first reset() must start every game")
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            self._begin(chosen, position)
        else:
            self._begin_from_seeds(chosen, position, seed)
        self._ended = ~chosen if self._ended is None else self._ended & ~chosen
        return self._show(np.zeros_like(chosen), np.full(self.num_envs, NOBODY, np.int8))

    def step(
        self, actions: Any
    ) -> tuple[Observation, NDArray[np.float32], Flags, Flags, dict[str, Any]]:
        ended_before = self._ended
        if ended_before is None:
            raise ResetNeeded("call reset() before step()")
        if self.autoreset_mode is AutoresetMode.DISABLED and ended_before.any():
            raise ResetNeeded("autoreset is off: call reset(options={'reset_mask': ended}) first")
        reward, terminated, truncated, illegal_move = self._versus.step(actions, self.np_random)
        if self._max_steps is not None:
            self._steps += 1
            truncated |= self._steps >= self._max_steps
            self._versus.truncate(truncated)
        ended = np.empty_like(ended_before)
        winners = self._versus.winners()
        _drop_old_results(ended_before, terminated, truncated, illegal_move, winners, ended)
        final: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            if np.count_nonzero(ended):
                observation, info = self._show(illegal_move, winners, ended)
                final = _masked({"final_obs": observation, "final_info": info}, ended)
                self._begin(ended)
                # The main info is of the new games.
                illegal_move = np.zeros_like(ended)
                winners = np.full_like(winners, NOBODY)
        else:
            if np.count_nonzero(ended_before):
                self._begin(ended_before)
            self._ended = ended
        observation, info = self._show(illegal_move, winners)
        if self.render_mode == "human":
            self.render()
        info.update(final)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Flags:
        """The legal actions, `(num_envs, pits)`."""
        return self._versus.action_masks()

    def render(self) -> tuple[Any, ...]:
        return tuple(self._versus.games.render(row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._opponents.close()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """A method's result, or an attribute, of each game as a single environment."""
        rows = range(self.num_envs)
        if name in ("action_masks", "render"):
            return tuple(getattr(self, name)(*args, **kwargs))
        if name == "game":
            return tuple(map(self._versus.games.state, rows))
        if name == "opponent":
            return tuple(map(self._opponents.given, rows))
        shared = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        if callable(shared):
            raise AttributeError(f"a batch of games has no method {name!r} for each game")
        return (shared,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Only "opponent" can be set: to one for all the games, or to a list with one for each."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"expected one value or {self.num_envs}, not {len(values)}")
        if name == "opponent":
            self._opponents.seat(range(self.num_envs), values)
        else:
            warn_of_idle_attribute(name)

    def _begin(self, which: Flags, position: State | None = None) -> None:
        (rows,) = which.nonzero()
        self._steps[rows] = 0
        self._versus.begin(rows, self.np_random, position)

    def _begin_from_seeds(
        self, which: Flags, position: State | None, seeds: Sequence[int | None]
    ) -> None:
        """Each game begins as a single environment would. Then all draw on one generator."""
        if len(seeds) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs}, not {len(seeds)}")
        rows = np.flatnonzero(which).tolist()
        chosen_seeds = [seeds[row] for row in rows]
        given = [seed for seed in chosen_seeds if seed is not None]
        if given:
            self.np_random = np.random.default_rng([len(given), *given])
        self._steps[rows] = 0
        for row in rows:
            rng = self.np_random if seeds[row] is None else np.random.default_rng(seeds[row])
            self._versus.begin(np.array([row]), rng, position)

    def _show(
        self, illegal_move: Flags, winners: NDArray[np.int8], rows: Flags | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, mask = self._versus.observe()
        seats = self._versus.seats.copy()
        info = {
            "action_mask": mask,
            "seat": seats,
            "illegal_move": illegal_move,
            "winner": winners,
            "is_success": winners == seats,
        }
        return observation, _masked(info, self._every_game if rows is None else rows)


@kernel
def _drop_old_results(
    ended_before: Flags,
    terminated: Flags,
    truncated: Flags,
    illegal_move: Flags,
    winners: NDArray[np.int8],
    ended: Flags,
) -> None:
    """A game that ended in the last step was reported then. `ended` gets those that end now."""
    for row in range(len(ended)):
        is_new = not ended_before[row]
        terminated[row] &= is_new
        truncated[row] &= is_new
        illegal_move[row] &= is_new
        winners[row] = winners[row] if is_new else NOBODY
        ended[row] = terminated[row] | truncated[row]


def warn_of_idle_attribute(name: str) -> None:
    warnings.warn(
        f"set_attr({name!r}) does not change the games. Only 'opponent' can be set; give any "
        "other option when making the environment.",
        stacklevel=3,
    )


def _masked(info: dict[str, Any], rows: Flags) -> dict[str, Any]:
    """Gymnasium's convention: `_key` says for which games `key` holds a value."""
    return info | {f"_{key}": rows.copy() for key in info}
