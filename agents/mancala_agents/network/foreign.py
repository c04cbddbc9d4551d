"""A model from other code as a network: it takes an environment's observation, in any shape."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.forward import Reward
from mancala_env.arrays import Floats
from mancala_env.envs.batch_env import BatchEnv
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

Model = Callable[[Floats], Sequence[NDArray[Any]]]
"""Observations to logits, and perhaps values."""
_LARGEST_RESULT = 2.0  # A result is from -1 to 1, and an estimate of one can overshoot.


class ForeignNetwork:
    """With no `reward`, its values are taken for results if they all are that small."""

    def __init__(
        self, model: Model, name: str, rules: Rules, encoding: str, reward: Reward | None
    ) -> None:
        self._model, self._name, self._rules, self._encoding = model, name, rules, encoding
        boards = BatchEnv(64, rules=rules, random_opening=2 * rules.pits).reset(seed=0).observation
        if (cause := self._find_shape(encoding, boards)) is not None:
            other = "planes" if encoding == "counts" else "counts"
            if self._find_shape(other, boards) is None:
                raise InputError(
                    f"{name} does not take {encoding}, but {other}. "
                    f"Add encoding={other} to its options"
                )
            shape = rules.encode(boards, encoding).shape[1:]
            raise InputError(
                f"{name} must take any number of boards, each of the shape {shape}, and give "
                f"{rules.pits} logits for each. Give the rules that it was trained under. {cause}"
            )
        self.has_value = len(model(self._observed(boards))) > 1
        small = np.abs(self.predict(boards)[1]).max() <= _LARGEST_RESULT
        self.reward: Reward = reward or ("win" if small else "margin")

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value."""
        count, pits = len(boards), self._rules.pits
        if not count:
            return np.empty((0, pits), np.float32), np.empty(0, np.float32)
        logits, value, *_ = *self._model(self._observed(boards)), np.zeros(count)
        if logits.shape != (count, pits) or value.size != count:
            raise InputError(
                f"for {count} boards it gave the shapes {logits.shape} and {value.shape}"
            )
        if np.isnan(logits).any() or np.isnan(value).any():
            raise InputError(f"{self._name} gave NaN")
        return logits.astype(np.float32), value.astype(np.float32).ravel()

    def _observed(self, boards: NDArray[Any]) -> Floats:
        observations = self._rules.encode(boards, self._encoding)
        return observations.reshape(len(boards), -1) if self._flat else observations

    def _find_shape(self, encoding: str, boards: NDArray[Any]) -> str | None:
        """Planes may have been flattened. Returns why the model takes neither, if so."""
        self._encoding, causes = encoding, []
        for flat in (False, True):
            self._flat = flat
            try:
                for count in (1, 3):
                    self.predict(boards[:count])
            except Exception as error:  # Whatever the model's library raises.
                causes.append(f"It failed on {count}: {error}")
            else:
                return None
        return causes[0]
