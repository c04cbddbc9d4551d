"""Each move's value within a moment: exact where the solver manages, otherwise an estimate."""

from dataclasses import dataclass

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.search import alphabeta, gumbel
from mancala_agents.solver.engine import Analysis, Engine, unsolvable
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view

SECONDS = 1.0
_MEMORY_MB = 128  # Its endgame table takes about a second to build.
_SIMULATIONS, _DEPTH = 400, 9


@dataclass(frozen=True)
class Advice:
    value: int  # The mover's final margin.
    exact: bool

    def __str__(self) -> str:
        return f"{self.value:+d}" if self.exact else f"about {self.value:+d}"


class Adviser:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._engine = None if unsolvable(rules) else Engine(rules, _MEMORY_MB)
        self._network = pretrained.load(rules).network if pretrained.exists(rules) else None

    def advise(self, state: State, seconds: float = SECONDS) -> dict[int, Advice]:
        proved = self._bounds(state, seconds)
        estimates = (
            {} if all(low == high for low, high in proved.values()) else self._estimate(state)
        )
        return {
            action: Advice(min(max(estimates.get(action, 0), low), high), low == high)
            for action, (low, high) in proved.items()
        }

    def _bounds(self, state: State, seconds: float) -> dict[int, tuple[int, int]]:
        bounds = dict.fromkeys(state.legal_actions(), (-sum(state.board), sum(state.board)))
        if self._engine:
            analysis = Analysis.of(state)
            self._engine.analyse(analysis, seconds)
            bounds = {action: (each.low, each.high) for action, each in analysis.actions.items()}
        for action in bounds:  # Searches know no history, so they miss an end by repetition.
            if (after := state.play(action)).is_over:
                margin = after.scores[state.player] - after.scores[1 - state.player]
                bounds[action] = margin, margin
        return bounds

    def _estimate(self, state: State) -> dict[int, int]:
        position = pack(np.array([mover_view(state)]), self._rules)
        own, other, lead = position[0].tolist()
        if self._network and self._network.reward == "margin":
            values = gumbel.search(self._rules, self._network, position, _SIMULATIONS).values[0]
            return {action: lead + round(float(values[action])) for action in state.legal_actions()}
        gains = alphabeta.action_estimates(self._rules, own, other, _DEPTH)
        return {action: lead + gain for action, gain in gains.items()}


def best_of(advice: dict[int, Advice]) -> int:
    return max(advice, key=lambda action: (advice[action].value, advice[action].exact))
