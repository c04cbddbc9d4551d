"""A data set of an agent's games against itself, for supervised and offline learning."""

import hashlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation import contest, sampling
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.openings import draw
from mancala_agents.evaluation.self_play import self_play
from mancala_agents.players import specs
from mancala_agents.progress import progress_bar
from mancala_agents.solver.engine import DEFAULT_MEMORY_MB, Solver, require_solvable, require_table
from mancala_agents.storage import datasets, files, positions
from mancala_agents.storage.datasets import Moves
from mancala_env.arrays import Integers
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import MAX_STONES, Rules, RulesLike, can_cycle, total_stones
from mancala_env.game.starts import as_starts
from mancala_env.game.state import State

MOST_GAMES = 200_000  # Some 8 million rows, and 3 GB while they are joined.
OPENING_MOVES = 4  # One more than in an evaluation, whose games are then not these.
_BATCH = 1024
_SMALL_GAME = 36  # Stones. Up to these, even the first positions take well under a second.


@dataclass(frozen=True)
class Made:
    file: str
    rules: str
    agent: str
    games: int
    positions: int
    solved: int | None  # How many of the positions have values, if any were asked for.


def dataset(
    out: files.PathLike,
    agent: str,
    games: int,
    *,
    rules: RulesLike = None,
    seed: int = 0,
    opening_moves: int | None = None,
    starts: files.PathLike | None = None,
    solve: bool = False,
    max_stones: int | None = None,
    memory_mb: int = DEFAULT_MEMORY_MB,
) -> Made:
    rules = specs.rules_for([agent], rules)
    whole_number("games", games, 1, MOST_GAMES)
    path = files.checked_output(out, files.DATA_SET, [starts, *specs.files_of([agent])])
    if solve:
        require_solvable(rules)
    if max_stones is not None:
        if not solve:
            raise InputError("--max-stones says what --solve must reach; add --solve")
        require_table(rules, whole_number("max_stones", max_stones, 0, MAX_STONES), memory_mb)
    given = None if starts is None else as_starts(starts, rules)
    if opening_moves is None:
        opening_moves = 0 if given else OPENING_MOVES
    whole_number("opening_moves", opening_moves, 0, 100)
    (entrant,) = contest.entrants_of([agent], rules)

    # The spare openings replace games that turn out to be no different from another.
    spare = draw(rules, games + games // 4 + 64, seed, opening_moves, given, part=None)
    first_positions = [each.state for each in spare]
    kept = list(_distinct_games(entrant, first_positions, games, seed))
    if not kept:
        raise InputError("every position of these games is in a shipped test or validation set")
    moves = Moves(*map(np.concatenate, zip(*kept, strict=True)))
    if (count := int(moves.games[-1]) + 1) < games:
        warnings.warn(f"the openings gave only {count} distinct games", stacklevel=2)
    values = solved = None
    if solve:
        boards, which = np.unique(moves.boards, axis=0, return_inverse=True)
        values = _values(rules, boards, max_stones, memory_mb)[which.ravel()]
        solved = int(np.isfinite(values).any(axis=1).sum())
    datasets.save(path, moves, values, rules, entrant.name)
    return Made(str(path), str(rules), entrant.name, count, len(moves.games), solved)


def _values(
    rules: Rules, boards: Integers, max_stones: int | None, memory_mb: int
) -> NDArray[np.float64]:
    """First what is quick to solve, then all else with up to `max_stones` in play."""
    if max_stones is None:
        small = total_stones(rules) <= _SMALL_GAME and not can_cycle(rules)
        max_stones = _SMALL_GAME if small else 0
    values = sampling.solved_values(rules, boards, memory_mb)
    in_play = boards.sum(axis=1) - boards[:, rules.pits] - boards[:, -1]
    rows = np.flatnonzero(np.isnan(values).all(axis=1) & (in_play <= max_stones))
    solver = Solver(rules, memory_mb=memory_mb)
    with progress_bar("Solving", len(rows)) as show:
        for done, row in enumerate(rows[np.argsort(in_play[rows])], 1):
            found = solver.action_values(State(rules, boards[row]))
            values[row, list(found)] = list(found.values())
            show(done)
    return values


def _distinct_games(
    entrant: Entrant, starts: list[State], wanted: int, seed: int
) -> Iterator[Moves]:
    """Batches of games numbered from 0, without the positions that agents are graded on."""
    held_out, rng = sampling.held_out(starts[0].rules), np.random.default_rng([seed, 4])
    seen: set[bytes] = set()
    with progress_bar("Playing", wanted) as show:
        while starts and len(seen) < wanted:
            size = min(wanted - len(seen), _BATCH)
            moves, starts = self_play(entrant, starts[:size], rng), starts[size:]
            allowed = [positions.pits_of(board) not in held_out for board in moves.boards.tolist()]
            moves = moves.rows(np.array(allowed))
            numbers = np.full(len(moves.games), -1)
            for rows in np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(moves.games)) + 1):
                digest = hashlib.sha256(moves.boards[rows].tobytes()).digest()
                if len(rows) and digest not in seen:
                    numbers[rows] = len(seen)
                    seen.add(digest)
            if (numbers >= 0).any():
                yield moves._replace(games=numbers).rows(numbers >= 0)
            show(len(seen))
