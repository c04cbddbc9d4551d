"""The agent that never errs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver.bounds import Bounds, Prover
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB
from mancala_agents.solver.solution import best_action
from mancala_env.arrays import Integers
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, can_cycle, packed


class PerfectAgent:
    """Plays at random among the moves that keep the best final margin.

    Where play can cycle, it takes the quickest way to whatever margin it still has to win.
    """

    def __init__(self, rules: Rules, memory_mb: int = DEFAULT_MEMORY_MB) -> None:
        self.rules = rules
        self.engine = Engine(rules, memory_mb)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        positions = pack(boards, self.rules)[["own", "other", "lead"]].tolist()
        random_orders = rng.random((len(positions), self.rules.pits)).argsort().tolist()
        values = [Bounds.of(*position) for position in positions]

        if can_cycle(self.rules):
            is_best = self.engine.all_best_moves(values)
            tie_breaks = rng.random(is_best.shape)
            return np.asarray((is_best + tie_breaks).argmax(axis=1), np.int64)

        def choose(row: int, prove: Prover) -> int:
            legal = Bounds.by_action(packed(self.rules), *positions[row])
            shuffled = {action: legal[action] for action in random_orders[row] if action in legal}
            return best_action(values[row], shuffled, prove)

        return np.array(self.engine.each(values, choose), np.int64)
