"""`Solver`, through which users ask for exact values."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.solver.bounds import Prover
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import (
    DEFAULT_MEMORY_MB,
    check_seconds,
    most_cycling_stones,
    require_solvable,
)
from mancala_agents.solver.solution import Solution
from mancala_env.arrays import Integers
from mancala_env.errors import InputError, shown, whole_number
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.rules import RulesLike, as_rules, can_cycle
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

    `memory_mb` caps the tables. With `seconds`, a position that takes longer raises
    `SolverTimeout`. Where play can cycle, so does one beyond the tables that search cannot settle.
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
        self._memory_mb = whole_number("memory_mb", memory_mb, 1, 1 << 20)
        self._seconds = seconds
        self._engine = Engine(self.rules, memory_mb)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Solver, memory_mb=self._memory_mb, seconds=self._seconds), (self.rules,)

    def value(self, state: State) -> int:
        """The final margin for the player to move."""
        value = Solution.value_of(self._checked(state))
        self._engine.solve(Solution(state, value, actions={}, line=[]), self._seconds)
        if not value.exact:
            raise self._failure((value.low, value.high))
        return value.low

    def action_values(self, state: State) -> dict[int, int]:
        """The mover's final margin after each legal action."""
        solution = Solution.of(self._checked(state))
        self._engine.solve(solution, self._seconds)
        actions = solution.actions
        if not all(bounds.exact for bounds in actions.values()):
            raise self._failure({action: (each.low, each.high) for action, each in actions.items()})
        return {action: bounds.low for action, bounds in actions.items()}

    def values(self, positions: Iterable[State] | ArrayLike) -> Integers:
        """`(N,)`: `value` for many states, or for boards as `act` gets them, on all the cores."""
        states = self._states(positions)
        if self._needs_one_by_one(states):
            return np.array([self.value(state) for state in states], np.int64)
        bounds = [Solution.value_of(state) for state in states]
        values = self._engine.each(bounds, lambda index, prove: bounds[index].solve(prove))
        return np.array(values, np.int64)

    def values_by_action(self, positions: Iterable[State] | ArrayLike) -> NDArray[np.float64]:
        """`(N, pits)`: `action_values` for what `values` takes, with NaN for an illegal action."""
        states = self._states(positions)

        def solve(index: int, prove: Prover) -> dict[int, int]:
            actions = Solution.of(states[index]).actions
            return {action: bounds.solve(prove) for action, bounds in actions.items()}

        if self._needs_one_by_one(states):
            solved = [self.action_values(state) for state in states]
        else:
            solved = self._engine.each([Solution.value_of(state) for state in states], solve)
        values = np.full((len(states), self.rules.pits), np.nan)
        for row, by_action in zip(values, solved, strict=True):
            row[list(by_action)] = list(by_action.values())
        return values

    def _states(self, positions: Any) -> list[State]:
        if isinstance(positions, State | str) or not isinstance(positions, Iterable):
            raise InputError(f"expected many states or boards, not {shown(positions)}")
        given = list(positions)
        if given and not isinstance(given[0], State | str):
            return [State(self.rules, board) for board in checked_boards(given, self.rules.pits)]
        return [self._checked(state) for state in given]

    def _needs_one_by_one(self, states: list[State]) -> bool:
        """Each position gets the time limit to itself, and its own search beyond the table."""
        if self._seconds is not None:
            return True
        if not can_cycle(self.rules):
            return False
        most = most_cycling_stones(self.rules, self._memory_mb)
        return any(sum(state.board) - sum(state.scores) > most for state in states)

    @property
    def _failure(self) -> type[SolverTimeout]:
        return OutOfReach if self._seconds is None else SolverTimeout

    def _checked(self, state: State) -> State:
        if not isinstance(state, State):
            raise InputError(f"expected a State, not {state!r}; State.parse reads text")
        rules = state.rules
        if rules != self.rules and replace(rules, stones=self.rules.stones) != self.rules:
            raise InputError(f"the position has the rules {rules}, not {self.rules}")
        return state
