from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

from mancala_agents import evaluate
from mancala_agents.reports.history import read_metrics
from mancala_training import GradeCallback
from mancala_training.vec_env import MancalaVecEnv

ID = "mancala_env:Mancala-v0"
RULES = "pits=3,stones=2"
pytestmark = pytest.mark.filterwarnings("ignore:.*has only")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder_with_no_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mancala_agents.reports.runs_page.write_tracked_report", lambda _: None)


class CountingOpponent:
    moves = 0

    def act(self, boards, rng):
        self.moves += len(boards)
        return (boards[:, :3] > 0).argmax(axis=1)


def ppo(env):
    return MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=32, n_epochs=1, seed=0)


def grading(folder="run"):
    return GradeCallback(folder, every=64, against="random", games=10)


def rows():
    return read_metrics(Path("run"))


def test_it_counts_both_seats_and_grades_the_model_under_its_rules():
    opponent = CountingOpponent()
    model = ppo(MancalaVecEnv(4, opponent, seat=0, rules=RULES))
    model.learn(192, [grading("another"), grading()]).save("model")
    assert [row["steps"] for row in rows()] == [0, 64, 128, 192]
    last = rows()[-1]
    assert last["moves"] == last["simulated_moves"] == 192 + opponent.moves
    assert "train/value_loss" in last
    graded = evaluate("sb3:model.zip", [], rules=RULES, positions="validation").grade
    assert last["regret"] == graded.overall.regret.value


def test_the_model_learns_just_what_it_would_have_without_it():
    def weights(callback):
        model = ppo(MancalaVecEnv(4, rules=RULES)).learn(192, callback)
        return torch.nn.utils.parameters_to_vector(model.policy.parameters())

    assert torch.equal(weights(grading()), weights(None))


@pytest.mark.parametrize("reset", [True, False])
def test_it_goes_on_through_further_calls_of_learn_and_through_a_file(reset):
    opponent = CountingOpponent()
    model = ppo(MancalaVecEnv(4, opponent, seat=0, rules=RULES))
    model.learn(64, grading())
    model.learn(64, grading(), reset_num_timesteps=reset).save("model")
    loaded = MaskablePPO.load("model", MancalaVecEnv(4, opponent, seat=0, rules=RULES))
    loaded.learn(64, grading(), reset_num_timesteps=reset)
    assert [row["steps"] for row in rows()] == [0, 64, 128, 192]
    assert rows()[-1]["moves"] == 192 + opponent.moves
    assert not Path("run/earlier-1").exists()


def test_an_unmasked_dqn_on_one_environment():
    opponent = CountingOpponent()
    env = gymnasium.make(ID, opponent=opponent, seat=0, rules=RULES, on_illegal="forfeit")
    DQN("MlpPolicy", env, buffer_size=200, learning_starts=50, seed=0).learn(128, grading())
    assert [row["steps"] for row in rows()] == [0, 64, 128]
    assert rows()[-1]["moves"] == 128 + opponent.moves


@pytest.mark.slow
def test_masks_and_counts_reach_it_from_spawned_workers():
    def make_env():
        # The prefix makes each worker import the package, which registers the environment.
        return Monitor(gymnasium.make("mancala_env:Mancala-v0", rules="pits=3,stones=2"))

    illegal = []

    def watch(variables, _):
        illegal.extend(info["illegal_move"] for info in variables["infos"])
        return True

    envs = SubprocVecEnv([make_env] * 2, start_method="spawn")
    try:
        ppo(envs).learn(128, watch).learn(128, grading())
    finally:
        envs.close()
    assert len(illegal) == 128 and not np.any(illegal)
    assert rows()[-1]["moves"] > 1.5 * 128
