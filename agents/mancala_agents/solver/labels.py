"""The values of many positions, each within a fixed effort.

Every position is searched from an empty transposition table, up to a number of nodes. So which
positions prove too hard depends neither on the clock, nor on the threads, nor on the others. No
estimator orders the moves, so that it does not depend on the shipped weights either.
"""

from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver import endgame, provers
from mancala_agents.solver.bounds import Bounds, Unproved
from mancala_agents.solver.limits import most_cycling_stones, require_table
from mancala_agents.solver.ranking import position_count
from mancala_agents.solver.tables import most_endgame_stones, new_tables
from mancala_env.compiled import threads
from mancala_env.compiled.sides import Side, count_in_play
from mancala_env.game.boards import Positions
from mancala_env.game.rules import Rules, can_cycle, packed, total_stones

MOST_NODES = 4_000_000  # About a second.
_MOST_TRANSPOSITION_BYTES = 16 << 20
# How many positions the default limit on stones allows, without and with cycles.
_SEARCHED_POSITIONS, _CYCLING_POSITIONS = 6_000_000_000, 10_000_000

_table = lru_cache(maxsize=1)(endgame.load)
forget_table = _table.cache_clear


def default_max_stones(rules: Rules, memory_mb: int) -> int:
    """The most stones in play with which a few thousand positions take well under a minute."""
    if can_cycle(rules):
        quick = endgame.stones_within(rules.pits, _CYCLING_POSITIONS)
        return min(total_stones(rules), quick, most_cycling_stones(rules, memory_mb))
    counts = range(total_stones(rules) + 1)
    return max(n for n in counts if position_count(rules.pits, n) <= _SEARCHED_POSITIONS)


def action_values(
    rules: Rules, positions: Positions, max_stones: int, memory_mb: int, *, decisive: bool = False
) -> NDArray[np.float64]:
    """`(N, pits)` for positions as `pack` gives them, with NaN for an illegal move.

    A row is all NaN if it has more than `max_stones` or is too hard. With `decisive`, so is one in
    which every move has the same outcome.
    """
    require_table(rules, max_stones, memory_mb)
    cycles = can_cycle(rules)
    if cycles:
        endgame_stones = max_stones
    else:
        endgame_stones = min(max_stones * 7 // 10, most_endgame_stones(rules, memory_mb))
    endgames = _table(rules, endgame_stones)
    stop = threads.new_flag()
    values = np.full((len(positions), rules.pits), np.nan)

    def solve(row: int, own: Side, other: Side, lead: int) -> None:
        stones = count_in_play(own, other)
        if stones > max_stones:
            return
        size = _transposition_bytes(stones - endgame_stones)
        tables = new_tables(rules, endgames, transposition_bytes=size)
        prove = provers.endgames_only(tables) if cycles else provers.alone(tables, stop, MOST_NODES)
        moves = Bounds.by_action(packed(rules), own, other, lead)
        with suppress(Unproved):
            if decisive and len({bounds.outcome(prove) for bounds in moves.values()}) <= 1:
                return
            values[row, list(moves)] = [bounds.solve(prove) for bounds in moves.values()]

    questions = positions[["own", "other", "lead"]].tolist()
    jobs = [partial(solve, row, *question) for row, question in enumerate(questions)]
    threads.run(jobs, stop)
    return values


def _transposition_bytes(stones_beyond: int) -> int:
    """128 KB, doubled for every two stones beyond the endgame table."""
    return min((128 << 10) << (max(stones_beyond, 0) // 2), _MOST_TRANSPOSITION_BYTES)
