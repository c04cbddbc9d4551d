"""Training Mancala agents by self-play. See docs/training.md.

    from mancala_training import train

    run = train("alphazero", out="runs/a", overrides={"minutes": 1})

`sweep` repeats a run over seeds and settings. `Learner` and `Setup` are for your own algorithm.
`GradeCallback` tracks a Stable-Baselines3 model. Importing this package loads nothing heavy.
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from mancala_training.grade_callback import GradeCallback
    from mancala_training.learners.interface import Learner
    from mancala_training.learners.users.setup import Setup
    from mancala_training.run.result import Run
    from mancala_training.run.train import train
    from mancala_training.sweeps.sweep import sweep
else:
    __getattr__, __dir__, _ = lazy_loader.attach(
        __name__,
        submod_attrs={
            "grade_callback": ["GradeCallback"],
            "learners.interface": ["Learner"],
            "learners.users.setup": ["Setup"],
            "run.result": ["Run"],
            "run.train": ["train"],
            "sweeps.sweep": ["sweep"],
        },
    )

__all__ = ["GradeCallback", "Learner", "Run", "Setup", "sweep", "train"]
