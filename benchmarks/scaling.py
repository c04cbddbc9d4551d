"""Speed and memory from one game to a million, and a tournament's cost by its size."""

import tracemalloc
from functools import partial

import numpy as np
from timing import batch_rate, rates, rounded, row, timed, use_one_core

from mancala_agents import tournament
from mancala_env import BatchEnv


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def one_step(games):
    env = BatchEnv(games)
    env.reset()
    env.step(np.zeros(games, np.int64))


def output_limit(games, steps):
    """The rate at which one thread can merely allocate and fill a step's arrays."""
    shapes = [(array.shape, array.dtype) for array in BatchEnv(games).reset()]

    def fill():
        for _ in range(steps):
            for array in [np.empty(shape, dtype) for shape, dtype in shapes]:
                array.fill(0)

    return lambda: games * steps / timed(fill)


if __name__ == "__main__":
    use_one_core()
    print("games, million steps a second, the same for filling the outputs alone, peak MB")
    for games in (1, 100, 1000, 10_000, 100_000, 1_000_000):
        steps = min(max(2_000_000 // games, 20), 2000)
        ours, limit = rates(batch_rate(BatchEnv(games), steps), output_limit(games, steps))
        memory = peak_megabytes(partial(one_step, games))
        row(f"{games:,}", *map(rounded, (ours / 1e6, limit / 1e6, memory)))

    print("tournament games, seconds, peak MB")
    for games in (2, 1000, 10_000):
        play = partial(tournament, ["greedy", "heuristic"], games=games)
        seconds = timed(play)
        if games > 2:  # The first only warms up.
            row(f"{3 * games:,}", rounded(seconds), rounded(peak_megabytes(play)))
