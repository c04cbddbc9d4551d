"""Moves that make progress, where play can cycle.

A player who still has a margin to win can keep that value for ever and never collect it. So they
take the move with the least *distance*: the number of moves until something scores, if the
opponent delays it as long as they can without losing more. Each move then shortens the distance or
raises the value, and no position comes back. With nothing to win, repetition costs nothing.

Distances are found on demand, among the few positions that value-keeping moves lead to.
"""

import numpy as np

from mancala_agents.solver.endgame import Table
from mancala_agents.solver.ranking import rank, terms
from mancala_env.arrays import Flags, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, packed

_WORSE, _SCORES = -2, -1  # In place of the rank that a quiet, value-keeping move leads to.
_FAR = 1 << 30


def best_moves(rules: Rules, table: Table, positions: Integers) -> Flags:
    """`(N, pits)`, for both sides `(N, 2)` of positions within the table."""
    ranks, targets, _ = _expand(rules, table, positions)
    best: Flags = targets != _WORSE
    open_rows = np.flatnonzero((table[ranks] > 0) & (best.sum(axis=1) > 1))
    depth = 4
    while len(open_rows):
        distances = _distances(rules, table, positions[open_rows], depth)
        least = distances.min(axis=1, keepdims=True)
        best[open_rows] = distances == least
        open_rows, depth = open_rows[least[:, 0] >= _FAR], depth + depth // 2
    return best


def _distances(rules: Rules, table: Table, roots: Integers, depth: int) -> Integers:
    """`(N, pits)`: the distance by each move, which is exact or else at least `_FAR`."""
    layers, frontier, seen = [], roots, np.zeros(0, np.int64)
    for _ in range(depth):
        ranks, targets, after = _expand(rules, table, frontier)
        layers.append((ranks, targets))
        seen = np.concatenate([seen, ranks])
        unfinished = (table[ranks] < 0) | (targets != _SCORES).all(axis=1)
        followed = (targets >= 0) & unfinished[:, None]
        reached, first = np.unique(targets[followed], return_index=True)
        frontier = after[followed][first[~np.isin(reached, seen)]]
    ranks, targets = (np.concatenate(column) for column in zip(*layers, strict=True))
    order = np.argsort(ranks)
    rows = order[np.searchsorted(ranks, targets, sorter=order) % len(ranks)]
    explored, winning = ranks[rows] == targets, table[ranks] > 0
    # A worse move is never chosen: the winner takes the least distance, and the loser the most.
    fixed = np.where((targets == _SCORES) | ((targets == _WORSE) & ~winning[:, None]), 0, _FAR)
    distance, by_move = np.full(len(ranks), _FAR), fixed
    for _ in range(depth):
        by_move = np.where(explored, distance[rows] + 1, fixed)
        distance = np.where(winning, by_move.min(axis=1), by_move.max(axis=1))
    return by_move[: len(roots)]


def _expand(rules: Rules, table: Table, positions: Integers) -> tuple[Integers, Integers, Integers]:
    """Each position's rank `(N,)`, and by move the rank `(N, pits)` and sides that follow."""
    ranks = np.empty(len(positions), np.int64)
    targets = np.full((len(positions), rules.pits), _WORSE, np.int64)
    after = np.zeros((len(positions), rules.pits, 2), np.int64)
    _follow(packed(rules), terms(rules.pits), table, positions, ranks, targets, after)
    return ranks, targets, after


@kernel
def _follow(
    rules: Packed,
    terms: Integers,
    table: Table,
    positions: Integers,
    ranks: Integers,
    targets: Integers,
    after: Integers,
) -> None:
    pits = pit_count(rules)
    for row in range(len(positions)):
        own, other = positions[row, 0], positions[row, 1]
        ranks[row], playable = rank(terms, pits, own, other), legal(rules, own, other)
        for action in range(pits):
            if stones_at(playable, action):
                next_own, next_other, gained, given, again = move(rules, own, other, action)
                target = rank(terms, pits, next_own, next_other)
                if gained - given + (2 * again - 1) * table[target] == table[ranks[row]]:
                    targets[row, action] = _SCORES if gained + given else target
                    after[row, action, 0], after[row, action, 1] = next_own, next_other
