"""The kernels of `master`'s search: alpha-beta that asks the estimator about every position.

A move gets less depth the further its estimate lies outside the window of values that matter, so
hopeless and overwhelming lines end early. Values are margins in `UNIT`s, for the player to move.
Nothing here counts as proved.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT, Estimator, estimate
from mancala_agents.solver import endgame
from mancala_agents.solver.ranking import terms
from mancala_env.arrays import Integers
from mancala_env.compiled.hashing import position_key
from mancala_env.compiled.intrinsics import load_shared, prefetch, store_shared
from mancala_env.compiled.jit import as_variable, inlined, kernel
from mancala_env.compiled.sides import stones_at, stones_on
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import (
    Packed,
    leftovers,
    legal,
    move,
    pit_count,
    repetition_takes_leftovers,
)
from mancala_env.game.rules import MAX_PITS, Rules, can_cycle, packed

PLY = 16
"""The depth that an ordinary move uses up."""
MOST_DEPTH = 2047
INFINITY = 30_000
NO_LIMIT = 1 << 62

_FREE_TURN, _ONLY_MOVE = 6, 8  # The depth that the one uses up, and that the other gives back.
_PER_DOUBT = 14  # The depth lost for each likely error by which an estimate misses the window.
_LEAST_DOUBT = UNIT // 2
_FIRST_WINDOW = UNIT // 4
_LONGEST_LINE = 256
_SURELY_SEARCHED = 4  # Moves from the root, within which no stored value hides a repetition.
_AT_LEAST, _AT_MOST = 1, 2  # What a stored value says. Both make it exact.
_REMEMBERED, _ASSESSED = 4096, -2 * INFINITY  # In a move's `order`.
_EXACT = -1  # In place of a doubt.

_POSITION = "own", "other", "lead", "quiet", "key"  # `quiet` counts moves since the last score.
_NODE_FIELDS = "seat", "depth", "floor", "alpha", "beta", "best", "action", "count", "next", "echo"
_NODE = np.dtype([(name, np.int64) for name in _POSITION + _NODE_FIELDS])
_MOVE = np.dtype(
    [(name, np.int64) for name in (*_POSITION, "sign", "action", "order", "guess", "doubt")]
)


class Memory(NamedTuple):
    """What all threads share, and what lasts from move to move. Entries leave out the stores."""

    rules: Packed
    estimator: Estimator
    terms: Integers
    endgames: endgame.Table
    endgame_stones: int
    cycles: bool
    results: Integers  # bits 0-15 value | 16-19 action + 1 | 20-21 kind | 22-32 depth | tag
    estimates: Integers  # bits 0-15 value | 16-23 doubt | tag


class Stack(NamedTuple):
    """One thread's line of play. It starts with the game's positions since the last score."""

    nodes: NDArray[Any]  # (length,)
    moves: NDArray[Any]  # (length, MAX_PITS)
    visited: Integers  # (1,)


def new_memory(rules: Rules, estimator: Estimator, endgame_stones: int, bits: int) -> Memory:
    """With room for `2 ** bits` results."""
    # Unlike `zeros`, `full` takes its pages now, and not on a player's clock.
    tables = (np.full(size, 0, np.int64) for size in (1 << bits, 1 << bits - 2))
    endgames = terms(rules.pits), endgame.load(rules, endgame_stones), endgame_stones
    return Memory(packed(rules), estimator, *endgames, can_cycle(rules), *tables)


def new_stack(history: int) -> Stack:
    length = history + _LONGEST_LINE + 1
    return Stack(
        np.empty(length, _NODE), np.empty((length, MAX_PITS), _MOVE), np.zeros(1, np.int64)
    )


@kernel
def place(stack: Stack, at: int, own: int, other: int, lead: int, seat: int) -> None:
    """Put a position of the game on the stack. No score may lie between it and those before."""
    node = stack.nodes[at]
    node.own, node.other, node.lead, node.seat = own, other, lead * UNIT, seat
    node.quiet, node.key = at, position_key(own, other)


@inlined
def earlier(nodes: NDArray[Any], first: int, end: int, own: int, other: int, seat: int) -> int:
    """Where the position stands among these nodes, or -1."""
    for at in range(first, end):
        if nodes[at].own == own and nodes[at].other == other and nodes[at].seat == seat:
            return at
    return -1


@inlined
def _result_for(memory: Memory, key: int) -> int:
    entry = load_shared(memory.results, key & (len(memory.results) - 1))
    return int(entry) if (entry ^ key) >> 33 == 0 else 0


@inlined
def _remember(memory: Memory, node: Any, at: int) -> None:
    """A value that rests on repeating a position from before the node is not the node's own."""
    kind = _AT_LEAST * (node.best > node.floor) + _AT_MOST * (node.best < node.beta)
    entry = (
        node.key >> 33 << 33 | min(node.depth, MOST_DEPTH) << 22 | kind * (node.echo >= at) << 20
    )
    entry |= (node.action + 1) << 16 | (node.best - node.lead + 32768)
    store_shared(memory.results, node.key & (len(memory.results) - 1), entry)


@inlined
def _open(memory: Memory, stack: Stack, at: int, depth: int, alpha: int, beta: int) -> None:
    """List a node's moves, and start fetching what is known about each."""
    node, rules = stack.nodes[at], memory.rules
    node.floor, node.alpha, node.beta, node.best, node.echo = alpha, alpha, beta, -INFINITY, at
    node.action = ((_result_for(memory, node.key) >> 16) & 15) - 1
    playable, count = legal(rules, node.own, node.other), 0
    for action in range(pit_count(rules) - 1, -1, -1):
        if stones_at(playable, action):
            option = stack.moves[at, count]
            option.own, option.other, gained, given, again = move(
                rules, node.own, node.other, action
            )
            option.sign, option.action = 2 * again - 1, action
            option.lead = option.sign * (node.lead + (gained - given) * UNIT)
            option.quiet = 0 if gained + given else node.quiet + 1
            option.key = position_key(option.own, option.other)
            option.order = _REMEMBERED * (action == node.action) + 64 * again + gained - given
            prefetch(memory.results, option.key & (len(memory.results) - 1))
            prefetch(memory.estimates, option.key & (len(memory.estimates) - 1))
            count += 1
    node.count, node.depth = count, depth + _ONLY_MOVE * (count == 1)


@inlined
def _estimate(memory: Memory, option: Any) -> tuple[int, int]:
    slot = option.key & (len(memory.estimates) - 1)
    entry = load_shared(memory.estimates, slot)
    if (entry ^ option.key) >> 24 == 0:
        return (entry & 65535) - 32768, (entry >> 16) & 255
    value, doubt = estimate(memory.rules, memory.estimator, option.own, option.other)
    store_shared(memory.estimates, slot, option.key >> 24 << 24 | doubt << 16 | (value + 32768))
    return value, doubt


@inlined
def _assess(memory: Memory, nodes: NDArray[Any], at: int, option: Any) -> None:
    """Give a move its guess, for the player who makes it, and the doubt about that."""
    node, rules, own, other = nodes[at], memory.rules, option.own, option.other
    first, seat = at + 1 - option.quiet * memory.cycles, node.seat * option.sign
    value, option.doubt = 0, _EXACT
    echo = earlier(nodes, first, at + 1, own, other, seat)
    if echo >= 0:
        node.echo = min(node.echo, echo)
        if repetition_takes_leftovers(rules):
            kept, given = leftovers(rules, own, other)
            value = (kept - given) * UNIT
    elif stones_on(own) + stones_on(other) <= memory.endgame_stones:
        value = endgame.margin(rules, memory.terms, memory.endgames, own, other) * UNIT
    else:
        value, option.doubt = _estimate(memory, option)
    option.guess = option.sign * (option.lead + value)


@inlined
def _depth_for(memory: Memory, node: Any, option: Any, may_recall: bool) -> int:
    """How deep to search after a move. At 0 or less, its guess stands."""
    if option.doubt == _EXACT:
        return 0
    entry = _result_for(memory, option.key) if may_recall else 0
    value = option.sign * (option.lead + (entry & 65535) - 32768)
    at_least = (entry >> 20) & (_AT_LEAST if option.sign > 0 else _AT_MOST) != 0
    at_most = (entry >> 20) & (_AT_MOST if option.sign > 0 else _AT_LEAST) != 0
    if (at_least and value > option.guess) or (at_most and value < option.guess):
        option.guess = value
    miss = max(node.alpha - option.guess, option.guess - node.beta, 0)
    depth = node.depth - (_FREE_TURN if option.sign > 0 else PLY)
    depth -= int(np.float32(_PER_DOUBT * miss) / np.float32(option.doubt + _LEAST_DOUBT))
    settled = (at_least and (at_most or value >= node.beta)) or (at_most and value <= node.alpha)
    if settled and (entry >> 22) & MOST_DEPTH >= depth:
        option.guess = value
        return 0
    return int(depth)


@inlined
def _take(node: Any, moves: NDArray[Any], value: int) -> None:
    """Count the value of the move in hand, and strike it from the list."""
    if value > node.alpha:
        node.alpha, node.action = value, moves[node.next].action
    node.best, node.count = max(node.best, value), node.count - 1
    moves[node.next] = moves[node.count]


@kernel
def search(
    memory: Memory,
    stack: Stack,
    root: int,
    depth: int,
    alpha: int,
    beta: int,
    most: int,
    stop: Flag,
) -> int:
    """The root's value, which is only a bound outside the window. Its node holds the best action.

    Returns `INFINITY` if stopped, or once the stack has visited `most` positions.
    """
    nodes, at = stack.nodes, root
    _open(memory, stack, at, depth, alpha, beta)
    while True:
        node, moves = nodes[at], stack.moves[at]
        if node.count == 0 or node.best >= node.beta:
            _remember(memory, node, at)
            if at == root:
                return int(node.best)
            if stack.visited[0] >= most or load_shared(stop, 0):
                return INFINITY
            at -= 1
            nodes[at].echo = min(nodes[at].echo, node.echo)
            _take(nodes[at], stack.moves[at], nodes[at].seat * node.seat * node.best)
            continue
        first = 0
        for index in range(1, node.count):
            first = index if moves[index].order > moves[first].order else first
        node.next, option = first, moves[first]
        is_new = option.order > _ASSESSED // 2
        if is_new:
            stack.visited[0] += 1
            _assess(memory, nodes, at, option)
        may_repeat = memory.cycles and option.quiet > at and at - root < _SURELY_SEARCHED
        depth = _depth_for(memory, node, option, not may_repeat)
        if depth <= 0 or at - root == _LONGEST_LINE:
            _take(node, moves, option.guess)
        elif is_new and option.action != node.action and node.count > 1:
            option.order = _ASSESSED + option.guess  # It waits until all can be compared.
        else:
            at += 1
            child = nodes[at]
            child.own, child.other, child.lead = option.own, option.other, option.lead
            child.quiet, child.key, child.seat = option.quiet, option.key, node.seat * option.sign
            low, high = (node.alpha, node.beta) if option.sign > 0 else (-node.beta, -node.alpha)
            _open(memory, stack, at, depth, low, high)


@kernel
def deepen(
    memory: Memory, stack: Stack, root: int, depth: int, most: int, stop: Flag
) -> tuple[int, int, int]:
    """Search ever deeper, each time in a narrow window around the last value.

    Returns the last depth that was finished, its value, and the best action so far.
    """
    done, wide, ever = as_variable(0), as_variable(INFINITY), as_variable(NO_LIMIT)
    value = search(memory, stack, root, done - PLY, -wide, wide, ever, stop)
    action, reach = stack.nodes[root].action, _FIRST_WINDOW
    alpha, beta = value - reach, value + reach
    while depth <= MOST_DEPTH and stack.visited[0] < most:
        found = search(memory, stack, root, depth, alpha, beta, most, stop)
        action = stack.nodes[root].action
        if found == INFINITY:
            break
        if alpha < found < beta:
            done, value, depth, reach = depth, found, depth + 2 * PLY, _FIRST_WINDOW
            alpha, beta = value - reach, value + reach
        else:
            reach *= 2
            alpha, beta = max(min(alpha, found - reach), -wide), min(max(beta, found + reach), wide)
    return int(done), value, action
