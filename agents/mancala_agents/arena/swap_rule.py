"""The opening of a Manchester game. The first move earns no free turn, and North may then swap.

Agents only choose moves, so our own analysis opens and judges the swap for them.
"""

from functools import cache

from mancala_agents.search.analysis import Analyst
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

SOUTH, NORTH = range(2)
_SECONDS = 0.1  # For each position that is judged.
_analyst = cache(Analyst)


def after(rules: Rules, first_move: int) -> State:
    return State(rules, State.initial(rules).play(first_move).board, NORTH)


def fairest_opening(rules: Rules) -> int:
    """The opponent takes whichever side is better, so the best first move is the most even one."""
    return min(range(rules.pits), key=lambda action: abs(_worth(after(rules, action))))


def is_worth_swapping(state: State) -> bool:
    return _worth(state) < 0


@cache
def _worth(state: State) -> float:
    """For the player to move."""
    found = _analyst(state.rules).analyse(state, _SECONDS)
    return found.moves[found.choice].value
