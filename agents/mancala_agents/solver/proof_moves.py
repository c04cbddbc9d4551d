"""Generating the moves of the proof search, and ordering them.

A proof is short if its moves are good and also simplify the game. The order affects only how long
a search takes, and its weights were tuned for the fewest nodes on positions of Kalah.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator import UNIT, estimate
from mancala_agents.solver import transpositions
from mancala_agents.solver.ranking import rank
from mancala_agents.solver.tables import SolverTables
from mancala_env.compiled.intrinsics import prefetch
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import NARROW, NARROW_PITS, Side, occupied, stones_at, stones_on
from mancala_env.game.kernels import legal, move, pit_count

MOVE = np.dtype(
    [
        ("own", NARROW),  # The sides after the move, as the next player to move sees them.
        ("other", NARROW),
        ("key", np.int64),  # In the transposition table or, if that reaches, the endgame table.
        ("gained", np.int32),
        ("stones_left", np.int32),  # In play.
        ("again", np.int32),
        ("action", np.int32),
        ("priority", np.int32),  # The move with the highest is searched next.
        ("table_action", np.int32),  # The transposition table's best action after the move.
    ]
)

TABLE_MOVE_PRIORITY = 1 << 20
"""Above all else that a priority is made of."""

# The weights of a move's score.
_FREE_TURN = 512
_FIRST_STONE_GAINED, _SECOND_STONE_GAINED, _FURTHER_STONE_GAINED = 16, 10, 12
_OWN_PIT_OCCUPIED, _OPPONENTS_PIT_OCCUPIED = 4, -8
_SOWS_ACROSS = 12
_STONE_KEPT = -2
_NEARER_TO_STORE, _STONE_LIFTED = 4, -4
# With the estimator's view of a move, a free turn counts for less in itself.
_SURE_TO_REACH_GOAL, _ESTIMATED_FREE_TURN = 300, 64


@inlined
def generate(
    tables: SolverTables,
    own: Side,
    other: Side,
    stones: int,
    table_action: int,
    moves: NDArray[Any],
) -> int:
    """Fill `moves`, and start fetching their entries from memory. Returns how many there are."""
    pits = pit_count(tables.rules)
    playable = legal(tables.rules, own, other)
    count = 0
    for action in range(pits):  # Free of branches: an illegal move is overwritten by the next.
        moves[np.uint64(count)].action = action
        count += has_action(playable, action)

    for index in range(count):
        candidate = moves[index]
        candidate.own, candidate.other, gained, given, again = move(
            tables.rules, own, other, candidate.action
        )
        candidate.gained = gained
        candidate.stones_left = stones - gained - given
        candidate.again = again
        candidate.key = rank(tables.rank_terms, pits, candidate.own, candidate.other)
        if candidate.stones_left <= tables.endgame_stones:
            prefetch(tables.endgames, candidate.key)
        else:
            candidate.key = transpositions.key_of(tables.transpositions, candidate.key)
            bucket = transpositions.bucket_of(tables.transpositions, candidate.key)
            prefetch(tables.transpositions, bucket)

    # A loop of its own, so that all the fetches are under way meanwhile.
    for index in range(count):
        candidate = moves[index]
        # The action breaks ties.
        priority = _heuristic_score(own, other, candidate) * NARROW_PITS + candidate.action
        priority += TABLE_MOVE_PRIORITY if candidate.action == table_action else 0
        candidate.priority = priority
    return count


@inlined
def _heuristic_score(own: Side, other: Side, candidate: Any) -> int:
    """Go again, score, move a small pile, and leave the opponent few pits to choose from.

    It multiplies by conditions on purpose, since branches here would often be mispredicted.
    """
    own_after = candidate.own if candidate.again else candidate.other
    other_after = candidate.other if candidate.again else candidate.own
    gained = candidate.gained
    return int(
        _FREE_TURN * candidate.again
        + _FIRST_STONE_GAINED * (gained > 0)
        + _SECOND_STONE_GAINED * (gained > 1)
        + _FURTHER_STONE_GAINED * max(gained - 2, 0)
        + _OWN_PIT_OCCUPIED * stones_on(occupied(own_after))
        + _OPPONENTS_PIT_OCCUPIED * stones_on(occupied(other_after))
        + _SOWS_ACROSS * (stones_on(other_after) > stones_on(other))
        + _STONE_KEPT * stones_on(own_after)
        + _NEARER_TO_STORE * candidate.action
        + _STONE_LIFTED * stones_at(own, candidate.action)
    )


@inlined
def reorder_by_estimator(tables: SolverTables, goal: int, moves: NDArray[Any], count: int) -> None:
    """Bring forward the moves that the estimator expects to reach the goal."""
    for index in range(count):
        candidate = moves[index]
        value, error = estimate(tables.rules, tables.estimator, candidate.own, candidate.other)
        # The mover secures half of the stones left plus half of their margin. This is twice the
        # amount by which that exceeds the goal less half a stone, in `UNIT`s.
        surplus = (2 * (candidate.gained - goal) + candidate.stones_left + 1) * UNIT
        surplus += value if candidate.again else -value
        # It nears the full weight, for or against, as the surplus outgrows the likely error.
        score = _SURE_TO_REACH_GOAL * surplus // (abs(surplus) + 2 * error + UNIT)
        score += _ESTIMATED_FREE_TURN - _FREE_TURN if candidate.again else 0
        candidate.priority += score * NARROW_PITS
