"""Reading the resume files of earlier releases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_training.learners.interface import Snapshot

# Version 1 stored each game as the bytes of this record.
_GAME_1 = np.dtype(
    [
        *((name, "<i8") for name in ("own", "other", "stream")),
        ("moves", "<i4"),
        *((name, "<i2") for name in ("paid", "own_store", "other_store")),
        *((name, "i1") for name in ("player", "status", "last_bin")),
    ],
    align=True,
)


def from_version_1(snapshot: Snapshot) -> Snapshot:
    learner = snapshot["learner"]
    if "env" in learner:  # PPO.
        learner["env"]["games"] = _named_fields(learner["env"]["games"])
    else:
        learner["games"] = {key: _named_fields(raw) for key, raw in learner["games"].items()}
    return snapshot


def _named_fields(raw: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
    games = raw.view(_GAME_1)
    return {name: games[name] for name in _GAME_1.names or ()}
