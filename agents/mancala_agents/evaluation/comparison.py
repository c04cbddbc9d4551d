"""What `compare` returns. The fields are the keys of its JSON."""

from dataclasses import dataclass
from typing import Literal

from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import MatchResult
from mancala_agents.evaluation.results import Origin
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Difference, beyond_noise
from mancala_agents.evaluation.stats.sequential import Verdict
from mancala_agents.storage.records import Forfeit
from mancala_env.errors import one_of

Requirement = Literal["better", "no-worse"]


@dataclass(frozen=True)
class Comparison:
    """Every figure is from the side of `new`."""

    new: str
    old: str
    verdict: Verdict
    games: int
    score: Estimate
    within: float  # How near to 0.5 a score must be for "equal".
    regret: Difference | None  # The new agent's less the old one's. None unless both are graded.
    estimated_regret: Difference | None  # The same, where the solver cannot reach.
    match: MatchResult  # Its margin has no interval, since the match chose when to stop.
    grades: dict[str, Grade]  # By name, like the next two.
    estimated_grades: dict[str, Grade]
    origins: dict[str, Origin]
    rules: str
    seed: int
    openings: str  # Where the games started, in words.
    first_faults: list[Forfeit]  # Each side's first of each kind.
    notes: list[str]

    def meets(self, requirement: Requirement) -> bool:
        """An undecided match is "no-worse" too, if it shows that `new` trails by under `within`."""
        one_of("requirement", requirement, "better", "no-worse")
        if requirement == "better":
            return self.verdict == "better"
        return self.verdict != "worse" and beyond_noise(self.score, 0.5 - self.within) > 0
