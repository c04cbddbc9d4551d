"""What `evaluate` and `tournament` return. The fields are the keys of their JSON."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation.against_perfect import Holding
from mancala_agents.evaluation.exploit.results import Exploit
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import MatchResult
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.storage.records import Forfeit


class Unfinished(KeyboardInterrupt):
    """Ctrl-C, with the `result` of the work so far."""

    def __init__(self, result: Any) -> None:
        self.result = result


@dataclass(frozen=True)
class Origin:
    """The checkpoint that an agent played from."""

    file: str  # "pretrained" for a shipped network.
    run: str | None  # The run folder that holds the file, if one does.
    steps: int
    rules: str  # This, `algorithm` and `seed` are those of its training.
    algorithm: str | None
    seed: int | None
    options: dict[str, str] = field(default_factory=dict)  # Those that change its play.


@dataclass(frozen=True)
class Evaluation:
    """One agent's matches and grade."""

    agent: str
    rules: str
    seed: int
    matches: list[MatchResult]
    grade: Grade | None
    against_perfect: Holding | None
    notes: list[str]
    openings: str = ""  # Where the games started, in words.
    origin: Origin | None = None
    exploit: Exploit | None = None
    first_faults: list[Forfeit] = field(default_factory=list)  # Each side's first of each kind.
    opponent_origins: dict[str, Origin] = field(default_factory=dict)  # Of those that have one.
    estimated_grade: Grade | None = None  # Against a search, where the solver cannot reach.
    move_seconds: float | None = None  # The time for a move, if there was a clock.


@dataclass(frozen=True)
class Standing:
    """One entrant of a tournament."""

    agent: str
    elo: Estimate  # Its distance from `random`.
    grade: Grade | None
    origin: Origin | None
    faults: dict[str, int]  # The games that it forfeited, by kind.
    first_faults: list[Forfeit]  # One of each kind.
    lead: Estimate | None = None  # In Elo, over the next. Its interval is from their own games.
    estimated_grade: Grade | None = None


@dataclass(frozen=True)
class Tournament:
    """The matches of a round robin, and the ratings fitted to them."""

    rules: str
    seed: int
    standings: list[Standing]  # Best first.
    matches: list[MatchResult]
    notes: list[str] = field(default_factory=list)
    openings: str = ""  # Where the games started, in words.
    entrants: list[str] = field(default_factory=list)  # In the order given, as in `scores`.
    cycles: list[list[str]] = field(default_factory=list)  # Each beats the next, in a ring.
    move_seconds: float | None = None  # The time for a move, if there was a clock.

    def score(self, agent: str, opponent: str) -> Estimate | None:
        """One entrant's score in its games against another, if they met."""
        for match in self.matches:
            if (match.agent, match.opponent) == (agent, opponent):
                return match.score
            if (match.opponent, match.agent) == (agent, opponent):
                theirs = match.score
                low = 0 if theirs.high is None else 1 - theirs.high
                high = 1 if theirs.low is None else 1 - theirs.low
                return Estimate(1 - theirs.value, low, high)
        return None

    @property
    def scores(self) -> NDArray[np.float64]:
        """Each entrant's score against each other one. NaN where no games were played."""
        count = len(self.entrants)
        table = np.full((count, count), np.nan)
        for match in self.matches:
            row = self.entrants.index(match.agent)
            column = self.entrants.index(match.opponent)
            table[row, column] = match.score.value
            table[column, row] = 1 - match.score.value
        return table
