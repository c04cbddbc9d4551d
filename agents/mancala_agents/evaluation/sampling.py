"""Making a set of solved positions in which the choice of move matters.

A seed names an endless list of candidates. The set is the first of them that qualify, so it does
not depend on how the work is shared out or how often it is interrupted.
"""

import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from mancala_agents.boards import pack
from mancala_agents.players.alphabeta import AlphaBetaAgent
from mancala_agents.players.scripted import RandomAgent
from mancala_agents.progress import progress_bar
from mancala_agents.solver.bounds import Bounds, Prover
from mancala_agents.solver.engine import DEFAULT_MEMORY_MB, Engine, require_solvable, unsolvable
from mancala_agents.storage import positions
from mancala_agents.storage.positions import PositionSet, Solved, Use
from mancala_env.arrays import Integers
from mancala_env.envs.batch_env import BatchEnv
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules, RulesLike, as_rules, packed, total_stones

_BLOCK = 256  # Games played at once, each for one candidate.
_NOISE = 0.2  # The share of random moves among those of a depth-4 search.
_CLUSTER_JOB = 32
_PATIENCE = 4096  # Candidates in a row with nothing new, after which a small board has run dry.


def graded_set(rules: Rules, use: Use) -> PositionSet | None:
    """The test or validation set for these rules, or None if there is none."""
    return None if unsolvable(rules) else positions.shipped(rules, use)


def load_positions(source: str | Path, rules: RulesLike = None) -> PositionSet:
    """Solved positions: the "test" or "validation" set for the rules, or the set in a file."""
    rules = as_rules(rules)
    require_solvable(rules)
    if source not in ("test", "validation"):
        return positions.read(Path(source).expanduser(), rules)
    if found := graded_set(rules, "test" if source == "test" else "validation"):
        return found
    raise InputError(f"there is no {source} set for {rules}")


def make_positions(
    path: Path,
    rules: Rules,
    count: int,
    seed: int = 0,
    *,
    exclude: Iterable[Path] = (),
    memory_mb: int = DEFAULT_MEMORY_MB,
    executor: Executor | None = None,
) -> PositionSet:
    """Fill the file up to `count` positions, none with the same pits as one in `exclude`."""
    require_solvable(rules)
    whole_number("count", count, 1, 10**6)
    made = PositionSet(path.name, rules, seed=seed)
    if path.exists():
        made = positions.read(path, rules, allow_empty=True)
        if made.seed != seed:
            origin = "by other means" if made.seed is None else f"with --seed {made.seed}"
            raise InputError(f"{path} was made {origin}, and is not overwritten")
    others = [solved for other in exclude for solved in positions.read(other, rules).positions]
    seen = {_pits_of(solved) for solved in made.positions + others}
    solve = partial(_solve, rules, seed, memory_mb, count)
    last_new = made.drawn
    with progress_bar("Solving positions", count) as show:
        while len(made.positions) < count and made.drawn - last_new < _PATIENCE:
            show(len(made.positions))
            size = min(max(count - len(made.positions), 16), 2048 if executor else 512)
            todo = range(made.drawn, made.drawn + size)
            parts = [todo[at : at + _CLUSTER_JOB] for at in range(0, size, _CLUSTER_JOB)]
            results = executor.map(solve, parts) if executor else [solve(todo)]
            for solved in (each for part in results for each in part):
                if len(made.positions) == count or made.drawn - last_new == _PATIENCE:
                    break
                made.drawn += 1
                if solved and _pits_of(solved) not in seen:
                    seen.add(_pits_of(solved))
                    made.positions.append(solved)
                    last_new = made.drawn
            made.save(path)
    if len(made.positions) < count:
        message = f"these rules gave only {len(made.positions)} positions where the choice matters"
        warnings.warn(message, stacklevel=2)
    return made


def _pits_of(solved: Solved) -> tuple[int, ...]:
    board, pits = solved["board"], len(solved["values"])
    return (*board[:pits], *board[pits + 1 : -1])


@lru_cache(maxsize=1)
def _engine(rules: Rules, memory_mb: int) -> Engine:
    return Engine(rules, memory_mb)


def _solve(rules: Rules, seed: int, memory_mb: int, count: int, todo: range) -> list[Solved | None]:
    boards = np.array([_candidates(rules, seed, at // _BLOCK)[at % _BLOCK] for at in todo])
    roots = pack(boards, rules).tolist()

    def solve_one(row: int, prove: Prover) -> Solved | None:
        actions = Bounds.by_action(packed(rules), *roots[row])
        if len(actions) == 1 or len({each.outcome(prove) for each in actions.values()}) == 1:
            return None
        values = {action: bounds.solve(prove) for action, bounds in actions.items()}
        return {"board": boards[row].tolist(), "values": list(map(values.get, range(rules.pits)))}

    engine = _engine(rules, memory_mb)
    engine.prepare(total_stones(rules), count)
    return engine.each([Bounds.of(*root) for root in roots], solve_one)


@lru_cache(maxsize=2)
def _candidates(rules: Rules, seed: int, block: int) -> Integers:
    """From each of some noisy games, one position that is still close and not nearly over."""
    rng = np.random.default_rng([seed, block])
    search, chance = AlphaBetaAgent(rules, 4), RandomAgent(rules)
    games = BatchEnv(_BLOCK, rules=rules)
    boards = games.reset(seed=0).observation.astype(np.int64)
    chosen, eligible = boards.copy(), np.zeros(_BLOCK)
    playing, sixth = np.ones(_BLOCK, np.bool_), max(total_stones(rules) // 6, 2)
    # The first few positions would take most of the time, the more so where captures are rare.
    least_stored = total_stones(rules) // (16 if rules.empty_capture else 8)
    while playing.any():
        noisy = rng.random(_BLOCK) < _NOISE
        step = games.step(np.where(noisy, chance.act(boards, rng), search.act(boards, rng)))
        boards = step.observation.astype(np.int64)
        playing &= ~(step.terminated | step.truncated)
        mine, theirs = boards[:, rules.pits], boards[:, -1]
        in_play = total_stones(rules) - mine - theirs
        fits = playing & (abs(mine - theirs) <= sixth) & (in_play >= sixth)
        fits &= mine + theirs >= least_stored
        eligible += fits
        replace = fits & (rng.random(_BLOCK) * eligible < 1)  # Reservoir sampling.
        chosen[replace] = boards[replace]
    return chosen
