"""What has been proved about a position and its moves."""

from dataclasses import dataclass

from mancala_agents.solver.bounds import Bounds, Prover
from mancala_env.compiled.sides import EMPTY_NARROW
from mancala_env.game.rules import packed
from mancala_env.game.state import State, sides


@dataclass
class Solution:
    """What is known of a position so far. It stays true whenever the work is interrupted."""

    state: State
    value: Bounds
    actions: dict[int, Bounds]
    line: list[int]

    @classmethod
    def of(cls, state: State) -> "Solution":
        value = cls.value_of(state)
        if state.is_over:
            return cls(state, value, {}, [])
        actions = Bounds.by_action(packed(state.rules), value.own, value.other, value.lead)
        return cls(state, value, actions, [])

    @staticmethod
    def value_of(state: State) -> Bounds:
        """The bounds on a position before any search."""
        scores = state.scores
        lead = scores[state.player] - scores[1 - state.player]
        if state.is_over:
            return Bounds.of(EMPTY_NARROW, EMPTY_NARROW, lead)
        return Bounds.of(*sides(state), lead)

    def share_bounds(self) -> None:
        """A position is worth exactly as much as its best move."""
        moves = self.actions.values()
        if moves:
            self.value.low = max(self.value.low, max(bounds.low for bounds in moves))
            self.value.high = min(self.value.high, max(bounds.high for bounds in moves))
        for bounds in moves:
            bounds.high = min(bounds.high, self.value.high)


def best_action(value: Bounds, actions: dict[int, Bounds], prove: Prover) -> int:
    """The first of the actions that keeps the position's value."""
    *others, last = actions
    if others:
        best = value.solve(prove)
        for action in others:
            if actions[action].reaches(best, prove):
                return action
    return last  # Some action keeps the value, so the last needs no proof.
