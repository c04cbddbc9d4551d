"""Data sets: moves and their results, as a NumPy archive. See docs/formats.md."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.storage import jsonl
from mancala_agents.storage.files import atomic_write
from mancala_agents.storage.positions import PositionSet, as_solved
from mancala_env.arrays import Integers
from mancala_env.errors import InputError
from mancala_env.game.catalogue import is_built_in
from mancala_env.game.rules import Rules, as_rules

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

    @classmethod
    def join(cls, parts: Sequence["Moves"]) -> "Moves":
        return cls(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def save(path: Path, moves: Moves, values: NDArray[Any] | None, rules: Rules, agent: str) -> None:
    # The version comes first, because `files.DATA_SET` knows the file by it.
    arrays: dict[str, Any] = {
        "mancala_dataset": FORMAT_VERSION,
        "rules": str(rules),
        "agent": agent,
    }
    arrays |= moves._asdict()
    if values is not None:
        arrays["values"] = values
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


def is_data_set(path: Path) -> bool:
    """Whether it is meant to be a data set, even a damaged one. Position sets are text."""
    return path.is_file() and (path.suffix.lower() == ".npz" or zipfile.is_zipfile(path))


def rules_of(path: Path) -> Rules:
    with _opened(path) as arrays:
        return as_rules(str(arrays["rules"]))


def solved_positions(path: Path) -> PositionSet:
    """Each distinct board that has values, and a choice of moves."""
    with _opened(path) as arrays:
        if "values" not in arrays:
            raise InputError("it has no values; make it with `mancala dataset --solve`")
        rules = as_rules(str(arrays["rules"]))
        boards, values = arrays["boards"], arrays["values"]
        has_a_choice = np.isfinite(values).sum(axis=1) > 1
        boards, firsts = np.unique(boards[has_a_choice], axis=0, return_index=True)
        values = values[has_a_choice][firsts]
        if not len(boards):
            raise InputError("none of its positions with a choice of moves is solved")
        if not np.array_equal(np.isfinite(values), rules.action_masks(boards)):
            raise InputError("its values are not those of just the legal moves")
    if not is_built_in(rules.game):
        message = f"if {rules.game} has been edited since {path} was solved, make that again"
        warnings.warn(message, stacklevel=2)
    return PositionSet(path.name, rules, list(map(as_solved, boards.tolist(), values.tolist())))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        if not zipfile.is_zipfile(path):
            raise InputError("it is not a whole .npz archive")
        with np.load(path) as arrays:
            if "mancala_dataset" not in arrays:
                raise InputError("`mancala dataset` did not write it")
            jsonl.check_version(arrays["mancala_dataset"], FORMAT_VERSION)
            yield arrays
    except (ValueError, LookupError, TypeError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot use the data set {path}: {error}") from None
