"""The tutor's keys, checks and needs."""

from typing import Annotated, Self

from pydantic import Field

from mancala_agents.solver import endgame
from mancala_agents.solver.limits import require_solvable, unsolvable
from mancala_agents.solver.ranking import position_count
from mancala_env.game.rules import Rules, total_stones
from mancala_training.config.schema import Config
from mancala_training.config.sections import Count, Positive, Share, Whole
from mancala_training.learners.alphazero.config import SearchConfig
from mancala_training.learners.schedules import run_down

_DEFAULT_POSITIONS = 100_000_000  # Built in a few seconds.


class TutoredConfig(SearchConfig):
    LEARNER = "mancala_training.learners.tutored.learner:Tutored"
    CONTINUES_SCHEDULE = False

    random_moves: Share = 0.15
    alphabeta_moves: Share = 0.6
    table_stones: Annotated[Whole, Field(ge=0, le=48)] | None = None
    learning_rate: Positive = 4e-3
    decay_steps: Count = 10_000_000

    def rate(self, steps: int, head_start: int) -> float:
        return run_down(self.learning_rate, self.decay_steps, steps)

    def table_reach(self, rules: Rules) -> int:
        """The most stones in play that the endgame table holds."""
        most = self.table_stones
        if most is None:
            most = 0 if unsolvable(rules) else endgame.stones_for_effort(rules, _DEFAULT_POSITIONS)
        elif most:
            require_solvable(rules)
        return min(most, max(map(total_stones, self.all_rules(rules))))

    def checked(self, config: Config) -> Self:
        if config.reward == "win":
            raise ValueError("tutored trains only for the margin, which is what its table holds")
        return super().checked(config)

    def memory(self, config: Config, weights: int, activations: int) -> dict[str, int]:
        table = position_count(config.rules.pits, self.table_reach(config.rules))
        return super().memory(config, weights, activations) | {"tutored.table_stones": table}

    def held_out_rules(self, rules: Rules) -> list[Rules]:
        return self.all_rules(rules)
