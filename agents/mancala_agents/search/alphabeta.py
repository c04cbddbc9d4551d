"""Plain alpha-beta on the store difference, as an agent and as a quick judge of positions.

`alphabeta_kernels.py` has the search itself.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.search.alphabeta_kernels import (
    INFINITY,
    action_value,
    choose_actions,
    new_stack,
    value_positions,
)
from mancala_env.arrays import Integers
from mancala_env.compiled import threads
from mancala_env.compiled.dispatchers import bind
from mancala_env.compiled.masks import actions_in
from mancala_env.compiled.sides import Side
from mancala_env.game.boards import Positions, new_positions, pack
from mancala_env.game.kernels import legal
from mancala_env.game.rules import Rules, packed, side_type

MAX_DEPTH = 64
_BRIEF_NODES = 20_000
_USUAL_BRANCHING = 3


class AlphaBetaAgent:
    """Searches to `depth` or, given `seconds` a move, as deep as that allows. Ties go by chance."""

    def __init__(self, rules: Rules, depth: int, seconds: float | None = None) -> None:
        self.rules = rules
        self._depth = depth
        self._seconds = seconds
        batch = new_positions(0, side_type(rules)), np.empty(0), np.empty(0, np.int64)
        examples = depth, *batch, *new_stack(rules, 1), threads.new_flag()
        self._choose = bind(choose_actions, (packed(rules),), examples)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        return self.act_on_sides(pack(boards, self.rules), rng)

    def act_on_sides(self, positions: Positions, rng: np.random.Generator) -> Integers:
        """For the environments, whose games are packed already and need no checks."""
        count = len(positions)
        draws = rng.random(count)
        actions = np.empty(count, np.int64)
        if self._seconds is None and _is_brief(count, self._depth):
            stack = new_stack(self.rules, self._depth)
            self._choose(self._depth, positions, draws, actions, *stack, threads.new_flag())
        else:
            self._search_on_threads(positions, draws, actions)
        return actions

    def _search_on_threads(
        self, positions: Positions, draws: NDArray[np.float64], actions: Integers
    ) -> None:
        def search(depth: int, rows: slice, stop: threads.Flag) -> bool:
            batch = positions[rows], draws[rows], actions[rows]
            stack = new_stack(self.rules, depth)
            deeper_could_differ: bool = self._choose(depth, *batch, *stack, stop)
            return deeper_could_differ

        def deepen(row: int, stop: threads.Flag) -> None:
            for depth in range(2, self._depth + 1):
                if not search(depth, slice(row, row + 1), stop):
                    break

        if self._seconds is None:
            threads.run_rows(partial(search, self._depth), len(positions), brief=False)
            return
        search(1, slice(None), threads.new_flag())  # So that every position has an action.
        # Each position gets a thread to itself for the whole time.
        for first in range(0, len(positions), threads.count()):
            stop = threads.new_flag()
            rows = range(first, min(first + threads.count(), len(positions)))
            threads.run([partial(deepen, row, stop) for row in rows], stop, self._seconds)


def action_estimates(rules: Rules, own: Side, other: Side, depth: int) -> dict[int, int]:
    """How far each action moves the store difference at a shallow depth."""
    packed_rules = packed(rules)
    nodes, moves = new_stack(rules, depth)
    stop = threads.new_flag()
    values = {}
    for action in actions_in(legal(packed_rules, own, other)):
        values[action], _ = action_value(
            packed_rules, own, other, action, depth, -INFINITY, nodes, moves, stop
        )
    return values


def estimates(rules: Rules, positions: Positions, depth: int) -> Integers:
    """How far each position's mover can shift the store difference at a depth; 0 if it is over."""
    values = np.empty(len(positions), np.int64)

    def search(rows: slice, stop: threads.Flag) -> None:
        nodes, moves = new_stack(rules, depth)
        value_positions(packed(rules), depth, positions[rows], values[rows], nodes, moves, stop)

    threads.run_rows(search, len(positions), brief=_is_brief(len(positions), depth))
    return values


def _is_brief(positions: int, depth: int) -> bool:
    """Whether the search is too short to be worth a change of thread."""
    nodes: int = positions * _USUAL_BRANCHING**depth
    return nodes < _BRIEF_NODES
