"""Moves that make progress, where play can cycle.

A player who still has a margin to win can keep that value for ever and never collect it. So they
take the move with the least *distance*: the number of moves until something scores, if the
opponent delays it as long as they can without losing more. Each move then shortens the distance or
raises the value, and no position comes back. With nothing to win, repetition costs nothing.

Distances are found on demand, among the few positions that value-keeping moves lead to.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver.endgame import EndgameTable
from mancala_agents.solver.ranking import rank, terms
from mancala_env.arrays import Flags, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import NARROW, record_type
from mancala_env.game.boards import Positions
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, packed

# In place of the rank that a move leads to:
_WORSE = -2  # The move is illegal, or does not keep the value.
_SCORES = -1  # It keeps the value, and scores.
_FAR = 1 << 30
_FIRST_DEPTH = 4

BOTH_SIDES = record_type(NARROW, ())


class _Expansion(NamedTuple):
    """Some positions, and where their moves lead."""

    ranks: Integers  # (N,)
    targets: Integers  # (N, pits): a rank for each quiet move that keeps the value
    next_sides: NDArray[Any]  # (N, pits), of `BOTH_SIDES`


def best_moves(rules: Rules, table: EndgameTable, positions: Positions) -> Flags:
    """`(N, pits)`, for `BOTH_SIDES` of positions within the table."""
    ranks, targets, _ = _expand(rules, table, positions)
    is_best: Flags = targets != _WORSE
    # Distance matters only to a mover who has a margin to win, and a choice.
    undecided = np.flatnonzero((table[ranks] > 0) & (is_best.sum(axis=1) > 1))
    depth = _FIRST_DEPTH
    while len(undecided):
        distances = _distances(rules, table, positions[undecided], depth)
        least = distances.min(axis=1, keepdims=True)
        is_best[undecided] = distances == least
        undecided = undecided[least[:, 0] >= _FAR]
        depth += depth // 2
    return is_best


def _distances(rules: Rules, table: EndgameTable, roots: Positions, depth: int) -> Integers:
    """`(N, pits)`: the distance by each move, which is exact or else at least `_FAR`."""
    ranks, targets = _reachable(rules, table, roots, depth)
    by_rank = np.argsort(ranks)
    target_rows = by_rank[np.searchsorted(ranks, targets, sorter=by_rank) % len(ranks)]
    is_explored = ranks[target_rows] == targets
    is_winning = table[ranks] > 0

    # The winner takes the least distance, and the loser the most. So that neither takes a worse
    # move, its distance is `_FAR` for the winner and 0 for the loser.
    is_worse_for_loser = (targets == _WORSE) & ~is_winning[:, None]
    if_unexplored = np.where((targets == _SCORES) | is_worse_for_loser, 0, _FAR)
    by_position = np.full(len(ranks), _FAR)
    by_move = if_unexplored
    for _ in range(depth):
        by_move = np.where(is_explored, by_position[target_rows] + 1, if_unexplored)
        by_position = np.where(is_winning, by_move.min(axis=1), by_move.max(axis=1))
    return by_move[: len(roots)]


def _reachable(
    rules: Rules, table: EndgameTable, roots: Positions, depth: int
) -> tuple[Integers, Integers]:
    """The ranks and targets of the roots, then of the positions that quiet moves lead to."""
    all_ranks, all_targets = [], []
    frontier = roots
    for _ in range(depth):
        ranks, targets, next_sides = _expand(rules, table, frontier)
        all_ranks.append(ranks)
        all_targets.append(targets)
        # A winner who can score at once needs no other move, but a loser delays if they can.
        looks_further = (table[ranks] < 0) | (targets != _SCORES).all(axis=1)
        followed = (targets >= 0) & looks_further[:, None]
        reached, first_move_there = np.unique(targets[followed], return_index=True)
        is_new = ~np.isin(reached, np.concatenate(all_ranks))
        frontier = next_sides[followed][first_move_there[is_new]]
    return np.concatenate(all_ranks), np.concatenate(all_targets)


def _expand(rules: Rules, table: EndgameTable, positions: Positions) -> _Expansion:
    expansion = _Expansion(
        ranks=np.empty(len(positions), np.int64),
        targets=np.full((len(positions), rules.pits), _WORSE, np.int64),
        next_sides=np.zeros((len(positions), rules.pits), BOTH_SIDES),
    )
    _fill_expansion(packed(rules), terms(rules.pits), table, positions, *expansion)
    return expansion


@kernel
def _fill_expansion(
    rules: Packed,
    terms: Integers,
    table: EndgameTable,
    positions: Positions,
    ranks: Integers,
    targets: Integers,
    next_sides: NDArray[Any],
) -> None:
    pits = pit_count(rules)
    for row in range(len(positions)):
        own, other = positions[row].own, positions[row].other
        ranks[row] = rank(terms, pits, own, other)
        playable = legal(rules, own, other)
        for action in range(pits):
            if not has_action(playable, action):
                continue
            next_own, next_other, gained, given, again = move(rules, own, other, action)
            target = rank(terms, pits, next_own, next_other)
            sign = 1 if again else -1
            if gained - given + sign * table[target] == table[ranks[row]]:
                targets[row, action] = _SCORES if gained + given else target
                after = next_sides[row, action]
                after.own, after.other = next_own, next_other
