"""Games of a shallow search against itself, and the value that each position should learn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT
from mancala_agents.search import selective
from mancala_agents.search.selective import INFINITY, NO_LIMIT, Memory, Stack
from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.jit import as_variable, inlined, kernel
from mancala_env.compiled.sides import stones_on
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import legal, move

LONGEST_GAME = 200
_MOST_OPENING_MOVES = 8  # At random.
STEP = np.dtype(
    [
        ("own", np.int64),
        ("other", np.int64),
        ("target", np.float32),
        ("gain", np.int16),
        ("sign", np.int8),  # 1 if the mover went again or else -1, but 0 for a random move.
        ("variant", np.int8),
    ]
)


@inlined
def _mix_in_what_followed(game: NDArray[Any], share: float) -> None:
    for index in range(len(game) - 2, -1, -1):
        step = game[index]
        if step.sign:
            step.target += share * (step.gain + step.sign * game[index + 1].target - step.target)


@kernel
def play(
    memory: Memory,
    stack: Stack,
    starts: Integers,
    stream: int,
    depth: int,
    random_moves: float,
    return_share: float,
    steps: NDArray[Any],
    stop: Flag,
) -> int:
    """Fill `steps` with whole games, each played until the endgame table. Returns how many."""
    used, wide, ever = 0, as_variable(INFINITY), as_variable(NO_LIMIT)
    for _ in range(len(steps)):
        if used + LONGEST_GAME > len(steps):
            break
        stream, start = chance.below(stream, len(starts))
        stream, noise = chance.below(stream, int(2000 * random_moves) + 1)
        stream, opening = chance.below(stream, _MOST_OPENING_MOVES + 1)
        own, other, first = starts[start, 0], starts[start, 1], used
        at, lead, seat = as_variable(0), as_variable(0), as_variable(1)
        while (
            used - first < LONGEST_GAME
            and stones_on(own) + stones_on(other) > memory.endgame_stones
        ):
            step = steps[used]
            selective.place(stack, at, own, other, lead, seat)
            value = selective.search(memory, stack, at, depth, -wide, wide, ever, stop)
            step.own, step.other, step.target = own, other, value / UNIT
            action = best = stack.nodes[at].action
            stream, roll = chance.below(stream, 1000)
            if roll < noise or used - first < opening:
                stream, action = chance.random_choice(stream, legal(memory.rules, own, other))
            own, other, gained, given, again = move(memory.rules, own, other, action)
            step.gain, step.sign = gained - given, (2 * again - 1) * (action == best)
            seat, at, used = seat * (2 * again - 1), (at + 1) * (gained + given == 0), used + 1
            if selective.earlier(stack.nodes, lead, at, own, other, seat) >= 0:
                break
        _mix_in_what_followed(steps[first:used], return_share)
    return used
