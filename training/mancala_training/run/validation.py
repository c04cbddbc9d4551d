"""The periodic evaluation that draws the learning curve and picks the best checkpoint."""

from mancala_agents.evaluation.grading import grade
from mancala_agents.evaluation.match import Entrant, play_match
from mancala_agents.evaluation.openings import openings
from mancala_agents.network.forward import Network
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.reports.tables import SCORE
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.run.folder import Row

# Twice the length of the openings that `evaluate` reports on, so that no game serves both.
_OPENING_MOVES = 6


class Validation:
    def __init__(self, config: Config, inputs: Inputs) -> None:
        self._config, self._inputs = config, inputs
        pairs = config.evaluation.games // 2
        self._openings = openings(config.rules, pairs, config.seed, _OPENING_MOVES)

    def measure(self, network: Network) -> Row:
        learner, seed = (
            Entrant("learner", NetworkAgent(network, self._config.rules)),
            self._config.seed,
        )
        row = {}
        if self._inputs.validation:
            graded = grade(learner, self._inputs.validation, seed).overall
            for figure in ("outcome_kept", "optimal", "regret"):
                row[figure] = getattr(graded, figure).value
        for opponent in self._inputs.benchmarks:
            match = play_match(learner, opponent, self._openings, seed)
            row[SCORE + opponent.name] = float(match.pair_scores.mean())
        return row


def merit(row: Row) -> float:
    """Low regret where there are solved positions; otherwise a high total score."""
    if "regret" in row:
        return -row["regret"]
    return sum(value for key, value in row.items() if key.startswith(SCORE))


def summary(row: Row) -> str:
    if "regret" in row:
        return f"outcome kept {row['outcome_kept']:.3f}, regret {row['regret']:.2f}"
    name = [key for key in row if key.startswith(SCORE)][-1]
    return f"score {row[name]:.2f} against {name.removeprefix(SCORE)}"
