"""The solver's inner search: can the mover secure at least so many of the stones in play?

This is alpha-beta with a null window, to the end of the game. What is secured depends on the pits
alone, so positions that differ only in their stores share their work. `prove` keeps an explicit
stack, because kernels cannot recurse, and repeats these steps:

1. Look up the position after each move, in the endgame table or the transposition table. One move
   may reach the goal at once (an enhanced transposition cutoff). Drop those that cannot reach it.
2. Now and then, check whether another thread has settled a node further up the path.
3. While the node is settled, store its bound and hand that to its parent.
4. Pick the next move. In a large search, the estimator helps to order them.
5. Enter the position after it, generate its moves, and start fetching their entries.

Threads may ask the same question together: each defers the moves that another is already searching
(the ABDADA method). Most of the time goes in waiting for memory between steps 5 and 1. So each
thread also takes turns between two such searches, its *lanes*: one works while the other waits.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver import proof_moves, transpositions
from mancala_agents.solver.ranking import rank
from mancala_agents.solver.tables import BUSY_SLOTS, SolverTables
from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import load_shared, store_shared
from mancala_env.compiled.jit import as_variable, inlined, kernel
from mancala_env.compiled.sides import MAX_STONES, NARROW_PITS, Side, stones_in_play
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import pit_count

STOPPED = -1
_UNSETTLED = -1

_LANES = 2
_NODES_BETWEEN_CHECKS = 256  # For step 2.
# Each move stores a stone, or brings one nearer to its store.
_LONGEST_GAME = MAX_STONES * (4 * NARROW_PITS + 1)
# Stones beyond the endgame table. Smaller searches are not worth sharing among threads...
_SHARED_ABOVE = 5
_ESTIMATED_ABOVE = 13  # ...or the time that the estimator takes.
_DEFERRAL = 2 * proof_moves.TABLE_MOVE_PRIORITY  # Taken off a priority, it puts the move last.

# To find a maximum and where it is without branches, an index rides in a number's lowest bits.
_INDEX_BITS = (NARROW_PITS - 1).bit_length()
_INDEX_MASK = (1 << _INDEX_BITS) - 1

_NODE_FIELDS = (
    "key",
    "stones",  # In play.
    "goal",
    "moves_left",  # The moves still to be searched stand first in the node's list.
    "current_move",  # An index into that list.
    "best_action",
    "upper_bound",  # On what the moves that are done with secure.
    "visited_before",  # The count of nodes when this one was entered.
)
_NODE = np.dtype([(name, np.int64) for name in _NODE_FIELDS])


class ProofStack(NamedTuple):
    """One thread's paths from the root."""

    nodes: NDArray[Any]  # (lanes, plies)
    moves: NDArray[Any]  # (lanes, plies, NARROW_PITS)
    plies: Integers  # (lanes,): where each lane stands


def new_stack() -> ProofStack:
    return ProofStack(
        nodes=np.empty((_LANES, _LONGEST_GAME), _NODE),
        moves=np.empty((_LANES, _LONGEST_GAME, NARROW_PITS), proof_moves.MOVE),
        plies=np.empty(_LANES, np.int64),
    )


@kernel
def prove(
    tables: SolverTables,
    own: Side,
    other: Side,
    goal: int,
    stack: ProofStack,
    node_limit: int,
    stop: Flag,
) -> tuple[int, int]:
    """Return a lower bound that reaches `goal`, an upper bound short of it, or `STOPPED`.

    With it comes the number of nodes visited.
    """
    stones = stones_in_play(own, other)
    root_rank = rank(tables.rank_terms, pit_count(tables.rules), own, other)
    if stones <= tables.endgame_stones:
        return _secured_by_table(tables, root_rank, stones), 0

    key = transpositions.key_of(tables.transpositions, root_rank)
    table_action = transpositions.best_action(transpositions.probe(tables.transpositions, key))
    for lane in range(_LANES):
        stack.plies[lane] = 0
        root = stack.nodes[lane, 0]
        root.key = key
        root.stones = stones
        root.goal = goal
        root.visited_before = 0
        root.moves_left = proof_moves.generate(
            tables, own, other, stones, table_action, stack.moves[lane, 0]
        )

    visited = 0
    while visited < node_limit and not load_shared(stop, 0):
        lane = visited % _LANES
        nodes, moves, ply = stack.nodes[lane], stack.moves[lane], stack.plies[lane]
        visited += 1

        # Step 1. Look up the moves of the node that this lane entered last.
        secured = _look_up_moves(tables, nodes[ply], moves[ply])
        is_first_move = True

        # Step 2. Each lane checks once in so many nodes.
        if visited % _NODES_BETWEEN_CHECKS < _LANES:
            settled_ply, lower_bound = _settled_by_others(tables, nodes, ply)
            if settled_ply >= 0:
                ply = settled_ply
                secured = lower_bound

        # Step 3. Go up through the nodes that are settled.
        node = nodes[ply]
        while secured >= node.goal or node.moves_left == 0:
            bound = _store_result(tables, node, secured, visited)
            if ply == 0:
                return bound, visited
            ply -= 1
            node = nodes[ply]
            secured = _finish_move(tables, node, moves[ply], bound)
            is_first_move = False
        if ply + 1 == len(nodes):  # Only a user's game can last so long.
            break

        # Step 4. Pick the next move.
        is_large = node.stones > tables.endgame_stones + _ESTIMATED_ABOVE
        has_estimator = len(tables.estimator.rows) > 0
        if is_first_move and is_large and node.moves_left > 1 and has_estimator:
            proof_moves.reorder_by_estimator(tables, node.goal, moves[ply], node.moves_left)
        node.current_move = _pick_move(tables, node, moves[ply], is_first_move)

        # Step 5. Enter the child.
        candidate = moves[ply, node.current_move]
        _enter_child(tables, node.goal, candidate, nodes[ply + 1], moves[ply + 1], visited)
        stack.plies[lane] = ply + 1
    return STOPPED, visited


@inlined
def _secured_by_table(tables: SolverTables, position_rank: int, stones: int) -> int:
    """The endgame table holds a margin, which is the stones secured less all the others."""
    return int(tables.endgames[np.uint64(position_rank)] + stones) >> 1


@inlined
def _secured_by_move(candidate: Any, secured_next: int) -> int:
    """What a move secures, given what the next player to move secures after it."""
    later = secured_next if candidate.again else candidate.stones_left - secured_next
    return int(candidate.gained + later)


@inlined
def _look_up_moves(tables: SolverTables, node: Any, moves: NDArray[Any]) -> int:
    """Return a proved amount that reaches the goal, or `_UNSETTLED`.

    Only the moves that could reach the goal stay in the list. That is done without branches.
    """
    best_lower = 0  # With its action in the lowest bits.
    upper_of_dropped = 0
    kept = 0
    for index in range(node.moves_left):
        candidate = moves[index]
        if candidate.stones_left <= tables.endgame_stones:
            next_lower = next_upper = _secured_by_table(
                tables, candidate.key, candidate.stones_left
            )
        else:
            entry = transpositions.probe(tables.transpositions, candidate.key)
            next_lower = transpositions.lower_bound(entry)
            next_upper = min(transpositions.upper_bound(entry), candidate.stones_left)
            candidate.table_action = transpositions.best_action(entry)
        # The two ends change places if the opponent moves next.
        one_end = _secured_by_move(candidate, next_lower)
        other_end = _secured_by_move(candidate, next_upper)
        lower, upper = min(one_end, other_end), max(one_end, other_end)

        best_lower = max(best_lower, (lower << _INDEX_BITS) + candidate.action)
        could_reach_goal = upper >= node.goal
        upper_of_dropped = max(upper_of_dropped, 0 if could_reach_goal else upper)
        moves[np.uint64(kept)] = candidate
        kept += could_reach_goal

    node.moves_left = kept
    node.upper_bound = upper_of_dropped
    node.best_action = best_lower & _INDEX_MASK
    secured = best_lower >> _INDEX_BITS
    return secured if secured >= node.goal else _UNSETTLED


@inlined
def _settled_by_others(tables: SolverTables, nodes: NDArray[Any], ply: int) -> tuple[int, int]:
    """Close the first node above `ply` that the transposition table settles.

    Returns its ply and its lower bound. The ply is -1 if there is none.
    """
    for above in range(ply):
        node = nodes[above]
        entry = transpositions.probe(tables.transpositions, node.key)
        lower, upper = transpositions.lower_bound(entry), transpositions.upper_bound(entry)
        if lower >= node.goal or upper < node.goal:
            node.moves_left = 0
            node.best_action = 0  # The entry keeps the action that it has.
            node.upper_bound = upper
            return above, lower
    return -1, _UNSETTLED


@inlined
def _store_result(tables: SolverTables, node: Any, secured: int, visited: int) -> int:
    """For a settled node. Returns the bound that settles it."""
    reached_goal = secured >= node.goal
    lower = secured if reached_goal else 0
    upper = node.stones if reached_goal else node.upper_bound
    nodes_taken = visited - node.visited_before
    transpositions.store(
        tables.transpositions, node.key, lower, upper, node.best_action, nodes_taken
    )
    return lower if reached_goal else int(upper)


@inlined
def _finish_move(tables: SolverTables, node: Any, moves: NDArray[Any], childs_bound: int) -> int:
    """Take the current move off the list. Returns the bound on what it secures."""
    candidate = moves[node.current_move]
    slot = _busy_slot(candidate)
    if _is_shared(tables, node) and load_shared(tables.busy, slot) == candidate.key:
        store_shared(tables.busy, slot, 0)
    secured = _secured_by_move(candidate, childs_bound)
    node.best_action = candidate.action
    node.upper_bound = max(node.upper_bound, secured)
    node.moves_left -= 1
    moves[node.current_move] = moves[node.moves_left]
    return secured


@inlined
def _pick_move(tables: SolverTables, node: Any, moves: NDArray[Any], is_first_move: bool) -> int:
    """The index of the move with the highest priority that no one else is searching.

    Everyone searches a node's first move, as that usually settles it. A move is deferred only once.
    """
    while True:
        best = moves[0].priority << _INDEX_BITS
        for index in range(1, node.moves_left):
            best = max(best, (moves[index].priority << _INDEX_BITS) + index)
        picked = int(best & _INDEX_MASK)
        candidate = moves[picked]
        was_deferred = candidate.priority < -_DEFERRAL // 4
        if is_first_move or was_deferred or not _is_shared(tables, node):
            return picked
        if load_shared(tables.busy, _busy_slot(candidate)) != candidate.key:
            store_shared(tables.busy, _busy_slot(candidate), candidate.key)
            return picked
        candidate.priority -= _DEFERRAL


@inlined
def _is_shared(tables: SolverTables, node: Any) -> bool:
    return bool(node.stones > tables.endgame_stones + _SHARED_ABOVE)


@inlined
def _busy_slot(candidate: Any) -> int:
    return int(candidate.key >> 20) & (BUSY_SLOTS - 1)  # A key's lowest bits are poorly mixed.


@inlined
def _enter_child(
    tables: SolverTables, goal: int, candidate: Any, child: Any, moves: NDArray[Any], visited: int
) -> None:
    """`goal` is the parent's, and `moves` is the child's list."""
    still_needed = goal - candidate.gained
    # The opponent's goal is to leave the mover one stone short.
    child.goal = still_needed if candidate.again else candidate.stones_left - still_needed + 1
    child.key = candidate.key
    child.stones = candidate.stones_left
    child.visited_before = visited
    table_action = as_variable(candidate.table_action)
    child.moves_left = proof_moves.generate(
        tables, candidate.own, candidate.other, child.stones, table_action, moves
    )
