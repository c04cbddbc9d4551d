"""`Solver`, through which users ask for exact values."""

from dataclasses import replace
from functools import partial
from typing import Any

from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, check_seconds, require_solvable
from mancala_agents.solver.solution import Solution
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import RulesLike, as_rules
from mancala_env.game.state import State


class SolverTimeout(TimeoutError):
    """The time ran out. `bounds` is what was proved: `(low, high)`, or that for each action."""

    def __init__(self, bounds: tuple[int, int] | dict[int, tuple[int, int]]) -> None:
        super().__init__(bounds)
        self.bounds = bounds

    def __str__(self) -> str:
        return f"the solver ran out of time, having proved the bounds {self.bounds}"


class OutOfReach(SolverTimeout):
    """Play can cycle, the position is beyond the endgame table, and search proved only bounds."""

    def __str__(self) -> str:
        return f"the position is beyond the endgame table, and search proved only {self.bounds}"


class Solver:
    """Final margins under perfect play, for the player to move, stores included.

    `memory_mb` caps the tables. With `seconds`, a call that runs longer raises `SolverTimeout`.
    Where play can cycle, so does a position beyond the tables that search cannot settle.
    """

    def __init__(
        self,
        rules: RulesLike = None,
        *,
        memory_mb: int = DEFAULT_MEMORY_MB,
        seconds: float | None = None,
    ) -> None:
        self.rules = as_rules(rules)
        require_solvable(self.rules)
        check_seconds(seconds)
        self._settings = whole_number("memory_mb", memory_mb, 1, 1 << 20), seconds
        self._engine = Engine(self.rules, memory_mb)

    def __reduce__(self) -> tuple[Any, ...]:
        memory_mb, seconds = self._settings
        return partial(Solver, memory_mb=memory_mb, seconds=seconds), (self.rules,)

    def value(self, state: State) -> int:
        """The final margin for the player to move."""
        value = self._solution(state).value
        self._engine.solve(Solution(state, value, {}, []), self._settings[1])
        if not value.exact:
            raise self._failure((value.low, value.high))
        return value.low

    def action_values(self, state: State) -> dict[int, int]:
        """The mover's final margin after each legal action."""
        solution = self._solution(state)
        self._engine.solve(solution, self._settings[1])
        actions = solution.actions
        if not all(bounds.exact for bounds in actions.values()):
            raise self._failure({action: (each.low, each.high) for action, each in actions.items()})
        return {action: bounds.low for action, bounds in actions.items()}

    @property
    def _failure(self) -> type[SolverTimeout]:
        return OutOfReach if self._settings[1] is None else SolverTimeout

    def _solution(self, state: State) -> Solution:
        if not isinstance(state, State):
            raise InputError(f"expected a State, not {state!r}; State.parse reads text")
        if replace(state.rules, stones=self.rules.stones) != self.rules:
            raise InputError(f"the position has the rules {state.rules}, not {self.rules}")
        return Solution.of(state)
