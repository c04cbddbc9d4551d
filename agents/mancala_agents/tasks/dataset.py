"""A data set of an agent's games against itself, for supervised and offline learning."""

import hashlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.games import Entrant, self_play
from mancala_agents.evaluation.entrants import closed_after
from mancala_agents.evaluation.kept_replies import KeptReplies
from mancala_agents.evaluation.openings.balanced import read_starts
from mancala_agents.evaluation.openings.drawing import draw_for_data
from mancala_agents.evaluation.positions import graded_sets, sampling
from mancala_agents.evaluation.results import Unfinished
from mancala_agents.players import specs
from mancala_agents.players.info import rules_for
from mancala_agents.players.isolation import loaded
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable, require_table
from mancala_agents.solver.values import Solver
from mancala_agents.storage import datasets, files, positions
from mancala_agents.storage.datasets import Moves
from mancala_agents.terminal.progress import progress_bar
from mancala_env.agent import has_memory
from mancala_env.arrays import Integers
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import MAX_STONES, Rules, RulesLike, can_cycle, total_stones
from mancala_env.game.state import State

MOST_GAMES = 200_000  # Some 8 million rows, and 3 GB while they are joined.
OPENING_MOVES = 4  # One more than in an evaluation, whose games are then not these.
_BATCH = 1024
_SMALL_GAME = 36  # Stones. Up to these, even the first positions take well under a second.


@dataclass(frozen=True)
class DataSetSummary:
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
) -> DataSetSummary:
    # 1. Check all that was asked for, before any work.
    info = specs.read(agent)
    rules = rules_for([info], rules, starts)
    whole_number("games", games, 1, MOST_GAMES)
    path = files.checked_output(out, files.DATA_SET, [starts, *info.files])
    if solve:
        require_solvable(rules)
    if max_stones is not None:
        if not solve:
            raise InputError("--max-stones says what --solve must reach; add --solve")
        require_table(rules, whole_number("max_stones", max_stones, 0, MAX_STONES), memory_mb)
    given = None if starts is None else read_starts(starts, rules)
    if opening_moves is None:
        opening_moves = 0 if given else OPENING_MOVES
    whole_number("opening_moves", opening_moves, 0, 100)

    # 2. Build the players and draw the openings.
    replies = KeptReplies([info], "dataset", str(rules), games, seed)
    entrant = Entrant(info.name, loaded(replies.agents[0], rules).agent)
    sides = [entrant]
    if has_memory(entrant.agent):  # One for each seat.
        sides.append(Entrant(info.name, loaded(info, rules).agent))
    spare = games // 4 + 64  # These replace games that turn out to be the same as another.
    openings = draw_for_data(rules, games + spare, seed, opening_moves, given)
    first_positions = [opening.state for opening in openings]

    # 3. Play, solve and save. Ctrl-C saves what there is so far.
    kept: list[Moves] = []
    labels = _Labels(rules, max_stones, memory_mb) if solve else None

    def save(path: Path) -> DataSetSummary:
        moves = Moves.join(kept)
        values = labels.of(moves.boards) if labels else None
        datasets.save(path, moves, values, rules, entrant.name)
        solved = None if values is None else int(np.isfinite(values).any(axis=1).sum())
        return DataSetSummary(
            file=str(path),
            rules=str(rules),
            agent=entrant.name,
            games=int(moves.games[-1]) + 1,
            positions=len(moves.games),
            solved=solved,
        )

    with files.sole_writer(path), replies.until_finished(), closed_after(sides):
        try:
            for batch in _distinct_games(sides, first_positions, games, seed):
                kept.append(batch)  # One by one, so that Ctrl-C finds them.
            if not kept:
                raise InputError("every position of these games is in a test or validation set")
            if labels:
                labels.solve(np.concatenate([batch.boards for batch in kept]))
        except KeyboardInterrupt:
            if kept:
                raise Unfinished(save(_free_name(path))) from None
            raise
        made = save(path)
    if made.games < games:
        warnings.warn(f"the openings gave only {made.games} distinct games", stacklevel=2)
    return made


def _free_name(path: Path) -> Path:
    """Part of a data set must not take the place of a whole one."""
    others = (path.with_suffix(f".unfinished-{number}.npz") for number in count(1))
    return next(each for each in chain([path], others) if not each.exists())


class _Labels:
    """Exact values, of which those found so far can be read at any time."""

    def __init__(self, rules: Rules, max_stones: int | None, memory_mb: int) -> None:
        if max_stones is None:
            is_small = total_stones(rules) <= _SMALL_GAME and not can_cycle(rules)
            max_stones = _SMALL_GAME if is_small else 0
        self._max_stones = max_stones
        self._rules = rules
        self._memory_mb = memory_mb
        self._found: dict[bytes, NDArray[np.float64]] = {}

    def of(self, boards: Integers) -> NDArray[np.float64]:
        unknown = np.full(self._rules.pits, np.nan)
        return np.array([self._found.get(board.tobytes(), unknown) for board in boards])

    def solve(self, boards: Integers) -> None:
        """First what is quick to solve, then all else with up to `max_stones` in play."""
        rules = self._rules
        boards = np.unique(boards, axis=0)
        in_play = boards.sum(axis=1) - boards[:, rules.pits] - boards[:, -1]
        easiest_first = np.argsort(in_play)
        boards, in_play = boards[easiest_first], in_play[easiest_first]
        with progress_bar("Solving", len(boards)) as show:
            for first in range(0, len(boards), _BATCH):
                some = boards[first : first + _BATCH]
                values = sampling.solved_values(rules, some, self._memory_mb)
                keys = [board.tobytes() for board in some]
                self._found.update(zip(keys, values, strict=True))
                show(first + len(some))
        is_unsolved = np.isnan(self.of(boards)).all(axis=1)
        hard = boards[is_unsolved & (in_play <= self._max_stones)]
        solver = Solver(rules, memory_mb=self._memory_mb)
        with progress_bar("Solving the hard ones", len(hard)) as show:
            for done, board in enumerate(hard, 1):
                found = solver.action_values(State(rules, board))
                row = [found.get(action, np.nan) for action in range(rules.pits)]
                self._found[board.tobytes()] = np.array(row, np.float64)
                show(done)


def _distinct_games(
    sides: list[Entrant], starts: list[State], wanted: int, seed: int
) -> Iterator[Moves]:
    """Batches of games numbered from 0, without the positions that agents are graded on."""
    held_out = graded_sets.held_out(starts[0].rules)
    rng = np.random.default_rng([seed, 4])
    largest_batch = _BATCH if len(sides) == 1 else 1
    seen: set[bytes] = set()  # A digest of each game so far.
    with progress_bar("Playing", wanted) as show:
        while starts and len(seen) < wanted:
            size = min(wanted - len(seen), largest_batch)
            moves = self_play(sides, starts[:size], rng)
            starts = starts[size:]
            allowed = [positions.pits_of(board) not in held_out for board in moves.boards.tolist()]
            new_moves = _of_new_games(moves.rows(np.array(allowed)), seen)
            if len(new_moves.games):
                yield new_moves
            show(len(seen))


def _of_new_games(moves: Moves, seen: set[bytes]) -> Moves:
    """The moves of the games that are not in `seen`, numbered on from those. It gains them."""
    numbers = np.full(len(moves.games), -1)
    first_rows = np.flatnonzero(np.diff(moves.games)) + 1
    for rows in np.split(np.arange(len(numbers)), first_rows):
        digest = hashlib.sha256(moves.boards[rows].tobytes()).digest()
        if len(rows) and digest not in seen:
            numbers[rows] = len(seen)
            seen.add(digest)
    return moves._replace(games=numbers).rows(numbers >= 0)
