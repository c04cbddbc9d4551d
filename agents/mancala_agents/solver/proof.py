"""The solver's inner search: can the mover secure at least so many of the stones in play?

What is secured depends on the pits alone, so positions that differ only in their stores share
their work. Threads may ask the same question together: each puts off the moves that another is
already searching (the ABDADA method). Most of the time goes in waiting for memory, so each thread
also takes turns between two such searches, its *lanes*: one works while the other's data arrives.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT, Estimator, estimate
from mancala_agents.solver import transpositions
from mancala_agents.solver.endgame import Table
from mancala_agents.solver.ranking import rank
from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import load_shared, prefetch, store_shared
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import occupied, stones_at, stones_on
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import MAX_PITS, MAX_STONES

STOPPED = -1
BUSY_SLOTS = 1 << 12
_LANES = 2
_GLANCE = 256  # Nodes between checks on whether a lane's work is still needed.
# Each move stores a stone, or brings one nearer to its store.
_LONGEST_GAME = MAX_STONES * (4 * MAX_PITS + 1)
_SHARED_ABOVE = 5  # Stones beyond the endgame table. Smaller searches are not worth sharing.
_WEIGHED_ABOVE = 13  # Likewise, for the time that the estimator takes.
_SURE, _FREE_TURN, _WEIGHED_FREE_TURN = 300, 512, 64  # What each adds to a move's promise.

_REMEMBERED, _PUT_OFF = 1 << 20, 1 << 21  # In a move's `order`, above all else that it weighs.

_FIELDS = "key", "stones", "goal", "count", "next", "action", "high", "nodes"
_NODE = np.dtype([(name, np.int64) for name in _FIELDS])
_MOVE = np.dtype(
    [("own", np.int64), ("other", np.int64), ("key", np.int64)]
    + [(name, np.int32) for name in ("gained", "left", "again", "action", "order", "reply")],
)


class Memory(NamedTuple):
    """What all threads share."""

    rules: Packed
    terms: Integers
    endgames: Table
    endgame_stones: int
    entries: Integers
    busy: Integers  # (BUSY_SLOTS,): keys that some thread is searching
    estimator: Estimator


class Stack(NamedTuple):
    """One thread's paths from the root."""

    nodes: NDArray[Any]  # (_LANES, depths)
    moves: NDArray[Any]  # (_LANES, depths, MAX_PITS)
    depths: Integers  # (_LANES,)


def new_stack() -> Stack:
    shape = _LANES, _LONGEST_GAME
    moves = np.empty((*shape, MAX_PITS), _MOVE)
    return Stack(np.empty(shape, _NODE), moves, np.empty(_LANES, np.int64))


@inlined
def _secured(option: Any, after: int) -> int:
    """What a move secures, given what the next player to move secures after it."""
    return int(option.gained + (after if option.again else option.left - after))


@inlined
def _list_moves(memory: Memory, own: int, other: int, stones: int, moves: NDArray[Any]) -> int:
    """Fill `moves`, and start fetching what is known about each."""
    pits, count = pit_count(memory.rules), 0
    playable = legal(memory.rules, own, other)
    for action in range(pits):
        moves[np.uint64(count)].action = action  # An illegal one is overwritten by the next.
        count += stones_at(playable, action)
    for index in range(count):
        option = moves[index]
        option.own, option.other, gained, given, again = move(
            memory.rules, own, other, option.action
        )
        option.gained, option.left, option.again = gained, stones - gained - given, again
        option.key = rank(memory.terms, pits, option.own, option.other)
        if option.left <= memory.endgame_stones:
            prefetch(memory.endgames, option.key)
        else:
            option.key = transpositions.key_of(memory.entries, option.key)
            prefetch(memory.entries, transpositions.bucket_of(memory.entries, option.key))
    return count


@inlined
def _promise(own: int, other: int, option: Any) -> int:
    """How soon to try a move. A search is short if its moves are good and also simplify the game.

    So go again, score, move a small pile, and leave the opponent few pits to choose from. The
    weights were tuned for the fewest nodes on positions of Kalah.
    """
    mine = option.own if option.again else option.other
    theirs = option.other if option.again else option.own
    scoring = 16 * option.gained - 6 * (option.gained > 1) - 4 * max(option.gained - 2, 0)
    choices = 4 * stones_on(occupied(mine)) - 8 * stones_on(occupied(theirs))
    crossing = 12 * (stones_on(theirs) > stones_on(other)) - 2 * stones_on(mine)
    pile = 4 * (option.action - stones_at(own, option.action))
    return int(_FREE_TURN * option.again + scoring + choices + crossing + pile)


@inlined
def _begin(
    memory: Memory, own: int, other: int, remembered: int, node: Any, moves: NDArray[Any]
) -> None:
    """Get a node ready for `_look_up`. `remembered` is an action that did well there, or -1."""
    node.count = _list_moves(memory, own, other, node.stones, moves)
    for index in range(node.count):
        option = moves[index]
        promise = _promise(own, other, option)
        option.order = 8 * promise + option.action + _REMEMBERED * (option.action == remembered)


@inlined
def _look_up(memory: Memory, node: Any, moves: NDArray[Any]) -> int:
    """Return a proved amount that reaches the goal, or else -1 and the moves left to search."""
    best = high = kept = 0  # `best` is 8 * the amount + its action.
    for index in range(node.count):
        option = moves[index]
        if option.left <= memory.endgame_stones:
            least = most = (memory.endgames[np.uint64(option.key)] + option.left) >> 1
        else:
            entry = transpositions.probe(memory.entries, option.key)
            least, most = transpositions.least(entry), min(transpositions.most(entry), option.left)
            option.reply = transpositions.best_action(entry)
        one, two = _secured(option, least), _secured(option, most)
        best = max(best, 8 * min(one, two) + option.action)
        hopeful = max(one, two) >= node.goal
        high = max(high, 0 if hopeful else max(one, two))
        moves[np.uint64(kept)] = option
        kept += hopeful
    node.count, node.high, node.action = kept, high, best & 7
    return best >> 3 if best >> 3 >= node.goal else -1


@inlined
def _weigh(memory: Memory, node: Any, moves: NDArray[Any]) -> None:
    """Bring forward the moves that the estimator expects to reach the goal."""
    for index in range(node.count):
        option = moves[index]
        value, doubt = estimate(memory.rules, memory.estimator, option.own, option.other)
        # Twice the stones that the move should secure, beyond those that fall just short.
        spare = (2 * (option.gained - node.goal) + option.left + 1) * UNIT
        spare += value if option.again else -value
        surety = _SURE * spare // (abs(spare) + 2 * doubt + UNIT)
        option.order += 8 * (surety + (_WEIGHED_FREE_TURN - _FREE_TURN) * option.again)


@inlined
def _busy_slot(option: Any) -> int:
    return int(option.key >> 20) & (BUSY_SLOTS - 1)


@inlined
def _pick(memory: Memory, node: Any, moves: NDArray[Any], first: bool) -> int:
    """The index of the most promising move not yet searched, which no one else has begun.

    Everyone searches a node's `first` move, as that usually settles it.
    """
    while True:
        best = 8 * moves[0].order
        for index in range(1, node.count):
            best = max(best, 8 * moves[index].order + index)
        option = moves[best & 7]
        put_off = option.order < -_PUT_OFF // 4
        if first or put_off or node.stones <= memory.endgame_stones + _SHARED_ABOVE:
            return int(best & 7)
        if load_shared(memory.busy, _busy_slot(option)) != option.key:
            store_shared(memory.busy, _busy_slot(option), option.key)
            return int(best & 7)
        option.order -= _PUT_OFF


@inlined
def _overtaken(memory: Memory, nodes: NDArray[Any], depth: int) -> tuple[int, int]:
    """The first node on the path that someone else has settled, and what it secures; or -1s."""
    for above in range(depth):
        node = nodes[above]
        entry = transpositions.probe(memory.entries, node.key)
        if transpositions.least(entry) >= node.goal or transpositions.most(entry) < node.goal:
            node.count, node.action, node.high = 0, 0, transpositions.most(entry)
            return above, transpositions.least(entry)
    return -1, -1


@kernel
def prove(
    memory: Memory,
    own: int,
    other: int,
    goal: int,
    stack: Stack,
    most_nodes: int,
    stop: Flag,
) -> tuple[int, int]:
    """Return a lower bound that reaches `goal`, an upper bound short of it, or `STOPPED`.

    With it comes the number of nodes visited.
    """
    stones = stones_on(own) + stones_on(other)
    key = rank(memory.terms, pit_count(memory.rules), own, other)
    if stones <= memory.endgame_stones:
        return int(memory.endgames[key] + stones) >> 1, 0
    key = transpositions.key_of(memory.entries, key)
    remembered = transpositions.best_action(transpositions.probe(memory.entries, key))
    visited = 0
    for lane in range(_LANES):
        node = stack.nodes[lane, 0]
        node.key, node.stones, node.goal, node.nodes = key, stones, goal, 0
        stack.depths[lane] = 0
        _begin(memory, own, other, remembered, node, stack.moves[lane, 0])
    while visited < most_nodes and not load_shared(stop, 0):
        lane = visited % _LANES
        nodes, moves, depth = stack.nodes[lane], stack.moves[lane], stack.depths[lane]
        visited += 1
        result, first = _look_up(memory, nodes[depth], moves[depth]), True
        if visited % _GLANCE < _LANES:
            above, secured = _overtaken(memory, nodes, depth)
            if above >= 0:
                depth, result = above, secured
        node = nodes[depth]
        while result >= node.goal or node.count == 0:  # The node is settled: tell its parent.
            reached = result >= node.goal
            result = result if reached else node.high
            low, high = result if reached else 0, node.stones if reached else result
            effort = visited - node.nodes
            transpositions.store(memory.entries, node.key, low, high, node.action, effort)
            if depth == 0:
                return result, visited
            depth, first = depth - 1, False
            node = nodes[depth]
            option = moves[depth, node.next]
            shared = node.stones > memory.endgame_stones + _SHARED_ABOVE
            if shared and load_shared(memory.busy, _busy_slot(option)) == option.key:
                store_shared(memory.busy, _busy_slot(option), 0)
            result, node.action = _secured(option, result), option.action
            node.high, node.count = max(node.high, result), node.count - 1
            moves[depth, node.next] = moves[depth, node.count]
        if depth + 1 == len(nodes):  # Only a user's game can last so long.
            break
        is_large = node.stones > memory.endgame_stones + _WEIGHED_ABOVE
        if first and is_large and node.count > 1 and len(memory.estimator.rows):
            _weigh(memory, node, moves[depth])
        node.next = _pick(memory, node, moves[depth], first)
        option = moves[depth, node.next]
        own, other, key, stones = option.own, option.other, option.key, option.left
        goal, remembered = node.goal - option.gained, option.reply
        goal = goal if option.again else option.left - goal + 1
        stack.depths[lane] = depth + 1
        node = nodes[depth + 1]
        node.key, node.stones, node.goal, node.nodes = key, stones, goal, visited
        _begin(memory, own, other, remembered, node, moves[depth + 1])
    return STOPPED, visited
