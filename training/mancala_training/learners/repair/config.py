"""Repair's keys, checks and needs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from pydantic import Field

from mancala_agents.reports.goals import Goal
from mancala_agents.reports.tables import EXPLOITABILITY
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable, require_table
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, total_stones
from mancala_training.config.schema import Config, LearnerConfig
from mancala_training.config.sections import Positive, Specs, Whole, Wholes

_WORTH_OF_A_PROOF = 1000  # More than any exploitability.


class RepairConfig(LearnerConfig):
    LEARNER = "mancala_training.learners.repair.learner:Repair"
    GAINS_FROM_GPU = False
    EXPLOIT_QUERIES = 100_000
    # A repair closes holes, and is not meant to move the regret or the scores.
    GOAL = Goal(
        column="proved",
        figure=EXPLOITABILITY,
        reached="The repair is proved: its last walk found no hole.",
        missed="The repair stopped before it was proved.",
        caution="is not proved: its repair stopped first.",
    )

    prove_stones: Wholes = Field(default=[])
    other_stones: Wholes = Field(default=[])
    layers: Specs = Field(default=[])
    float16: bool = False
    learning_rate: Positive = 2e-5
    updates: Whole = Field(default=400, ge=1, le=1_000_000)

    def to_prove(self, rules: Rules) -> list[Rules]:
        return [replace(rules, stones=count) for count in self.prove_stones or [rules.stones]]

    def all_rules(self, rules: Rules) -> list[Rules]:
        counts = dict.fromkeys([rules.stones, *self.prove_stones, *self.other_stones])
        return [replace(rules, stones=count) for count in counts]

    def checked(self, config: Config) -> Self:
        require_solvable(config.rules)
        self.all_rules(config.rules)  # Refuses stones that the board cannot hold.
        if not config.starts:
            for rules in self.to_prove(config.rules):
                require_table(rules, total_stones(rules), DEFAULT_MEMORY_MB)
        return self

    def check_code(self, config: Config) -> None:
        if config.start_from is None:  # Only now, since the shipped config leaves it to the user.
            raise InputError("repair needs a trained network; add --set start_from=RUN")

    def held_out_rules(self, rules: Rules) -> list[Rules]:
        return [rules]

    def merit(self, row: Mapping[str, float]) -> float | None:
        return _WORTH_OF_A_PROOF * row.get("proved", 0) - row[EXPLOITABILITY]
