"""The keys, checks and needs of `lookahead`."""

from typing import Self

from pydantic import Field

from mancala_env.game.rules import Rules
from mancala_training.config.schema import Config
from mancala_training.config.sections import Count, Positive, Real, Share, Whole
from mancala_training.learners.core.config import CoreConfig
from mancala_training.learners.schedules import run_down


class LookaheadConfig(CoreConfig):
    LEARNER = "mancala_training.learners.lookahead.learner:Lookahead"
    CONTINUES_SCHEDULE = False

    games: Whole = Field(default=32_768, ge=1, le=1_048_576)
    random_moves: Real = Field(default=0.2, ge=0, le=1 / 3)
    return_share: Share = 0.6
    batch_size: Whole = Field(default=16_384, ge=1, le=1_000_000)
    epochs: Whole = Field(default=1, ge=1, le=100)
    learning_rate: Positive = 6e-3
    decay_steps: Count = 500_000_000

    def rate(self, steps: int, head_start: int) -> float:
        return run_down(self.learning_rate, self.decay_steps, steps)

    def updates_for(self, steps: int) -> int:
        return steps * self.epochs // self.batch_size

    def checked(self, config: Config) -> Self:
        if config.network.factory or config.reward == "win":
            raise ValueError("lookahead trains only the built-in network, and only for the margin")
        return super().checked(config)

    def held_out_rules(self, rules: Rules) -> list[Rules]:
        return self.all_rules(rules)
