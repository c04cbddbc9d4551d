"""Self-play with tree search, and the training targets that it yields."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.players import guided
from mancala_env import BatchEnv, Rules
from mancala_env.arrays import Floats
from mancala_training.config.schema import AlphaZeroConfig
from mancala_training.learners.interface import Snapshot, Stopwatch

MOVES_A_ROUND = 16
_RETURN_SHARE = 0.4  # Of a played move's target; the rest is the search's value of that move.
_PRIOR_KEPT = 0.5  # Below 1, so that the policy settles on a soft ranking of the moves' values.
_LOGITS_PER_STONE = 1.5


class Examples(NamedTuple):
    counts: NDArray[np.uint8]  # (N, 2 * pits): own pits, then theirs
    policy: Floats  # (N, pits)
    value: Floats  # (N,): the margin still to be won
    action_values: Floats  # (N, pits): the same, by action


class _Move(NamedTuple):
    counts: NDArray[np.uint8]
    searched: guided.Searched
    action: NDArray[np.int64]
    gain: Floats
    sign: NDArray[np.int64]  # 1 if the mover goes again, -1 if not, 0 if the game ended.


class SelfPlay:
    def __init__(self, rules: Rules, config: AlphaZeroConfig, rng: np.random.Generator) -> None:
        self._rules, self._config, self._rng = rules, config, rng
        stones = [rules.stones, *config.other_stones]
        games = -(-config.games // len(stones))
        self._envs = [
            BatchEnv(games, rules=replace(rules, stones=count), reward="margin") for count in stones
        ]
        for env in self._envs:
            env.reset(seed=0)  # Nothing is left to chance in these environments.
        self._games = [env._games.records for env in self._envs]

    def play(self, evaluate: guided.Evaluate, stopwatch: Stopwatch, *, on_gpu: bool) -> Examples:
        moves = [self._move(evaluate, stopwatch, on_gpu) for _ in range(MOVES_A_ROUND)]
        rows = np.arange(len(moves[0].action))
        examples: list[Examples] = []
        for counts, (_, logits, values), action, gain, sign in reversed(moves):
            if examples:
                # Only the played move learns from what followed, so exploring biases nothing.
                surprise = gain + sign * examples[-1].value - values[rows, action]
                values[rows, action] += _RETURN_SHARE * abs(sign) * surprise
            in_play = counts.sum(axis=1, dtype=np.float32)
            value = (_softmax(logits + 2 * values) * values).sum(axis=1).clip(-in_play, in_play)
            policy = _softmax(_PRIOR_KEPT * logits + _LOGITS_PER_STONE * values)
            examples.append(Examples(counts, policy, value, values))
        return Examples(*(np.concatenate(column) for column in zip(*examples, strict=True)))

    def _move(self, evaluate: guided.Evaluate, stopwatch: Stopwatch, on_gpu: bool) -> _Move:
        rng, games = self._rng, np.concatenate(self._games)
        positions = np.stack([games["own"], games["other"]], axis=1)
        noise = rng.gumbel(size=(len(games), self._rules.pits)).astype(np.float32)
        with stopwatch("search"):
            searched = guided.search(
                self._rules,
                evaluate,
                positions,
                self._config.simulations,
                noise,
                whole_batch=on_gpu,
            )
        any_legal = np.where(np.isfinite(searched.logits), rng.random(noise.shape), -1).argmax(
            axis=1
        )
        explores = rng.random(len(games)) < self._config.random_moves
        action = np.where(explores, any_legal, searched.action)
        with stopwatch("games"):
            parts = zip(self._envs, np.split(action, len(self._envs)), strict=True)
            steps = [env.step(part) for env, part in parts]
        gain = np.concatenate([step.rewards[:, 0] for step in steps]) * (1 - 2 * games["player"])
        again = np.concatenate([step.player for step in steps]) == games["player"]
        ended = np.concatenate([step.terminated | step.truncated for step in steps])
        counts = pit_counts(positions, self._rules.pits)
        return _Move(counts, searched, action, gain, (2 * again - 1) * ~ended)

    def snapshot(self) -> Snapshot:
        return {str(index): env._games.snapshot() for index, env in enumerate(self._envs)}

    def restore(self, snapshot: Snapshot) -> None:
        for index, env in enumerate(self._envs):
            env._games.restore(snapshot[str(index)])


def pit_counts(positions: NDArray[np.int64], pits: int) -> NDArray[np.uint8]:
    octets = np.ascontiguousarray(positions[:, :2]).view(np.uint8).reshape(-1, 2, 8)
    return octets[:, :, :pits].reshape(-1, 2 * pits).copy()


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
