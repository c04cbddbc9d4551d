"""The strongest play that fits in a given time, under any rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.search.analysis import Analyst
from mancala_env.arrays import Integers
from mancala_env.errors import InputError
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules
from mancala_env.game.state import State


class MasterAgent:
    """Plays the choice of `analyse`."""

    def __init__(self, rules: Rules, seconds: float = 1.0) -> None:
        if not 0 < seconds <= 86_400:
            raise InputError(f"seconds must be above 0 and at most 86,400, not {seconds}")
        self.rules, self._seconds, self._analyst = rules, seconds, Analyst(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return MasterAgent, (self.rules, self._seconds)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        counts = checked_boards(boards, self.rules.pits)
        pack(counts, self.rules)  # Refuses a finished game before any time is spent.
        states = (State(self.rules, board) for board in counts.tolist())
        return np.array([self._choice(state) for state in states], np.int64)

    def _choice(self, state: State) -> int:
        if state.is_over:  # By its stores, which `act` takes no notice of.
            state = State(self.rules, state.board * np.tile([1] * self.rules.pits + [0], 2))
        return self._analyst.analyse(state, self._seconds).choice
