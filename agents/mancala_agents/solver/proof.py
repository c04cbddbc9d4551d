"""The solver's inner search: can the mover secure at least so many of the stones in play?

What is secured depends on the pits alone, so positions that differ only in their stores share
their work. Threads may ask the same question together: each puts off the moves that another is
already searching (the ABDADA method).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver import transpositions
from mancala_agents.solver.ranking import rank
from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import load_shared, prefetch, store_shared
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import stones_at, stones_on
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import MAX_PITS, MAX_STONES

STOPPED = -1
BUSY_SLOTS = 1 << 12
# Each move stores a stone, or brings one nearer to its store.
_LONGEST_GAME = MAX_STONES * (4 * MAX_PITS + 1)
_SHARED_ABOVE = 5  # Stones beyond the endgame table. Smaller searches are not worth sharing.

_NODE = np.dtype(
    [(name, np.int64) for name in ("key", "stones", "goal", "count", "next", "high", "nodes")]
)
_MOVE = np.dtype(
    [("own", np.int64), ("other", np.int64), ("key", np.int64)]
    + [(name, np.int16) for name in ("gained", "left", "again", "action", "order", "put_off")],
    align=True,
)


class Memory(NamedTuple):
    """What all threads share."""

    rules: Packed
    terms: Integers
    endgames: NDArray[np.uint8]
    endgame_stones: int
    entries: Integers
    busy: Integers  # (BUSY_SLOTS,): keys that some thread is searching


def new_stack() -> tuple[NDArray[Any], NDArray[Any]]:
    return np.empty(_LONGEST_GAME, _NODE), np.empty((_LONGEST_GAME, MAX_PITS), _MOVE)


@inlined
def _secured(option: Any, after: int) -> int:
    """What a move secures, given what the next player to move secures after it."""
    return int(option.gained + (after if option.again else option.left - after))


@inlined
def _list_moves(memory: Memory, own: int, other: int, stones: int, moves: NDArray[Any]) -> int:
    """Fill `moves`, and start fetching what is known about each."""
    pits, count = pit_count(memory.rules), 0
    playable = legal(memory.rules, own, other)
    for action in range(pits - 1, -1, -1):
        if stones_at(playable, action) == 0:
            continue
        option = moves[count]
        count += 1
        option.own, option.other, gained, given, again = move(memory.rules, own, other, action)
        option.gained, option.left, option.again = gained, stones - gained - given, again
        option.action, option.put_off = action, 0
        option.order = 512 * again + gained - given
        option.key = rank(memory.terms, pits, option.own, option.other)
        if option.left <= memory.endgame_stones:
            prefetch(memory.endgames, option.key)
        else:
            option.key = transpositions.key_of(memory.entries, option.key)
            prefetch(memory.entries, transpositions.bucket_of(memory.entries, option.key))
    return count


@inlined
def _open(memory: Memory, own: int, other: int, node: Any, moves: NDArray[Any]) -> int:
    """Return a proved amount that reaches the goal, or else -1 and the moves left to search."""
    count = _list_moves(memory, own, other, node.stones, moves)
    remembered = transpositions.best_action(transpositions.probe(memory.entries, node.key))
    node.count = node.next = node.high = 0
    for index in range(count):
        option = moves[index]
        if option.left <= memory.endgame_stones:
            low = high = _secured(option, int(memory.endgames[option.key]))
        else:
            entry = transpositions.probe(memory.entries, option.key)
            one = _secured(option, transpositions.least(entry))
            two = _secured(option, min(transpositions.most(entry), option.left))
            low, high = min(one, two), max(one, two)
        if low >= node.goal:
            node.next = index
            return low
        if high < node.goal:
            node.high = max(node.high, high)
        else:
            if option.action == remembered:
                option.order = 1024
            moves[node.count] = option
            node.count += 1
    return -1


@inlined
def _pick(memory: Memory, node: Any, moves: NDArray[Any], shared: bool) -> int:
    """The index of the most promising move not yet searched."""
    while True:
        best = 0
        for index in range(1, node.count):
            if moves[index].order > moves[best].order:
                best = index
        option = moves[best]
        slot = (option.key >> 20) & (BUSY_SLOTS - 1)
        if not shared or node.next < 0 or option.put_off:
            return best
        if load_shared(memory.busy, slot) != option.key:
            store_shared(memory.busy, slot, option.key)
            return best
        option.put_off = 1
        option.order -= 2048


@kernel
def prove(
    memory: Memory,
    own: int,
    other: int,
    goal: int,
    nodes: NDArray[Any],
    moves: NDArray[Any],
    stop: Flag,
) -> int:
    """Return a lower bound that reaches `goal`, an upper bound short of it, or `STOPPED`."""
    stones = stones_on(own) + stones_on(other)
    key = rank(memory.terms, pit_count(memory.rules), own, other)
    if stones <= memory.endgame_stones:
        return int(memory.endgames[key])
    key = transpositions.key_of(memory.entries, key)
    depth = visited = 0
    while not load_shared(stop, 0):
        node = nodes[depth]
        node.key, node.stones, node.goal, node.nodes = key, stones, goal, visited
        visited += 1
        result = _open(memory, own, other, node, moves[depth])
        if result < 0:
            node.next = -1
        while result >= node.goal or node.count == 0:  # The node is settled: tell its parent.
            effort = visited - node.nodes
            if result >= node.goal:
                action = moves[depth, node.next].action
                transpositions.store(memory.entries, node.key, result, node.stones, action, effort)
            else:
                result = node.high
                transpositions.store(memory.entries, node.key, 0, result, 0, effort)
            if depth == 0:
                return result
            depth -= 1
            node = nodes[depth]
            option = moves[depth, node.next]
            if node.stones > memory.endgame_stones + _SHARED_ABOVE:
                slot = (option.key >> 20) & (BUSY_SLOTS - 1)
                if load_shared(memory.busy, slot) == option.key:
                    store_shared(memory.busy, slot, 0)
            result = _secured(option, result)
            if result < node.goal:
                node.high = max(node.high, result)
                node.count -= 1
                for index in range(node.next, node.count):
                    moves[depth, index] = moves[depth, index + 1]
        shared = node.stones > memory.endgame_stones + _SHARED_ABOVE
        node.next = _pick(memory, node, moves[depth], shared)
        option = moves[depth, node.next]
        own, other, key, stones = option.own, option.other, option.key, option.left
        goal = node.goal - option.gained
        if not option.again:
            goal = option.left - goal + 1
        depth += 1
    return STOPPED
