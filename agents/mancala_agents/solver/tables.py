"""The tables that the solver's threads share, and how large a job wants them."""

import math
from typing import NamedTuple

import numpy as np

from mancala_agents.network.estimator import NO_WEIGHTS, Estimator
from mancala_agents.solver import endgame, ranking, transpositions
from mancala_agents.solver.limits import most_cycling_stones
from mancala_env.arrays import Integers
from mancala_env.game.kernels import Packed
from mancala_env.game.rules import Rules, can_cycle, packed

BUSY_SLOTS = 1 << 12

_MEGABYTE = 1 << 20
_ENDGAME_SHARE = 0.42  # Of the stones in play: about where building and searching cost alike.
_SEARCH_REACH = 2  # Stones beyond a cycling game's largest table, from which search has a chance.
_POSITIONS_PER_BYTE = 256  # A search stores only a small share of the positions that there are.


class SolverTables(NamedTuple):
    rules: Packed
    rank_terms: Integers
    endgames: endgame.EndgameTable
    endgame_stones: int
    transpositions: Integers
    busy: Integers  # (BUSY_SLOTS,): the keys of positions that some thread is searching
    estimator: Estimator  # It only orders moves.


def new_tables(
    rules: Rules,
    endgames: endgame.EndgameTable,
    *,
    transposition_bytes: int = 0,
    estimator: Estimator = NO_WEIGHTS,
) -> SolverTables:
    """The transposition table has a least size, whatever is asked for."""
    return SolverTables(
        rules=packed(rules),
        rank_terms=ranking.terms(rules.pits),
        endgames=endgames,
        endgame_stones=endgame.stones_within(rules.pits, len(endgames)),
        transpositions=transpositions.new_table(transpositions.entry_count(transposition_bytes)),
        busy=np.zeros(BUSY_SLOTS, np.int64),
        estimator=estimator,
    )


def most_endgame_stones(rules: Rules, memory_mb: int) -> int:
    """Where play cannot cycle, the endgame table may take an eighth of the memory."""
    return endgame.stones_within(rules.pits, memory_mb * _MEGABYTE // 8)


def endgame_stones_for(rules: Rules, stones: int, positions: int, memory_mb: int) -> int:
    """How far the endgame table should reach, to solve so many positions with so many stones."""
    if can_cycle(rules):
        most = most_cycling_stones(rules, memory_mb)
        if stones > most + _SEARCH_REACH:  # Even the largest table would not settle them.
            return min(endgame.stones_for_effort(rules, endgame.SMALL), most)
        return min(stones, most)
    balanced = int(stones * _ENDGAME_SHARE + math.log10(positions))
    nearly_free = endgame.stones_within(rules.pits, endgame.SMALL // 4)
    return min(stones, max(balanced, nearly_free), most_endgame_stones(rules, memory_mb))


def transposition_bytes_for(
    rules: Rules, stones: int, endgame_stones: int, positions: int, memory_mb: int
) -> int:
    """Likewise for the transposition table. It may take half of the memory."""
    if can_cycle(rules):  # That search keeps a table of its own.
        return 0
    useful = transpositions.useful_bytes(stones - endgame_stones) * positions
    fillable = ranking.position_count(rules.pits, stones) * positions // _POSITIONS_PER_BYTE
    return min(useful, fillable, memory_mb * _MEGABYTE // 2)
