"""A file of solved positions, which grows for as long as it is asked to."""

import math
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from pathlib import Path

from mancala_agents.evaluation.positions.graded_sets import kept_from_new_sets
from mancala_agents.evaluation.positions.sampling import grow
from mancala_agents.solver import labels
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable, require_table
from mancala_agents.storage import files, positions
from mancala_agents.storage.positions import PositionSet, Use, pits_of
from mancala_env.errors import InputError, one_of, whole_number
from mancala_env.game.rules import MAX_STONES, Rules, total_stones

_SECONDS_BETWEEN_SAVES = 2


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
        seen = {pits_of(solved["board"]) for solved in others}
        if made.part is None:
            seen |= kept_from_new_sets(rules)
        saved = -math.inf
        for _ in grow(made, count, seen, memory_mb, executor):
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
    settings = [
        ("seed", made.seed, seed),
        ("max-stones", made.limit, max_stones),
        ("part", made.part, part),
    ]
    for flag, stored, given in settings:
        if given not in (None, stored):
            origin = f"without --{flag}" if stored is None else f"with --{flag} {stored}"
            raise InputError(f"{path} was made {origin}, and is not overwritten")
    return made
