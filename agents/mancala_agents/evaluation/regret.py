"""The exact cost of a move, which the environments can pay as a reward."""

from collections.abc import Iterable

from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_table
from mancala_agents.solver.values import Solver
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

_MOST_REMEMBERED = 200_000


class Regret:
    def __init__(self, rules: Rules, starts: Iterable[State]) -> None:
        self._solver = Solver(rules)
        self._values: dict[State, int] = {}
        in_play = max(sum(each.board) - sum(each.scores) for each in starts)
        require_table(rules, in_play, DEFAULT_MEMORY_MB)

    def __call__(self, state: State, action: int) -> int:
        """Values are of positions alone, as in grades, so the game's history is left behind."""
        before = State(state.rules, state.board, state.player)
        after = before.play(action)
        best = self._value(before)
        played = self._value(after) if after.player == state.player else -self._value(after)
        return best - played

    def _value(self, state: State) -> int:
        if len(self._values) == _MOST_REMEMBERED:
            self._values.clear()
        if state not in self._values:
            self._values[state] = self._solver.value(state)
        return self._values[state]
