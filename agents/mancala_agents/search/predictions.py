"""Checking a network's answers, since kernels check nothing and the network may be a user's."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Floats
from mancala_env.compiled.jit import kernel
from mancala_env.errors import AgentError

Predict = Callable[[NDArray[Any]], tuple[Any, Any]]
"""Boards `(N, 2 * pits + 2)` to logits `(N, pits)` and values `(N,)`."""

_LOWEST_LOGIT = -1e9


def checked_prediction(predict: Predict, boards: NDArray[Any], pits: int) -> tuple[Floats, Floats]:
    """A logit may be -inf, as masking leaves it. Kernels get only finite numbers."""
    logits, values = predict(boards)
    logits, values = np.array(logits, np.float32, order="C"), np.array(values, np.float32)
    if logits.shape != (len(boards), pits) or values.shape != (len(boards),):
        raise AgentError(
            f"a network must give logits of shape {(len(boards), pits)} and values of shape "
            f"{(len(boards),)}, not {logits.shape} and {values.shape}"
        )
    if not _made_finite(logits, values):
        raise AgentError("the network gave a logit or a value that is not a number")
    return logits, values


@kernel
def _made_finite(logits: Floats, values: Floats) -> bool:
    """Raise logits of minus infinity. Returns whether all the numbers are then finite."""
    total = 0.0
    for row in range(len(values)):
        total += values[row]
        for action in range(logits.shape[1]):
            if logits[row, action] < _LOWEST_LOGIT:
                logits[row, action] = _LOWEST_LOGIT
            total += logits[row, action]
    return math.isfinite(total)
