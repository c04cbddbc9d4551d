"""Measuring an agent while it trains, and telling whether it is the best so far.

Nothing here knows how the agent is trained, or needs torch.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from mancala_agents.arena.games import STRICT, Entrant, Referee
from mancala_agents.evaluation.exploit.search import exploitability
from mancala_agents.evaluation.grading import ESTIMATED_REGRET, Grade, grade
from mancala_agents.evaluation.match import Match, play_match
from mancala_agents.evaluation.openings.drawing import validation_openings
from mancala_agents.evaluation.stats import paired
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.reports.history import EXACT
from mancala_agents.reports.tables import EXPLOITABILITY, GRADES, SCORE
from mancala_agents.storage.positions import Pits, PositionSet
from mancala_env.game.rules import Rules

Row = dict[str, float]
OPPONENTS = ("random", "alphabeta:depth=4")  # The default, as is `GAMES` against each.
GAMES = 100
MOST_GAMES = 10_000
START = "step_0"
"""The agent as it was before training, as an opponent."""


@dataclass(frozen=True)
class Measurement:
    entrant: Entrant
    row: Row  # The columns for metrics.csv.
    samples: dict[str, Samples]  # What its regret and its scores are the means of.
    matches: list[Match]


class Validation:
    """The same positions, opponents and openings for every measurement, so that any two pair up.

    `estimated` is the set for an estimated grade, where the solver falls short.
    `opponents_digest` tells apart opponents that have changed and kept their names.
    """

    def __init__(
        self,
        rules: Rules,
        solved: PositionSet | None,
        opponents: Sequence[Entrant],
        *,
        games: int,
        seed: int,
        estimated: PositionSet | None = None,
        exploit_queries: int = 0,
        opponents_digest: str = "",
        referee: Referee = STRICT,
    ) -> None:
        self._rules = rules
        self._solved = solved
        self._estimated = estimated
        self._opponents = opponents
        self._seed = seed
        self._exploit_queries = exploit_queries
        self._opponents_digest = opponents_digest
        self._referee = referee
        self._openings = validation_openings(rules, games // 2, seed)

    @property
    def is_graded(self) -> bool:
        """An estimated grade does not count."""
        return self._solved is not None

    def measure(
        self, entrant: Entrant, start: Entrant | None = None, left_out: Collection[Pits] = ()
    ) -> Measurement:
        """`start` is met as one more opponent, and the positions `left_out` are not graded."""
        estimates = {}
        samples = {}
        if graded := self._grade(entrant, self._solved, left_out):
            estimates = {figure: getattr(graded.overall, figure) for figure in GRADES}
            samples["regret"] = graded.regrets
        if estimated := self._grade(entrant, self._estimated, left_out):
            estimates[ESTIMATED_REGRET] = estimated.overall.regret
            samples[ESTIMATED_REGRET] = estimated.regrets
        opponents = [start, *self._opponents] if start else self._opponents
        matches = [self._match(entrant, opponent) for opponent in opponents]
        for opponent, match in zip(opponents, matches, strict=True):
            scores = match.opening_scores
            estimates[SCORE + opponent.name] = paired.match_score(scores)
            samples[SCORE + opponent.name] = replace(scores, on=scores.on + self._opponents_digest)

        row = {name: float(estimate.value) for name, estimate in estimates.items()}
        for name, estimate in estimates.items():
            if estimate.low is not None and estimate.high is not None:
                row |= {f"low_{name}": float(estimate.low), f"high_{name}": float(estimate.high)}
        if self._exploit_queries:
            stones, exact = exploitability(entrant, self._rules, self._exploit_queries, self._seed)
            row |= {EXPLOITABILITY: stones, EXACT: int(exact)}
        return Measurement(entrant, row, samples, matches)

    def _match(self, first: Entrant, second: Entrant) -> Match:
        return play_match(first, second, self._openings, self._seed, self._referee)

    def _grade(
        self, entrant: Entrant, positions: PositionSet | None, left_out: Collection[Pits]
    ) -> Grade | None:
        kept = positions.without(left_out) if positions else None
        if kept is None or not kept.positions:
            return None
        return grade(entrant, kept, self._seed, explain=False)

    def prefers(self, new: Measurement, best: Measurement) -> bool:
        """Whether `new` is to replace `best`, whose agent must still play as it was measured.

        Regret decides where there is any, and otherwise its estimate. With neither, scores decide
        only where they differ beyond noise, since two agents that lose every game, or win every
        game, may be far apart. Then the two play.
        """
        for figure in ("regret", ESTIMATED_REGRET):
            if figure in new.row and figure in best.row:
                return new.row[figure] <= best.row[figure]
        names = [name for name in new.samples if name.startswith(SCORE)]
        new_scores = paired.average([new.samples[name] for name in names])
        best_scores = paired.average([best.samples[name] for name in names])
        side = paired.beyond_noise(paired.difference(new_scores, best_scores))
        if side != 0:
            return side > 0
        match = self._match(new.entrant, best.entrant)
        return paired.value_of(match.opening_scores) >= 0.5


def is_ours(name: str) -> bool:
    """Whether a column of this name would be read as a result of validation."""
    figures = (*GRADES, ESTIMATED_REGRET, EXPLOITABILITY, EXACT)
    return name in figures or name.startswith((SCORE, "low_", "high_"))


def summary(row: Mapping[str, float]) -> str:
    if "regret" in row:
        text = f"outcome kept {row['outcome_kept']:.3f}, regret {row['regret']:.2f}"
    elif ESTIMATED_REGRET in row:
        text = f"estimated regret {row[ESTIMATED_REGRET]:.2f}"
    else:
        name = [key for key in row if key.startswith(SCORE)][-1]
        text = f"score {row[name]:.2f} against {name.removeprefix(SCORE)}"
    if EXPLOITABILITY in row:
        bound = "" if row[EXACT] else "at least "
        text += f", exploitability {bound}{row[EXPLOITABILITY]:g}"
    return text
