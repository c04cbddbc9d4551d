"""The array types that all the packages share, and what a board holds beside counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

CLOSED = -1
"""In a board, in place of the count of a pit that is out of play, such as a tuzdyk."""


def stones_only(counts: NDArray[Any]) -> NDArray[Any]:
    """With 0 for each closed pit, so that the counts can be added up."""
    return counts.clip(min=0)
