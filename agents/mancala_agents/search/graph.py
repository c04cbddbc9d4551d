"""The kernels of the search that networks play with. `graph_search` drives them.

It is Monte Carlo graph search: a position has one node however it was reached. A simulation has
these steps:

1. Select moves from the root by PUCT, until a position is new.
2. Wait for the network, which answers for the leaves of many simulations in one call.
3. Expand the leaf, with an edge for each move.
4. Back up along the path. Each node's utility is worked out afresh from its edges, since other
   paths may have changed them.

A *utility* is a final margin in stones, plus a bonus for how surely it wins. Each node and edge
also holds proved bounds on the final margin, so wins and losses back up exactly.
"""

import math
from typing import Any

from numpy.typing import NDArray

from mancala_agents.search.graph_state import (
    MAX_DEPTH,
    NO_NODE,
    ROOT,
    Graphs,
    Knowledge,
    Pending,
    find_or_add,
)
from mancala_agents.solver import endgame
from mancala_env.arrays import Floats
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import Side, stones_in_play
from mancala_env.game.boards import Positions, write_board
from mancala_env.game.kernels import Packed, is_decided, leftovers, legal, move

_WIN_BONUS = 2.0  # Stones, for a sure win.
_UNCERTAINTY_PER_STONE = 0.3  # The margin at which a win is likely grows with the stones in play.
_STONES_IN_A_WIN = 8.0  # Puts a value from -1 to 1 on the scale of a margin.
_EXPLORATION = 8.0  # Stones.
_PRIOR_SHARPNESS = 0.2  # Far below 1, since the search is there for when the policy is wrong.
_STONES_PER_LOGIT = 0.25  # For the first guess at a move that the policy likes less.
_MOST_LOGIT_GAP = 20.0
_BACKUP_SHARPNESS = 2.0  # Per stone: how strongly a node's utility follows its best move.
_BELOW_ANY_MARGIN = -999


@kernel
def add_roots(graphs: Graphs, pending: Pending, roots: Positions) -> None:
    """Give each graph its root, which then waits for the network. `roots` is as `pack` gives."""
    for graph in range(len(roots)):
        root = roots[graph]
        graphs.stones[graph] = root.stored + stones_in_play(root.own, root.other)
        find_or_add(graphs, graph, root.own, root.other, root.lead)
        _add_pending(graphs, pending, graph, graph, ROOT, 0)


@kernel
def start_simulations(known: Knowledge, graphs: Graphs, pending: Pending, simulations: int) -> int:
    """Step 1, so many times in each graph. Returns how many simulations wait for the network."""
    pending_count = 0
    for graph in range(len(graphs.nodes)):
        nodes, edges = graphs.nodes[graph], graphs.edges[graph]
        for _ in range(simulations):
            path = pending.paths[pending_count]
            simulation = nodes[ROOT].visits + 1
            index = ROOT
            depth = 0
            is_new = False
            while depth < MAX_DEPTH:
                node = nodes[index]
                if node.is_pending or node.last_simulation == simulation:
                    break
                action = _select(nodes, node, edges[index])
                node.visits += 1
                if action < 0:
                    break
                node.last_simulation = simulation
                path[depth].node, path[depth].action = index, action
                edge = edges[index, action]
                edge.visits += 1
                if edge.child == NO_NODE:
                    own, other, lead, _ = _position_after(known.rules, node, action)
                    edge.child, is_new = find_or_add(graphs, graph, own, other, lead)
                index = int(edge.child)
                depth += 1

            if is_new:
                _add_pending(graphs, pending, pending_count, graph, index, depth)
                pending_count += 1
            else:
                ends_in_cycle = nodes[index].last_simulation == simulation
                _back_up(graphs, graph, path[:depth], ends_in_cycle)
    return pending_count


@kernel
def finish_simulations(
    known: Knowledge, graphs: Graphs, pending: Pending, logits: Floats, values: Floats
) -> None:
    """Steps 3 and 4, with the network's answer for each simulation that waited."""
    for row in range(len(values)):
        leaf = pending.leaves[row]
        node, edges = graphs.nodes[leaf.graph, leaf.node], graphs.edges[leaf.graph, leaf.node]
        _expand(known, node, edges, logits[row], values[row])
        _back_up(graphs, leaf.graph, pending.paths[row, : leaf.depth], False)


@inlined
def _select(nodes: NDArray[Any], node: Any, edges: NDArray[Any]) -> int:
    """The move with the best utility plus a bonus for being little searched, or -1 for none.

    It passes over moves whose proved bounds leave nothing to learn, and those that are pending.
    """
    exploration = _EXPLORATION * math.sqrt(node.visits + 1)
    best_score, best_action = -math.inf, -1
    for action, edge in enumerate(edges):
        if edge.prior == 0 or edge.low == edge.high or edge.high <= node.low:
            continue
        score = edge.utility + exploration * edge.prior / (1 + edge.visits)
        if score > best_score and (edge.child == NO_NODE or not nodes[edge.child].is_pending):
            best_score, best_action = score, action
    return best_action


@inlined
def _add_pending(
    graphs: Graphs, pending: Pending, row: int, graph: int, index: int, depth: int
) -> None:
    leaf = pending.leaves[row]
    leaf.graph, leaf.node, leaf.depth = graph, index, depth
    node = graphs.nodes[graph, index]
    stored = graphs.stones[graph] - stones_in_play(node.own, node.other)
    write_board(pending.boards[row], node.own, node.other, node.lead, stored)


@kernel
def _expand(known: Knowledge, node: Any, edges: NDArray[Any], logits: Floats, value: float) -> None:
    """Each move starts at the network's value of the node, less what the policy has against it."""
    in_play = stones_in_play(node.own, node.other)
    margin = _STONES_IN_A_WIN * value if known.values_are_wins else node.lead + value
    playable = legal(known.rules, node.own, node.other)
    best_logit = -math.inf
    for action in range(len(edges)):
        if has_action(playable, action):
            best_logit = max(best_logit, logits[action])

    total_prior = 0.0
    for action, edge in enumerate(edges):
        edge.prior = 0
        edge.visits = 0
        edge.child = NO_NODE
        if not has_action(playable, action):
            continue
        own, other, lead, edge.sign = _position_after(known.rules, node, action)
        low, high = _bounds_without_search(known, own, other, lead)
        _set_bounds(edge, low, high)
        logit_gap = min(best_logit - logits[action], _MOST_LOGIT_GAP)
        edge.prior = math.exp(-_PRIOR_SHARPNESS * logit_gap)
        total_prior += edge.prior
        guess = _utility(margin - _STONES_PER_LOGIT * logit_gap, in_play)
        edge.utility = min(max(guess, _utility(edge.low, 0)), _utility(edge.high, 0))
    for edge in edges:
        edge.prior /= total_prior
    node.is_pending = False
    _update_node(node, edges)


@kernel
def _back_up(graphs: Graphs, graph: int, path: NDArray[Any], ends_in_cycle: bool) -> None:
    """A cycle scores nothing more. That depends on the path, so it never counts as proved."""
    nodes, edges = graphs.nodes[graph], graphs.edges[graph]
    for depth in range(len(path) - 1, -1, -1):
        step = path[depth]
        node, edge = nodes[step.node], edges[step.node, step.action]
        child = nodes[edge.child]
        if ends_in_cycle and depth == len(path) - 1:
            edge.utility = _utility(node.lead, 0)
        elif not child.is_pending:
            edge.utility = edge.sign * child.utility
            _set_bounds(edge, child.low, child.high)
        _update_node(node, edges[step.node])


@kernel
def _update_node(node: Any, edges: NDArray[Any]) -> None:
    """Its utility is a mean of its moves' that leans towards the best and the most searched."""
    best_utility = -math.inf
    low = high = _BELOW_ANY_MARGIN
    for edge in edges:
        if edge.prior > 0:
            best_utility = max(best_utility, edge.utility)
            low, high = max(low, edge.low), max(high, edge.high)

    weighted_sum = total_weight = 0.0
    for edge in edges:
        if edge.prior > 0:
            # An exact move gets no more visits, but is as certain as if it had had them all.
            evidence = node.visits + 1 if edge.low == edge.high else edge.visits + edge.prior
            weight = evidence * math.exp(_BACKUP_SHARPNESS * (edge.utility - best_utility))
            weighted_sum += weight * edge.utility
            total_weight += weight
    node.low, node.high = low, high
    node.utility = min(max(weighted_sum / total_weight, _utility(low, 0)), _utility(high, 0))


@inlined
def _utility(margin: float, in_play: int) -> float:
    """A margin, plus a bonus for how surely it wins. With no stones in play it is certain."""
    uncertainty = 0.01 + _UNCERTAINTY_PER_STONE * in_play
    return margin + _WIN_BONUS * margin / math.sqrt(margin * margin + uncertainty * uncertainty)


@inlined
def _bounds_without_search(known: Knowledge, own: Side, other: Side, lead: int) -> tuple[int, int]:
    """On the mover's final margin."""
    if is_decided(known.rules, own, other, lead):
        kept, given = leftovers(known.rules, own, other)
        margin = lead + kept - given
        return margin, margin
    in_play = stones_in_play(own, other)
    if 0 < in_play <= known.endgame_stones:
        margin = lead + endgame.margin(known.rules, known.rank_terms, known.endgames, own, other)
        return margin, margin
    return lead - in_play, lead + in_play


@inlined
def _position_after(rules: Packed, node: Any, action: int) -> tuple[Side, Side, int, int]:
    """The sides and the lead of the next player to move, and the move's sign."""
    own, other, gained, given, again = move(rules, node.own, node.other, action)
    sign = 1 if again else -1
    return own, other, sign * (node.lead + gained - given), sign


@inlined
def _set_bounds(edge: Any, low: int, high: int) -> None:
    """From the bounds for the next player to move."""
    if edge.sign > 0:
        edge.low, edge.high = low, high
    else:
        edge.low, edge.high = -high, -low
