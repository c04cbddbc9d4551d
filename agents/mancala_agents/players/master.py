"""The strongest play that fits in a given time, under any rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.search.analysis import Analyst
from mancala_env.agent import Turn
from mancala_env.arrays import Integers
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

_USUAL_SECONDS = 1.0


class MasterAgent:
    """Plays the choice of `analyse`. Only by `choose` does it know the game's history."""

    def __init__(self, rules: Rules, seconds: float | None = None) -> None:
        """`seconds` is the most for a move. Without it, a move takes what its turn allows."""
        self.rules, self._seconds, self._analyst = rules, seconds, Analyst(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return MasterAgent, (self.rules, self._seconds)

    def begin(self, start: State, seat: int) -> None:
        """What it has stored is about positions alone, so it serves the next game too."""

    def choose(self, turn: Turn) -> int:
        return self._choice(turn.state, turn.seconds)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        counts = checked_boards(boards, self.rules.pits)
        pack(counts, self.rules)  # Refuses a finished game before any time is spent.
        states = (State(self.rules, board) for board in counts.tolist())
        return np.array([self._choice(state) for state in states], np.int64)

    def _choice(self, state: State, allowed: float | None = None) -> int:
        if state.is_over:  # By its stores, which `act` takes no notice of.
            state = State(self.rules, state.board * np.tile([1] * self.rules.pits + [0], 2))
        seconds = min(filter(None, (self._seconds, allowed)), default=_USUAL_SECONDS)
        return self._analyst.analyse(state, seconds).choice
