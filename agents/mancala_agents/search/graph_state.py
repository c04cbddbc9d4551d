"""What the graph search works on: a graph for each position, in preallocated arrays.

Everything in a node and its edges is for the player who moves there.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver import endgame
from mancala_env.arrays import Integers
from mancala_env.compiled.hashing import first_slot, position_hash
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import Side, record_type
from mancala_env.game.kernels import Packed
from mancala_env.game.rules import Rules, side_type

MAX_DEPTH = 128
ROOT, NO_NODE = 0, -1

_NODE_FIELDS = (
    ("utility", np.float32),
    ("visits", np.int32),
    ("last_simulation", np.int32),  # A simulation that finds its own number has made a cycle.
    ("lead", np.int16),
    ("low", np.int16),  # The proved bounds on the final margin.
    ("high", np.int16),
    ("is_pending", np.bool_),  # It waits for the network's answer, and has no edges yet.
)
_EDGE = np.dtype(
    [
        ("utility", np.float32),
        ("prior", np.float32),  # 0 for an illegal move.
        ("visits", np.int32),
        ("child", np.int32),
        ("low", np.int16),
        ("high", np.int16),
        ("sign", np.int16),  # 1 if the mover goes again, else -1.
    ],
    align=True,
)
_LEAF = np.dtype([("graph", np.int32), ("depth", np.int32), ("node", np.int32)])
_STEP = np.dtype([("node", np.int32), ("action", np.int32)])


class Knowledge(NamedTuple):
    """What the search knows beside the network's answers."""

    rules: Packed
    rank_terms: Integers
    endgames: endgame.EndgameTable
    endgame_stones: int
    values_are_wins: bool  # Otherwise the network's values are margins still to be won.


class Graphs(NamedTuple):
    """A graph for each of N positions."""

    nodes: NDArray[Any]  # (N, simulations + 1)
    edges: NDArray[Any]  # (N, simulations + 1, pits)
    slots: NDArray[np.int32]  # (N, a power of two): a hash table of nodes
    sizes: Integers  # (N,): the nodes in use
    stones: Integers  # (N,): on the whole board, stores included


class Pending(NamedTuple):
    """Up to P simulations that wait for the network."""

    leaves: NDArray[Any]  # (P,)
    paths: NDArray[Any]  # (P, MAX_DEPTH): from the root to the leaf
    boards: Integers  # (P, 2 * pits + 2): each leaf, as the network takes it


def new_graphs(rules: Rules, count: int, simulations: int) -> Graphs:
    """With no nodes yet, and room for the root and one node for each simulation."""
    room = simulations + 1
    return Graphs(
        nodes=np.empty((count, room), record_type(side_type(rules), _NODE_FIELDS)),
        edges=np.empty((count, room, rules.pits), _EDGE),
        slots=np.full((count, 2 << room.bit_length()), NO_NODE, np.int32),
        sizes=np.zeros(count, np.int64),
        stones=np.empty(count, np.int64),
    )


def new_pending(room: int, pits: int) -> Pending:
    return Pending(
        leaves=np.empty(room, _LEAF),
        paths=np.empty((room, MAX_DEPTH), _STEP),
        boards=np.empty((room, 2 * pits + 2), np.int64),
    )


@inlined
def find_or_add(graphs: Graphs, graph: int, own: Side, other: Side, lead: int) -> tuple[int, bool]:
    """The position's node, and whether it is new."""
    slots, nodes = graphs.slots[graph], graphs.nodes[graph]
    slot = first_slot(position_hash(own, other, lead), len(slots))
    while slots[slot] != NO_NODE:
        node = nodes[slots[slot]]
        if node.own == own and node.other == other and node.lead == lead:
            return int(slots[slot]), False
        slot = (slot + 1) & (len(slots) - 1)

    index = graphs.sizes[graph]
    graphs.sizes[graph] += 1
    slots[slot] = index
    node = nodes[index]
    node.own, node.other, node.lead = own, other, lead
    node.visits = 0
    node.last_simulation = 0
    node.is_pending = True
    return index, True
