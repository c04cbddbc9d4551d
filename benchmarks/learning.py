"""Seconds of training to a validation regret, as the median of three seeds.

python benchmarks/learning.py                   this install
python benchmarks/learning.py --peer PYTHON     beside the install of another interpreter

Each install trains its own copy of the config, and the two take turns. The time is that of the
run's metrics. A run stops at the first validation that is good enough, so a time is late by up to
`--every` steps.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import rounded, row

SEEDS = 0, 1, 2
# Only public calls, so that any release can run it.
TRAIN = """
import json, sys
from mancala_training import train

config, overrides, target = json.loads(sys.argv[1])
def goes_on(row):
    with open("rows.jsonl", "a") as file:
        print(json.dumps(row), file=file)
    return row["regret"] > target
train(config, "run", overrides=overrides, callback=goes_on, quiet=True)
"""


def seconds(python, config, overrides, target):
    """Infinite if the run ended first."""
    with tempfile.TemporaryDirectory() as scratch:  # Not here, where our own packages lie.
        command = [python, "-c", TRAIN, json.dumps([config, overrides, target])]
        subprocess.run(command, cwd=scratch, check=True)
        rows = map(json.loads, Path(scratch, "rows.jsonl").read_text().splitlines())
    return next((60 * each["minutes"] for each in rows if each["regret"] <= target), math.inf)


def shown(value):
    return "not reached" if math.isinf(value) else rounded(value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", type=Path, help="another install's Python interpreter")
    parser.add_argument("--config", default="quickstart")
    parser.add_argument("--regret", type=float, default=0.75, help="the target, in stones")
    parser.add_argument("--minutes", type=float, default=20, help="the longest that a run may take")
    parser.add_argument("--every", type=int, default=250_000, help="steps between validations")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    given = parser.parse_args()
    pythons = [sys.executable]
    heading = f"seed, seconds to a regret of {given.regret}"
    if given.peer:
        pythons.append(str(given.peer.absolute()))
        heading += ", the peer's"
    print(heading)
    settings = {"minutes": given.minutes, "evaluation.every": given.every}
    times = []
    for seed in given.seeds:
        overrides = settings | {"seed": seed}
        times.append([seconds(each, given.config, overrides, given.regret) for each in pythons])
        row(str(seed), *map(shown, times[-1]))
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    row("median", *map(shown, medians))
    if given.peer and all(0 < each < math.inf for each in medians):
        print(f"The peer takes {medians[1] / medians[0]:.2f} times as long.")
