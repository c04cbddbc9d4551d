"""Sets of solved positions in which the choice of move matters.

A set is the first of a seed's candidates that qualify, so it does not depend on how the work is
shared out or how often it is interrupted.
"""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.evaluation.positions.candidates import Candidates
from mancala_agents.solver import labels
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable
from mancala_agents.storage import positions
from mancala_agents.storage.positions import Pits, PositionSet, Solved, pits_of
from mancala_agents.terminal.progress import progress_bar
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, total_stones

_BATCH, _CLUSTER_JOB, _CLUSTER_BATCH = 64, 32, 2048
_PATIENCE = 4096  # Candidates in a row with nothing new, after which a small board has run dry.


def solved_values(
    rules: Rules, boards: ArrayLike, memory_mb: int = DEFAULT_MEMORY_MB
) -> NDArray[np.float64]:
    """`(N, pits)`, NaN where illegal. A row is all NaN if it has too many stones or is too hard."""
    require_solvable(rules)
    most = labels.default_max_stones(rules, memory_mb)
    return labels.action_values(rules, pack(np.asarray(boards), rules), most, memory_mb)


def grow(
    made: PositionSet, count: int, seen: set[Pits], memory_mb: int, executor: Executor | None
) -> Iterator[None]:
    """Add positions that are not in `seen`, and pause after each batch of candidates."""
    rules = made.rules
    source = Candidates(rules, made.seed or 0, made.limit or total_stones(rules), made.part)
    seen |= set(made.arrangements)
    if made.part:  # The oldest shipped sets are not divided by `in_part`.
        seen |= positions.held_out(rules, "validation" if made.part == "test" else "test")
    solve, last_new = partial(_solve, source, memory_mb), made.drawn
    with progress_bar("Solving positions", count) as show:
        while len(made.positions) < count and made.drawn - last_new < _PATIENCE:
            show(len(made.positions))
            size = min(max(count - len(made.positions), 16), _CLUSTER_BATCH) if executor else _BATCH
            todo = range(made.drawn, made.drawn + size)
            parts = [todo[at : at + _CLUSTER_JOB] for at in range(0, size, _CLUSTER_JOB)]
            results = executor.map(solve, parts) if executor else [solve(todo)]
            for solved in (each for part in results for each in part):
                if len(made.positions) == count or made.drawn - last_new == _PATIENCE:
                    break
                made.drawn += 1
                if solved and pits_of(solved["board"]) not in seen:
                    seen.add(pits_of(solved["board"]))
                    made.positions.append(solved)
                    last_new = made.drawn
            yield


def _solve(source: Candidates, memory_mb: int, todo: range) -> list[Solved | None]:
    rules, drawn = source.rules, [tuple(source.board(index) or ()) for index in todo]
    boards = sorted(set(drawn) - {()})
    roots = pack(np.array(boards, np.int64).reshape(-1, 2 * rules.pits + 2), rules)
    values = labels.action_values(rules, roots, source.max_stones, memory_mb, decisive=True)
    solved: dict[tuple[int, ...], Solved] = {
        board: {"board": list(board), "values": [None if math.isnan(v) else int(v) for v in row]}
        for board, row in zip(boards, values, strict=True)
        if not np.isnan(row).all()
    }
    return [solved.get(board) for board in drawn]
