"""The strongest play that fits in a given time, under any rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import Estimator
from mancala_agents.players.estimator_search import states_to_search
from mancala_agents.search.analysis import Analyst
from mancala_agents.storage.positions import Pits
from mancala_env.agent import Turn
from mancala_env.arrays import Integers
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

_USUAL_SECONDS = 1.0


class MasterAgent:
    """Plays the choice of `analyse`. Only by `choose` does it know the game's history."""

    def __init__(
        self,
        rules: Rules,
        seconds: float | None = None,
        estimator: Estimator | None = None,
        seen: frozenset[Pits] = frozenset(),
    ) -> None:
        """`seconds` is the most for a move. Without it, a move takes what its turn allows.

        `estimator` takes the place of the shipped one, and `seen` is as in `NetworkAgent`.
        """
        self.rules = rules
        self.seen = seen
        self._seconds = seconds
        self._estimator = estimator
        self._analyst = Analyst(rules, estimator)

    def __reduce__(self) -> tuple[Any, ...]:
        return MasterAgent, (self.rules, self._seconds, self._estimator, self.seen)

    def begin(self, start: State, seat: int) -> None:
        """What it has stored is about positions alone, so it serves the next game too."""

    def choose(self, turn: Turn) -> int:
        return self._choice(turn.state, turn.seconds)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        states = states_to_search(self.rules, boards)
        return np.array([self._choice(state) for state in states], np.int64)

    def _choice(self, state: State, allowed: float | None = None) -> int:
        limits = [limit for limit in (self._seconds, allowed) if limit]
        seconds = min(limits, default=_USUAL_SECONDS)
        return self._analyst.analyse(state, seconds).choice
