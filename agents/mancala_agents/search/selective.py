"""`master`'s search: fail-soft alpha-beta, with the estimator as its evaluation.

`deepen` runs iterative deepening with aspiration windows, and `search` is one iteration. That keeps
an explicit stack, because kernels cannot recurse. At each node it goes through these steps:

1. Generate the moves. The transposition table's move comes first, then free turns, then captures.
2. Pick the next move.
3. Evaluate the position after it: by repetition, by the endgame table, or by the estimator.
4. Reduce its depth, the more the further its value lies outside the window. So hopeless and
   overwhelming lines end early. A bound from the transposition table may cut it off altogether.
5. With no depth left, take its value as it is. Otherwise search it, but first evaluate the other
   moves, so that the best-looking one is searched first.
6. After a beta cutoff or the last move, store the result and return to the parent.

Values are final margins in `UNIT`s, for the player to move. After a free turn the same player
moves, so a value changes sign only by the move's `sign`. Nothing here counts as proved.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT
from mancala_agents.search import transposition_table as tt
from mancala_agents.search.estimate_cache import cached_estimate
from mancala_agents.search.selective_state import MAX_PLY, SearchStack, SharedState
from mancala_agents.solver import endgame
from mancala_env.compiled.hashing import position_key
from mancala_env.compiled.intrinsics import load_shared, prefetch
from mancala_env.compiled.jit import as_variable, inlined, kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import stones_in_play
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import leftovers, legal, move, pit_count, repetition_takes_leftovers

ONE_PLY = 16
"""The depth that an ordinary move uses up. Depths are fractional, so reductions can be fine."""
INFINITY = 30_000
STOPPED = INFINITY
"""What `search` returns if it could not finish."""
NO_NODE_LIMIT = 1 << 62

_FREE_TURN_DEPTH = 6  # What a free turn uses up.
_ONLY_MOVE_EXTENSION = 8
_REDUCTION_PER_ERROR = 14  # For each likely error by which a value misses the window.
_ERROR_MARGIN = UNIT // 2  # Added to every likely error, so that none is trusted too far.
_NO_ERROR = -1  # In place of the likely error of an exact value.

_DEPTH_STEP = 2 * ONE_PLY  # From one iteration to the next.
_ASPIRATION_DELTA = UNIT // 4
# So near the root, no stored value is used where it could hide a repetition of the game's history.
_PLIES_THAT_SEE_HISTORY = 4

_TABLE_MOVE_PRIORITY = 4096
_FREE_TURN_PRIORITY = 64
_DEFERRED_PRIORITY = -2 * INFINITY  # Plus the move's value: below every move not yet evaluated.


@kernel
def deepen(
    shared: SharedState, stack: SearchStack, root: int, depth: int, node_limit: int, stop: Flag
) -> tuple[int, int, int]:
    """Search ever deeper from `depth` on, each time in an aspiration window around the last value.

    Returns the last depth that was completed, its value, and the best action so far.
    """
    # A first pass only evaluates the root's moves, so that there is an action however soon we stop.
    no_depth = as_variable(-ONE_PLY)
    full_window = as_variable(INFINITY)
    no_node_limit = as_variable(NO_NODE_LIMIT)
    value = search(shared, stack, root, no_depth, -full_window, full_window, no_node_limit, stop)
    action = stack.nodes[root].best_action

    completed_depth = 0
    delta = _ASPIRATION_DELTA
    alpha, beta = value - delta, value + delta
    while depth <= tt.MOST_DEPTH and stack.visited[0] < node_limit:
        result = search(shared, stack, root, depth, alpha, beta, node_limit, stop)
        # There may be none, if it failed low or was stopped before any move had raised alpha.
        if stack.nodes[root].best_action != tt.NO_ACTION:
            action = stack.nodes[root].best_action
        if result == STOPPED:
            break
        if alpha < result < beta:
            value = result
            completed_depth = depth
            depth += _DEPTH_STEP
            delta = _ASPIRATION_DELTA
            alpha, beta = value - delta, value + delta
        else:  # It failed low or high. Widen the window on that side, and search again.
            delta *= 2
            alpha = max(min(alpha, result - delta), -INFINITY)
            beta = min(max(beta, result + delta), INFINITY)
    return completed_depth, value, action


@kernel
def search(
    shared: SharedState,
    stack: SearchStack,
    root: int,
    depth: int,
    alpha: int,
    beta: int,
    node_limit: int,
    stop: Flag,
) -> int:
    """The value of the position at ply `root`, whose node then holds the best action.

    Outside the window, the value is only a bound. Returns `STOPPED` if the flag is raised, or once
    the stack has visited `node_limit` positions.
    """
    nodes = stack.nodes
    ply = root
    _enter_node(shared, stack, ply, depth, alpha, beta)  # Step 1.
    while True:
        node, moves = nodes[ply], stack.moves[ply]

        if node.moves_left > 0 and node.best_value < node.beta:
            # Step 2. Pick the next move.
            node.current_move = _highest_priority(moves, node.moves_left)
            candidate = moves[node.current_move]

            # Step 3. Evaluate it, unless that was done before it was deferred.
            is_new = candidate.priority > _DEFERRED_PRIORITY + INFINITY
            if is_new:
                stack.visited[0] += 1
                _evaluate(shared, nodes, ply, candidate)

            # Step 4. Reduction, and cutoff by the transposition table.
            could_repeat_history = shared.can_cycle and candidate.quiet_moves > ply
            use_table = not (could_repeat_history and ply - root < _PLIES_THAT_SEE_HISTORY)
            depth = _remaining_depth(shared, node, candidate, use_table)

            # Step 5. Take its value, defer it, or search it.
            if depth <= 0 or ply - root == MAX_PLY:
                _finish_move(node, moves, candidate.value)
            elif is_new and candidate.action != node.best_action and node.moves_left > 1:
                candidate.priority = _DEFERRED_PRIORITY + candidate.value
            else:
                ply += 1
                _make_move(node, candidate, nodes[ply])
                if candidate.sign > 0:
                    alpha, beta = node.alpha, node.beta
                else:
                    alpha, beta = -node.beta, -node.alpha
                _enter_node(shared, stack, ply, depth, alpha, beta)  # Step 1, for the child.
        else:
            # Step 6. Store the result, and return to the parent.
            _store_result(shared, node, ply)
            if ply == root:
                return int(node.best_value)
            if stack.visited[0] >= node_limit or load_shared(stop, 0):
                return STOPPED
            ply -= 1
            parent = nodes[ply]
            parent.oldest_repeated = min(parent.oldest_repeated, node.oldest_repeated)
            _finish_move(parent, stack.moves[ply], parent.seat * node.seat * node.best_value)


@inlined
def _enter_node(
    shared: SharedState, stack: SearchStack, ply: int, depth: int, alpha: int, beta: int
) -> None:
    node = stack.nodes[ply]
    node.alpha, node.beta = alpha, beta
    node.original_alpha = alpha
    node.best_value = -INFINITY
    node.best_action = tt.action_of(tt.probe(shared.transpositions, node.key))
    node.oldest_repeated = ply
    node.moves_left = _generate_moves(shared, node, stack.moves[ply])
    node.depth = depth + _ONLY_MOVE_EXTENSION if node.moves_left == 1 else depth


@inlined
def _generate_moves(shared: SharedState, node: Any, moves: NDArray[Any]) -> int:
    """Fill `moves`, and start fetching their entries from memory. Returns how many there are."""
    rules = shared.rules
    playable = legal(rules, node.own, node.other)
    count = 0
    for action in range(pit_count(rules) - 1, -1, -1):
        if not has_action(playable, action):
            continue
        own, other, gained, given, again = move(rules, node.own, node.other, action)
        key = position_key(own, other)
        prefetch(shared.transpositions, tt.slot_of(shared.transpositions, key))
        prefetch(shared.estimate_cache, tt.slot_of(shared.estimate_cache, key))

        priority = gained - given
        priority += _FREE_TURN_PRIORITY if again else 0
        priority += _TABLE_MOVE_PRIORITY if action == node.best_action else 0

        candidate = moves[count]
        candidate.own, candidate.other = own, other
        candidate.key = key
        candidate.action = action
        candidate.priority = priority
        candidate.sign = 1 if again else -1
        candidate.lead = candidate.sign * (node.lead + (gained - given) * UNIT)
        candidate.quiet_moves = 0 if gained + given else node.quiet_moves + 1
        count += 1
    return count


@inlined
def _highest_priority(moves: NDArray[Any], count: int) -> int:
    best = 0
    for index in range(1, count):
        if moves[index].priority > moves[best].priority:
            best = index
    return best


@inlined
def _evaluate(shared: SharedState, nodes: NDArray[Any], ply: int, candidate: Any) -> None:
    """Give a move its value, for the player who makes it, and the likely error of that."""
    node, rules = nodes[ply], shared.rules
    own, other = candidate.own, candidate.other
    still_to_win = 0
    error = _NO_ERROR

    repeated_ply = _find_repetition(nodes, ply, candidate) if shared.can_cycle else -1
    if repeated_ply >= 0:
        node.oldest_repeated = min(node.oldest_repeated, repeated_ply)
        if repetition_takes_leftovers(rules):
            kept, given = leftovers(rules, own, other)
            still_to_win = (kept - given) * UNIT
    elif stones_in_play(own, other) <= shared.endgame_stones:
        still_to_win = endgame.margin(rules, shared.rank_terms, shared.endgames, own, other) * UNIT
    else:
        still_to_win, error = cached_estimate(
            shared.estimate_cache, candidate.key, rules, shared.estimator, own, other
        )
    candidate.value = candidate.sign * (candidate.lead + still_to_win)
    candidate.error = error


@inlined
def _find_repetition(nodes: NDArray[Any], ply: int, candidate: Any) -> int:
    """The ply at which the position after a move has stood before, or -1."""
    seat = nodes[ply].seat * candidate.sign
    for earlier_ply in range(ply + 1 - candidate.quiet_moves, ply + 1):
        earlier = nodes[earlier_ply]
        same_pits = earlier.own == candidate.own and earlier.other == candidate.other
        if same_pits and earlier.seat == seat:
            return earlier_ply
    return -1


@inlined
def _remaining_depth(shared: SharedState, node: Any, candidate: Any, use_table: bool) -> int:
    """How deep to search after a move. At 0 or less, its value stands.

    The transposition table may correct that value.
    """
    if candidate.error == _NO_ERROR:
        return 0

    # The entry is for the next player to move. Turn it to the view of the player who moves now.
    entry = tt.probe(shared.transpositions, candidate.key) if use_table else tt.NO_ENTRY
    same_player = candidate.sign > 0
    table_value = candidate.sign * (candidate.lead + tt.value_of(entry))
    is_lower_bound = tt.has_bound(entry, tt.LOWER_BOUND if same_player else tt.UPPER_BOUND)
    is_upper_bound = tt.has_bound(entry, tt.UPPER_BOUND if same_player else tt.LOWER_BOUND)

    # Even from a shallow search, a bound is a better value than an estimate that breaks it.
    if is_lower_bound:
        candidate.value = max(candidate.value, table_value)
    if is_upper_bound:
        candidate.value = min(candidate.value, table_value)

    depth = node.depth - (_FREE_TURN_DEPTH if same_player else ONE_PLY)
    depth -= _reduction(node, candidate)

    is_exact = is_lower_bound and is_upper_bound
    fails_high = is_lower_bound and table_value >= node.beta
    fails_low = is_upper_bound and table_value <= node.alpha
    if (is_exact or fails_high or fails_low) and tt.depth_of(entry) >= depth:
        candidate.value = table_value
        return 0
    return int(depth)


@inlined
def _reduction(node: Any, candidate: Any) -> int:
    outside_window = max(node.alpha - candidate.value, candidate.value - node.beta, 0)
    error = candidate.error + _ERROR_MARGIN
    # Processors divide floats far more quickly than integers.
    return int(np.float32(_REDUCTION_PER_ERROR * outside_window) / np.float32(error))


@inlined
def _make_move(node: Any, candidate: Any, child: Any) -> None:
    child.own, child.other = candidate.own, candidate.other
    child.lead = candidate.lead
    child.quiet_moves = candidate.quiet_moves
    child.key = candidate.key
    child.seat = node.seat * candidate.sign


@inlined
def _finish_move(node: Any, moves: NDArray[Any], value: int) -> None:
    """Count the value of the current move, and take it off the list."""
    if value > node.alpha:
        node.alpha = value
        node.best_action = moves[node.current_move].action
    node.best_value = max(node.best_value, value)
    node.moves_left -= 1
    moves[node.current_move] = moves[node.moves_left]


@inlined
def _store_result(shared: SharedState, node: Any, ply: int) -> None:
    bound = tt.NO_BOUND
    # A value that rests on repeating a position from above the node holds only for this path.
    if node.oldest_repeated >= ply:
        if node.best_value > node.original_alpha:
            bound |= tt.LOWER_BOUND
        if node.best_value < node.beta:
            bound |= tt.UPPER_BOUND
    still_to_win = node.best_value - node.lead
    tt.store(shared.transpositions, node.key, node.depth, bound, node.best_action, still_to_win)
