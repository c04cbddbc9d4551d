"""The keys of every learner that is built on `Core`."""

from abc import abstractmethod
from dataclasses import replace
from typing import Self

from pydantic import Field

from mancala_env.game.rules import Rules
from mancala_training.config.schema import Config, LearnerConfig
from mancala_training.config.sections import Positive, Whole, Wholes


class CoreConfig(LearnerConfig):
    other_stones: Wholes = Field(default=[])
    batch_size: Whole = Field(default=2048, ge=1, le=1_000_000)
    learning_rate: Positive = 2.5e-3

    @abstractmethod
    def rate(self, steps: int, head_start: int) -> float:
        """The learning rate after this many of the run's own steps."""

    @abstractmethod
    def updates_for(self, steps: int) -> int:
        """How many updates of the weights this many steps pay for."""

    def all_rules(self, rules: Rules) -> list[Rules]:
        return [rules, *(replace(rules, stones=stones) for stones in self.other_stones)]

    def checked(self, config: Config) -> Self:
        self.all_rules(config.rules)  # Refuses stones that the board cannot hold.
        return self
