"""Positions from an agent's own games, for a grade on what it really meets."""

from collections.abc import Iterable

import numpy as np

from mancala_agents.evaluation.positions import estimated_sets
from mancala_agents.solver import labels
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, unsolvable
from mancala_agents.storage.positions import (
    Pits,
    PositionSet,
    Solved,
    as_solved,
    pits_of,
    stones_in_play,
)
from mancala_agents.storage.records import GameRecord
from mancala_agents.terminal.progress import progress_bar
from mancala_env.arrays import Integers
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules
from mancala_env.game.state import mover_view, since_last_score

NAME = "its own games"
_MOST = 500  # Positions in each set.
_BATCH = 64


def own_sets(rules: Rules, games: Iterable[GameRecord], seed: int) -> list[PositionSet]:
    """A solved sample of the games' positions, and an estimated one of those beyond the solver.

    A set with no position is left out.
    """
    boards = np.random.default_rng([seed, 6]).permutation(_choices_in(rules, games))
    reach = 0 if unsolvable(rules) else labels.default_max_stones(rules, DEFAULT_MEMORY_MB)
    is_within_reach = stones_in_play(boards) <= reach
    solved = PositionSet(NAME, rules, _decisive(rules, boards[is_within_reach], reach))

    nodes = estimated_sets.NODES_ON_NEED
    beyond_reach = iter(boards[~is_within_reach].tolist())
    estimated = PositionSet(
        NAME,
        rules,
        estimated_sets.choices_that_matter(rules, beyond_reach, _MOST, nodes),
        estimated_by=estimated_sets.reference_in_words(rules, nodes),
    )
    return [each for each in (solved, estimated) if each.positions]


def _choices_in(rules: Rules, games: Iterable[GameRecord]) -> Integers:
    """The distinct boards with more than one legal move, on which history has no bearing."""
    boards: dict[Pits, list[int]] = {}
    for game in games:
        for state in game.states()[:-1]:
            if len(state.legal_actions()) > 1 and not since_last_score(state):
                board = list(mover_view(state))
                boards.setdefault(pits_of(board), board)
    return np.array(list(boards.values()), np.int64).reshape(-1, 2 * rules.pits + 2)


def _decisive(rules: Rules, boards: Integers, reach: int) -> list[Solved]:
    """As in the test set: those on which some move gives up a win or a draw."""
    found: list[Solved] = []
    with progress_bar("Solving positions", _MOST) as show:
        for first in range(0, len(boards), _BATCH):
            batch = boards[first : first + _BATCH]
            values = labels.action_values(
                rules, pack(batch, rules), reach, DEFAULT_MEMORY_MB, decisive=True
            )
            for board, row in zip(batch.tolist(), values, strict=True):
                if not np.isnan(row).all():
                    found.append(as_solved(board, row))
            if len(found) >= _MOST:
                break
            show(len(found))
    labels.forget_table()
    return found[:_MOST]
