"""`master`'s search as a player, with one estimator and the rules alone: no solver or table."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import Estimator
from mancala_agents.search import deepening
from mancala_agents.search.selective_state import new_shared_state
from mancala_agents.storage.positions import Pits
from mancala_env.agent import Turn
from mancala_env.arrays import Integers
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, game_of, valid_boards
from mancala_env.game.state import State

MOST_NODES = 10**10


class FixedNodesAgent:
    """It forgets all between moves, so a position gets the same move on any machine."""

    def __init__(
        self, rules: Rules, estimator: Estimator, nodes: int, seen: frozenset[Pits] = frozenset()
    ) -> None:
        self.rules, self.seen = rules, seen
        self._estimator, self._nodes = estimator, nodes

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        return self._best_moves(states_to_search(self.rules, boards))

    def _best_moves(self, states: list[State]) -> Integers:
        actions, _ = deepening.best_moves_within(self.rules, self._estimator, states, self._nodes)
        return actions


class FixedNodesAgentWithHistory(FixedNodesAgent):
    """For games that a repetition ends. It plays one game at a time, so as to see its history."""

    def begin(self, start: State, seat: int) -> None:
        """Each turn brings the history with it."""

    def choose(self, turn: Turn) -> int:
        return int(self._best_moves([turn.state])[0])


def with_fixed_nodes(
    rules: Rules, estimator: Estimator, nodes: int, seen: frozenset[Pits] = frozenset()
) -> FixedNodesAgent:
    if game_of(rules).on_repetition == "play on":
        return FixedNodesAgent(rules, estimator, nodes, seen)
    return FixedNodesAgentWithHistory(rules, estimator, nodes, seen)


class TimedSearchAgent:
    """Uses all cores, for `seconds` a move or for what its turn allows, whichever is less."""

    def __init__(
        self, rules: Rules, estimator: Estimator, seconds: float, seen: frozenset[Pits]
    ) -> None:
        self.rules, self.seen, self._seconds = rules, seen, seconds
        self._shared = new_shared_state(
            rules, estimator, endgame_stones=0, table_bits=deepening.MOST_TABLE_BITS
        )
        self._best_move(State.initial(rules), 0)  # So that no clock runs while it compiles.

    def __reduce__(self) -> tuple[Any, ...]:
        return TimedSearchAgent, (self.rules, self._shared.estimator, self._seconds, self.seen)

    def begin(self, start: State, seat: int) -> None:
        """What it has stored is about positions alone, so it serves the next game too."""

    def choose(self, turn: Turn) -> int:
        return self._best_move(turn.state, min(self._seconds, turn.seconds or self._seconds))

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        states = states_to_search(self.rules, boards)
        return np.array([self._best_move(state, self._seconds) for state in states], np.int64)

    def _best_move(self, state: State, seconds: float) -> int:
        action, _ = deepening.best_move(self._shared, state, time.monotonic() + seconds)
        return action


def states_to_search(rules: Rules, boards: NDArray[Any]) -> list[State]:
    """The boards that `act` was given. It takes no notice of stores that have decided a game."""
    counts = valid_boards(boards, rules).copy()
    pack(counts, rules)  # Refuses a finished game before any time is spent.
    decided = ~rules.action_masks(counts).any(axis=1)
    counts[decided, rules.pits] = counts[decided, -1] = 0
    return [State(rules, board) for board in counts.tolist()]
