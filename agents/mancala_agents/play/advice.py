"""Each move's value within a moment: exact where the solver manages, otherwise an estimate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.boards import pack
from mancala_agents.network import pretrained
from mancala_agents.players import alphabeta, guided
from mancala_agents.solver.engine import Analysis, Engine, unsolvable
from mancala_env.arrays import Integers
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view

SECONDS = 1.0
_MEMORY_MB = 128  # Its endgame table takes about a second to build.
_SIMULATIONS, _DEPTH = 400, 9


def default_opponent(rules: Rules) -> str:
    return "pretrained:simulations=400" if pretrained.exists(rules) else "alphabeta:seconds=0.5"


@dataclass(frozen=True)
class Advice:
    value: int  # The mover's final margin.
    exact: bool

    def __str__(self) -> str:
        return f"{self.value:+d}" if self.exact else f"about {self.value:+d}"


class Adviser:
    """Also an agent, which plays its own best advice."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._engine = None if unsolvable(rules) else Engine(rules, _MEMORY_MB)
        self._network = pretrained.load(rules).network if pretrained.exists(rules) else None

    def advise(self, state: State, seconds: float = SECONDS) -> dict[int, Advice]:
        analysis = Analysis.of(state)
        if self._engine:
            self._engine.analyse(analysis, seconds)
        proved = analysis.actions
        estimates = {} if all(each.exact for each in proved.values()) else self._estimate(state)
        return {
            action: Advice(min(max(estimates.get(action, 0), each.low), each.high), each.exact)
            for action, each in proved.items()
        }

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        advice = [self.advise(State(self._rules, board)) for board in boards]
        return np.array([best_of(each) for each in advice])

    def _estimate(self, state: State) -> dict[int, int]:
        position = pack(np.array([mover_view(state)]), self._rules)
        own, other, lead = position[0].tolist()
        if self._network:
            values = guided.search(self._rules, self._network, position, _SIMULATIONS).values[0]
            return {action: lead + round(float(values[action])) for action in state.legal_actions()}
        gains = alphabeta.action_estimates(self._rules, own, other, _DEPTH)
        return {action: lead + gain for action, gain in gains.items()}


def best_of(advice: dict[int, Advice]) -> int:
    return max(advice, key=lambda action: (advice[action].value, advice[action].exact))
