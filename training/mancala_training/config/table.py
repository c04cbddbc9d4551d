"""How far the endgame table of the learner `tutored` reaches."""

from mancala_agents.solver import endgame
from mancala_agents.solver.limits import require_solvable, unsolvable
from mancala_env.game.rules import total_stones
from mancala_training.config.schema import Config

_DEFAULT_POSITIONS = 100_000_000  # Built in a few seconds.


def table_stones(config: Config) -> int:
    rules, settings = config.rules, config.tutored
    if (wanted := settings.table_stones) is None:
        wanted = 0 if unsolvable(rules) else endgame.stones_for_effort(rules, _DEFAULT_POSITIONS)
    elif wanted:
        require_solvable(rules)
    largest_game = [total_stones(rules), *(2 * rules.pits * n for n in settings.other_stones)]
    return min(wanted, max(largest_game))
