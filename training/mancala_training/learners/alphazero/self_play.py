"""Self-play with tree search, and the training targets that it yields."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_env import BatchEnv, State
from mancala_env.arrays import Floats, Integers, stones_only
from mancala_env.game.boards import boards_of, new_positions
from mancala_env.game.rules import side_type
from mancala_training.config.schema import Config
from mancala_training.learners.alphazero import gumbel
from mancala_training.learners.alphazero.config import SearchConfig
from mancala_training.learners.alphazero.memo import Memo, Sight
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.stopwatch import Stopwatch

MOVES_A_ROUND = 16
_RETURN_SHARE = 0.4  # Of a played move's target; the rest is the search's value of that move.
_PRIOR_KEPT = 0.5  # Below 1, so that the policy settles on a soft ranking of the moves' values.
_LOGITS_PER_STONE = 1.5  # How much a move's value raises its logit, in the policy's target.
_LOGITS_PER_STONE_FOR_VALUE = 2  # The same, in the weights by which moves make a position's value.


class Examples(NamedTuple):
    """Values are in stones: the margin still to be won, or the result as the search counts it."""

    boards: NDArray[np.int16]  # (N, 2 * pits + 2)
    policy: Floats  # (N, pits)
    value: Floats  # (N,)
    action_values: Floats  # (N, pits)


class SearchedMoves(NamedTuple):
    """One move in each game."""

    boards: NDArray[np.int16]
    searched: gumbel.Searched
    action: Integers
    gain: Floats
    sign: Integers  # 1 if the mover goes again, -1 if not, 0 if the game ended.


def targets(moves: list[SearchedMoves], *, for_the_win: bool) -> Examples:
    """What to learn from a round of moves. The last move's examples come first."""
    games = np.arange(len(moves[0].action))
    examples: list[Examples] = []
    for move in reversed(moves):
        _, logits, values = move.searched
        if examples:
            # Only the played move learns from what followed, so exploring biases nothing.
            gain = 0 if for_the_win else move.gain
            followed = gain + move.sign * examples[-1].value
            share = _RETURN_SHARE * abs(move.sign)  # None where the game ended.
            values[games, move.action] += share * (followed - values[games, move.action])

        largest = gumbel.STONES_IN_A_WIN if for_the_win else _stones_in_play(move.boards)
        weights = _softmax(logits + _LOGITS_PER_STONE_FOR_VALUE * values)
        value = (weights * values).sum(axis=1).clip(-largest, largest)
        policy = _softmax(_PRIOR_KEPT * logits + _LOGITS_PER_STONE * values)
        examples.append(Examples(move.boards, policy, value, values))
    return Examples(*(np.concatenate(column) for column in zip(*examples, strict=True)))


def _stones_in_play(boards: NDArray[np.int16]) -> Floats:
    pits = stones_only(boards).reshape(len(boards), 2, -1)[:, :, :-1]
    return np.asarray(pits.sum(axis=(1, 2), dtype=np.float32))


class SelfPlay:
    def __init__(
        self,
        config: Config,
        starts: tuple[State, ...] | None,
        rng: np.random.Generator,
        stopwatch: Stopwatch,
    ) -> None:
        self._rules = config.rules
        self._config = SearchConfig.of(config)
        self._rng = rng
        self._for_the_win = config.reward == "win"
        self._stopwatch = stopwatch
        self._moves = 0
        # Each number of stones has an environment, with an equal share of the games.
        _, *others = self._config.all_rules(self._rules)
        games = math.ceil(self._config.games / (1 + len(others)))
        self._envs = [BatchEnv(games, rules=self._rules, reward="margin", starts=starts)]
        self._envs += [BatchEnv(games, rules=rules, reward="margin") for rules in others]
        for env in self._envs:
            env.reset(seed=config.seed)

    def memo(self, evaluate: gumbel.Evaluate, sees: Sight) -> Memo:
        """`evaluate` behind a cache, which has room for all the positions of a round."""
        games = sum(env.num_envs for env in self._envs)
        positions = games * MOVES_A_ROUND * (self._config.simulations + 1)
        return Memo(evaluate, self._rules, sees, positions, games)

    def move_counts(self) -> MoveCounts:
        """Each simulation tries one new move."""
        return MoveCounts(self._moves, self._moves * (1 + self._config.simulations))

    def play(self, evaluate: gumbel.Evaluate) -> Examples:
        moves = [self._move(evaluate) for _ in range(MOVES_A_ROUND)]
        return targets(moves, for_the_win=self._for_the_win)

    def _move(self, evaluate: gumbel.Evaluate) -> SearchedMoves:
        games = np.concatenate([env._games.records for env in self._envs])
        lead = games["own_store"] - games["other_store"]
        stored = games["own_store"] + games["other_store"]
        positions = new_positions(len(games), side_type(self._rules))
        positions["own"], positions["other"] = games["own"], games["other"]
        positions["lead"], positions["stored"] = lead, stored
        noise = self._rng.gumbel(size=(len(games), self._rules.pits)).astype(np.float32)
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
        self._moves += len(action)
        with self._stopwatch("games"):
            parts = zip(self._envs, np.split(action, len(self._envs)), strict=True)
            steps = [env.step(part) for env, part in parts]

        reward_of_a = np.concatenate([step.rewards[:, 0] for step in steps])
        reward = np.where(games["player"] == 0, reward_of_a, -reward_of_a)
        # A game's first reward also pays the lead that it started with, which no move has won.
        gain = reward - np.where(games["moves"] == 0, lead, 0)
        again = np.concatenate([step.player for step in steps]) == games["player"]
        ended = np.concatenate([step.terminated | step.truncated for step in steps])
        sign = np.select([ended, again], [0, 1], default=-1)
        return SearchedMoves(boards, searched, action, gain, sign)

    def _choose(self, boards: NDArray[np.int16], searched: gumbel.Searched) -> Integers:
        return self._at_random(searched.action, searched, self._config.random_moves)

    def _at_random(self, action: Integers, searched: gumbel.Searched, share: ArrayLike) -> Integers:
        """`action`, but a random legal one with this chance, which may differ by game."""
        is_legal = np.isfinite(searched.logits)
        random_action = np.where(is_legal, self._rng.random(is_legal.shape), -1).argmax(axis=1)
        is_random = np.less(self._rng.random(len(action)), share)
        return np.where(is_random, random_action, action)

    def snapshot(self) -> Snapshot:
        return {str(index): env._games.snapshot() for index, env in enumerate(self._envs)}

    def restore(self, snapshot: Snapshot) -> None:
        for index, env in enumerate(self._envs):
            env._games.restore(snapshot[str(index)])


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
