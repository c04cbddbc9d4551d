"""From a new process to the first result."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import rates, row, timed

FIRST_STEPS = {
    "PettingZoo": "import mancala_env; e = mancala_env.env(); e.reset(); e.last(); e.step(0)",
    "Gymnasium": "import gymnasium as g; e = g.make('mancala_env:Mancala-v0', seat=0); "
    "e.reset(); e.step(0)",
    "BatchEnv": "import mancala_env; e = mancala_env.BatchEnv(2); e.reset(); e.step([0, 0])",
}


def seconds(*command, **variables):
    """A trial that times this command, with these environment variables."""
    options = {"env": os.environ | variables, "check": True, "stdout": subprocess.DEVNULL}
    return lambda: timed(lambda: subprocess.run(command, **options))


if __name__ == "__main__":
    mancala = Path(sys.executable).with_name("mancala")
    (to_help,) = rates(seconds(mancala, "--help"))
    row("`mancala --help`", "", f"{to_help:.2f}")
    (to_import,) = rates(seconds(sys.executable, "-c", "import mancala_env"))
    row("`import mancala_env`", "", f"{to_import:.2f}")
    commands = {
        f"the first {name} step": (sys.executable, "-c", code) for name, code in FIRST_STEPS.items()
    }
    commands["the end of `mancala evaluate pretrained`"] = mancala, "evaluate", "pretrained"
    for name, command in commands.items():
        with tempfile.TemporaryDirectory() as cache:
            trial = seconds(*command, NUMBA_CACHE_DIR=cache)
            first = trial()  # This one compiles.
            (later,) = rates(trial, repeats=3)
        row(name, f"{first:.1f}", f"{later:.1f}")
