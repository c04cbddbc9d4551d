"""Agents that follow a simple script."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.dispatchers import bind
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action, with_action
from mancala_env.game.boards import Positions, new_positions, pack
from mancala_env.game.kernels import Packed, legal, move, outlook, pit_count
from mancala_env.game.rules import Rules, packed, side_type

_Draws = NDArray[np.float64]  # A number from `rng.random` for each position.


class _Scripted:
    def __init__(self, rules: Rules, choose: Any, *settings: object) -> None:
        """The kernel `choose(rules, *settings, positions, draws, actions)` fills `actions`."""
        self.rules = rules
        # Arrays of the right types, from which `bind` picks the machine code.
        examples = new_positions(0, side_type(rules)), np.empty(0), np.empty(0, np.int64)
        self._choose = bind(choose, (packed(rules), *settings), examples)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        return self.act_on_sides(pack(boards, self.rules), rng)

    def act_on_sides(self, positions: Positions, rng: np.random.Generator) -> Integers:
        """For the environments, whose games are packed already and need no checks."""
        count = len(positions)
        actions = np.empty(count, np.int64)
        self._choose(positions, rng.random(count), actions)
        return actions


class RandomAgent(_Scripted):
    def __init__(self, rules: Rules) -> None:
        super().__init__(rules, _any_move)


class GreedyAgent(_Scripted):
    """Takes the largest gain now."""

    def __init__(self, rules: Rules) -> None:
        with_outlook = False
        super().__init__(rules, _best_move, with_outlook)


class HeuristicAgent(_Scripted):
    """Weighs the gain now with what the move leaves behind, by the game's own `outlook`."""

    def __init__(self, rules: Rules) -> None:
        with_outlook = True
        super().__init__(rules, _best_move, with_outlook)


@kernel
def _any_move(rules: Packed, positions: Positions, draws: _Draws, actions: Integers) -> None:
    for row in range(len(positions)):
        playable = legal(rules, positions[row].own, positions[row].other)
        actions[row] = chance.random_action(chance.seed_from(draws[row]), playable)[1]


@kernel
def _best_move(
    rules: Packed, with_outlook: bool, positions: Positions, draws: _Draws, actions: Integers
) -> None:
    for row in range(len(positions)):
        playable = legal(rules, positions[row].own, positions[row].other)
        best = -10_000.0
        ties = 0  # A mask of the best actions.
        for action in range(pit_count(rules)):
            if not has_action(playable, action):
                continue
            own, other, gained, given, again = move(
                rules, positions[row].own, positions[row].other, action
            )
            score = gained - given + (outlook(rules, own, other, again) if with_outlook else 0.0)
            if score > best:
                best = score
                ties = 0
            if score == best:
                ties = with_action(ties, action)
        actions[row] = chance.random_action(chance.seed_from(draws[row]), ties)[1]
