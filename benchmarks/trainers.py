"""Where each trainer's time goes: in the run folders named, or else in a short run of each."""

import subprocess
import sys
import tempfile
from pathlib import Path

from mancala_training.run.folder import read_metrics


def report(folder):
    _, first, *_, last = read_metrics(folder)  # The first stretch includes loading kernels.
    seconds = 60 * (last["minutes"] - first["minutes"])
    shares = ", ".join(
        f"{key.removeprefix('seconds_')} {(last[key] - first.get(key, 0)) / seconds:.1%}"
        for key in last
        if key.startswith("seconds_")
    )
    print(f"{folder.name}: {(last['steps'] - first['steps']) / seconds:,.0f} steps/s; {shares}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folders = list(map(Path, sys.argv[1:]))
        for name in () if folders else ("ppo", "alphazero"):
            folders.append(Path(scratch, name))
            train = "train", name, "--set", "steps=1_000_000", "--out", folders[-1]
            subprocess.run(
                [sys.executable, "-m", "mancala_training", *train], check=True, capture_output=True
            )
        for folder in folders:
            report(folder)
