"""The solver's speed from an empty cache. Every value is checked against the published one.

python benchmarks/solver.py                              the usual cases
python benchmarks/solver.py stones=5 --memory-mb 16000   just these rules
python benchmarks/solver.py awari --table 16             just an endgame table
python benchmarks/solver.py awari --check FILE           a file of solved positions
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from mancala_agents import Solver, load_positions
from mancala_agents.solver import endgame
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB
from mancala_agents.solver.solution import Solution
from mancala_env import Rules, State

# Irving, Donkers and Uiterwijk, "Solving Kalah" (2000), and CMancala's opening book for the first.
USUAL = {
    Rules(empty_capture=False): 8,
    Rules(5, 4): 12,
    Rules(5, 5): 2,
    Rules(6, 3): 2,
    Rules(6, 4): 10,
}
PUBLISHED = USUAL | {Rules(5, 6): 2, Rules(6, 5): 12}


@contextmanager
def timed(work):
    started, cpu = time.perf_counter(), time.process_time()
    yield
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"  {work}: {seconds:.1f} s ({cpu:.1f} s of CPU)", flush=True)


def solve(rules, memory_mb):
    engine = Engine(rules, memory_mb, use_book=False)
    value = Solution.of(State.initial(rules)).value
    with timed("building the endgame table"):
        engine.prepare(value.stones)
    with timed("solving"), engine.team(value) as prove:
        value.solve(prove)
    print(f"  value {value.low:+d}" if value.exact else "  not proved")
    if rules in PUBLISHED and not value.low == value.high == PUBLISHED[rules]:
        sys.exit(f"the published value is {PUBLISHED[rules]:+d}")


def check(rules, path):
    solver = Solver(rules)
    solved = load_positions(path, rules).positions
    wrong = []
    for each in solved:
        values = solver.action_values(State(rules, each["board"]))
        if [values.get(action) for action in range(rules.pits)] != each["values"]:
            wrong.append(each)
    print(f"{len(solved) - len(wrong):,} of {len(solved):,} positions agree")
    sys.exit(f"the first that does not: {wrong[0]}" if wrong else 0)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("rules", nargs="*", type=Rules.parse)
    parser.add_argument("--memory-mb", type=int, default=DEFAULT_MEMORY_MB)
    parser.add_argument("--table", type=int, metavar="STONES")
    parser.add_argument("--check", type=Path, metavar="FILE")
    given = parser.parse_args()
    if given.check:
        check(given.rules[0] if given.rules else Rules(), given.check)
    for rules in given.rules or USUAL:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["MANCALA_CACHE"] = cache
            print(rules)
            Engine(rules, endgame_stones=2)  # Compiles.
            if given.table:
                with timed(f"building the endgame table to {given.table} stones"):
                    endgame.load(rules, given.table)
            else:
                solve(rules, given.memory_mb)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak if sys.platform == "darwin" else 1024 * peak
    print(f"peak memory: {peak_bytes // 2**20:,} MB")


if __name__ == "__main__":
    main()
