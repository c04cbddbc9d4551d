"""The keys, checks and needs of `estimator`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from pydantic import Field

from mancala_agents.network.estimator import variants_of
from mancala_agents.network.forward import checked_stages
from mancala_env.game.rules import Rules
from mancala_training.config.sections import (
    Count,
    LearnerConfig,
    Positive,
    Real,
    Share,
    Specs,
    Whole,
    Wholes,
)

if TYPE_CHECKING:
    from mancala_training.config.schema import Config

FACTORY = "mancala_training.learners.estimator.model.Model"
STAGES, MOST_VARIANTS = 6, 8


class EstimatorConfig(LearnerConfig):
    LEARNER = "mancala_training.learners.estimator.learner:EstimatorLearner"
    GAINS_FROM_GPU = False
    CONTINUES_SCHEDULE = False

    variants: Specs = Field(default=[], max_length=MOST_VARIANTS - 1)
    other_stones: Wholes = Field(default=[])
    stages: Wholes = Field(
        default=[18, 25, 32, 40, 50], min_length=STAGES - 1, max_length=STAGES - 1
    )
    depth: Real = Field(default=2.25, ge=1, le=16)
    random_moves: Real = Field(default=0.15, ge=0, le=0.5)
    return_share: Share = 0.7
    batch_size: Whole = Field(default=3072, ge=STAGES, le=65_536)
    reuse: Real = Field(default=1.5, ge=1, le=100)
    learning_rate: Positive = 5e-3
    decay_steps: Count = 20_000_000

    def checked(self, config: "Config") -> Self:
        if config.network.factory != FACTORY or config.reward == "win":
            raise ValueError(f"estimator needs network.factory: {FACTORY}, and learns the margin")
        if config.starts or config.device == "cuda":
            raise ValueError("estimator plays from the start of the game, and on the CPU")
        checked_stages(self.stages)
        for each in self.held_out_rules(config.rules):
            if (each.game, each.pits) != (config.rules.game, config.rules.pits):
                raise ValueError(
                    f"estimator.variants must keep the game and its pits, unlike {each}"
                )
        return self

    def held_out_rules(self, rules: Rules) -> list[Rules]:
        stones = rules.stones, *self.other_stones
        variants = variants_of(rules, self.variants)
        return [replace(each, stones=count) for each in variants for count in stones]
