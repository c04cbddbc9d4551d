"""Monte Carlo tree search (UCT) with random playouts."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance, threads
from mancala_env.compiled.intrinsics import load_shared
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import stones_on
from mancala_env.envs.options import MAX_MOVES
from mancala_env.game.boards import LEAD, OTHER, OWN, pack
from mancala_env.game.kernels import Packed, legal, move
from mancala_env.game.rules import Rules, packed

MAX_SIMULATIONS = 1_000_000
_EXPLORATION = 1.4
_BRIEF_SIMULATIONS = 2000

# A node is a position and the move that led to it. Siblings form a linked list.
_NODE = np.dtype(
    [
        ("own", np.int64),
        ("other", np.int64),
        ("untried", np.int64),  # A side with a stone in each pit not yet expanded.
        ("parent", np.int32),
        ("child", np.uint32),
        ("sibling", np.uint32),
        ("visits", np.uint32),
        ("wins", np.int32),  # Less losses, for the player at the root.
        ("lead", np.int16),  # For the player at the root.
        ("sign", np.int8),  # 1 if the player at the root moves here, else -1.
        ("action", np.int8),
    ],
    align=True,
)
# UCT's divisions, roots and logarithms for each number of visits. Looking them up is quicker.
_TERMS = np.dtype([(name, np.float64) for name in ("share", "root_of_share", "bonus")])


class MCTSAgent:
    def __init__(self, rules: Rules, simulations: int) -> None:
        self.rules, self._packed, self._simulations = rules, packed(rules), simulations
        self._terms = np.empty(simulations + 1, _TERMS)
        _tabulate(self._terms)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        positions = pack(boards, self.rules)
        streams = chance.seeds(rng, len(positions))
        actions = np.empty(len(positions), np.int64)

        def search(rows: slice, stop: threads.Flag) -> None:
            tree = np.empty(self._simulations + 1, _NODE)
            batch = positions[rows], streams[rows], actions[rows]
            _choose(self._packed, *batch, tree, self._terms, stop)

        brief = len(positions) * self._simulations <= _BRIEF_SIMULATIONS
        threads.run_rows(search, len(positions), brief=brief)
        return actions


@kernel
def _tabulate(terms: NDArray[Any]) -> None:
    for visits in range(1, len(terms)):
        term = terms[visits]
        term.share, term.root_of_share = 1 / visits, math.sqrt(1 / visits)
        term.bonus = _EXPLORATION * math.sqrt(math.log(visits))


@inlined
def _plant(
    rules: Packed, node: Any, own: int, other: int, lead: int, sign: int, parent: int
) -> None:
    node.own, node.other, node.untried = own, other, legal(rules, own, other)
    node.lead, node.sign, node.parent = lead, sign, parent
    node.child = node.sibling = node.visits = node.wins = 0


@inlined
def _best_child(tree: NDArray[Any], terms: NDArray[Any], index: int) -> int:
    parent = tree[index]
    bonus = terms[parent.visits].bonus
    best, choice, child = -math.inf, 0, int(parent.child)
    while child:
        node = tree[child]
        term = terms[node.visits]
        score = parent.sign * node.wins * term.share + bonus * term.root_of_share
        if score > best:
            best, choice = score, child
        child = node.sibling
    return choice


@inlined
def _playout(rules: Packed, node: Any, stream: int) -> tuple[int, int]:
    """Return the stream and 1, 0 or -1 for the player at the root."""
    own, other, lead, sign = int(node.own), int(node.other), int(node.lead), int(node.sign)
    in_play = stones_on(own) + stones_on(other)
    for _ in range(MAX_MOVES):
        if own == 0 or abs(lead) > in_play:
            break
        stream, action = chance.random_choice(stream, legal(rules, own, other))
        own, other, gained, given, again = move(rules, own, other, action)
        lead += sign * (gained - given)
        in_play -= gained + given
        sign = sign if again else -sign
    lead += sign * (stones_on(own) - stones_on(other))  # As a match scores a truncated game.
    return stream, max(-1, min(lead, 1))


@kernel
def _choose(
    rules: Packed,
    positions: Integers,
    streams: Integers,
    actions: Integers,
    tree: NDArray[Any],
    terms: NDArray[Any],
    stop: threads.Flag,
) -> None:
    for row in range(len(positions)):
        _plant(
            rules, tree[0], positions[row, OWN], positions[row, OTHER], positions[row, LEAD], 1, -1
        )
        stream, size = streams[row], 1
        for _ in range(len(tree) - 1):
            if load_shared(stop, 0):
                return
            index = 0
            while tree[index].own and not tree[index].untried:
                index = _best_child(tree, terms, index)
            node = tree[index]
            if node.untried:
                stream, action = chance.random_choice(stream, node.untried)
                node.untried ^= 1 << (8 * action)
                own, other, gained, given, again = move(rules, node.own, node.other, action)
                lead = node.lead + node.sign * (gained - given)
                _plant(
                    rules, tree[size], own, other, lead, node.sign if again else -node.sign, index
                )
                tree[size].action, tree[size].sibling = action, node.child
                node.child = index = size
                size += 1
            stream, result = _playout(rules, tree[index], stream)
            while index >= 0:
                tree[index].visits += 1
                tree[index].wins += result
                index = tree[index].parent
        best, child = -1.0, tree[0].child
        while child:
            node = tree[child]
            score = node.visits + node.wins / (3 * node.visits)  # Wins only break ties.
            if score > best:
                best, actions[row] = score, node.action
            child = node.sibling
