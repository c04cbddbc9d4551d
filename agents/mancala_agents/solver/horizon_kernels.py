"""One pass of the search that `horizon.py` describes: to one depth, for one attacker.

It keeps an explicit stack, because kernels cannot recurse, and repeats these steps:

1. Try to settle the node without search: by the stones in play, by the endgame table, by an earlier
   result, or by the horizon.
2. While a node is settled, hand the answer to its parent. That is settled in turn if the move
   reaches its goal or was its last, and its result is then kept.
3. Play the untried move that gains the most.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver import endgame
from mancala_agents.solver.tables import SolverTables
from mancala_env.compiled.hashing import position_hash
from mancala_env.compiled.intrinsics import load_shared, shift_right
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import has_action, without_action
from mancala_env.compiled.sides import NARROW, Side, record_type, stones_in_play
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import legal, move, pit_count

MOST_DEPTH = 100
MISSED, REACHED, UNSETTLED = 0, 1, 2
"""Whether the mover reaches their goal."""

_ATTACKER_SUCCEEDS = MOST_DEPTH + 1  # In place of the depth at which the attacker failed.
_SLOT_BITS = 18
_BELOW_ANY_GAIN = -1000

_NODE_FIELDS = (
    "goal",  # The margin that the mover wants from the stones in play.
    "mover_attacks",
    "depth",  # The moves left to the horizon.
    "untried",  # A mask of the actions that are still to be tried.
    "again",  # Whether the current move earns a free turn.
)
_NODE = record_type(NARROW, _NODE_FIELDS)
_RESULT = record_type(NARROW, ("question", "failed_at"))


def new_stack() -> NDArray[Any]:
    return np.empty(MOST_DEPTH + 1, _NODE)


def new_transposition_table() -> NDArray[Any]:
    return np.zeros(1 << _SLOT_BITS, _RESULT)


@kernel
def search(
    tables: SolverTables,
    own: Side,
    other: Side,
    goal: int,
    mover_attacks: bool,
    depth: int,
    results: NDArray[Any],
    nodes: NDArray[Any],
    node_limit: int,
    stop: Flag,
) -> tuple[int, int]:
    """Return `REACHED`, `MISSED` or, if it was stopped, `UNSETTLED`; and the nodes visited."""
    root = nodes[0]
    root.own, root.other = own, other
    root.goal = goal
    root.mover_attacks = mover_attacks
    root.depth = depth
    ply = visited = 0
    while visited < node_limit and not load_shared(stop, 0):
        # Step 1.
        node = nodes[ply]
        visited += 1
        answer = _answer_without_search(tables, node, results)
        if answer == UNSETTLED:
            node.untried = legal(tables.rules, node.own, node.other)

        # Step 2.
        while answer != UNSETTLED:
            if ply == 0:
                return answer, visited
            ply -= 1
            node = nodes[ply]
            move_succeeds = answer == (REACHED if node.again else MISSED)
            if move_succeeds or not node.untried:
                answer = REACHED if move_succeeds else MISSED
                _keep_result(node, results, move_succeeds)
            else:
                answer = UNSETTLED

        # Step 3.
        _play_next_move(tables, node, nodes[ply + 1])
        ply += 1
    return UNSETTLED, visited


@inlined
def _answer_without_search(tables: SolverTables, node: Any, results: NDArray[Any]) -> int:
    stones = stones_in_play(node.own, node.other)
    if node.goal <= -stones:
        return REACHED
    if node.goal > stones:
        return MISSED
    if stones <= tables.endgame_stones:
        margin = endgame.margin(
            tables.rules, tables.rank_terms, tables.endgames, node.own, node.other
        )
        return REACHED if margin >= node.goal else MISSED

    failed_at = 0  # Every attack fails at the horizon.
    result = _slot_for(node, results)
    if result.own == node.own and result.other == node.other and result.question == _question(node):
        failed_at = result.failed_at
    if failed_at == _ATTACKER_SUCCEEDS:
        return REACHED if node.mover_attacks else MISSED
    if failed_at >= node.depth:
        return MISSED if node.mover_attacks else REACHED
    return UNSETTLED


@inlined
def _keep_result(node: Any, results: NDArray[Any], mover_reaches_goal: bool) -> None:
    """A successful attack holds at any depth, and a failed one only up to this depth."""
    result = _slot_for(node, results)
    result.own, result.other = node.own, node.other
    result.question = _question(node)
    attacker_succeeds = mover_reaches_goal == node.mover_attacks
    result.failed_at = _ATTACKER_SUCCEEDS if attacker_succeeds else node.depth


@inlined
def _slot_for(node: Any, results: NDArray[Any]) -> Any:
    hashed = position_hash(node.own, node.other, _question(node))
    return results[shift_right(hashed, 64 - _SLOT_BITS)]


@inlined
def _question(node: Any) -> int:
    """The goal and who attacks, as one number."""
    return int(2 * node.goal + node.mover_attacks)


@inlined
def _play_next_move(tables: SolverTables, node: Any, child: Any) -> None:
    best_gain, best_action = _BELOW_ANY_GAIN, 0
    for action in range(pit_count(tables.rules)):
        if has_action(node.untried, action):
            own, other, gained, given, again = move(tables.rules, node.own, node.other, action)
            if gained - given >= best_gain:
                best_gain, best_action = gained - given, action
                child.own, child.other = own, other
                node.again = again
    node.untried = without_action(node.untried, best_action)
    still_needed = node.goal - best_gain
    # The opponent's goal is to leave the mover one stone short.
    child.goal = still_needed if node.again else 1 - still_needed
    child.mover_attacks = node.mover_attacks if node.again else 1 - node.mover_attacks
    child.depth = node.depth - 1
