"""The batched games as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from mancala_agents.factories import read_options
from mancala_agents.players.specs import AgentLike, agent_and_name
from mancala_env.envs.actions import Actions
from mancala_env.envs.gym_env import METADATA
from mancala_env.envs.manual import with_manual
from mancala_env.envs.observations import observation_space
from mancala_env.envs.one_seat import Cost, Versus
from mancala_env.envs.opponents import ChosenOpponents, Opponents
from mancala_env.envs.options import Options, Seat
from mancala_env.envs.vector_env import warn_of_idle_attribute
from mancala_env.errors import InputError


class VersusVecEnv(VecEnv):
    def __init__(
        self,
        num_envs: int,
        opponents: Opponents,
        seat: Seat,
        options: Options,
        cost: Cost | None = None,
    ) -> None:
        self._versus = Versus(num_envs, opponents, seat, options, cost)
        self._rng = np.random.default_rng()
        self.render_mode = options.render_mode
        actions = Actions.of(options.rules, "regret" if cost else options.reward)
        super().__init__(num_envs, observation_space(options), actions)
        self.metadata = dict(METADATA)

    @property
    def opponent_moves(self) -> int:
        """How many moves its opponents have made, in all its games so far."""
        return self._versus.opponent_moves

    def reset(self) -> NDArray[np.float32]:
        if len(self._options) != self.num_envs:
            raise InputError(f"set_options takes one dictionary, or a list of {self.num_envs}")
        positions = [self._versus.games.options.start(each) for each in self._options]
        if self._seeds[0] is not None:
            self._rng = np.random.default_rng(self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self._versus.begin(self._versus.all_rows, self._rng, positions)
        return self._show()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        reward, terminated, truncated, illegal_move = self._versus.step(self._actions, self._rng)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]  # SB3 wants one a game.
        (rows,) = done.nonzero()
        if len(rows):
            finals = self._versus.observe()[0].take(rows, axis=0)
            winners = self._versus.winners()
            seats = self._versus.seats
            for index, row in enumerate(rows.tolist()):
                winner, seat = winners.item(row), seats.item(row)
                infos[row] = {
                    "terminal_observation": finals[index],
                    "TimeLimit.truncated": truncated.item(row),
                    "illegal_move": illegal_move.item(row),
                    "seat": seat,
                    "winner": winner,
                    "is_success": winner == seat,
                }
                if self.render_mode == "human":
                    self._versus.games.render(row)
            self._versus.begin(rows, self._rng)
        return self._show(), reward, done, infos

    def _show(self) -> NDArray[np.float32]:
        if self.render_mode == "human":
            self.render()
        return self._versus.observe()[0]

    def render(self, mode: str | None = None) -> Any:
        """Under "ansi", all the boards as one text."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n\n".join(self.env_method("render"))
        return super().render(mode)

    def action_masks(self) -> NDArray[np.bool_]:
        return self._versus.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name == "render":
            return [self._versus.games.render(row) for row in self._get_indices(indices)]
        if method_name != "action_masks":
            raise AttributeError(f"a batch of games has no method {method_name!r} for each game")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "game":
            return [self._versus.games.state(row) for row in self._get_indices(indices)]
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        warn_of_idle_attribute(attr_name)
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(list(self._get_indices(indices)))

    def get_images(self) -> list[Any]:
        is_drawn = self.render_mode == "rgb_array"
        return list(self.env_method("render")) if is_drawn else [None] * self.num_envs

    def close(self) -> None:
        """The games hold nothing to release."""


@with_manual
class MancalaVecEnv(VersusVecEnv):
    """Many games for one learner, as a Stable-Baselines3 `VecEnv` with masks for MaskablePPO.

    `opponent` is "random", any other agent spec, or an object with `act`. `set_attr("opponent",
    ...)` changes it. `seat` is the learner's: "random" for each game, 0 or 1. A game's last info
    holds "seat", "illegal_move", "winner" (a seat, or -1) and "is_success".
    """

    def __init__(
        self, num_envs: int, opponent: AgentLike = "random", seat: Seat = "random", **options: Any
    ) -> None:
        checked, cost = read_options(opponent, options)
        self._opponents = ChosenOpponents(num_envs, opponent, checked.rules, agent_and_name)
        super().__init__(num_envs, self._opponents, seat, checked, cost)

    @property
    def opponent(self) -> object:
        """The first game's opponent. Setting this changes the opponent in every game."""
        return self._opponents.given(0)

    @opponent.setter
    def opponent(self, given: object) -> None:
        self._opponents.seat(range(self.num_envs), [given] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "opponent":
            return [self._opponents.given(row) for row in self._get_indices(indices)]
        return super().get_attr(attr_name, indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name == "opponent":
            rows = list(self._get_indices(indices))
            self._opponents.seat(rows, [value] * len(rows))
        else:
            super().set_attr(attr_name, value, indices)

    def close(self) -> None:
        self._opponents.close()
