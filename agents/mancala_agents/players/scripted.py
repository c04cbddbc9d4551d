"""Agents that follow a simple script."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at
from mancala_env.game.boards import OTHER, OWN, pack
from mancala_env.game.kernels import Packed, legal, move, outlook, pit_count
from mancala_env.game.rules import Rules, packed


class _Scripted:
    def __init__(self, rules: Rules) -> None:
        self.rules, self._packed = rules, packed(rules)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        return self.act_on_sides(pack(boards, self.rules), rng)

    def act_on_sides(self, positions: Integers, rng: np.random.Generator) -> Integers:
        """For the environments, whose games are packed already and need no checks."""
        actions = np.empty(len(positions), np.int64)
        self._choose(positions, chance.seeds(rng, len(positions)), actions)
        return actions

    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        raise NotImplementedError


class RandomAgent(_Scripted):
    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        _any_move(self._packed, positions, streams, actions)


class GreedyAgent(_Scripted):
    """Takes the largest gain now."""

    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        _best_move(self._packed, False, positions, streams, actions)


class HeuristicAgent(_Scripted):
    """Weighs the gain now with what the move leaves behind, by the game's own advice."""

    def _choose(self, positions: Integers, streams: Integers, actions: Integers) -> None:
        _best_move(self._packed, True, positions, streams, actions)


@kernel
def _any_move(rules: Packed, positions: Integers, streams: Integers, actions: Integers) -> None:
    for row in range(len(positions)):
        playable = legal(rules, positions[row, OWN], positions[row, OTHER])
        actions[row] = chance.random_choice(streams[row], playable)[1]


@kernel
def _best_move(
    rules: Packed, wary: bool, positions: Integers, streams: Integers, actions: Integers
) -> None:
    for row in range(len(positions)):
        playable = legal(rules, positions[row, OWN], positions[row, OTHER])
        best, ties = -10_000.0, 0  # `ties` is a side with a stone in each best pit.
        for action in range(pit_count(rules)):
            if stones_at(playable, action) == 0:
                continue
            own, other, gained, given, again = move(
                rules, positions[row, OWN], positions[row, OTHER], action
            )
            score = gained - given + (outlook(rules, own, other, again) if wary else 0.0)
            if score > best:
                best, ties = score, 0
            if score == best:
                ties |= 1 << (8 * action)
        actions[row] = chance.random_choice(streams[row], ties)[1]
