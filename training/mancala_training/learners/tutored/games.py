"""Games between players of many kinds, and which of their positions are learned from."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from mancala_agents.search.alphabeta import AlphaBetaAgent
from mancala_agents.storage.positions import Pits
from mancala_env import State
from mancala_env.arrays import Integers, stones_only
from mancala_training.config.schema import Config
from mancala_training.learners.alphazero import gumbel
from mancala_training.learners.alphazero.self_play import Examples, SelfPlay
from mancala_training.learners.held_out import held_out_keys
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.learners.tutored.config import TutoredConfig
from mancala_training.learners.tutored.table import Table

_DEPTH = 4
# Endings are many and soon learned, so some are dropped. All positions are kept from this many
# stones in play for each pit of one side.
_ALL_KEPT_FROM = 4


class TutoredGames(SelfPlay):
    def __init__(
        self,
        config: Config,
        starts: tuple[State, ...] | None,
        rng: np.random.Generator,
        stopwatch: Stopwatch,
        held_out: frozenset[Pits],
    ) -> None:
        super().__init__(config, starts, rng, stopwatch)
        rules = config.rules
        settings = TutoredConfig.of(config)
        self._table = Table(rules, settings.table_reach(rules))
        self._alphabeta = AlphaBetaAgent(rules, _DEPTH)
        # Each game has its own shares, which follow from the seed and so need no saving.
        games = sum(env.num_envs for env in self._envs)
        styles = np.random.default_rng(config.seed)
        self._random_share = _spread(settings.random_moves, styles.random(games))
        self._alphabeta_share = _spread(settings.alphabeta_moves, styles.random(games))
        self._multipliers, self._held_out = held_out_keys(rules, held_out)

    def play(self, evaluate: gumbel.Evaluate) -> Examples:
        examples = super().play(partial(self._table.evaluate, evaluate))
        pits = self._rules.pits
        counts = np.delete(examples.boards, [pits, -1], axis=1).astype(np.int64)
        most = min(_ALL_KEPT_FROM, self._rules.stones) * pits
        kept = self._rng.random(len(counts)) < (stones_only(counts).sum(axis=1) / most) ** 2
        kept &= ~np.isin(counts @ self._multipliers, self._held_out)
        return Examples._make(column[kept] for column in examples)

    def _choose(self, boards: NDArray[np.int16], searched: gumbel.Searched) -> Integers:
        action = searched.action.copy()
        rows = np.flatnonzero(self._rng.random(len(boards)) < self._alphabeta_share)
        with self._stopwatch("games"):
            action[rows] = self._alphabeta.act(boards[rows], self._rng)
        return self._at_random(action, searched, self._random_share)


def _spread(mean: float, uniform: NDArray[np.float64]) -> NDArray[np.float64]:
    """Shares with this mean, as widely spread as fits between 0 and 1."""
    return mean + (2 * uniform - 1) * min(mean, 1 - mean)
