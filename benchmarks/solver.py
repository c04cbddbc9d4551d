"""The solver's speed from an empty cache, and the published values that are too slow for the tests.

With a file of solved positions for the default rules as its argument, it checks those instead.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import timed

from mancala_agents import Solver
from mancala_agents.solver.engine import Engine
from mancala_agents.storage import positions
from mancala_env import Rules, State

# Irving, Donkers and Uiterwijk, "Solving Kalah" (2000), by pits and stones.
PUBLISHED = {(5, 4): 12, (5, 5): 2, (5, 6): 2, (6, 3): 2, (6, 4): 10}
CMANCALA_SECONDS = 20.4  # CMancala 12.2 with an 18-stone table, on one core of an AMD EPYC.


def solve(rules, expected):
    building = timed(partial(Engine(rules).prepare, 2 * rules.pits * rules.stones))
    started = time.perf_counter()
    value = Solver(rules).value(State.initial(rules))
    seconds = time.perf_counter() - started
    print(f"{rules}: {value:+d} in {seconds:.1f} s, after {building:.1f} s for the endgame table")
    if value != expected:
        sys.exit(f"the published value is {expected:+d}")
    return seconds


def check(path):
    solver, solved = Solver(), positions.read(path, Rules()).positions
    wrong = [
        each
        for each in solved
        if list(map(solver.action_values(State(Rules(), each["board"])).get, range(6)))
        != each["values"]
    ]
    print(f"{len(solved) - len(wrong):,} of {len(solved):,} positions agree")
    sys.exit(f"the first that does not: {wrong[0]}" if wrong else 0)


if __name__ == "__main__":
    if sys.argv[1:]:
        check(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MANCALA_CACHE"] = cache
        Solver(Rules(3)).value(State.initial(Rules(3)))  # Compiles.
        seconds = solve(Rules(empty_capture=False), 8)
        print(f"  {CMANCALA_SECONDS / seconds:.1f} times CMancala's recorded speed (target 13 s)")
        for (pits, stones), value in PUBLISHED.items():
            solve(Rules(pits, stones), value)
