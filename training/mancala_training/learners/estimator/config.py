"""The keys, checks and needs of `estimator`."""

from dataclasses import replace
from typing import Self

from pydantic import Field

from mancala_env.game.rules import Rules, as_rules, rule_values
from mancala_env.pairs import parse_pairs
from mancala_training.config.schema import Config, LearnerConfig
from mancala_training.config.sections import (
    Count,
    Positive,
    Real,
    Share,
    Specs,
    Whole,
    Wholes,
)
from mancala_training.learners.schedules import decayed, run_down


class EstimatorConfig(LearnerConfig):
    LEARNER = "mancala_training.learners.estimator.learner:EstimatorLearner"
    GAINS_FROM_GPU = False
    NETWORK_KIND = "estimator"
    VALIDATE_EVERY = 5_000_000

    endgames: bool = False
    variants: Specs = Field(default=[], max_length=15)
    other_stones: Wholes = Field(default=[])
    depth: Real = Field(default=1, ge=1, le=16)
    random_moves: Real = Field(default=0.35, ge=0, le=0.5)
    return_share: Share = 0.5
    batch_size: Whole = Field(default=4096, ge=1, le=65_536)
    reuse: Real = Field(default=1, ge=1, le=100)
    learning_rate: Positive = 1e-2
    learning_rate_half_life: Count = 4_000_000
    decay_steps: Count | None = None

    def rate(self, steps: int, head_start: int) -> float:
        if self.decay_steps:
            return run_down(self.learning_rate, self.decay_steps, steps)
        return decayed(self.learning_rate, self.learning_rate_half_life, head_start + steps)

    def checked(self, config: Config) -> Self:
        if config.network.factory or config.network.kind != "estimator":
            raise ValueError(
                "the algorithm estimator trains only its own kind of network. For a residual one "
                "or one of your own, use another, as in `mancala train alphazero`"
            )
        if config.device == "cuda":
            raise ValueError("estimator runs on the CPU; leave out `device: cuda`")
        for each in self.held_out_rules(config.rules):
            if (each.game, each.pits) != (config.rules.game, config.rules.pits):
                raise ValueError(
                    f"estimator.variants must keep the game and its pits, unlike {each}"
                )
        return self

    def unused(self, config: Config) -> dict[str, str]:
        if self.decay_steps:
            return {"estimator.learning_rate_half_life": "estimator.decay_steps sets the rate"}
        return {}

    def memory(self, config: Config, weights: int, activations: int) -> dict[str, int]:
        return {"the network's size": weights * 30}

    def all_variants(self, rules: Rules) -> list[Rules]:
        changed = (rule_values(rules) | parse_pairs(each) for each in self.variants)
        return [rules, *map(as_rules, changed)]

    def held_out_rules(self, rules: Rules) -> list[Rules]:
        stones = rules.stones, *self.other_stones
        return [
            replace(each, stones=count) for each in self.all_variants(rules) for count in stones
        ]
