"""Sets for estimated grades: positions beyond the solver's reach, valued by `master`'s search.

The search has the rules and the shipped estimator, and no table or solver. It visits a fixed number
of nodes, so a set is the same on any machine.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import islice

from mancala_agents.evaluation.positions.candidates import Candidates
from mancala_agents.network import pretrained
from mancala_agents.network.estimator import Estimator
from mancala_agents.search import deepening
from mancala_agents.solver import labels
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, unsolvable
from mancala_agents.storage import cache, digests, positions
from mancala_agents.storage.positions import PositionSet, Solved, Use, pits_of
from mancala_agents.terminal.progress import progress_bar
from mancala_env.game.rules import Rules, game_of, source_digest, total_stones
from mancala_env.game.state import State

NODES_ON_NEED = 3_000  # After each move. With these, both sets take a few seconds.
_SIZES: dict[Use, int] = {"test": 1000, "validation": 500}

_SEEDS: dict[Use, int] = {"test": 2, "validation": 3}
_RECIPE = 1  # In the names of cached sets. Raise it when the same seed gives other positions.
_DRAWS = 4  # Candidates for each position wanted, after which a smaller set has to do.
_BATCH = 64  # Positions.


def estimated_set(rules: Rules, use: Use) -> PositionSet | None:
    """The shipped set, or else one that is made once and cached.

    None where the solver reaches the opening, which is while over two thirds of the stones are in
    play. Rules whose solved sets ship, and fall short of that, ship these too.
    """
    if positions.ships(rules):
        return positions.shipped_estimates(rules, use)
    if 3 * solvers_reach(rules) > 2 * total_stones(rules):
        return None
    found = positions.shipped_estimates(rules, use) or _made_on_need(rules, use)
    return found if found.positions else None


def solvers_reach(rules: Rules) -> int:
    """The most stones in play in the solved test set."""
    if unsolvable(rules):
        return 0
    if shipped := positions.shipped(rules, "test"):
        return shipped.max_stones
    return labels.default_max_stones(rules, DEFAULT_MEMORY_MB)


def _made_on_need(rules: Rules, use: Use) -> PositionSet:
    weights = pretrained.estimator_file_for(rules)
    inputs = digests.of_parts(
        _RECIPE, NODES_ON_NEED, digests.of_files([weights] if weights else [])
    )
    made = empty_set(rules, use, NODES_ON_NEED)
    name = f"{made.name}-{inputs[:16]}-{source_digest(rules)}.bin"
    with cache.turn(name):
        if stored := cache.read(name):
            made.positions = json.loads(stored)
        else:
            made = make(rules, use, _SIZES[use], NODES_ON_NEED)
            cache.write(name, json.dumps(made.positions).encode())
    return made


def make(rules: Rules, use: Use, count: int, nodes: int) -> PositionSet:
    """Up to `count` positions, with more stones in play than any solved one."""
    candidates = Candidates(
        rules,
        _SEEDS[use],
        max_stones=total_stones(rules),
        part=use,
        min_stones=solvers_reach(rules) + 1,
        after_a_score=_history_matters(rules),
    )
    drawn = (candidates.board(index) for index in range(_DRAWS * count))
    made = empty_set(rules, use, nodes)
    made.positions = choices_that_matter(rules, _distinct(drawn), count, nodes)
    return made


def empty_set(rules: Rules, use: Use, nodes: int) -> PositionSet:
    name = f"{positions.set_name(rules, use)}-estimates"
    return PositionSet(name, rules, part=use, estimated_by=reference_in_words(rules, nodes))


def reference_in_words(rules: Rules, nodes: int) -> str:
    network = "" if pretrained.estimator_file_for(rules) else " with no network"
    return f"master's search{network}, at {nodes:,} nodes after each move"


def cautions(rules: Rules) -> list[str]:
    """What a reader of an estimated grade must know."""
    if pretrained.estimator_file_for(rules):
        return []
    return [
        "No estimator ships for these rules, so the estimate is rough: its search only counts the "
        "stores. That flatters alphabeta, and cannot rank strong agents."
    ]


def _history_matters(rules: Rules) -> bool:
    """If so, only a position just after a score stands alone: no earlier one can come back."""
    return game_of(rules).on_repetition != "play on"


def _distinct(boards: Iterable[list[int] | None]) -> Iterator[list[int]]:
    seen = set()
    for board in boards:
        if board and pits_of(board) not in seen:
            seen.add(pits_of(board))
            yield board


def choices_that_matter(
    rules: Rules, boards: Iterator[list[int]], count: int, nodes: int
) -> list[Solved]:
    """The first `count` of the boards on which the moves differ in value."""
    estimator = pretrained.estimator_for(rules)
    found: list[Solved] = []
    with progress_bar("Estimating positions", count) as show:
        while batch := list(islice(boards, min(_BATCH, count - len(found)))):
            for position in estimated(rules, batch, estimator, nodes):
                if len(set(position["values"]) - {None}) > 1:
                    found.append(position)
            show(len(found))
    return found


def estimated(
    rules: Rules, boards: list[list[int]], estimator: Estimator, nodes: int
) -> list[Solved]:
    """Each move's final margin, to the nearest stone, by a search of the position after it."""
    moves = []  # Each is a row of `boards`, an action, and the position after it.
    for row, board in enumerate(boards):
        state = State(rules, board)
        moves += [(row, action, state.play(action)) for action in state.legal_actions()]
    unfinished = [after for _, _, after in moves if not after.is_over]
    _, margins = deepening.best_moves_within(rules, estimator, unfinished, nodes)
    searched = iter(margins.tolist())

    found: list[Solved] = [{"board": board, "values": [None] * rules.pits} for board in boards]
    for row, action, after in moves:
        if after.is_over:
            margin = after.scores[0] - after.scores[1]
        elif after.player == 0:
            margin = round(next(searched))
        else:
            margin = -round(next(searched))
        found[row]["values"][action] = margin
    return found
