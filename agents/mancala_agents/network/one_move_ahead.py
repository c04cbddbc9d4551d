"""Playing by a network's value alone: a move is worth what the position after it is worth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.afterstates import ILLEGAL, afterstates
from mancala_agents.network.forward import Predictor, Reward
from mancala_agents.network.model_inputs import in_seats
from mancala_env.arrays import Floats, Integers
from mancala_env.game.boards import boards_of, positions_of
from mancala_env.game.rules import Rules


class OneMoveAhead:
    """Its logits are the values of the moves, and its value is the best of those."""

    def __init__(self, network: Predictor, rules: Rules) -> None:
        self.network = network
        self.reward: Reward = network.reward
        self._rules = rules

    def predict(self, boards: NDArray[Any], seats: Integers | None = None) -> tuple[Floats, Floats]:
        pits = self._rules.pits
        moves = afterstates(self._rules, positions_of(boards, self._rules))
        goes_on = moves.goes_on
        values = np.zeros(len(goes_on), np.float32)
        if goes_on.any():
            following = boards_of(moves.positions[goes_on], pits).astype(np.int64)
            next_seats = None
            if seats is not None:
                movers = seats[moves.parents]
                next_seats = np.where(moves.signs > 0, movers, 1 - movers)[goes_on]
            values[goes_on] = in_seats(self.network.predict, next_seats)(following)[1]

        logits = np.full((len(boards), pits), ILLEGAL, np.float32)
        if self.reward == "win":
            results = np.where(goes_on, values, np.sign(moves.positions["lead"]))
            logits[moves.parents, moves.actions] = moves.signs * results
        else:
            logits[moves.parents, moves.actions] = moves.gains + moves.signs * values
        best = logits.max(axis=1)
        return logits, np.where(best > ILLEGAL, best, np.float32(0))
