"""Self-play, and the value that each position should learn.

1. A game draws its start, and its own share of random moves.
2. At each position every move is valued, and the best value is that position's first target.
3. The game goes on by the best move, or by a random one.
4. Once it is over, each target is mixed with the next one, from the last move back. That is the
   lambda-return of TD(lambda). A random move cuts the chain, so that exploring biases nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT, Estimator
from mancala_agents.network.estimator_network import move_value
from mancala_agents.search import selective
from mancala_agents.search.selective import INFINITY, NO_NODE_LIMIT
from mancala_agents.search.selective_state import SearchStack, SharedState, set_position
from mancala_env.compiled import chance
from mancala_env.compiled.intrinsics import count_bits, load_shared
from mancala_env.compiled.jit import as_variable, inlined, kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import Side, Sides, record_type, stones_in_play
from mancala_env.compiled.threads import Flag
from mancala_env.game.kernels import Packed, legal, move, pit_count, settle
from mancala_env.game.rules import Rules, side_type

LONGEST_GAME = 400
_MOST_OPENING_MOVES = 8  # These are random.

_STEP_FIELDS = (
    ("target", np.float32),  # The margin still to be won, in stones.
    ("gain", np.int16),  # Of the move that was played.
    ("seat", np.int8),  # 1 for the player who began the game, and -1 for the other.
    ("was_best", np.bool_),
    ("legal_moves", np.uint8),
    ("stage", np.uint8),
    ("variant", np.uint8),
)
Steps = NDArray[Any]


def new_steps(rules: Rules, count: int) -> Steps:
    """A step is both sides of a position, and what was played and learned there."""
    return np.zeros(count, record_type(side_type(rules), _STEP_FIELDS))


class Settings(NamedTuple):
    starts: Sides  # (N, 2): the mover's side and the opponent's
    random_moves: float
    return_share: float
    endgame_stones: int  # A game stops once no more are in play.


class DeepSearch(NamedTuple):
    """For targets from further than one move ahead, or from the endgame table."""

    shared: SharedState
    stack: SearchStack
    depth: int


@kernel
def play(
    rules: Packed,
    estimator: Estimator,
    search: DeepSearch | None,
    settings: Settings,
    stream: int,
    steps: Steps,
    stop: Flag,
) -> int:
    """Fill `steps` with whole games, as far as there is room. Returns how many were written."""
    used = 0
    for _ in range(len(steps)):
        if used + LONGEST_GAME > len(steps) or load_shared(stop, 0):
            break
        game = steps[used : used + LONGEST_GAME]
        stream, length = _play_game(rules, estimator, search, settings, stream, game, stop)
        used += length
    return used


@inlined
def _play_game(
    rules: Packed,
    estimator: Estimator,
    search: DeepSearch | None,
    settings: Settings,
    stream: int,
    game: Steps,
    stop: Flag,
) -> tuple[int, int]:
    """Returns the random stream, and the game's length."""
    stream, start = chance.below(stream, len(settings.starts))
    stream, random_per_thousand = chance.below(stream, int(2000 * settings.random_moves) + 1)
    stream, opening_moves = chance.below(stream, _MOST_OPENING_MOVES + 1)
    own, other = settings.starts[start, 0], settings.starts[start, 1]
    seat, length = as_variable(1), as_variable(0)
    quiet_moves = as_variable(0)  # Since the last score. Only those positions can come back.
    repeated = False

    while length < len(game) and not repeated:
        in_play, playable = stones_in_play(own, other), legal(rules, own, other)
        if not playable or in_play <= settings.endgame_stones:
            break
        if search is None:
            best, value = _best_move(rules, estimator, own, other)
        else:
            best, value = _best_move_by_search(search, quiet_moves, own, other, seat, stop)
        action = best
        stream, roll = chance.below(stream, 1000)
        if roll < random_per_thousand or length < opening_moves:
            stream, action = chance.random_action(stream, playable)

        step = game[length]
        step.own, step.other, step.seat = own, other, seat
        step.legal_moves = count_bits(playable)
        step.target, step.stage = value / UNIT, estimator.stage_of[in_play]
        own, other, gained, given, again = move(rules, own, other, action)
        step.gain, step.was_best = gained - given, action == best
        length += 1
        seat = seat if again else -seat
        quiet_moves = 0 if gained + given else quiet_moves + 1
        repeated = _is_among(game[length - quiet_moves : length], own, other, seat)

    if repeated:  # Nothing else would tell the values in a cycle what it is worth.
        _, _, kept, given = settle(rules, own, other, 0, True)
        _mix_in(game[length - 1], seat, kept - given, settings.return_share)
    for index in range(length - 1, 0, -1):
        _mix_in(game[index - 1], game[index].seat, game[index].target, settings.return_share)
    return stream, length


@inlined
def _best_move(rules: Packed, estimator: Estimator, own: Side, other: Side) -> tuple[int, int]:
    playable = legal(rules, own, other)
    best, best_value = 0, -INFINITY
    for action in range(pit_count(rules)):
        if has_action(playable, action):
            value = move_value(rules, estimator, own, other, action)
            if value > best_value:
                best, best_value = action, value
    return best, best_value


@inlined
def _best_move_by_search(
    search: DeepSearch, root: int, own: Side, other: Side, seat: int, stop: Flag
) -> tuple[int, int]:
    """The stack already holds the `root` positions since the last score."""
    full_window, no_node_limit = as_variable(INFINITY), as_variable(NO_NODE_LIMIT)
    shared, stack, depth = search
    set_position(stack, root, own, other, as_variable(0), seat)
    value = selective.search(
        shared, stack, root, depth, -full_window, full_window, no_node_limit, stop
    )
    return stack.nodes[root].best_action, value


@inlined
def _is_among(steps: Steps, own: Side, other: Side, seat: int) -> bool:
    for step in steps:  # noqa: SIM110  # Numba has no `any` for generators.
        if step.own == own and step.other == other and step.seat == seat:
            return True
    return False


@inlined
def _mix_in(step: Any, next_seat: int, next_value: float, share: float) -> None:
    if step.was_best:
        followed = step.gain + step.seat * next_seat * next_value
        step.target += share * (followed - step.target)
