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
_SAMPLE_GAMES, _SAMPLE_MOVES = 32, 60
_CLEAR_RESULT, _CLEAR_MARGIN = 0.5, 3.0  # The size of a value.


class ForeignNetwork:
    """With no `reward`, its values must show plainly what they are before a search uses them."""

    def __init__(
        self, model: Model, name: str, rules: Rules, encoding: str, reward: Reward | None
    ) -> None:
        self._model = model
        self._name = name
        self._rules = rules
        self._encoding = encoding
        boards = BatchEnv(64, rules=rules, random_opening=2 * rules.pits).reset(seed=0).observation
        cause = self._find_shape(encoding, boards)
        if cause is not None:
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
        self._reward = reward if self.has_value else "win"

    @property
    def reward(self) -> Reward:
        self._reward = self._reward or self._evident_reward()
        if self._reward is None:
            raise InputError(
                f"the values of {self._name} could be results, from -1 to 1, or margins in stones. "
                "Add reward=win or reward=margin to its options"
            )
        return self._reward

    def _evident_reward(self) -> Reward | None:
        """By its values all through some random games.

        An estimate of a result can overshoot, and one of a margin can be timid. So there is much
        ground between the two, which gives None.
        """
        games = BatchEnv(_SAMPLE_GAMES, rules=self._rules)
        step = games.reset(seed=0)
        rng = np.random.default_rng(0)
        values = []
        for _ in range(_SAMPLE_MOVES):
            values.append(self.predict(step.observation)[1])
            chances = step.action_mask * (1 + rng.random(step.action_mask.shape))
            step = games.step(chances.argmax(axis=1))
        sizes = np.abs(np.concatenate(values))
        if _CLEAR_RESULT <= sizes.max() <= 1:
            return "win"
        return "margin" if np.quantile(sizes, 0.75) > _CLEAR_MARGIN else None

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value."""
        count, pits = len(boards), self._rules.pits
        if not count:
            return np.empty((0, pits), np.float32), np.empty(0, np.float32)
        logits, *others = self._model(self._observed(boards))
        value = others[0] if others else np.zeros(count)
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
        """Try the encoding as it is and then flattened, and keep the first that the model takes.

        Returns None if it takes one, or else the reason why the first failed.
        """
        self._encoding = encoding
        causes = []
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
