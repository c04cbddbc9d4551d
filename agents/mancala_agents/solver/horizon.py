"""Search beyond the endgame table, where play can cycle.

One player, the *attacker*, tries to force a margin within so many moves. A line that is still open
at that horizon counts against them, so whatever they do force is true of the position itself,
however it was reached. A value is exact once each player has forced their side of it.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver import endgame, provers
from mancala_agents.solver.bounds import Bounds, Unproved
from mancala_agents.solver.proof import STOPPED, Memory
from mancala_env.compiled import threads
from mancala_env.compiled.hashing import position_hash
from mancala_env.compiled.intrinsics import load_shared, shift_right
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import stones_at, stones_on
from mancala_env.game.kernels import legal, move, pit_count

UNTIMED_NODES = 20_000_000
"""With no time limit, a search gives up after this many nodes, which take a few seconds."""

_DEEPEST = 100
_FORCED = _DEEPEST + 1  # In place of the depth at which the attacker failed.
_SLOT_BITS = 18
_OPEN = 2  # Beside 0 and 1 for whether the mover reaches the goal.
_FIELDS = "own", "other", "goal", "attacks", "depth", "untried", "again"
_NODE = np.dtype([(name, np.int64) for name in _FIELDS])
_ANSWER = np.dtype([(name, np.int64) for name in ("own", "other", "question", "depth")])


class Search:
    """One job's search. It runs on one thread, and remembers its answers between questions."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._look_up = memory, provers.table(memory)
        self._nodes_left = UNTIMED_NODES

    @cached_property
    def _arrays(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return np.zeros(1 << _SLOT_BITS, _ANSWER), np.empty(_DEEPEST + 1, _NODE)

    def prove(self, deadline: float | None, own: int, other: int, goal: int) -> int:
        """A `Prover` that looks ever deeper."""
        with suppress(Unproved):
            return self._look_up(own, other, goal)
        results = []

        def try_depth(depth: int, stop: threads.Flag) -> bool:
            with suppress(Unproved):
                results.append(self.prove_within(depth, stop, own, other, goal))
            return bool(results)

        self._deepen(try_depth, deadline)
        if not results:
            raise Unproved
        return results[0]

    def narrow(self, wanted: Sequence[Bounds], deadline: float | None) -> None:
        """Move both ends of all the bounds inwards, as far as each depth in turn allows."""
        for bounds in wanted:
            with suppress(Unproved):
                bounds.solve(self._look_up)

        def try_depth(depth: int, stop: threads.Flag) -> bool:
            prove = partial(self.prove_within, depth, stop)
            for bounds in wanted:
                with suppress(Unproved):
                    while not bounds.exact:
                        bounds.reaches(bounds.low + 1, prove)
                with suppress(Unproved):
                    while not bounds.exact:
                        bounds.reaches(bounds.high, prove)
            return all(bounds.exact for bounds in wanted)

        if not all(bounds.exact for bounds in wanted):
            self._deepen(try_depth, deadline)

    def prove_within(self, depth: int, stop: threads.Flag, own: int, other: int, goal: int) -> int:
        for attacks in (1, 0):
            question = own, other, goal, attacks, depth
            reached, nodes = _search(self._memory, *question, *self._arrays, self._nodes_left, stop)
            self._nodes_left -= nodes
            if reached == attacks:
                return goal if reached else goal - 1
        raise Unproved

    def _deepen(self, done: Callable[[int, threads.Flag], bool], deadline: float | None) -> None:
        stop, left = threads.new_flag(), None if deadline is None else deadline - time.monotonic()
        if deadline is not None:
            self._nodes_left = provers.NO_LIMIT

        def job() -> None:
            for depth in range(2, _DEEPEST + 1, 2):
                if stop[0] or self._nodes_left <= 0 or done(depth, stop):
                    return

        threads.run([job], stop, left)


@inlined
def _answer_to(node: Any, answers: NDArray[Any]) -> Any:
    hashed = position_hash(node.own, node.other, _question(node))
    return answers[shift_right(hashed, 64 - _SLOT_BITS)]


@inlined
def _question(node: Any) -> int:
    return int(2 * node.goal + node.attacks)


@inlined
def _known(memory: Memory, node: Any, answers: NDArray[Any]) -> int:
    """Whether the mover reaches the goal, or `_OPEN` if that takes a search."""
    stones = stones_on(node.own) + stones_on(node.other)
    if not -stones < node.goal <= stones:
        return int(node.goal <= -stones)
    if stones <= memory.endgame_stones:
        value = endgame.margin(memory.rules, memory.terms, memory.endgames, node.own, node.other)
        return int(value >= node.goal)
    answer, failed_at = _answer_to(node, answers), 0
    if (answer.own, answer.other, answer.question) == (node.own, node.other, _question(node)):
        failed_at = answer.depth
    if failed_at == _FORCED:
        return int(node.attacks)
    return int(1 - node.attacks) if failed_at >= node.depth else _OPEN


@inlined
def _descend(memory: Memory, node: Any, child: Any) -> None:
    """Play the untried move that gains the most."""
    best, choice = -1000, 0
    for action in range(pit_count(memory.rules)):
        if stones_at(node.untried, action):
            own, other, gained, given, again = move(memory.rules, node.own, node.other, action)
            if gained - given >= best:
                best, choice = gained - given, action
                child.own, child.other, node.again = own, other, again
    node.untried &= ~(255 << (8 * choice))
    child.goal = node.goal - best if node.again else best - node.goal + 1
    child.attacks, child.depth = node.attacks == node.again, node.depth - 1


@kernel
def _search(
    memory: Memory,
    own: int,
    other: int,
    goal: int,
    attacks: int,
    depth: int,
    answers: NDArray[Any],
    nodes: NDArray[Any],
    most_nodes: int,
    stop: threads.Flag,
) -> tuple[int, int]:
    """Return whether the mover reaches the goal (or `STOPPED`), and the nodes visited."""
    node, ply, visited = nodes[0], 0, 0
    node.own, node.other, node.goal, node.attacks, node.depth = own, other, goal, attacks, depth
    while visited < most_nodes and not load_shared(stop, 0):
        node, visited = nodes[ply], visited + 1
        reached = _known(memory, node, answers)
        if reached == _OPEN:
            node.untried = legal(memory.rules, node.own, node.other)
        while reached != _OPEN:
            if ply == 0:
                return reached, visited
            ply -= 1
            node = nodes[ply]
            reached = int(reached == node.again)
            if reached or not node.untried:
                answer = _answer_to(node, answers)
                answer.own, answer.other, answer.question = node.own, node.other, _question(node)
                answer.depth = _FORCED if reached == node.attacks else node.depth
            else:
                reached = _OPEN
        _descend(memory, node, nodes[ply + 1])
        ply += 1
    return STOPPED, visited
