"""Positions that may go into a set, drawn from games between fair but erratic players."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mancala_agents.players.scripted import RandomAgent
from mancala_agents.search.alphabeta import AlphaBetaAgent
from mancala_agents.storage.positions import Use
from mancala_env.arrays import Flags, Integers
from mancala_env.envs.batch_env import BatchEnv
from mancala_env.game.rules import Rules, total_stones

_BLOCK = 256  # Games played at once, each for one candidate.
_NOISE = 0.2  # The share of random moves among those of a depth-4 search.
_PRIME = 1_000_003


@dataclass(frozen=True)
class Candidates:
    """An endless list of boards, which the fields alone decide."""

    rules: Rules
    seed: int
    max_stones: int
    part: Use | None = None

    def board(self, index: int) -> list[int] | None:
        """None if that game had no fitting position."""
        board: list[int] = _block(self, index // _BLOCK)[index % _BLOCK].tolist()
        return board if any(board) else None


def in_part(pits: Integers, part: Use | None) -> Flags:
    """A fixed third of all arrangements of the pits is for validation, and the rest for tests."""
    weights = [pow(7919, place + 3, _PRIME) for place in range(pits.shape[1])]
    for_validation = (pits @ weights) ** 2 % _PRIME % 3 == 0
    return np.asarray((for_validation == (part == "validation")) | (part is None))


@lru_cache(maxsize=2)
def _block(candidates: Candidates, block: int) -> Integers:
    """From each game, one position that is still close and not nearly over, or else zeros."""
    rules, rng = candidates.rules, np.random.default_rng([candidates.seed, block])
    search, chance = AlphaBetaAgent(rules, 4), RandomAgent(rules)
    games = BatchEnv(_BLOCK, rules=rules)
    boards = games.reset(seed=0).observation.astype(np.int64)
    chosen, eligible = np.zeros_like(boards), np.zeros(_BLOCK)
    playing, sixth = np.ones(_BLOCK, np.bool_), max(total_stones(rules) // 6, 2)
    fewest = min(sixth, max(candidates.max_stones // 2, 2))
    while playing.any():
        actions, careful = chance.act(boards, rng), playing & (rng.random(_BLOCK) >= _NOISE)
        actions[careful] = search.act(boards[careful], rng)
        step = games.step(actions)
        boards = step.observation.astype(np.int64)
        pits = np.delete(boards, [rules.pits, -1], axis=1)
        in_play, gap = pits.sum(axis=1), abs(boards[:, rules.pits] - boards[:, -1])
        playing &= ~(step.terminated | step.truncated) & (in_play >= fewest)
        fits = playing & (gap <= np.minimum(sixth, in_play)) & (in_play <= candidates.max_stones)
        fits &= (pits != rules.stones).any(axis=1)  # Where play cycles, the start can come back.
        fits &= in_part(pits, candidates.part)
        eligible += fits
        replace = fits & (rng.random(_BLOCK) * eligible < 1)  # Reservoir sampling.
        chosen[replace] = boards[replace]
    return chosen
