"""Alpha-beta search on the store difference. Every move is a ply, free turns too."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance, threads
from mancala_env.compiled.dispatchers import bind
from mancala_env.compiled.intrinsics import load_shared
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import pits_in, stones_at
from mancala_env.game.boards import OTHER, OWN, pack
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import MAX_PITS, Rules, packed

MAX_DEPTH = 64
_INFINITY = 10_000
_BRIEF_NODES = 20_000

_NODE = np.dtype([(name, np.int64) for name in ("alpha", "beta", "best", "count", "next")])
_MOVE = np.dtype([(name, np.int64) for name in ("own", "other", "gain", "again")])


class AlphaBetaAgent:
    """Searches to `depth` or, given `seconds` a move, as deep as that allows. Ties go by chance."""

    def __init__(self, rules: Rules, depth: int, seconds: float | None = None) -> None:
        self.rules = rules
        self._depth, self._seconds = depth, seconds
        batch = np.empty((0, 2), np.int64), np.empty(0), np.empty(0, np.int64)
        examples = depth, *batch, *_new_stack(1), threads.new_flag()
        self._choose = bind(_choose, (packed(rules),), examples)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        return self.act_on_sides(pack(boards, self.rules), rng)

    def act_on_sides(self, positions: Integers, rng: np.random.Generator) -> Integers:
        """For the environments, whose games are packed already and need no checks."""
        count = len(positions)
        draws, actions = rng.random(count), np.empty(count, np.int64)
        if self._seconds is None and count * 3**self._depth < _BRIEF_NODES:
            stack = _new_stack(self._depth)
            self._choose(self._depth, positions, draws, actions, *stack, threads.new_flag())
        else:
            self._search_on_threads(positions, draws, actions)
        return actions

    def _search_on_threads(
        self, positions: Integers, draws: NDArray[np.float64], actions: Integers
    ) -> None:
        def search(depth: int, rows: slice, stop: threads.Flag) -> bool:
            batch = positions[rows], draws[rows], actions[rows]
            unsettled: bool = self._choose(depth, *batch, *_new_stack(depth), stop)
            return unsettled

        def deepen(row: int, stop: threads.Flag) -> None:
            for depth in range(2, self._depth + 1):
                if not search(depth, slice(row, row + 1), stop):
                    break

        if self._seconds is None:
            threads.run_rows(partial(search, self._depth), len(positions), brief=False)
            return
        search(1, slice(None), threads.new_flag())
        for first in range(0, len(positions), threads.count()):
            stop = threads.new_flag()
            rows = range(len(positions))[first : first + threads.count()]
            threads.run([partial(deepen, row, stop) for row in rows], stop, self._seconds)


def _new_stack(depth: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """A node for each ply, and its moves."""
    return np.empty(depth, _NODE), np.empty((depth, MAX_PITS), _MOVE)


def action_estimates(rules: Rules, own: int, other: int, depth: int) -> dict[int, int]:
    """How far each action moves the store difference at a shallow depth."""
    stack = _new_stack(depth)
    window, stop = -_INFINITY, threads.new_flag()
    return {
        action: _action_value(packed(rules), own, other, action, depth, window, *stack, stop)[0]
        for action in pits_in(legal(packed(rules), own, other))
    }


def estimates(rules: Rules, positions: Integers, depth: int) -> Integers:
    """How far each position's mover can shift the store difference at a depth; 0 if it is over."""
    values = np.empty(len(positions), np.int64)

    def search(rows: slice, stop: threads.Flag) -> None:
        stack = _new_stack(depth)
        _estimate(packed(rules), depth, positions[rows], values[rows], *stack, stop)

    threads.run_rows(search, len(positions), brief=len(positions) * 3**depth < _BRIEF_NODES)
    return values


@kernel
def _estimate(
    rules: Packed,
    depth: int,
    positions: Integers,
    values: Integers,
    nodes: NDArray[Any],
    moves: NDArray[Any],
    stop: threads.Flag,
) -> None:
    for row in range(len(positions)):
        own, other = positions[row, OWN], positions[row, OTHER]
        best = -_INFINITY if own else 0
        for action in range(pit_count(rules) - 1, -1, -1):
            if own and stones_at(legal(rules, own, other), action):
                value, _ = _action_value(rules, own, other, action, depth, best, nodes, moves, stop)
                best = max(best, value)
        values[row] = best


@kernel
def _choose(
    rules: Packed,
    depth: int,
    positions: Integers,
    draws: NDArray[np.float64],
    actions: Integers,
    nodes: NDArray[Any],
    moves: NDArray[Any],
    stop: threads.Flag,
) -> bool:
    """Write an action for each finished search. Returns whether more depth could change one."""
    unsettled = False
    for row in range(len(positions)):
        own, other = positions[row, OWN], positions[row, OTHER]
        stream = chance.seed_from(draws[row])
        best, choice, untried = -_INFINITY, 0, legal(rules, own, other)
        while untried:  # In a random order, the first best move is a fair pick among the ties.
            stream, action = chance.random_action(stream, untried)
            untried &= ~(255 << (8 * action))
            if untried == 0 and best == -_INFINITY:
                choice = action  # The only move.
                break
            value, cut_short = _action_value(
                rules, own, other, action, depth, best, nodes, moves, stop
            )
            unsettled |= cut_short
            if value > best:
                best, choice = value, action
        if load_shared(stop, 0):
            return False
        actions[row] = choice
    return unsettled


@inlined
def _list_moves(rules: Packed, own: int, other: int, moves: NDArray[Any]) -> int:
    """Free turns first, then the largest gain, then nearest to the store."""
    count, playable = 0, legal(rules, own, other)
    for action in range(pit_count(rules) - 1, -1, -1):
        if stones_at(playable, action):
            next_own, next_other, gained, given, again = move(rules, own, other, action)
            order, slot = 1024 * again + gained - given, count
            while slot and 1024 * moves[slot - 1].again + moves[slot - 1].gain < order:
                moves[slot] = moves[slot - 1]
                slot -= 1
            option = moves[slot]
            option.own, option.other = next_own, next_other
            option.gain, option.again = gained - given, again
            count += 1
    return count


@inlined
def _largest_gain(rules: Packed, own: int, other: int, enough: int) -> int:
    best, playable = -_INFINITY, legal(rules, own, other)
    for action in range(pit_count(rules) - 1, -1, -1):
        if stones_at(playable, action):
            _, _, gained, given, _ = move(rules, own, other, action)
            best = max(best, gained - given)
            if best >= enough:
                break
    return best


@kernel
def _action_value(
    rules: Packed,
    own: int,
    other: int,
    action: int,
    depth: int,
    alpha: int,
    nodes: NDArray[Any],
    moves: NDArray[Any],
    stop: threads.Flag,
) -> tuple[int, bool]:
    """The action's value, exact if above `alpha`, and whether the depth cut any line short.

    Values count from each node on, for its mover, so a window shifts by a move's gain.
    """
    node, option = nodes[0], moves[0, 0]
    node.alpha, node.beta, node.best, node.count, node.next = alpha, _INFINITY, -_INFINITY, 1, 0
    option.own, option.other, gained, given, option.again = move(rules, own, other, action)
    option.gain = gained - given
    ply, cut_short = 0, False
    while not load_shared(stop, 0):
        node = nodes[ply]
        option = moves[ply, node.next]
        low, high = max(node.alpha, node.best) - option.gain, node.beta - option.gain
        if not option.again:
            low, high = -high, -low
        if option.own and depth - ply > 2:
            ply += 1
            node = nodes[ply]
            node.alpha, node.beta, node.best, node.next = low, high, -_INFINITY, 0
            node.count = _list_moves(rules, option.own, option.other, moves[ply])
            continue
        value = 0
        if option.own:
            cut_short = True
            if depth - ply == 2:
                value = _largest_gain(rules, option.own, option.other, high)
        while True:
            node = nodes[ply]
            option = moves[ply, node.next]
            node.best = max(node.best, option.gain + (value if option.again else -value))
            node.next += 1
            if node.next < node.count and node.best < node.beta:
                break
            if ply == 0:
                return node.best, cut_short
            value = node.best
            ply -= 1
    return 0, cut_short
