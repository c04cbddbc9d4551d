"""What a row of metrics.csv holds beside validation: its counts of moves, and users' numbers."""

import math
import warnings
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from mancala_agents.storage.tables import inert
from mancala_agents.tasks import validation
from mancala_agents.tasks.validation import Row


class MoveCounts(NamedTuple):
    """How much play a learner has used. Unlike its steps, these mean the same for every learner."""

    moves: int  # Played in training games, by both seats.
    simulated_moves: int  # Those, and every move that its search or its look ahead tried.


def added_numbers(given: Mapping[Any, Any], before: Container[str] = ()) -> Row:
    """The finite numbers in `given` whose names are not among those `before`."""
    found = {}
    for name in given:
        if name in before:
            continue
        try:
            found[inert(str(name))] = float(given[name])
        except (TypeError, ValueError, RuntimeError):
            warnings.warn(f"{name!r} is no number, and is not saved with its row", stacklevel=1)
    return {name: value for name, value in found.items() if math.isfinite(value)}


def named_apart(figures: Mapping[str, float], row: Row, source: str) -> Row:
    """A learner's or a callback's figures, with a prefix on any name that a run uses itself."""
    renamed = {}
    for name, value in figures.items():
        is_taken = name in row or name in MoveCounts._fields or validation.is_ours(name)
        renamed[f"{source}_{name}" if is_taken else name] = value
    return renamed
