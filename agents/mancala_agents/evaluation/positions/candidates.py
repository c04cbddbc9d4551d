"""Positions that may go into a set, drawn from games between fair but erratic players."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mancala_agents.players.scripted import RandomAgent
from mancala_agents.search.alphabeta import AlphaBetaAgent
from mancala_agents.storage.positions import Use, stones_in_play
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
    min_stones: int = 0  # In play, like `max_stones`.
    after_a_score: bool = False  # Whether the last move must have added to a store.

    def board(self, index: int) -> list[int] | None:
        """None if that game had no fitting position."""
        block, row = divmod(index, _BLOCK)
        board: list[int] = _block(self, block)[row].tolist()
        return board if any(board) else None


def in_part(pits: Integers, part: Use | None) -> Flags:
    """Which of these `(N, 2 * pits)` arrangements belong to the part. With no part, all do.

    A hash gives a fixed third of all arrangements to validation, and the rest to tests. It must
    never change, or a network could be tested on positions that it was chosen by.
    """
    if part is None:
        return np.ones(len(pits), np.bool_)
    weights = [pow(7919, place + 3, _PRIME) for place in range(pits.shape[1])]
    for_validation = np.asarray((pits @ weights) ** 2 % _PRIME % 3 == 0)
    return for_validation if part == "validation" else ~for_validation


@lru_cache(maxsize=2)
def _block(candidates: Candidates, block: int) -> Integers:
    """From each game, one position that is still close and not nearly over, or else zeros."""
    rules = candidates.rules
    rng = np.random.default_rng([candidates.seed, block])
    search_agent = AlphaBetaAgent(rules, 4)
    random_agent = RandomAgent(rules)
    widest_gap = max(total_stones(rules) // 6, 2)  # Between the stores of a game that is close.
    fewest_in_play = min(widest_gap, max(candidates.max_stones // 2, 2))
    fewest_in_play = max(fewest_in_play, candidates.min_stones)

    games = BatchEnv(_BLOCK, rules=rules)
    boards = games.reset(seed=0).observation.astype(np.int64)
    playing = np.ones(_BLOCK, np.bool_)
    chosen = np.zeros_like(boards)
    fitting_so_far = np.zeros(_BLOCK)
    while playing.any():
        actions = random_agent.act(boards, rng)
        searches = playing & (rng.random(_BLOCK) >= _NOISE)
        actions[searches] = search_agent.act(boards[searches], rng)
        in_play_before = stones_in_play(boards)
        step = games.step(actions)
        boards = step.observation.astype(np.int64)

        pits = np.delete(boards, [rules.pits, -1], axis=1)
        in_play = stones_in_play(boards)
        gap = abs(boards[:, rules.pits] - boards[:, -1])
        playing &= ~(step.terminated | step.truncated) & (in_play >= fewest_in_play)
        fits = playing & (in_play <= candidates.max_stones)
        fits &= gap <= np.minimum(widest_gap, in_play)
        fits &= (pits != rules.stones).any(axis=1)  # Where play cycles, the start can come back.
        fits &= in_part(pits, candidates.part)
        if candidates.after_a_score:
            fits &= in_play < in_play_before

        # Reservoir sampling: each of a game's fitting positions is equally likely to be the last.
        fitting_so_far += fits
        replaces = fits & (rng.random(_BLOCK) * fitting_so_far < 1)
        chosen[replaces] = boards[replaces]
    return chosen
