"""The endgame table in the place of the network, wherever it reaches."""

import numpy as np

from mancala_agents.solver import endgame
from mancala_agents.solver.ranking import terms
from mancala_env.arrays import Flags, Floats, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import is_empty, stones_in_play
from mancala_env.game.boards import Positions
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, packed
from mancala_training.learners.alphazero.gumbel import Evaluate


class Table:
    def __init__(self, rules: Rules, stones: int) -> None:
        self._pits = rules.pits
        self._known = packed(rules), terms(rules.pits), endgame.load(rules, stones), stones

    def evaluate(self, network: Evaluate, positions: Positions) -> Floats:
        """As `network`. An exact position's logits are minus the stones that each move loses."""
        outputs = np.zeros((len(positions), self._pits + 1), np.float32)
        beyond = np.empty(len(positions), np.bool_)
        _look_up(*self._known, positions, outputs, beyond)
        if beyond.any():
            outputs[beyond] = network(positions[beyond])
        return outputs


@kernel
def _look_up(
    rules: Packed,
    ranks: Integers,
    table: endgame.EndgameTable,
    stones: int,
    positions: Positions,
    outputs: Floats,
    beyond: Flags,
) -> None:
    for row in range(len(positions)):
        own, other = positions[row].own, positions[row].other
        beyond[row] = stones_in_play(own, other) > stones
        if beyond[row] or is_empty(own):
            continue
        outputs[row, -1] = value = endgame.margin(rules, ranks, table, own, other)
        for action in range(pit_count(rules)):
            if has_action(legal(rules, own, other), action):
                mine, theirs, gained, given, again = move(rules, own, other, action)
                after = endgame.margin(rules, ranks, table, mine, theirs)
                outputs[row, action] = gained - given + (after if again else -after) - value
