"""The natively batched Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from mancala_env.arrays import Flags
from mancala_env.encoding import Actions
from mancala_env.envs.gym_env import METADATA, Observation
from mancala_env.envs.observations import observation_space
from mancala_env.envs.one_seat import Opponents, Versus
from mancala_env.envs.options import Options, Seat
from mancala_env.errors import InputError


class MancalaVectorEnv(VectorEnv):
    def __init__(
        self,
        num_envs: int,
        opponents: Opponents,
        seat: Seat,
        options: Options,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        self._versus = Versus(num_envs, opponents, seat, options)
        self._ended: Flags | None = None
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.num_envs = num_envs
        self.render_mode = options.render_mode
        self.single_observation_space = observation_space(options)
        self.single_action_space = Actions(options.rules.pits)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        position = self._versus.games.options.start(options)
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        if self._ended is None and not chosen.all():
            raise ResetNeeded("the first reset() must start every game")
        super().reset(seed=seed)
        self._versus.begin(np.flatnonzero(chosen), self.np_random, position)
        self._ended = ~chosen if self._ended is None else self._ended & ~chosen
        return self._show(np.zeros(self.num_envs, np.bool_))

    def step(
        self, actions: Any
    ) -> tuple[Observation, NDArray[np.float32], Flags, Flags, dict[str, Any]]:
        ended_before = self._ended
        if ended_before is None:
            raise ResetNeeded("call reset() before step()")
        if self.autoreset_mode is AutoresetMode.DISABLED and ended_before.any():
            raise ResetNeeded("autoreset is off: call reset(options={'reset_mask': ended}) first")
        reward, terminated, truncated, illegal_move = self._versus.step(actions, self.np_random)
        for flags in (terminated, truncated, illegal_move):
            flags &= ~ended_before
        ended = terminated | truncated
        final: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            if ended.any():
                observation, info = self._show(illegal_move, ended)
                final = _masked({"final_obs": observation, "final_info": info}, ended)
                self._versus.begin(np.flatnonzero(ended), self.np_random)
                illegal_move = illegal_move & ~ended  # This info is of the new games.
        else:
            self._versus.begin(np.flatnonzero(ended_before), self.np_random)
            self._ended = ended
        observation, info = self._show(illegal_move)
        if self.render_mode == "human":
            self.render()
        return observation, reward, terminated, truncated, info | final

    def action_masks(self) -> Flags:
        return self._versus.observe()[1].view(np.bool_)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._versus.games.render(row) for row in range(self.num_envs))

    def _show(
        self, illegal_move: Flags, rows: Flags | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, mask = self._versus.observe()
        seats = self._versus.seats.copy()
        info = {"action_mask": mask, "seat": seats, "illegal_move": illegal_move}
        return observation, _masked(
            info, np.ones(self.num_envs, np.bool_) if rows is None else rows
        )


def _masked(info: dict[str, Any], rows: Flags) -> dict[str, Any]:
    """Gymnasium's convention: `_key` says for which games `key` holds a value."""
    return info | {f"_{key}": rows.copy() for key in info}
