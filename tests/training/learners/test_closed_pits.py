"""Every learner and every form of a network, in a game with tuzdyks."""

import numpy as np
import pytest
import torch

from mancala_agents import make_agent
from mancala_agents.network import pretrained
from mancala_agents.network.export import as_onnx
from mancala_agents.network.forward import Architecture, Network
from mancala_agents.network.user_network import load_weights, weights_of
from mancala_env import BatchEnv, Rules
from mancala_training import train
from mancala_training.learners.estimator_module import EstimatorModule
from mancala_training.learners.torch_network import Model
from support import weights

TOGUZ = Rules(game="toguz")


@pytest.fixture(scope="module")
def boards():
    found = BatchEnv(100, rules=TOGUZ, random_opening=40).reset(seed=0).observation
    assert (found == -1).any()
    return found.astype(np.int64)


def test_a_residual_network_sees_a_tuzdyk_in_numpy_torch_and_onnx(boards):
    architecture = Architecture(9, 16, 1, "win", stages=(70, 80))
    model = Model(architecture).requires_grad_(False)
    network = Network(architecture, weights_of(model))
    for found, expected in zip(model(torch.tensor(boards)), network.predict(boards), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert not np.allclose(network.predict(boards.clip(0))[0], network.predict(boards)[0])
    assert as_onnx(network, TOGUZ, boards)  # It raises unless the outputs agree.


def test_an_estimator_sees_a_tuzdyk_in_integers_and_torch(boards):
    network = pretrained.load(TOGUZ).network
    module = EstimatorModule(network.architecture, TOGUZ).requires_grad_(False)
    load_weights(module, network.weights)
    for found, expected in zip(module(torch.tensor(boards)), network.predict(boards), strict=True):
        assert np.abs(found.numpy() - expected).mean() < 0.2


@pytest.mark.slow
def test_an_estimators_onnx_file_plays_the_same(mancala, boards):
    mancala("export", "pretrained", "--rules", "toguz", "--out", "net.onnx")
    exported, original = make_agent("net.onnx"), make_agent("pretrained", TOGUZ)
    np.testing.assert_equal(exported.predict(boards), original.predict(boards))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
@pytest.mark.parametrize("algorithm", ["alphazero", "ppo"])
def test_a_resumed_run_equals_an_unbroken_one(tiny, algorithm):
    settings = {"algorithm": algorithm, "rules": "toguz,pits=3,stones=3"}
    settings["starts"] = ["X,5,4,0/5,X,4,0/A", "3,3,3,0/3,3,3,0/B"]
    whole = tiny("whole", steps=2048, **settings)
    half = weights(tiny("parts", steps=1024, **settings).last)
    parts = train(resume="parts", overrides={"steps": 2048}, grade=False)
    assert half != weights(parts.last) == weights(whole.last)
