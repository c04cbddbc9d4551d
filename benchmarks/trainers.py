"""The trainers' speed, and where their time goes.

python benchmarks/trainers.py             a short run of each trainer
python benchmarks/trainers.py FOLDER...   runs that are already there
python benchmarks/trainers.py --busy      the default threads against one, with every core busy
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from mancala_env.compiled import threads
from mancala_training import Run, train

STEPS = 1_000_000
STEPS_WHEN_BUSY = 131_072
GOOD_ENOUGH = 0.925  # Outcome kept, in validation.


def short_run(name, steps, **overrides):
    settings = {"steps": steps, "minutes": None, "evaluation.every": steps // 4, **overrides}
    with tempfile.TemporaryDirectory() as scratch:
        return train(name, Path(scratch, name), overrides=settings, quiet=True).metrics


def speed(rows):
    _, first, *_, last = rows  # The first stretch includes loading kernels.
    return (last["steps"] - first["steps"]) / (60 * (last["minutes"] - first["minutes"]))


def report(name, rows):
    _, first, *_, last = rows
    seconds = 60 * (last["minutes"] - first["minutes"])
    shares = ", ".join(
        f"{key.removeprefix('seconds_')} {(last[key] - first.get(key, 0)) / seconds:.1%}"
        for key in last
        if key.startswith("seconds_")
    )
    print(f"{name}: {speed(rows):,.0f} steps/s; {shares}")
    good = [row for row in rows if row.get("outcome_kept", 0) >= GOOD_ENOUGH]
    if good:
        print(f"{name}: outcome kept {GOOD_ENOUGH} after {good[0]['minutes']:.1f} minutes")


def on_a_busy_machine(name):
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin) for _ in range(threads.count())]
    try:
        one, default = (speed(short_run(name, STEPS_WHEN_BUSY, threads=n)) for n in (1, None))
    finally:
        for process in others:
            process.kill()
            process.wait()
    print(f"{name}, busy: the default threads take {one / default:.2f} times as long as one")


if __name__ == "__main__":
    if sys.argv[1:] == ["--busy"]:
        for name in ("ppo", "alphazero"):
            on_a_busy_machine(name)
    elif sys.argv[1:]:
        for folder in map(Path, sys.argv[1:]):
            report(folder.name, Run(folder).metrics)
    else:
        for name in ("ppo", "alphazero"):
            report(name, short_run(name, STEPS))
