"""The kernels of the search that networks play with. `graph_search` drives them.

A position has one node however it was reached. Beside an estimate, each node and edge holds bounds
that have been proved on the final margin, so wins and losses back up exactly. Everything in a node
and its edges is for the player who moves there.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver import endgame
from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.hashing import first_slot, position_hash
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import stones_at, stones_on, write_board
from mancala_env.game.kernels import Packed, is_decided, leftovers, legal, move

MAX_DEPTH = 128
_PRIZE = 2.0  # Stones, for a sure win.
_DOUBT_PER_STONE = 0.3  # The margin at which a win is likely grows with the stones in play.
_STONES_A_WIN = 8.0  # Puts a value from -1 to 1 on the scale of a margin.
_EXPLORATION = 8.0  # Stones.
_PRIOR_SHARPNESS = 0.2  # Far below 1, since the search is there for when the policy is wrong.
_STONES_PER_LOGIT = 0.25  # For the first guess at a move that the policy likes less.
_LEAN = 2.0  # Per stone.
_NO_CHILD = -1

NODE = np.dtype(
    [
        ("own", np.int64),
        ("other", np.int64),
        ("worth", np.float32),
        ("visits", np.int32),
        ("walk", np.int32),  # The last simulation that passed, which tells a cycle.
        *((name, np.int16) for name in ("lead", "low", "high")),
        ("waiting", np.bool_),  # For the network's answer.
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("worth", np.float32),
        ("prior", np.float32),  # 0 for an illegal move.
        ("visits", np.int32),
        ("child", np.int32),
        *((name, np.int16) for name in ("low", "high", "sign")),
    ],
    align=True,
)
WALK = np.dtype([("graph", np.int32), ("depth", np.int32), ("leaf", np.int32)])


class Knowledge(NamedTuple):
    rules: Packed
    terms: Integers
    endgames: endgame.Table
    endgame_stones: int
    values_are_wins: bool  # Or else margins still to be won.


class Graphs(NamedTuple):
    """A graph for each position. Node 0 is its root."""

    nodes: NDArray[Any]  # (N, room)
    edges: NDArray[Any]  # (N, room, pits)
    slots: NDArray[np.int32]  # (N, a power of two): a hash table of nodes, with -1 for none
    sizes: Integers  # (N,): nodes in use
    stones: Integers  # (N,): on the whole board, stores included


class Walks(NamedTuple):
    """The simulations that wait for the network."""

    heads: NDArray[Any]  # (W,)
    paths: NDArray[np.int32]  # (W, MAX_DEPTH, 2): a node, and the action taken from it
    boards: Integers  # (W, 2 * pits + 2): each leaf, for the network


@inlined
def _worth(margin: float, in_play: int) -> float:
    """A margin, plus a prize for how surely it wins. With no stones in play it is certain."""
    doubt = 0.01 + _DOUBT_PER_STONE * in_play
    return margin + _PRIZE * margin / math.sqrt(margin * margin + doubt * doubt)


@inlined
def _proved(known: Knowledge, own: int, other: int, lead: int) -> tuple[int, int]:
    """Bounds on the mover's final margin that take no search."""
    in_play = stones_on(own) + stones_on(other)
    if is_decided(known.rules, own, other, lead):
        kept, given = leftovers(known.rules, own, other)
        return lead + kept - given, lead + kept - given
    if 0 < in_play <= known.endgame_stones:
        margin = lead + endgame.margin(known.rules, known.terms, known.endgames, own, other)
        return margin, margin
    return lead - in_play, lead + in_play


@inlined
def _after(rules: Packed, node: Any, action: int) -> tuple[int, int, int, int]:
    """The sides and the lead of the next player to move, and 1 if that is the same player or -1."""
    own, other, gained, given, again = move(rules, node.own, node.other, action)
    sign = 2 * again - 1
    return own, other, sign * (node.lead + gained - given), sign


@inlined
def _set_bounds(edge: Any, low: int, high: int) -> None:
    """From the bounds for the next player to move."""
    edge.low, edge.high = (low, high) if edge.sign > 0 else (-high, -low)


@inlined
def _node_for(graphs: Graphs, row: int, own: int, other: int, lead: int) -> tuple[int, bool]:
    """The position's node, and whether it is new."""
    slots, nodes = graphs.slots[row], graphs.nodes[row]
    slot = first_slot(position_hash(own, other, lead), len(slots))
    while slots[slot] >= 0:
        node = nodes[slots[slot]]
        if node.own == own and node.other == other and node.lead == lead:
            return int(slots[slot]), False
        slot = (slot + 1) & (len(slots) - 1)
    index = slots[slot] = graphs.sizes[row]
    graphs.sizes[row] += 1
    node = nodes[index]
    node.own, node.other, node.lead, node.visits, node.walk = own, other, lead, 0, 0
    node.waiting = True
    return index, True


@kernel
def _sum_up(node: Any, edges: NDArray[Any]) -> None:
    """A node is worth a mean of its moves that leans towards the best and the most searched."""
    best, low, high = -math.inf, -999, -999
    for edge in edges:
        if edge.prior > 0:
            best, low, high = max(best, edge.worth), max(low, edge.low), max(high, edge.high)
    total = weights = 0.0
    for edge in edges:
        if edge.prior > 0:
            evidence = node.visits + 1 if edge.low == edge.high else edge.visits + edge.prior
            weight = evidence * math.exp(_LEAN * (edge.worth - best))
            total, weights = total + weight * edge.worth, weights + weight
    node.low, node.high = low, high
    node.worth = min(max(total / weights, _worth(low, 0)), _worth(high, 0))


@kernel
def _expand(known: Knowledge, node: Any, edges: NDArray[Any], logits: Floats, value: float) -> None:
    in_play = stones_on(node.own) + stones_on(node.other)
    margin = _STONES_A_WIN * value if known.values_are_wins else node.lead + value
    playable, top, total = legal(known.rules, node.own, node.other), -math.inf, 0.0
    for action in range(len(edges)):
        if stones_at(playable, action):
            top = max(top, logits[action])
    for action, edge in enumerate(edges):
        edge.prior, edge.visits, edge.child = 0, 0, _NO_CHILD
        if not stones_at(playable, action):
            continue
        own, other, lead, edge.sign = _after(known.rules, node, action)
        _set_bounds(edge, *_proved(known, own, other, lead))
        dislike = min(top - logits[action], 20.0)
        edge.prior = math.exp(-_PRIOR_SHARPNESS * dislike)
        total += edge.prior
        guess = _worth(margin - _STONES_PER_LOGIT * dislike, in_play)
        edge.worth = min(max(guess, _worth(edge.low, 0)), _worth(edge.high, 0))
    for edge in edges:
        edge.prior /= total
    node.waiting = False
    _sum_up(node, edges)


@inlined
def _select(nodes: NDArray[Any], index: int, edges: NDArray[Any]) -> int:
    """The open move with the best worth plus a bonus for being little searched, or -1."""
    node = nodes[index]
    best, choice, bonus = -math.inf, -1, _EXPLORATION * math.sqrt(node.visits + 1)
    for action, edge in enumerate(edges):
        if edge.prior == 0 or edge.low == edge.high or edge.high <= node.low:
            continue
        score = edge.worth + bonus * edge.prior / (1 + edge.visits)
        if score > best and (edge.child == _NO_CHILD or not nodes[edge.child].waiting):
            best, choice = score, action
    return choice


@kernel
def _back_up(graphs: Graphs, row: int, path: NDArray[np.int32], cycled: bool) -> None:
    """A cycle scores nothing more. That depends on the path, so it never counts as proved."""
    for depth in range(len(path) - 1, -1, -1):
        index, action = path[depth, 0], path[depth, 1]
        node, edge = graphs.nodes[row, index], graphs.edges[row, index, action]
        child = graphs.nodes[row, edge.child]
        if cycled and depth == len(path) - 1:
            edge.worth = _worth(node.lead, 0)
        elif not child.waiting:
            edge.worth = edge.sign * child.worth
            _set_bounds(edge, child.low, child.high)
        _sum_up(node, graphs.edges[row, index])


@inlined
def _ask_network(graphs: Graphs, walks: Walks, at: int, row: int, leaf: int, depth: int) -> None:
    head, node, board = walks.heads[at], graphs.nodes[row, leaf], walks.boards[at]
    head.graph, head.depth, head.leaf = row, depth, leaf
    stored = graphs.stones[row] - stones_on(node.own) - stones_on(node.other)
    write_board(board, node.own, node.other, node.lead, stored)


@kernel
def plant(graphs: Graphs, walks: Walks, roots: Integers) -> None:
    """Give each graph its root, `(own, other, lead)`, which then waits for the network."""
    for row in range(len(roots)):
        _node_for(graphs, row, roots[row, 0], roots[row, 1], roots[row, 2])
        _ask_network(graphs, walks, row, row, 0, 0)


@kernel
def descend(known: Knowledge, graphs: Graphs, walks: Walks, simulations: int) -> int:
    """Start so many simulations in each graph. Returns how many wait for the network."""
    waiting = 0
    for row in range(len(graphs.nodes)):
        nodes, edges = graphs.nodes[row], graphs.edges[row]
        for _ in range(simulations):
            path, walk = walks.paths[waiting], nodes[0].visits + 1
            index, depth, is_new = 0, 0, False
            while depth < MAX_DEPTH and nodes[index].walk != walk and not nodes[index].waiting:
                node, action = nodes[index], _select(nodes, index, edges[index])
                node.visits += 1
                if action < 0:
                    break
                node.walk, path[depth, 0], path[depth, 1] = walk, index, action
                edge = edges[index, action]
                edge.visits += 1
                if edge.child == _NO_CHILD:
                    own, other, lead, _ = _after(known.rules, node, action)
                    edge.child, is_new = _node_for(graphs, row, own, other, lead)
                index, depth = int(edge.child), depth + 1
            if is_new:
                _ask_network(graphs, walks, waiting, row, index, depth)
                waiting += 1
            else:
                _back_up(graphs, row, path[:depth], nodes[index].walk == walk)
    return waiting


@kernel
def absorb(known: Knowledge, graphs: Graphs, walks: Walks, logits: Floats, values: Floats) -> None:
    """Finish the simulations that waited, with the network's answers."""
    for at in range(len(values)):
        head = walks.heads[at]
        node, edges = graphs.nodes[head.graph, head.leaf], graphs.edges[head.graph, head.leaf]
        _expand(known, node, edges, logits[at], values[at])
        _back_up(graphs, head.graph, walks.paths[at, : head.depth], False)
