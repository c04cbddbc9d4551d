"""A network as a player, alone or guiding a search."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents import shards
from mancala_agents.boards import pack
from mancala_agents.network.forward import Network
from mancala_agents.players import guided
from mancala_env.arrays import Integers
from mancala_env.game.rules import Rules


class NetworkAgent:
    def __init__(self, network: Network, rules: Rules, simulations: int = 0) -> None:
        self.network, self._rules, self._simulations = network, rules, simulations

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        pits = self._rules.pits
        positions = pack(boards, self._rules)
        if self._simulations:
            return guided.search(self._rules, self.network, positions, self._simulations).action
        logits = np.empty((len(positions), pits), np.float32)

        def evaluate(rows: slice, _stop: object) -> None:
            logits[rows] = self.network(positions[rows])[:, :pits]

        shards.run(evaluate, len(positions), 256, 512)
        return np.asarray(
            np.where(self._rules.action_masks(boards), logits, -np.inf).argmax(axis=1)
        )
