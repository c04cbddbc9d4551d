"""Running the selective search for a time on all cores, or for a number of nodes on one."""

import time
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT, Estimator
from mancala_agents.search.selective import NO_NODE_LIMIT, ONE_PLY, deepen
from mancala_agents.search.selective_state import (
    SearchStack,
    SharedState,
    new_shared_state,
    stack_for,
)
from mancala_env.arrays import Integers
from mancala_env.compiled import threads
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

MOST_TABLE_BITS = 21
_FEWEST_TABLE_BITS = 8
_FIRST_DEPTH = 2 * ONE_PLY
_BRIEF_NODES = 50_000  # Some milliseconds, which are not worth a change of thread.


def best_move(shared: SharedState, state: State, deadline: float) -> tuple[int, float]:
    """The action, and the final margin that the mover can expect from it.

    This is Lazy SMP. Every thread searches the whole position, each to other depths. They help each
    other through the transposition table, and the one that got deepest chooses.
    """
    thread_count = threads.count()
    stop = threads.new_flag()
    stack, root = stack_for(state)
    results = []

    def think(thread: int) -> None:
        own_stack = SearchStack(*(array.copy() for array in stack))
        first_depth = _FIRST_DEPTH + _FIRST_DEPTH * thread // thread_count
        results.append(deepen(shared, own_stack, root, first_depth, NO_NODE_LIMIT, stop))
        stop[0] = 1

    jobs = [partial(think, thread) for thread in range(thread_count)]
    threads.run(jobs, stop, seconds=deadline - time.monotonic())
    _depth, value, action = max(results)
    return action, value / UNIT


def best_move_within(
    shared: SharedState, state: State, nodes: int, stop: threads.Flag
) -> tuple[int, float]:
    """As `best_move`, but the same on any machine: one thread, with nothing remembered."""
    shared.transpositions[:] = 0
    shared.estimate_cache[:] = 0
    stack, root = stack_for(state)
    _depth, value, action = deepen(shared, stack, root, _FIRST_DEPTH, nodes, stop)
    return action, value / UNIT


def best_moves_within(
    rules: Rules, estimator: Estimator, states: list[State], nodes: int
) -> tuple[Integers, NDArray[np.float64]]:
    """`best_move_within` for each state, with no endgame table. The cores share the states."""
    actions = np.empty(len(states), np.int64)
    margins = np.empty(len(states))
    bits = min(max(nodes.bit_length() + 1, _FEWEST_TABLE_BITS), MOST_TABLE_BITS)

    def search(rows: slice, stop: threads.Flag) -> None:
        shared = new_shared_state(rules, estimator, endgame_stones=0, table_bits=bits)
        for row in range(len(states))[rows]:
            if not stop[0]:
                actions[row], margins[row] = best_move_within(shared, states[row], nodes, stop)

    threads.run_rows(search, len(states), brief=len(states) * nodes <= _BRIEF_NODES)
    return actions, margins
