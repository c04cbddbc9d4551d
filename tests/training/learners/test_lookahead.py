import numpy as np
import pytest
import torch

import reference
from mancala_agents import make_agent
from mancala_agents.network.forward import Architecture
from mancala_agents.storage.positions import held_out
from mancala_env import Rules
from mancala_training.learners.lookahead.learner import _HeldOut
from mancala_training.learners.lookahead.model import Model
from mancala_training.learners.lookahead.muon import orthogonal
from support import weights

CONFIG = """
algorithm: lookahead
rules: {pits: 3, stones: 2}
threads: 1
network: {width: 48, blocks: 1}
evaluation: {games: 2, against: random}
lookahead: {games: 128, batch_size: 128, decay_steps: 2e5, learning_rate: 0.03}
"""


def test_it_learns_a_small_game_and_resumes_exactly(mancala, tmp_path):
    (tmp_path / "small.yaml").write_text(CONFIG)
    mancala("train", "small.yaml", "--out", "whole", "--set", "steps=100000")
    mancala("train", "small.yaml", "--out", "parts", "--set", "steps=10000")
    mancala("train", "--resume", "parts", "--set", "steps=100000")
    assert weights("whole/last.safetensors") == weights("parts/last.safetensors")
    rules, rng = Rules(3, 2), np.random.default_rng(0)
    boards = [reference.view(rules, *each) for each in reference.random_positions(rules, rng, 30)]
    exact = [max(reference.action_values(rules, tuple(board), 0).values()) for board in boards]
    boards = np.array(boards)
    _, values = make_agent("whole/last.safetensors").predict(boards)
    to_win = exact - (boards[:, 3] - boards[:, -1])
    assert np.abs(values - to_win).mean() < np.abs(to_win).mean() / 3


def test_the_checkpoints_network_equals_the_model():
    architecture, boards = Architecture(7, 24, 2), torch.randint(16, (9, 16))
    model, other = Model(architecture), Model(architecture)
    model.biases.data.normal_()
    other.adopt(model.as_network())
    for ours, theirs in zip(
        model.as_network().predict(boards.numpy()), other(boards), strict=False
    ):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-4)


@pytest.mark.parametrize("shape", [(3, 16, 16), (12, 30)])
def test_a_step_is_near_the_orthogonal_factor(shape):
    gradient = torch.randn(shape, generator=torch.Generator().manual_seed(1))
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    stretch = left.mT @ orthogonal(gradient) @ right.mT
    assert (stretch - torch.eye(stretch.shape[-1])).abs().max() < 0.4


def test_graded_positions_are_never_learned_from():
    pits = next(iter(held_out(Rules())))
    boards = torch.tensor([[*pits[:6], 3, *pits[6:], 1], [4, 4, 4, 4, 4, 4, 0] * 2])
    assert _HeldOut(Rules(), held_out(Rules()), "cpu")(boards).tolist() == [True, False]
