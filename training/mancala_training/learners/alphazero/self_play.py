"""Self-play with tree search, and the training targets that it yields."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env import BatchEnv, State
from mancala_env.arrays import Floats, Integers
from mancala_env.game.boards import boards_of
from mancala_training.config.schema import Config
from mancala_training.learners.alphazero import gumbel
from mancala_training.learners.alphazero.config import SearchConfig
from mancala_training.learners.alphazero.memo import Memo
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.stopwatch import Stopwatch

MOVES_A_ROUND = 16
_RETURN_SHARE = 0.4  # Of a played move's target; the rest is the search's value of that move.
_PRIOR_KEPT = 0.5  # Below 1, so that the policy settles on a soft ranking of the moves' values.
_LOGITS_PER_STONE = 1.5


class Examples(NamedTuple):
    """Values are in stones: the margin still to be won, or the result as the search counts it."""

    boards: NDArray[np.uint8]  # (N, 2 * pits + 2)
    policy: Floats  # (N, pits)
    value: Floats  # (N,)
    action_values: Floats  # (N, pits)


class Move(NamedTuple):
    """One move in each game."""

    boards: NDArray[np.uint8]
    searched: gumbel.Searched
    action: Integers
    gain: Floats
    sign: Integers  # 1 if the mover goes again, -1 if not, 0 if the game ended.


def targets(moves: list[Move], *, for_the_win: bool) -> Examples:
    """What to learn from a round of moves. The last move's examples come first."""
    rows = np.arange(len(moves[0].action))
    examples: list[Examples] = []
    for boards, (_, logits, values), action, gain, sign in reversed(moves):
        if examples:
            # Only the played move learns from what followed, so exploring biases nothing.
            followed = (0 if for_the_win else gain) + sign * examples[-1].value
            values[rows, action] += _RETURN_SHARE * abs(sign) * (followed - values[rows, action])
        in_play = boards.reshape(len(rows), 2, -1)[:, :, :-1].sum(axis=(1, 2), dtype=np.float32)
        most = gumbel.STONES_IN_A_WIN if for_the_win else in_play
        value = (_softmax(logits + 2 * values) * values).sum(axis=1).clip(-most, most)
        policy = _softmax(_PRIOR_KEPT * logits + _LOGITS_PER_STONE * values)
        examples.append(Examples(boards, policy, value, values))
    return Examples(*(np.concatenate(column) for column in zip(*examples, strict=True)))


class SelfPlay:
    def __init__(
        self,
        config: Config,
        starts: tuple[State, ...] | None,
        rng: np.random.Generator,
        stopwatch: Stopwatch,
    ) -> None:
        self._rules, self._config, self._rng = config.rules, SearchConfig.of(config), rng
        self._for_the_win, self._stopwatch = config.reward == "win", stopwatch
        others = self._config.all_rules(self._rules)[1:]
        games = -(-self._config.games // (1 + len(others)))
        self._envs = [BatchEnv(games, rules=self._rules, reward="margin", starts=starts)]
        self._envs += [BatchEnv(games, rules=rules, reward="margin") for rules in others]
        for env in self._envs:
            env.reset(seed=config.seed)

    def memo(self, evaluate: gumbel.Evaluate, columns: int) -> Memo:
        """With room for all the positions of a round."""
        games = sum(env.num_envs for env in self._envs)
        positions = games * MOVES_A_ROUND * (self._config.simulations + 1)
        return Memo(evaluate, self._rules.pits, columns, positions, games)

    def play(self, evaluate: gumbel.Evaluate) -> Examples:
        moves = [self._move(evaluate) for _ in range(MOVES_A_ROUND)]
        return targets(moves, for_the_win=self._for_the_win)

    def _move(self, evaluate: gumbel.Evaluate) -> Move:
        rng, games = self._rng, np.concatenate([env._games.records for env in self._envs])
        mine, theirs = games["own_store"], games["other_store"]
        positions = np.stack([games["own"], games["other"], mine - theirs, mine + theirs], axis=1)
        noise = rng.gumbel(size=(len(games), self._rules.pits)).astype(np.float32)
        with self._stopwatch("search"):
            searched = gumbel.search(
                self._rules,
                evaluate,
                positions,
                self._config.simulations,
                noise,
                for_the_win=self._for_the_win,
                whole_batch=True,
            )
        boards = boards_of(positions, self._rules.pits)
        action = self._choose(boards, searched)
        with self._stopwatch("games"):
            parts = zip(self._envs, np.split(action, len(self._envs)), strict=True)
            steps = [env.step(part) for env, part in parts]
        # A game's first reward also pays the lead that it started with, which no move has won.
        unpaid = np.where(games["moves"] == 0, mine - theirs, 0)
        reward = np.concatenate([step.rewards[:, 0] for step in steps]) * (1 - 2 * games["player"])
        again = np.concatenate([step.player for step in steps]) == games["player"]
        ended = np.concatenate([step.terminated | step.truncated for step in steps])
        return Move(boards, searched, action, reward - unpaid, (2 * again - 1) * ~ended)

    def _choose(self, boards: NDArray[np.uint8], searched: gumbel.Searched) -> Integers:
        return self._at_random(searched.action, searched, self._config.random_moves)

    def _at_random(self, action: Integers, searched: gumbel.Searched, share: ArrayLike) -> Integers:
        """`action`, but a random legal one with this chance, which may differ by game."""
        luck = np.where(np.isfinite(searched.logits), self._rng.random(searched.logits.shape), -1)
        return np.where(np.less(self._rng.random(len(action)), share), luck.argmax(1), action)

    def snapshot(self) -> Snapshot:
        return {str(index): env._games.snapshot() for index, env in enumerate(self._envs)}

    def restore(self, snapshot: Snapshot) -> None:
        for index, env in enumerate(self._envs):
            env._games.restore(snapshot[str(index)])


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
