"""Sets of solved positions in which the choice of move matters.

A set is the first of a seed's candidates that qualify, so it does not depend on how the work is
shared out or how often it is interrupted.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.evaluation.positions.candidates import Candidates
from mancala_agents.solver import labels
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable
from mancala_agents.storage import positions
from mancala_agents.storage.positions import Pits, PositionSet, Solved, as_solved, pits_of
from mancala_agents.terminal.progress import progress_bar
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, total_stones

_BATCH = 64  # Candidates.
_CLUSTER_JOB = 32
_LARGEST_CLUSTER_BATCH = 2048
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
    """Fill `made` up to `count`, with positions that are not in `seen`.

    It yields after each batch of candidates, so that the caller can save or stop.
    """
    rules = made.rules
    source = Candidates(rules, made.seed or 0, made.limit or total_stones(rules), made.part)
    seen |= set(made.arrangements)
    if made.part:  # The oldest shipped sets are not divided by `in_part`.
        seen |= positions.held_out(rules, "validation" if made.part == "test" else "test")
    drawn_at_last_find = made.drawn

    def is_finished() -> bool:
        return len(made.positions) >= count or made.drawn - drawn_at_last_find >= _PATIENCE

    with progress_bar("Solving positions", count) as show:
        while not is_finished():
            show(len(made.positions))
            missing = count - len(made.positions)
            for solved in _next_batch(source, made.drawn, missing, memory_mb, executor):
                if is_finished():
                    break
                made.drawn += 1
                if solved and pits_of(solved["board"]) not in seen:
                    seen.add(pits_of(solved["board"]))
                    made.positions.append(solved)
                    drawn_at_last_find = made.drawn
            yield


def _next_batch(
    source: Candidates, first: int, missing: int, memory_mb: int, executor: Executor | None
) -> Iterable[Solved | None]:
    """Solve some candidates, from the index `first` on."""
    if executor is None:
        return _solve(source, memory_mb, range(first, first + _BATCH))
    size = min(max(missing, 16), _LARGEST_CLUSTER_BATCH)
    indices = range(first, first + size)
    jobs = [indices[start : start + _CLUSTER_JOB] for start in range(0, size, _CLUSTER_JOB)]
    return chain.from_iterable(executor.map(partial(_solve, source, memory_mb), jobs))


def _solve(source: Candidates, memory_mb: int, indices: range) -> list[Solved | None]:
    """None for a candidate that has no board, is too hard, or where the choice does not matter."""
    rules = source.rules
    drawn = [source.board(index) for index in indices]
    boards = sorted({tuple(board) for board in drawn if board})
    roots = pack(np.array(boards, np.int64).reshape(-1, 2 * rules.pits + 2), rules)
    values = labels.action_values(rules, roots, source.max_stones, memory_mb, decisive=True)
    solved = {
        board: as_solved(board, row)
        for board, row in zip(boards, values, strict=True)
        if not np.isnan(row).all()
    }
    return [solved.get(tuple(board)) if board else None for board in drawn]
