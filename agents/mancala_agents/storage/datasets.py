"""Data sets: moves and their results, as a NumPy archive. See docs/formats.md."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.storage.files import atomic_write
from mancala_env.arrays import Integers
from mancala_env.game.rules import Rules

FORMAT_VERSION = 1


class Moves(NamedTuple):
    """A row for each move."""

    boards: Integers  # (N, 2 * pits + 2), as the mover sees them.
    actions: Integers
    players: Integers  # 0 is A.
    games: Integers
    margins: Integers  # The final one, for the mover.

    def rows(self, chosen: NDArray[Any]) -> "Moves":
        return Moves(*(column[chosen] for column in self))


def save(path: Path, moves: Moves, values: NDArray[Any] | None, rules: Rules, agent: str) -> None:
    # The version comes first, because `files.DATA_SET` knows the file by it.
    arrays: dict[str, Any] = {
        "mancala_dataset": FORMAT_VERSION,
        "rules": str(rules),
        "agent": agent,
    }
    arrays |= moves._asdict() | ({} if values is None else {"values": values})
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)
