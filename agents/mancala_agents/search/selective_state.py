"""What `master`'s search works on: the tables that all threads share, and each thread's stack."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT, Estimator
from mancala_agents.solver import endgame, ranking
from mancala_env.arrays import Integers
from mancala_env.compiled.hashing import position_key
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import Side, record_type
from mancala_env.game.kernels import Packed
from mancala_env.game.rules import Rules, can_cycle, packed, side_type
from mancala_env.game.state import State, sides, since_last_score

MAX_PLY = 256
"""The most moves that the search looks ahead of its root."""

_POSITION_FIELDS = (  # After the sides, of which `own` is that of the player to move.
    "lead",  # Of the player to move, in `UNIT`s.
    "quiet_moves",  # Since the last score. Only the positions since then can come back.
    "key",
)
_NODE_FIELDS = (
    "seat",  # 1 or -1, for the player to move.
    "depth",
    "original_alpha",
    "alpha",
    "beta",
    "best_value",
    "best_action",  # The transposition table's, until a move raises alpha.
    "moves_left",  # The moves still to be searched stand first in the node's list.
    "current_move",  # An index into that list.
    "oldest_repeated",  # The lowest ply whose position came back below this node, or its own ply.
)
# A move holds the position that it leads to.
_MOVE_FIELDS = (
    "action",
    "sign",  # 1 if the mover goes again, else -1.
    "priority",  # The move with the highest is taken next.
    "value",  # For the player who makes the move, without searching it.
    "error",  # The likely error of that value.
)


class SharedState(NamedTuple):
    """What all threads share, and what lasts from one move of a game to the next."""

    rules: Packed
    can_cycle: bool
    estimator: Estimator
    rank_terms: Integers
    endgames: endgame.EndgameTable
    endgame_stones: int
    transpositions: Integers  # (a power of two,)
    estimate_cache: Integers  # (a quarter of that,)


class SearchStack(NamedTuple):
    """One thread's line of play, indexed by *ply*.

    It begins with the game's positions since the last score, so the root's ply may be above 0.
    """

    nodes: NDArray[Any]  # (plies,)
    moves: NDArray[Any]  # (plies, pits)
    visited: Integers  # (1,): how many positions have been evaluated


def new_shared_state(
    rules: Rules, estimator: Estimator, *, endgame_stones: int, table_bits: int
) -> SharedState:
    """With `2 ** table_bits` entries in the transposition table."""
    entries = 1 << table_bits
    return SharedState(
        rules=packed(rules),
        can_cycle=can_cycle(rules),
        estimator=estimator,
        rank_terms=ranking.terms(rules.pits),
        endgames=endgame.load(rules, endgame_stones),
        endgame_stones=endgame_stones,
        # Unlike `zeros`, `full` takes its pages now, and not on a player's clock.
        transpositions=np.full(entries, 0, np.int64),
        estimate_cache=np.full(entries // 4, 0, np.int64),
    )


def new_stack(rules: Rules, game_positions: int) -> SearchStack:
    """With room for so many positions of the game, and for a search from the last of them."""
    plies = game_positions + MAX_PLY + 1
    node_type = record_type(side_type(rules), _POSITION_FIELDS + _NODE_FIELDS)
    move_type = record_type(side_type(rules), _POSITION_FIELDS + _MOVE_FIELDS)
    return SearchStack(
        nodes=np.empty(plies, node_type),
        moves=np.empty((plies, rules.pits), move_type),
        visited=np.zeros(1, np.int64),
    )


def stack_for(state: State) -> tuple[SearchStack, int]:
    """A stack that holds the positions which the game could repeat, and the ply of the state."""
    line = [*since_last_score(state), state]
    stack = new_stack(state.rules, len(line))
    scores = state.scores
    for ply, position in enumerate(line):
        own, other = sides(position)
        lead = scores[position.player] - scores[1 - position.player]
        seat = 1 if position.player == 0 else -1
        set_position(stack, ply, own, other, lead, seat)
    return stack, len(line) - 1


@kernel
def set_position(
    stack: SearchStack, ply: int, own: Side, other: Side, lead: int, seat: int
) -> None:
    """Put a position of the game on the stack. No score may lie between it and those before."""
    node = stack.nodes[ply]
    node.own, node.other = own, other
    node.lead = lead * UNIT
    node.seat = seat
    node.quiet_moves = ply
    node.key = position_key(own, other)
