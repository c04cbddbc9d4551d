"""A player that knows its game. It tries random games for a moment before each move."""

import time


class Planner:
    def begin(self, start, seat):
        self.seat = seat

    def choose(self, turn):
        deadline = time.monotonic() + min((turn.seconds or 1) / 2, 0.02)
        totals = dict.fromkeys(turn.state.legal_actions(), 0)
        while True:
            for action in totals:
                totals[action] += self.margin_after(turn.state.play(action), turn.rng)
            if time.monotonic() > deadline:
                return max(totals, key=totals.get)

    def margin_after(self, state, rng):
        for _ in range(20):
            if not state.is_over:
                state = state.play(rng.choice(state.legal_actions()))
        return state.scores[self.seat] - state.scores[1 - self.seat]
