"""Training Mancala agents by self-play. See docs/training.md.

    from mancala_training import train

    run = train("alphazero", out="runs/a", overrides={"minutes": 1})

`sweep` repeats a run over seeds and settings. `Learner` and `Setup` are for your own algorithm.
Importing this package loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mancala_training.learners.interface import Learner
    from mancala_training.learners.setup import Setup
    from mancala_training.run.result import Run
    from mancala_training.run.train import train
    from mancala_training.sweeps.sweep import sweep

__all__ = ["Learner", "Run", "Setup", "sweep", "train"]
_HOMES = {
    "Learner": "learners.interface",
    "Run": "run.result",
    "Setup": "learners.setup",
    "sweep": "sweeps.sweep",
    "train": "run.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
