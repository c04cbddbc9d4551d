"""Sets of solved positions in which the choice of move matters.

A set is the first of a seed's candidates that qualify, so it does not depend on how the work is
shared out or how often it is interrupted.
"""

import json
import math
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.evaluation.candidates import Candidates
from mancala_agents.solver import labels
from mancala_agents.solver.engine import (
    DEFAULT_MEMORY_MB,
    require_solvable,
    require_table,
    unsolvable,
)
from mancala_agents.storage import cache, files, positions
from mancala_agents.storage.positions import Pits, PositionSet, Solved, Use, pits_of
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import InputError, one_of, whole_number
from mancala_env.game.boards import pack
from mancala_env.game.rules import MAX_STONES, Rules, RulesLike, as_rules, total_stones

_MADE_ON_NEED: dict[Use, tuple[int, int]] = {"test": (1000, 0), "validation": (500, 1)}
"""The size and the seed of the sets that do not ship."""

_RECIPE = 2  # In the names of cached sets. Raise it when the same seed gives other positions.
_DRAWS_ON_NEED = 8  # Candidates for each position wanted, after which a smaller set has to do.
_BATCH, _CLUSTER_JOB, _CLUSTER_BATCH = 64, 32, 2048
_PATIENCE = 4096  # Candidates in a row with nothing new, after which a small board has run dry.
_SECONDS_BETWEEN_SAVES = 2


def load_positions(source: str | Path, rules: RulesLike = None) -> PositionSet:
    """Solved positions: the "test" or "validation" set for the rules, or the set in a file.

    The result has `boards`, of shape `(N, 2 * pits + 2)` with the mover's side first, and `values`,
    of shape `(N, pits)`: the mover's final margin after each action, or NaN where it is illegal.
    A set that does not ship is made on first need, which can take a minute.
    """
    is_file = source not in ("test", "validation")
    rules = as_rules(positions.stated_rules(source) if is_file and rules is None else rules)
    require_solvable(rules)
    if is_file:
        return positions.read(files.user_path(source), rules)
    if found := graded_set(rules, "test" if source == "test" else "validation"):
        return found
    raise InputError(f"the rules {rules} gave no {source} position in which the choice matters")


def graded_set(rules: Rules, use: Use) -> PositionSet | None:
    """The shipped set, or else one that is made once and cached. None if there can be none."""
    if unsolvable(rules):
        return None
    found = positions.shipped(rules, use) or _made_on_need(rules, use)
    return found if found.positions else None


def held_out(rules: Rules) -> frozenset[Pits]:
    """The arrangements that nothing may learn from, because agents are graded on them."""
    own = (graded_set(rules, use) for use in _MADE_ON_NEED)
    return positions.held_out(rules).union(*(each.arrangements for each in own if each))


def _made_on_need(rules: Rules, use: Use) -> PositionSet:
    (count, seed), label = _MADE_ON_NEED[use], positions.set_name(rules, use)
    made = PositionSet(label, rules, seed=seed, limit=default_max_stones(rules), part=use)
    name = f"positions-v{_RECIPE}-{label}.bin"
    with cache.turn(name):
        if stored := cache.read(name):
            made.positions = json.loads(stored)
            return made
        for _ in _grow(made, count, set(), DEFAULT_MEMORY_MB, None):
            if made.drawn >= _DRAWS_ON_NEED * count:
                break
        labels.forget_table()  # Whatever needed the set has better uses for the memory.
        cache.write(name, json.dumps(made.positions).encode())
    return made


def default_max_stones(rules: Rules) -> int:
    return labels.default_max_stones(rules, DEFAULT_MEMORY_MB)


def solved_values(
    rules: Rules, boards: ArrayLike, memory_mb: int = DEFAULT_MEMORY_MB
) -> NDArray[np.float64]:
    """`(N, pits)`, NaN where illegal. A row is all NaN if it has too many stones or is too hard."""
    require_solvable(rules)
    most = labels.default_max_stones(rules, memory_mb)
    return labels.action_values(rules, pack(np.asarray(boards), rules), most, memory_mb)


def make_positions(
    path: Path,
    rules: Rules,
    count: int,
    seed: int = 0,
    *,
    max_stones: int | None = None,
    part: Use | None = None,
    exclude: Iterable[Path] = (),
    memory_mb: int = DEFAULT_MEMORY_MB,
    executor: Executor | None = None,
) -> PositionSet:
    """Fill the file up to `count` positions, none with the same pits as one in `exclude`.

    With no `part` the set is for learning from, and shares nothing with those that grade.
    A file that is already there keeps its own `max_stones` and `part` unless they are given.
    """
    require_solvable(rules)
    whole_number("count", count, 1, 10**6)
    one_of("part", part, None, "test", "validation")
    if max_stones is not None:
        max_stones = min(whole_number("max_stones", max_stones, 2, MAX_STONES), total_stones(rules))
    exclude = list(exclude)
    path = files.checked_output(path, files.POSITIONS, exclude)
    others = [solved for other in exclude for solved in positions.read(other, rules).positions]
    with files.sole_writer(path):
        limit = max_stones or labels.default_max_stones(rules, memory_mb)
        made = PositionSet(path.name, rules, seed=seed, limit=limit, part=part)
        if path.exists() and path.stat().st_size:
            made = _resumed(path, rules, seed, max_stones, part)
        require_table(rules, made.limit or total_stones(rules), memory_mb)
        seen, saved = {pits_of(solved["board"]) for solved in others}, -math.inf
        for _ in _grow(made, count, seen, memory_mb, executor):
            if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                made.save(path)
                saved = time.monotonic()
        made.save(path)
    if len(made.positions) < count:
        message = f"these rules gave only {len(made.positions)} positions where the choice matters"
        warnings.warn(message, stacklevel=2)
    return made


def _resumed(
    path: Path, rules: Rules, seed: int, max_stones: int | None, part: Use | None
) -> PositionSet:
    made = positions.read(path, rules, allow_empty=True)
    if made.seed is None:
        raise InputError(f"{path} was made by other means, and is not overwritten")
    settings = ("seed", made.seed, seed), ("max-stones", made.limit, max_stones)
    for flag, stored, given in (*settings, ("part", made.part, part)):
        if given not in (None, stored):
            origin = f"without --{flag}" if stored is None else f"with --{flag} {stored}"
            raise InputError(f"{path} was made {origin}, and is not overwritten")
    return made


def _grow(
    made: PositionSet, count: int, seen: set[Pits], memory_mb: int, executor: Executor | None
) -> Iterator[None]:
    """Add positions that are not in `seen`, and pause after each batch of candidates."""
    rules = made.rules
    source = Candidates(rules, made.seed or 0, made.limit or total_stones(rules), made.part)
    seen |= set(made.arrangements)
    if made.part:  # The oldest shipped sets are not divided by `in_part`.
        seen |= positions.held_out(rules, "validation" if made.part == "test" else "test")
    else:
        # On a tiny board the two sets hold every position there is. Only the tests then stay out.
        test, validation = graded_set(rules, "test"), graded_set(rules, "validation")
        tiny = validation and len(validation.positions) < _MADE_ON_NEED["validation"][0]
        seen |= set(test.arrangements) if test and tiny else held_out(rules)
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
