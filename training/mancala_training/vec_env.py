"""The batched games as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from mancala_agents.players.specs import AgentLike, agent_and_name
from mancala_env.encoding import Actions
from mancala_env.envs.observations import observation_space
from mancala_env.envs.one_seat import OneOpponent, Opponents, Versus
from mancala_env.envs.options import Options, Seat


class VersusVecEnv(VecEnv):
    def __init__(self, num_envs: int, opponents: Opponents, seat: Seat, options: Options) -> None:
        self._versus = Versus(num_envs, opponents, seat, options)
        self._rng = np.random.default_rng()
        self.render_mode = options.render_mode
        super().__init__(num_envs, observation_space(options), Actions(options.rules.pits))

    def reset(self) -> NDArray[np.float32]:
        if self._seeds[0] is not None:
            self._rng = np.random.default_rng(self._seeds[0])
        position = self._versus.games.options.start(self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._versus.begin(self._versus.all_rows, self._rng, position)
        return self._versus.observe()[0]

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        reward, terminated, truncated, illegal_move = self._versus.step(self._actions, self._rng)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]  # SB3 wants one a game.
        if len(rows := np.flatnonzero(done)):
            columns = rows.tolist(), truncated[rows].tolist(), illegal_move[rows].tolist()
            for final, row, cut, illegal in zip(
                self._versus.observe()[0][rows], *columns, strict=True
            ):
                infos[row] = {
                    "terminal_observation": final,
                    "TimeLimit.truncated": cut,
                    "illegal_move": illegal,
                }
            self._versus.begin(rows, self._rng)
        return self._versus.observe()[0], reward, done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        return self._versus.observe()[1].view(np.bool_)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"a batch of games has no method {method_name!r} for each game")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(list(self._get_indices(indices)))

    def get_images(self) -> list[Any]:
        return [self._versus.games.render(row) for row in range(self.num_envs)]

    def close(self) -> None:
        """The games hold nothing to release."""


class MancalaVecEnv(VersusVecEnv):
    """Takes the same arguments as the Gymnasium environment."""

    def __init__(
        self, num_envs: int, opponent: AgentLike = "random", seat: Seat = "random", **options: Any
    ) -> None:
        checked = Options.read(options, on_illegal="forfeit")
        super().__init__(
            num_envs,
            OneOpponent(*agent_and_name(opponent, checked.rules), checked.rules),
            seat,
            checked,
        )
