"""Running the selective search for a time on all cores, or for a number of nodes on one."""

import time
from functools import partial

from mancala_agents.network.estimator import UNIT
from mancala_agents.search import selective
from mancala_agents.search.selective import NO_LIMIT, PLY, Memory, Stack
from mancala_env.compiled import threads
from mancala_env.game.state import State, sides, since_last_score


def stack_for(state: State) -> tuple[Stack, int]:
    """A stack that holds the positions which the game could repeat, and where the state is."""
    line = [*since_last_score(state), state]
    stack, scores = selective.new_stack(len(line)), state.scores
    for at, each in enumerate(line):
        lead = scores[each.player] - scores[1 - each.player]
        selective.place(stack, at, *sides(each), lead, 1 - 2 * each.player)
    return stack, len(line) - 1


def best_move(memory: Memory, state: State, deadline: float) -> tuple[int, float]:
    """The action, and the final margin that the mover can expect from it.

    Every thread searches the whole position, each to other depths. They help each other through
    the results that they store, and the deepest has the last word (the method called Lazy SMP).
    """
    count, stop, results = threads.count(), threads.new_flag(), []
    stack, root = stack_for(state)

    def think(index: int) -> None:
        own, depth = Stack(*(each.copy() for each in stack)), 2 * PLY + 2 * PLY * index // count
        results.append(selective.deepen(memory, own, root, depth, NO_LIMIT, stop))
        stop[0] = 1

    threads.run([partial(think, each) for each in range(count)], stop, deadline - time.monotonic())
    _, value, action = max(results)
    return action, value / UNIT


def best_move_within(
    memory: Memory, state: State, nodes: int, stop: threads.Flag
) -> tuple[int, float]:
    """As `best_move`, but the same on any machine: one thread, with nothing remembered."""
    memory.results[:] = 0
    memory.estimates[:] = 0
    stack, root = stack_for(state)
    _, value, action = selective.deepen(memory, stack, root, 2 * PLY, nodes, stop)
    return action, value / UNIT
