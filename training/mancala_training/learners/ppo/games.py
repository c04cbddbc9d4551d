"""The games that PPO learns from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from mancala_env import State
from mancala_env.envs.options import Options
from mancala_training.config.schema import Config
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.ppo.config import PPOConfig
from mancala_training.learners.ppo.pool import Pool
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.vec_env import VersusVecEnv


class SelfPlayEnv(VersusVecEnv):
    """Pays the config's reward, divided by `unit`.

    The margin counts from the learner's first move. What a start, a random opening or the opponent
    stored before that is not the learner's doing, and a network for the margin cannot see it.
    """

    def __init__(
        self,
        config: Config,
        starts: tuple[State, ...] | None,
        pool: Pool,
        unit: float,
        stopwatch: Stopwatch,
    ) -> None:
        settings = PPOConfig.of(config)
        options = Options(
            rules=config.rules,
            on_illegal="raise",
            reward=config.reward,
            random_opening=settings.random_opening,
            starts=starts,
        )
        super().__init__(settings.games, opponents=pool, seat="random", options=options)
        self._unit = unit
        self._stopwatch = stopwatch
        self.seed(config.seed)

    def reset(self) -> NDArray[np.float32]:
        observation = super().reset()
        self._count_lead_as_paid(np.ones(self.num_envs, np.bool_))
        return observation

    def step_wait(self) -> VecEnvStepReturn:
        with self._stopwatch("games"):
            observation, reward, done, infos = super().step_wait()
            self._count_lead_as_paid(done)
        return observation, reward / self._unit, done, infos

    def env_method(self, method_name: str, *arguments: Any, **options: Any) -> Any:
        """SB3 stacks what this returns, and one block is far quicker than a row a game."""
        return [super().env_method(method_name, *arguments, **options)]

    def _count_lead_as_paid(self, begun: NDArray[np.bool_]) -> None:
        """So that the lead with which these new games begin is in no reward."""
        if self._versus.games.pay_margin:
            games = self._versus.games.records
            movers_lead = games["own_store"] - games["other_store"]
            lead_of_a = np.where(games["player"] == 0, movers_lead, -movers_lead)
            games["paid"][begun] = lead_of_a[begun]

    def snapshot(self) -> Snapshot:
        games = self._versus.games.snapshot()
        return {"games": games, "seats": self._versus.seats, "rng": self._rng.bit_generator.state}

    def restore(self, snapshot: Snapshot) -> None:
        self._versus.games.restore(snapshot["games"])
        self._versus.seats[:] = snapshot["seats"]
        self._rng.bit_generator.state = snapshot["rng"]
