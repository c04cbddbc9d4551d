"""Your own agent. From this folder: mancala tournament python:student_agent.Hoarder greedy"""

import numpy as np

from mancala_env import State


class Hoarder:
    """Likes free turns, stones in its store, and stones kept on its own side."""

    def __init__(self, rules):
        self.rules = rules

    def act(self, boards, rng):
        # Each board has the mover's side first, so the mover is player 0 of a State.
        states = [State(self.rules, board, player=0) for board in boards]
        return np.array([self.choose(state, rng) for state in states])

    def choose(self, state, rng):
        def worth(action):
            after = state.play(action)
            kept = sum(after.board[: self.rules.pits])
            lead = after.scores[0] - after.scores[1]
            free_turn = 3 if after.player == 0 else 0
            return lead + 0.3 * kept + free_turn + 0.01 * rng.random()  # The noise breaks ties.

        return max(state.legal_actions(), key=worth)
