"""Monte Carlo tree search (UCT) with random playouts.

A simulation has the usual four steps:

1. Selection: go down the tree by UCB1, to a node that has an untried move.
2. Expansion: add a child for one of those moves, chosen at random.
3. Playout: play random moves from there until the result is certain.
4. Backpropagation: count that result in each node on the way back to the root.

The most visited move is played. Leads and results are all for the player at the root.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance, threads
from mancala_env.compiled.intrinsics import load_shared
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import without_action
from mancala_env.compiled.sides import Side, is_empty, record_type, stones_in_play, stones_on
from mancala_env.envs.options import MAX_MOVES
from mancala_env.game.boards import Positions, pack
from mancala_env.game.kernels import Packed, legal, move
from mancala_env.game.rules import Rules, packed, side_type

MAX_SIMULATIONS = 1_000_000
_EXPLORATION = 1.4
_BRIEF_SIMULATIONS = 2000  # Fewer are not worth a change of thread.

_ROOT = 0
_NO_CHILD = 0  # The root is no node's child.
_NO_PARENT = -1
# A node is a position and the move that led to it. Siblings form a linked list.
_NODE_FIELDS = (
    ("untried", np.int64),  # A mask of the actions not yet expanded.
    ("parent", np.int32),
    ("first_child", np.uint32),
    ("next_sibling", np.uint32),
    ("visits", np.uint32),
    ("net_wins", np.int32),  # Wins less losses.
    ("lead", np.int16),
    ("sign", np.int8),  # 1 if the player at the root moves here, else -1.
    ("action", np.int8),
)
# The parts of UCB1 for each number of visits. Looking them up is quicker than computing them.
_UCB_TERMS = np.dtype(
    [("inverse", np.float64), ("inverse_sqrt", np.float64), ("exploration", np.float64)]
)


class MCTSAgent:
    def __init__(self, rules: Rules, simulations: int) -> None:
        self.rules = rules
        self._packed = packed(rules)
        self._simulations = simulations
        self._ucb_terms = np.empty(simulations + 1, _UCB_TERMS)
        _tabulate(self._ucb_terms)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        positions = pack(boards, self.rules)
        streams = chance.seeds(rng, len(positions))
        actions = np.empty(len(positions), np.int64)

        def search(rows: slice, stop: threads.Flag) -> None:
            tree = np.empty(self._simulations + 1, record_type(side_type(self.rules), _NODE_FIELDS))
            batch = positions[rows], streams[rows], actions[rows]
            _choose(self._packed, *batch, tree, self._ucb_terms, stop)

        brief = len(positions) * self._simulations <= _BRIEF_SIMULATIONS
        threads.run_rows(search, len(positions), brief=brief)
        return actions


@kernel
def _tabulate(ucb_terms: NDArray[Any]) -> None:
    for visits in range(1, len(ucb_terms)):
        terms = ucb_terms[visits]
        terms.inverse = 1 / visits
        terms.inverse_sqrt = math.sqrt(1 / visits)
        terms.exploration = _EXPLORATION * math.sqrt(math.log(visits))


@kernel
def _choose(
    rules: Packed,
    positions: Positions,
    streams: Integers,
    actions: Integers,
    tree: NDArray[Any],
    ucb_terms: NDArray[Any],
    stop: threads.Flag,
) -> None:
    """Write an action for each position. `tree` has room for the root and each simulation."""
    for row in range(len(positions)):
        own, other, lead = positions[row].own, positions[row].other, positions[row].lead
        _start_node(rules, tree[_ROOT], own, other, lead, 1, _NO_PARENT)
        stream = streams[row]
        size = 1
        for _ in range(len(tree) - 1):
            if load_shared(stop, 0):
                return

            # Step 1. Selection. The mover's side is empty once the game is over.
            index = _ROOT
            while not is_empty(tree[index].own) and not tree[index].untried:
                index = _best_child(tree, ucb_terms, tree[index])

            # Step 2. Expansion.
            if tree[index].untried:
                stream, action = chance.random_action(stream, tree[index].untried)
                _add_child(rules, tree, index, action, size)
                index = size
                size += 1

            # Step 3. Playout.
            stream, result = _playout(rules, tree[index], stream)

            # Step 4. Backpropagation.
            while index >= _ROOT:
                tree[index].visits += 1
                tree[index].net_wins += result
                index = tree[index].parent
        actions[row] = _most_visited_action(tree)


@inlined
def _start_node(
    rules: Packed, node: Any, own: Side, other: Side, lead: int, sign: int, parent: int
) -> None:
    node.own, node.other = own, other
    node.untried = legal(rules, own, other)
    node.lead = lead
    node.sign = sign
    node.parent = parent
    node.first_child = node.next_sibling = _NO_CHILD
    node.visits = node.net_wins = 0


@inlined
def _best_child(tree: NDArray[Any], ucb_terms: NDArray[Any], parent: Any) -> int:
    exploration = ucb_terms[parent.visits].exploration
    best_score, best_child = -math.inf, _NO_CHILD
    child = int(parent.first_child)
    while child != _NO_CHILD:
        node = tree[child]
        terms = ucb_terms[node.visits]
        score = parent.sign * node.net_wins * terms.inverse + exploration * terms.inverse_sqrt
        if score > best_score:
            best_score, best_child = score, child
        child = node.next_sibling
    return best_child


@inlined
def _add_child(rules: Packed, tree: NDArray[Any], parent: int, action: int, index: int) -> None:
    """Make node `index` the position after one of the parent's untried moves."""
    node, child = tree[parent], tree[index]
    own, other, gained, given, again = move(rules, node.own, node.other, action)
    lead = node.lead + node.sign * (gained - given)
    sign = node.sign if again else -node.sign
    _start_node(rules, child, own, other, lead, sign, parent)
    child.action = action
    child.next_sibling = node.first_child
    node.first_child = index
    node.untried = without_action(node.untried, action)


@inlined
def _playout(rules: Packed, node: Any, stream: int) -> tuple[int, int]:
    """Return the stream and 1, 0 or -1 for the player at the root."""
    own, other, lead, sign = node.own, node.other, int(node.lead), int(node.sign)
    in_play = stones_in_play(own, other)
    for _ in range(MAX_MOVES):
        if is_empty(own) or abs(lead) > in_play:
            break
        stream, action = chance.random_action(stream, legal(rules, own, other))
        own, other, gained, given, again = move(rules, own, other, action)
        lead += sign * (gained - given)
        in_play -= gained + given
        sign = sign if again else -sign
    lead += sign * (stones_on(own) - stones_on(other))  # As a match scores a truncated game.
    return stream, max(-1, min(lead, 1))


@inlined
def _most_visited_action(tree: NDArray[Any]) -> int:
    best_score, best_action = -1.0, 0
    child = tree[_ROOT].first_child
    while child != _NO_CHILD:
        node = tree[child]
        score = node.visits + node.net_wins / (3 * node.visits)  # Wins only break ties.
        if score > best_score:
            best_score, best_action = score, node.action
        child = node.next_sibling
    return best_action
