"""Agents that follow a simple script."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.boards import OTHER, OWN, pack
from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at
from mancala_env.game.kernels import move, pit_count
from mancala_env.game.rules import Rules, packed

_FREE_TURN_WORTH = 2  # Stones, on top of what the extra move gains at once.


class _Scripted:
    def __init__(self, rules: Rules) -> None:
        self._pits, self._rules = rules.pits, packed(rules)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        positions = pack(boards, self._pits)
        actions = np.empty(len(positions), np.int64)
        self._choose(positions, chance.seeds(rng, len(positions)), actions)
        return actions

    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        raise NotImplementedError


class RandomAgent(_Scripted):
    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        _any_move(positions, streams, actions)


class GreedyAgent(_Scripted):
    """Takes the largest gain now."""

    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        _best_move(self._rules, False, positions, streams, actions)


class HeuristicAgent(_Scripted):
    """Chains free turns, takes captures, and leaves the opponent as little of either as it can."""

    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        _best_move(self._rules, True, positions, streams, actions)


@kernel
def _any_move(positions: Integers, streams: Integers, actions: Integers) -> None:
    for row in range(len(positions)):
        actions[row] = chance.random_action(streams[row], positions[row, OWN])[1]


@kernel
def _best_move(
    rules: int, wary: bool, positions: Integers, streams: Integers, actions: Integers
) -> None:
    for row in range(len(positions)):
        best, ties = -10_000, 0  # `ties` is a side with a stone in each best pit.
        for action in range(pit_count(rules)):
            if stones_at(positions[row, OWN], action) == 0:
                continue
            own, other, gained, given, again = move(
                rules, positions[row, OWN], positions[row, OTHER], action
            )
            score = gained - given
            if wary:
                if again:
                    own, other, more = _eager_turn(rules, own, other)
                    score += _FREE_TURN_WORTH + more
                score -= _eager_turn(rules, own, other)[2]
            if score > best:
                best, ties = score, 0
            if score == best:
                ties |= 1 << (8 * action)
        actions[row] = chance.random_action(streams[row], ties)[1]


@kernel
def _eager_turn(rules: int, own: int, other: int) -> tuple[int, int, int]:
    """Play out a turn: free turns from the store backwards, so that they chain, then the most gain.

    Returns the sides as the next player sees them, and the turn's worth.
    """
    worth, again = 0, True
    while again and own:
        best, choice = -10_000, 0
        for action in range(pit_count(rules)):
            if stones_at(own, action):
                _, _, gained, given, again = move(rules, own, other, action)
                score = 1000 if again else gained - given
                if score >= best:
                    best, choice = score, action
        own, other, gained, given, again = move(rules, own, other, choice)
        worth += gained - given + again * _FREE_TURN_WORTH
    return own, other, worth
