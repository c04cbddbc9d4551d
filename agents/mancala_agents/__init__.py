"""Everything that plays Mancala or judges play."""

from mancala_agents.evaluation.evaluate import evaluate
from mancala_agents.evaluation.tournament import tournament
from mancala_agents.players.specs import make_agent
from mancala_agents.solver.engine import Solver, SolverTimeout

__all__ = ["Solver", "SolverTimeout", "evaluate", "make_agent", "tournament"]
