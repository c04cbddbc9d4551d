"""PPO's keys, checks and needs."""

from typing import Self

from pydantic import Field

from mancala_training.config.schema import Config, LearnerConfig
from mancala_training.config.sections import (
    Count,
    Positive,
    Real,
    Share,
    Specs,
    Whole,
)


class PPOConfig(LearnerConfig):
    LEARNER = "mancala_training.learners.ppo.learner:PPO"
    GAINS_FROM_GPU = False  # Its small batches would spend longer travelling than they save.

    games: Whole = Field(default=1024, ge=1, le=65_536)
    rollout_steps: Whole = Field(default=16, ge=2, le=4096)
    batch_size: Whole = Field(default=2048, ge=2, le=1_000_000)
    epochs: Whole = Field(default=2, ge=1, le=100)
    learning_rate: Positive = 1e-3
    learning_rate_half_life: Count = 4_000_000
    gamma: Share = 1.0
    gae_lambda: Share = 0.8
    clip_range: Positive = 0.2
    entropy_weight: Real = Field(default=0.01, ge=0)
    value_weight: Real = Field(default=0.5, ge=0)
    random_opening: Whole = Field(default=4, ge=0, le=1000)
    pool_size: Whole = Field(default=4, ge=1, le=256)
    snapshot_every: Count = 100_000
    scripted_opponents: Specs = Field(default=[])
    scripted_share: Share = 0.2

    def checked(self, config: Config) -> Self:
        if self.games * self.rollout_steps % self.batch_size == 1:
            raise ValueError("ppo.batch_size leaves a last batch of one step, too few to normalise")
        if config.starts and "random_opening" not in self.model_fields_set:
            # Random moves would spoil the positions that were asked for.
            return self.model_copy(update={"random_opening": 0})
        return self

    def unused(self, config: Config) -> dict[str, str]:
        found = {"ppo.gae_lambda": "ppo.gamma is 0"} if self.gamma == 0 else {}
        if not self.scripted_opponents:
            found["ppo.scripted_share"] = "ppo.scripted_opponents names nobody"
        elif self.scripted_share == 0:
            found["ppo.scripted_opponents"] = "ppo.scripted_share is 0"
        elif self.scripted_share == 1:
            found["ppo.pool_size"] = found["ppo.snapshot_every"] = "ppo.scripted_share is 1"
        return found

    def memory(self, config: Config, weights: int, activations: int) -> dict[str, int]:
        steps = self.games * self.rollout_steps
        return {
            # SB3 holds the rollout twice while it flattens it.
            "ppo.games times ppo.rollout_steps": 2 * steps * (12 * config.rules.pits + 40),
            "ppo.batch_size": min(self.batch_size, steps) * activations,
            "the network's size and ppo.pool_size": weights * (14 + 3 * self.pool_size),
        }

    def opponents(self) -> dict[str, list[str]]:
        return {"ppo.scripted_opponents": self.scripted_opponents}
