"""Everything that plays Mancala or judges play."""

from mancala_agents.evaluation.positions.graded_sets import load_positions
from mancala_agents.players.network_agent import guided
from mancala_agents.players.specs import make_agent
from mancala_agents.players.text_agent import text_agent
from mancala_agents.solver.values import Solver, SolverTimeout
from mancala_agents.tasks.compare import compare
from mancala_agents.tasks.evaluate import evaluate
from mancala_agents.tasks.exploit import exploit
from mancala_agents.tasks.tournament import tournament
from mancala_agents.tasks.track import track

__all__ = [
    "Solver",
    "SolverTimeout",
    "compare",
    "evaluate",
    "exploit",
    "guided",
    "load_positions",
    "make_agent",
    "text_agent",
    "tournament",
    "track",
]
