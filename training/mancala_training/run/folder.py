"""The files of a run. See docs/formats.md."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from mancala_agents.network.checkpoint import STARTS as STARTS
from mancala_agents.reports.history import METRICS as METRICS
from mancala_agents.reports.history import REPORT as REPORT
from mancala_agents.reports.history import read_metrics as read_metrics
from mancala_agents.terminal.printing import command_line
from mancala_env.errors import InputError

CONFIG = "config.yaml"
RESUME = "resume.safetensors"
INPUTS = "inputs.json"
PRETRAINED = "pretrained.safetensors"
LOCK = ".lock"
KEPT = "checkpoints"
INPUTS_FORMAT, INPUTS_VERSION = "mancala-inputs", 1
Row = dict[str, float]
Callback = Callable[[Row], object]


def asks_to_stop(answer: object) -> bool:
    """Only a callback's False does, so that one which returns nothing lets the run go on."""
    return answer is False or answer is np.False_


def unused_folder(name: str) -> Path:
    numbered = (Path("runs", f"{name}-{number}") for number in count(1))
    return next(path for path in numbered if not os.path.lexists(path))


def new_folder(name: str) -> Path:
    """Making the folder claims it, should two runs start at once."""
    Path("runs").mkdir(exist_ok=True)
    while True:
        folder = unused_folder(name)
        with suppress(FileExistsError):
            folder.mkdir()
            return folder


def require_unused(folder: Path) -> None:
    if (folder / CONFIG).exists():
        command = command_line("mancala", "train", "--resume", folder)
        raise InputError(
            f"{folder} already holds a run. Choose another --out, or continue it with `{command}`."
        )
    ours = (LOCK, CONFIG + ".tmp")  # All that a run killed at its very start can have left.
    if folder.exists() and (folder.is_file() or any(f.name not in ours for f in folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder} is in use by another process") from None
    with lock:
        yield
