"""Fail-soft alpha-beta to a fixed depth, with no tables. Every move is a ply, free turns too.

A value is how far the mover shifts the store difference from a node on. So a child's window is its
parent's less the move's gain, and is negated unless the move earns a free turn. `action_value`
keeps an explicit stack, because kernels cannot recurse, and repeats these steps:

1. Work out the window after the current move.
2. With more than one ply left after it, enter that position and list its moves, best-looking first.
3. Otherwise it is a leaf. The last ply needs no node, since its best move is the largest gain.
4. Hand the value up, through every node that is now cut off or out of moves.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.intrinsics import load_shared
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import has_action, without_action
from mancala_env.compiled.sides import Side, is_empty, record_type
from mancala_env.compiled.threads import Flag
from mancala_env.game.boards import Positions
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, side_type

INFINITY = 10_000
_FREE_TURN_PRIORITY = 1024  # Above any gain.

_NODE_FIELDS = "alpha", "beta", "best_value", "move_count", "current_move"
_NODE = np.dtype([(name, np.int64) for name in _NODE_FIELDS])
# A move holds the sides that it leads to. They are empty if it ends the game.
_MOVE_FIELDS = "gain", "again"


def new_stack(rules: Rules, depth: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """A node for each ply `(depth,)`, and its moves `(depth, pits)`."""
    move_type = record_type(side_type(rules), _MOVE_FIELDS)
    return np.empty(depth, _NODE), np.empty((depth, rules.pits), move_type)


@kernel
def value_positions(
    rules: Packed,
    depth: int,
    positions: Positions,
    values: Integers,
    nodes: NDArray[Any],
    moves: NDArray[Any],
    stop: Flag,
) -> None:
    """Write each position's value, or 0 if its game is over."""
    for row in range(len(positions)):
        own, other = positions[row].own, positions[row].other
        if is_empty(own):
            values[row] = 0
            continue
        playable = legal(rules, own, other)
        best = -INFINITY
        for action in range(pit_count(rules) - 1, -1, -1):
            if has_action(playable, action):
                value, _ = action_value(rules, own, other, action, depth, best, nodes, moves, stop)
                best = max(best, value)
        values[row] = best


@kernel
def choose_actions(
    rules: Packed,
    depth: int,
    positions: Positions,
    draws: NDArray[np.float64],
    actions: Integers,
    nodes: NDArray[Any],
    moves: NDArray[Any],
    stop: Flag,
) -> bool:
    """Write an action for each finished search. Returns whether more depth could change one."""
    deeper_could_differ = False
    for row in range(len(positions)):
        own, other = positions[row].own, positions[row].other
        stream = chance.seed_from(draws[row])
        untried = legal(rules, own, other)
        best_value, best_action = -INFINITY, 0
        while untried:  # In a random order, the first best move is a fair pick among the ties.
            stream, action = chance.random_action(stream, untried)
            untried = without_action(untried, action)
            is_only_move = untried == 0 and best_value == -INFINITY
            if is_only_move:
                best_action = action
                break
            value, reached_horizon = action_value(
                rules, own, other, action, depth, best_value, nodes, moves, stop
            )
            deeper_could_differ |= reached_horizon
            if value > best_value:
                best_value, best_action = value, action
        if load_shared(stop, 0):
            return False
        actions[row] = best_action
    return deeper_could_differ


@kernel
def action_value(
    rules: Packed,
    own: Side,
    other: Side,
    action: int,
    depth: int,
    alpha: int,
    nodes: NDArray[Any],
    moves: NDArray[Any],
    stop: Flag,
) -> tuple[int, bool]:
    """The action's value, exact if above `alpha`, and whether the depth cut any line short."""
    # The root has this one move.
    node, candidate = nodes[0], moves[0, 0]
    node.alpha, node.beta = alpha, INFINITY
    node.best_value = -INFINITY
    node.move_count = 1
    node.current_move = 0
    candidate.own, candidate.other, gained, given, candidate.again = move(rules, own, other, action)
    candidate.gain = gained - given

    ply = 0
    reached_horizon = False
    while not load_shared(stop, 0):
        # Step 1. The window after the move.
        node = nodes[ply]
        candidate = moves[ply, node.current_move]
        child_alpha = max(node.alpha, node.best_value) - candidate.gain
        child_beta = node.beta - candidate.gain
        if not candidate.again:
            child_alpha, child_beta = -child_beta, -child_alpha

        # Step 2. Enter the child.
        plies_left = depth - ply - 1
        game_goes_on = not is_empty(candidate.own)
        if game_goes_on and plies_left > 1:
            ply += 1
            node = nodes[ply]
            node.alpha, node.beta = child_alpha, child_beta
            node.best_value = -INFINITY
            node.current_move = 0
            node.move_count = _list_moves(rules, candidate.own, candidate.other, moves[ply])
            continue

        # Step 3. A leaf.
        value = 0
        if game_goes_on:
            reached_horizon = True
            if plies_left == 1:
                value = _largest_gain(rules, candidate.own, candidate.other, child_beta)

        # Step 4. Hand the value up.
        while True:
            node = nodes[ply]
            candidate = moves[ply, node.current_move]
            value = candidate.gain + (value if candidate.again else -value)
            node.best_value = max(node.best_value, value)
            node.current_move += 1
            if node.current_move < node.move_count and node.best_value < node.beta:
                break
            if ply == 0:
                return node.best_value, reached_horizon
            value = node.best_value
            ply -= 1
    return 0, reached_horizon


@inlined
def _list_moves(rules: Packed, own: Side, other: Side, moves: NDArray[Any]) -> int:
    """Free turns first, then the largest gain, then nearest to the store. Returns how many."""
    playable = legal(rules, own, other)
    count = 0
    for action in range(pit_count(rules) - 1, -1, -1):
        if has_action(playable, action):
            next_own, next_other, gained, given, again = move(rules, own, other, action)
            priority = _priority(gained - given, again)
            slot = count  # An insertion sort.
            while slot > 0 and _priority(moves[slot - 1].gain, moves[slot - 1].again) < priority:
                moves[slot] = moves[slot - 1]
                slot -= 1
            candidate = moves[slot]
            candidate.own, candidate.other = next_own, next_other
            candidate.gain = gained - given
            candidate.again = again
            count += 1
    return count


@inlined
def _priority(gain: int, again: int) -> int:
    return gain + _FREE_TURN_PRIORITY * again  # Deliberately free of branches.


@inlined
def _largest_gain(rules: Packed, own: Side, other: Side, beta: int) -> int:
    playable = legal(rules, own, other)
    best = -INFINITY
    for action in range(pit_count(rules) - 1, -1, -1):
        if has_action(playable, action):
            _, _, gained, given, _ = move(rules, own, other, action)
            best = max(best, gained - given)
            if best >= beta:
                break
    return best
