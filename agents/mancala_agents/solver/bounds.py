"""What has been proved about a final margin, and the questions that narrow it."""

from collections.abc import Callable
from dataclasses import dataclass

from mancala_env.compiled.masks import actions_in
from mancala_env.compiled.sides import Side, count_in_play
from mancala_env.game import kernels
from mancala_env.game.kernels import Packed

Prover = Callable[[Side, Side, int], int]
"""Takes both sides, and a goal for the margin that the mover wins from the stones in play.

Returns a lower bound that reaches the goal, or an upper bound that falls short of it.
"""


class Unproved(Exception):
    """A prover gave up, for lack of time, nodes or depth."""


@dataclass
class Bounds:
    """Bounds on `lead + sign * won`, where `won` is the margin still to come for `own`."""

    own: Side
    other: Side
    stones: int
    lead: int
    sign: int
    low: int
    high: int

    @classmethod
    def of(cls, own: Side, other: Side, lead: int, sign: int = 1) -> "Bounds":
        """For the player who has `lead`. `sign` is -1 if it is their opponent who moves."""
        stones = count_in_play(own, other)
        return cls(own, other, stones, lead, sign, lead - stones, lead + stones)

    @classmethod
    def by_action(cls, rules: Packed, own: Side, other: Side, lead: int) -> dict[int, "Bounds"]:
        moves = {}
        for action in actions_in(kernels.legal(rules, own, other)):
            next_own, next_other, gained, given, again = kernels.move(rules, own, other, action)
            sign = 1 if again else -1
            moves[action] = cls.of(next_own, next_other, lead + gained - given, sign)
        return moves

    @property
    def exact(self) -> bool:
        return self.low == self.high

    def reaches(self, margin: int, prove: Prover) -> bool:
        """Settle whether the final margin is at least this."""
        if self.low < margin <= self.high:
            goal = margin - self.lead if self.sign > 0 else self.lead - margin + 1
            bound = self.lead + self.sign * prove(self.own, self.other, goal)
            if bound >= margin:
                self.low = max(self.low, bound)
            else:
                self.high = min(self.high, bound)
        return self.low >= margin

    def outcome(self, prove: Prover) -> int:
        """1, 0 or -1 for a win, a draw or a loss, which is far quicker to prove than the margin."""
        if self.reaches(1, prove):
            return 1
        return 0 if self.reaches(0, prove) else -1

    def solve(self, prove: Prover) -> int:
        """MTD(f): walk from an even split of the stones in play to the exact margin."""
        guess = (self.low + self.high) // 2
        while not self.exact:
            guess = min(max(guess, self.low + 1), self.high)
            guess = self.low if self.reaches(guess, prove) else self.high
        return self.low

    def shave(self, prove: Prover) -> None:
        """Try to take a quarter off each end. Bounds far from the truth are cheap to prove."""
        quarter = (self.high - self.low) // 4
        self.reaches(self.low + max(quarter, 1), prove)
        self.reaches(self.high - max(quarter - 1, 0), prove)
