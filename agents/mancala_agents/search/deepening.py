"""Running the selective search for a time on all cores, or for a number of nodes on one."""

import time
from functools import partial

from mancala_agents.network.estimator import UNIT
from mancala_agents.search.selective import NO_NODE_LIMIT, ONE_PLY, deepen
from mancala_agents.search.selective_state import SearchStack, SharedState, stack_for
from mancala_env.compiled import threads
from mancala_env.game.state import State

_FIRST_DEPTH = 2 * ONE_PLY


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
