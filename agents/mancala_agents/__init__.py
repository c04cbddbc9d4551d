"""Everything that plays Mancala or judges play."""

from mancala_agents.evaluation.evaluate import evaluate
from mancala_agents.evaluation.tournament import tournament
from mancala_agents.search.solver import Solver, SolverTimeout
from mancala_agents.specs import make_agent

__all__ = ["Solver", "SolverTimeout", "evaluate", "make_agent", "tournament"]
