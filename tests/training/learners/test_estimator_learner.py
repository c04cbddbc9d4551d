import numpy as np
import pytest

import reference
from mancala_agents import make_agent
from mancala_env import Rules
from mancala_env.compiled.sides import pack_side
from mancala_training.config.inputs import load_inputs
from mancala_training.config.yaml_files import read_config
from mancala_training.learners.catalogue import new_learner
from mancala_training.learners.estimator.config import FACTORY
from mancala_training.learners.stopwatch import Stopwatch
from support import weights

CONFIG = f"""
algorithm: estimator
rules: {{pits: 3, stones: 3}}
threads: 1
network: {{factory: {FACTORY}}}
evaluation: {{games: 2, against: random}}
estimator: {{stages: [6, 8, 10, 12, 15], batch_size: 600, decay_steps: 2e5, reuse: 1}}
"""


@pytest.mark.slow
def test_it_learns_a_small_game_and_resumes_exactly(mancala, tmp_path):
    (tmp_path / "small.yaml").write_text(CONFIG)
    mancala("train", "small.yaml", "--out", "whole", "--set", "steps=150000", "--no-grade")
    mancala("train", "small.yaml", "--out", "parts", "--set", "steps=10000", "--no-grade")
    mancala("train", "--resume", "parts", "--set", "steps=150000", "--no-grade")
    assert weights("whole/last.safetensors") == weights("parts/last.safetensors")
    rules, rng = Rules(3, 3), np.random.default_rng(0)
    boards = [reference.view(rules, *each) for each in reference.random_positions(rules, rng, 20)]
    exact = [max(reference.action_values(rules, tuple(board), 0).values()) for board in boards]
    boards = np.array(boards)
    _, values = make_agent(f"whole/last.safetensors:network={FACTORY}").predict(boards)
    to_win = exact - (boards[:, 3] - boards[:, -1])
    assert np.abs(values - to_win).mean() < np.abs(to_win).mean() / 3


def test_graded_positions_are_never_learned_from():
    config = read_config("estimator-kalah", {"estimator.depth": 1})
    inputs = load_inputs(config, grade=False)
    learner = new_learner(config, inputs, "cpu", Stopwatch())
    kept = learner._play()
    held_out = {(pack_side(pits[:6]), pack_side(pits[6:])) for pits in inputs.held_out}
    assert len(kept) < learner.steps and set(kept["variant"]) == {0, 1}
    assert held_out.isdisjoint(kept[["own", "other"]].tolist())


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("estimator.variants=pits=4", "keep the game and its pits"), ("reward=win", "the margin")],
)
def test_what_it_cannot_learn_is_refused(mancala, setting, cause):
    assert cause in mancala.refusal("train", "estimator-kalah", "--set", setting)
