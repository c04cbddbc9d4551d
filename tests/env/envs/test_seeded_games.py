"""A seed gives the games that it gave in 0.2.0. That release made every digest here."""

import zlib
from random import Random

import gymnasium
import numpy as np
import pytest

import mancala_env
from mancala_env import State
from mancala_training.vec_env import MancalaVecEnv

NAME = "mancala_env:Mancala-v0"
SLIPS = 0.02  # The share of the learner's moves that ignore the mask.


def plain(thing):
    """With the types, since they must not change either."""
    if isinstance(thing, np.ndarray | np.generic):
        return str(thing.dtype), thing.tolist()
    if isinstance(thing, dict):
        return {key: plain(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple):
        return [plain(each) for each in thing]
    return thing


def digest(events):
    return zlib.crc32(repr(plain(list(events))).encode())


def pick(mask, rng):
    actions = range(len(mask)) if rng.random() < SLIPS else np.flatnonzero(mask).tolist()
    return actions[int(rng.random() * len(actions))]


class Sampler:
    """A user's opponent that draws from the environment's generator."""

    def act(self, boards, rng):
        return (rng.random((len(boards), 6)) + (boards[:, :6] > 0)).argmax(axis=1)


def states(rules):
    rng = Random(0)
    for _ in range(40):
        state = State.initial(rules)
        for _ in range(300):
            actions = state.legal_actions()
            yield str(state), actions, state.is_over, state.scores, state.winner
            if state.is_over:
                break
            state = state.play(actions[int(rng.random() * len(actions))])


def pettingzoo(**options):
    env, rng = mancala_env.env(**options), Random(0)
    for seed in (0, None, None, 1):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = last = env.last()
            yield agent, last, str(env.game)
            env.step(None if terminated or truncated else pick(observation["action_mask"], rng))


def single(**options):
    env, rng = gymnasium.make(NAME, **options), Random(0)
    for seed in (0, *[None] * 8, 1):
        _, info = step = env.reset(seed=seed)
        yield step
        terminated = truncated = False
        while not (terminated or truncated):
            _, _, terminated, truncated, info = step = env.step(pick(info["action_mask"], rng))
            yield step, env.unwrapped.action_masks(), str(env.unwrapped.game)


def vector(games, **options):
    envs, rng = gymnasium.make_vec(NAME, games, **options), Random(0)
    for seed in (0, list(range(games))):
        _, info = step = envs.reset(seed=seed)
        yield step
        for _ in range(40):
            *_, info = step = envs.step([pick(mask, rng) for mask in info["action_mask"]])
            yield step
            ended = step[2] | step[3]
            if options.get("autoreset_mode") == "Disabled" and ended.any():
                _, info = step = envs.reset(options={"reset_mask": ended})
                yield step


def stable_baselines(games, **options):
    envs, rng = MancalaVecEnv(games, **options), Random(0)
    envs.seed(0)
    yield envs.reset()
    for _ in range(80):
        masks = envs.env_method("action_masks")
        yield masks, envs.step(np.array([pick(mask, rng) for mask in masks]))


TINY = "pits=2,stones=1"  # The opponent can end a game before the learner has moved.
VARIED = {"reward": "margin", "random_opening": 3, "first_player": "random", "max_moves": 30}
GAMES = {
    "Kalah": states("kalah"),
    "Oware": states("oware"),
    "Oware that repeats": states("oware,pits=3,stones=2"),
    "Awari": states("awari,pits=3,stones=2"),
    "Congkak": states("congkak"),
    "PettingZoo": pettingzoo(**VARIED),
    "random": single(),
    "greedy": single(opponent="greedy", **VARIED),
    "heuristic": single(opponent="heuristic", rules="oware,pits=3,stones=2", seat=1),
    "alphabeta": single(opponent="alphabeta:depth=4", encoding="planes"),
    "mcts": single(opponent="mcts:simulations=20"),
    "an object": single(opponent=Sampler()),
    "a tiny board": single(rules=TINY, reward="margin"),
    "NextStep": vector(8, max_episode_steps=15),
    "SameStep": vector(8, autoreset_mode="SameStep", opponent="alphabeta:depth=2", **VARIED),
    "Disabled": vector(3, autoreset_mode="Disabled", opponent=Sampler()),
    "many games": vector(100, opponent="heuristic", rules="oware,pits=3,stones=2"),
    "many tiny boards": vector(40, rules=TINY, reward="margin"),
    "SB3": stable_baselines(8),
    "SB3 with many games": stable_baselines(70, opponent="greedy", **VARIED),
}
DIGESTS = {
    "Kalah": 3030665427,
    "Oware": 2237332363,
    "Oware that repeats": 479704517,
    "Awari": 1565911606,
    "Congkak": 59311634,
    "PettingZoo": 3998264526,
    "random": 3889677983,
    "greedy": 3626784376,
    "heuristic": 3405293083,
    "alphabeta": 2650069475,
    "mcts": 488288768,
    "an object": 77615374,
    "a tiny board": 351717312,
    "NextStep": 2506732544,
    "SameStep": 3604897827,
    "Disabled": 687599552,
    "many games": 1522304860,
    "many tiny boards": 3650104988,
    "SB3": 2868136245,
    "SB3 with many games": 1199057663,
}


@pytest.mark.parametrize("name", GAMES)
def test_seeded_games_stay_the_same(name):
    assert digest(GAMES[name]) == DIGESTS[name]
