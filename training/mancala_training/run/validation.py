"""The periodic evaluation that draws the learning curve and picks the best checkpoint."""

import warnings
from dataclasses import replace

from mancala_agents.evaluation.exploit.search import exploitability
from mancala_agents.evaluation.grading import grade
from mancala_agents.evaluation.match import Entrant, play_match
from mancala_agents.evaluation.openings import validation_openings
from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.reports.history import EXACT
from mancala_agents.reports.tables import EXPLOITABILITY, SCORE
from mancala_agents.storage.positions import Pits, PositionSet, pits_of
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.run.folder import Row

_GRADES = "outcome_kept", "optimal", "regret"


class Validation:
    def __init__(self, config: Config, inputs: Inputs) -> None:
        self._config, self._inputs = config, inputs
        self._solved = inputs.validation and _untrained(inputs.validation, inputs.trained_on)
        pairs = config.evaluation.games // 2
        self._openings = validation_openings(config.rules, pairs, config.seed)

    def measure(self, network: SavedNetwork, labelled: frozenset[Pits]) -> Row:
        learner, seed = (
            Entrant("learner", NetworkAgent(network, self._config.rules)),
            self._config.seed,
        )
        found = {}
        if self._solved and (solved := self._solved.without(labelled)).positions:
            graded = grade(learner, solved, seed).overall
            for figure in _GRADES:
                found[figure] = getattr(graded, figure)
        for opponent in self._inputs.benchmarks:
            match = play_match(learner, opponent, self._openings, seed)
            found[SCORE + opponent.name] = match.result().score
        row = {name: float(estimate.value) for name, estimate in found.items()}
        for name, estimate in found.items():
            if estimate.low is not None and estimate.high is not None:  # One sample has none.
                row |= {f"low_{name}": float(estimate.low), f"high_{name}": float(estimate.high)}
        if queries := self._config.evaluation.exploit or self._config.settings.EXPLOIT_QUERIES:
            stones, exact = exploitability(learner, self._config.rules, queries, seed)
            row |= {EXPLOITABILITY: stones, EXACT: int(exact)}
        return row

    def merit(self, row: Row) -> float:
        own = self._config.settings.merit(row)
        return merit(row) if own is None else own


def _untrained(solved: PositionSet, trained_on: frozenset[Pits]) -> PositionSet | None:
    kept = [each for each in solved.positions if pits_of(each["board"]) not in trained_on]
    if left_out := len(solved.positions) - len(kept):
        warnings.warn(
            f"validation leaves out {left_out:,} of its {len(solved.positions):,} positions, since "
            "training games begin from them" + ". Scores pick the best checkpoint" * (not kept),
            stacklevel=1,
        )
    return replace(solved, positions=kept) if kept else None


def is_ours(name: str) -> bool:
    """Whether a column of this name would be read as a result of validation."""
    return name in (*_GRADES, EXPLOITABILITY, EXACT) or name.startswith((SCORE, "low_", "high_"))


def merit(row: Row) -> float:
    """Low regret where there are solved positions; otherwise a high total score."""
    if "regret" in row:
        return -row["regret"]
    return sum(value for key, value in row.items() if key.startswith(SCORE))


def summary(row: Row) -> str:
    parts = [_strength(row)]
    if EXPLOITABILITY in row:
        parts.append(f"exploitability {'at least ' * (not row[EXACT])}{row[EXPLOITABILITY]:g}")
    return ", ".join(parts)


def _strength(row: Row) -> str:
    if "regret" in row:
        return f"outcome kept {row['outcome_kept']:.3f}, regret {row['regret']:.2f}"
    name = [key for key in row if key.startswith(SCORE)][-1]
    return f"score {row[name]:.2f} against {name.removeprefix(SCORE)}"
