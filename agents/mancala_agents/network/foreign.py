"""A model from other code as a network, whatever it takes and whatever it gives."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.forward import Reward
from mancala_agents.network.model_fit import Fit, ForeignModel, sample_boards
from mancala_agents.network.model_inputs import depends_on_seat
from mancala_env.arrays import Floats, Integers
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

Outputs = Literal["logits", "q", "value"]
ValueUnit = Reward | Literal["probability"]
"""A probability is that of winning. It becomes a result, from -1 to 1."""

_CLEAR_RESULT, _CLEAR_MARGIN = 0.5, 3.0  # The size of a value.
_BOARDS_TO_TRY_SEATS_ON = 64
_LEAST_PROBABILITY = 1e-30


class ForeignNetwork:
    """With no `unit`, its values must show plainly what they are before anything relies on them."""

    def __init__(
        self,
        model: ForeignModel,
        name: str,
        rules: Rules,
        fit: Fit,
        outputs: Outputs,
        unit: ValueUnit | None,
    ) -> None:
        if outputs != "value" and fit.moves_output is None:
            raise InputError(
                f"{name} gives one number for a board, and not one for each of the {rules.pits} "
                "moves. If that is its value for the mover, add outputs=value to its options"
            )
        if outputs == "value" and fit.value_output is None:
            raise InputError(
                f"{name} gives a number for each move, and no value for the position. "
                "Leave out outputs=value, or use outputs=q if those are the moves' values"
            )
        self.model = model
        self.name = name
        self._rules = rules
        self._fit = fit
        self._outputs = outputs
        self.has_value = outputs == "q" or fit.value_output is not None
        self._unit = unit if self.has_value else "win"
        boards = sample_boards(rules)[:_BOARDS_TO_TRY_SEATS_ON]
        self.takes_seats = depends_on_seat(fit.observe, boards)
        self.predict(boards[:1], seats=np.zeros(1, np.int64))  # NaN is refused now, not in a game.

    @property
    def reward(self) -> Reward:
        if self._unit is None:
            self._unit = self._evident_reward()
        if self._unit is None:
            raise InputError(
                f"the values of {self.name} could be results, from -1 to 1, or margins in stones. "
                "Add reward=win or reward=margin to its options, or reward=probability if they "
                "are the chance of winning, from 0 to 1"
            )
        return "win" if self._unit == "probability" else self._unit

    def _evident_reward(self) -> Reward | None:
        """By its values all through some random games.

        An estimate of a result can overshoot, and one of a margin can be timid. So there is much
        ground between the two, which gives None. So do values that may be probabilities.
        """
        boards = sample_boards(self._rules)
        _, values = self.predict(boards, seats=np.arange(len(boards)) % 2)
        sizes = np.abs(values)
        if _CLEAR_RESULT <= sizes.max() <= 1 and values.min() < 0:
            return "win"
        return "margin" if np.quantile(sizes, 0.75) > _CLEAR_MARGIN else None

    def predict(self, boards: NDArray[Any], seats: Integers | None = None) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value.

        A Q-network's logits are its values of the moves, and its value is the best legal one.
        """
        count, pits = len(boards), self._rules.pits
        logits = np.zeros((count, pits), np.float32)
        values = np.zeros(count, np.float32)
        if not count:
            return logits, values
        if seats is None:
            if self.takes_seats:
                raise InputError(f"{self.name} takes the seat, so it needs one for each board")
            seats = np.zeros(count, np.int64)

        fit = self._fit
        outputs = self.model(fit.observe(boards, seats))
        if fit.moves_output is not None:
            logits[:] = outputs[fit.moves_output].reshape(count, pits)
        if self._outputs == "q":
            values = self._best_legal(boards, logits)
        else:
            if fit.gives_probabilities:
                logits = np.log(np.maximum(logits, _LEAST_PROBABILITY))
            if fit.value_output is not None:
                values[:] = outputs[fit.value_output].reshape(count)
        if np.isnan(logits).any() or np.isnan(values).any():
            raise InputError(f"{self.name} gives NaN, so its training may have diverged")
        return logits, 2 * values - 1 if self._unit == "probability" else values

    def _best_legal(self, boards: NDArray[Any], move_values: Floats) -> Floats:
        """0 where the game is over."""
        masks = self._rules.action_masks(boards)
        best = move_values.max(axis=1, where=masks, initial=-np.inf)
        return np.where(masks.any(axis=1), best, np.float32(0))
