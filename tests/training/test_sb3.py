import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv

from mancala_training.config.inputs import load_inputs
from mancala_training.config_files.yaml_files import load_config
from mancala_training.learners.ppo.learner import PPO
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.vec_env import MancalaVecEnv
from support import TINY

ID = "mancala_env:Mancala-v0"


class FirstLegal:
    def act(self, boards, rng):
        return (boards[:, :6] > 0).argmax(axis=1)


@pytest.mark.filterwarnings("error")
def test_sb3_checker():
    check_env(gymnasium.make(ID))


@pytest.mark.parametrize("max_moves", [9, 1000])
def test_the_vec_env_equals_sb3s_own_over_single_envs(max_moves):
    options = {"opponent": FirstLegal(), "seat": 1, "max_moves": max_moves}
    ours, theirs = (
        MancalaVecEnv(4, **options),
        DummyVecEnv([lambda: gymnasium.make(ID, **options)] * 4),
    )
    np.testing.assert_equal(ours.reset(), theirs.reset())
    rng, endings = np.random.default_rng(0), 0
    for _ in range(80):
        masks = ours.env_method("action_masks")
        np.testing.assert_equal(masks, np.stack(theirs.env_method("action_masks")))
        actions = (rng.random((4, 6)) + masks).argmax(axis=1)
        (*step, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(step, expected)
        for row in np.flatnonzero(step[2]):
            endings += 1
            expected_infos[row].pop("action_mask")  # Ours come from `action_masks` alone.
            np.testing.assert_equal(infos[row], expected_infos[row])
            assert {"terminal_observation", "TimeLimit.truncated"} <= infos[row].keys()
    assert endings > 5


def test_snapshots_never_change_and_a_game_keeps_its_opponent():
    settings = {
        "algorithm": "ppo",
        "rules": "stones=6",
        "ppo.pool_size": 1,
        "ppo.rollout_steps": 2,
        "ppo.snapshot_every": 1,
        "ppo.scripted_opponents": ["greedy"],
    }
    config = load_config(TINY, settings)
    learner = PPO(config, load_inputs(config), "cpu", Stopwatch())
    pool, games = learner._pool, learner._env._versus.games.records
    first, seated = pool.selves[0], pool.seated.copy()
    frozen = {name: array.copy() for name, array in first.weights.items()}
    assert set(seated) == {0, -1}
    assert set(learner._env._versus.seats) == {0, 1}
    for _ in range(3):
        learner.advance()
    assert (games["moves"] >= 6).all()  # All are still in their first game.
    assert (pool.seated == seated).all()
    assert pool.selves[0] is first
    np.testing.assert_equal(first.weights, frozen)
    assert not np.array_equal(learner.network().policy.weight, frozen["policy.weight"])
    for _ in range(40):
        learner.advance()
    assert 0 not in pool.selves


def test_the_vec_env_samples_from_its_masks():
    envs = MancalaVecEnv(6)
    envs.reset()
    for _ in range(20):
        masks = envs.env_method("action_masks")
        for form in (masks, list(masks), tuple(masks.astype(np.int8))):
            actions = envs.action_space.sample(form)
            assert masks[np.arange(6), actions].all()
        envs.step(actions)
