"""The built-in network in torch, and starting from a checkpoint."""

import numpy as np
import pytest
import torch

from mancala_agents import make_agent
from mancala_agents.network import checkpoint
from mancala_agents.network.forward import Architecture, Network
from mancala_agents.network.user_network import weights_of
from mancala_env.compiled import threads
from mancala_env.errors import InputError
from mancala_training import train
from mancala_training.learners.bfloat16 import RoundedNetwork
from mancala_training.learners.networks import run_module
from mancala_training.learners.torch_network import Model
from support import weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
BOARDS = np.random.default_rng(0).integers(0, 19, (600, 14))
STAGES = (100, 110, 250)  # No board reaches the last.


@pytest.mark.parametrize("stages", [(), STAGES])
@pytest.mark.parametrize("reward", ["margin", "win"])
def test_numpy_torch_and_bfloat16_agree_and_only_the_win_sees_the_stores(reward, stages):
    torch.manual_seed(0)
    model = Model(Architecture(6, 16, 2, reward, stages)).requires_grad_(False)
    network, boards = Network(model.architecture, weights_of(model)), torch.tensor(BOARDS).float()
    ours = np.column_stack(network.predict(BOARDS))
    np.testing.assert_allclose(torch.column_stack(model(boards)), ours, atol=1e-5)
    rounding = Model(model.architecture, bfloat16=True).requires_grad_(False)
    rounding.load_state_dict(model.state_dict())
    for outputs in (
        rounding(boards),
        RoundedNetwork(model.architecture, network.weights).predict(BOARDS),
    ):
        assert 0 < np.abs(np.column_stack(outputs) - ours).max() < 0.1
    richer = np.column_stack(network.predict(BOARDS + 5 * (np.arange(14) == 6)))
    assert np.array_equal(richer, ours) == (reward == "margin")


def test_the_stones_in_play_choose_the_stage():
    shape = Architecture(2, 4, 0, stages=(3, 5))
    zeros = {name: np.zeros(size) for name, size in shape.shapes().items()}
    marked = {"stages.0.value.bias": np.ones(1), "stages.1.value.bias": np.full(1, 2)}
    boards = [[1, 0, 9, 0, stones - 1, 7] for stones in (6, 2, 3, 5, 4)]
    assert Network(shape, zeros | marked).predict(np.array(boards))[1].tolist() == [8, 0, 4, 8, 4]


@pytest.mark.parametrize("stages", [(), STAGES])
def test_shards_give_the_gradients_of_the_whole_batch(stages):
    model, gradients = Model(Architecture(6, 16, 1, stages=stages)), []
    for count in (1, 2):
        with threads.limited(count):
            logits, value = run_module(model, torch.tensor(BOARDS))
            loss = (logits.square().sum(1) + value * torch.linspace(0, 1, 600)).mean()
            gradients.append(torch.autograd.grad(loss, list(model.parameters())))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_a_run_adopts_the_shape_of_its_start(tiny, algorithm):
    first = tiny("first", lambda row: False, network={"width": 12, "blocks": 2}, seed=1)
    same = tiny("same", lambda row: False, algorithm=algorithm, start_from="first")
    assert weights(same.last) == weights(first.last)
    win = tiny("win", lambda row: False, algorithm=algorithm, start_from="first", reward="win")
    logits = [make_agent(run.last).network.predict(BOARDS[:, :8])[0] for run in (first, win)]
    np.testing.assert_allclose(*logits, atol=1e-6)
    with pytest.raises(InputError, match="cannot go back"):
        tiny("back", start_from="win", reward="margin")
    first.best.unlink()
    assert checkpoint.load(train(resume="same", grade=False).last).steps == 2048


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_stages_begin_as_copies_then_part_and_stay_fixed(tiny, algorithm):
    def logits(run):
        return make_agent(run.last).predict(BOARDS[:, :8] % 4)[0]

    plain, split = tiny("plain"), {"start_from": "plain/last.safetensors", "network.stages": [4, 8]}
    np.testing.assert_allclose(
        logits(tiny("copy", lambda row: False, **split)), logits(plain), 1e-4
    )
    trained = tiny("trained", algorithm=algorithm, **split)
    found = weights(trained.last)
    assert found["input.bias"] != found["stages.0.input.bias"] != found["stages.1.input.bias"]
    win = tiny("win", lambda row: False, start_from=trained.last, reward="win")
    np.testing.assert_allclose(logits(win), logits(trained), atol=1e-6)
    with pytest.raises(InputError, match="cannot change"):
        tiny("other", start_from="trained", **{"network.stages": 5})
    with pytest.raises(InputError, match="rising numbers"):
        tiny("other", **{"network.stages": [8, 4]})


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_a_short_run_does_not_wreck_the_pretrained_network(tiny, algorithm):
    run = train(algorithm, overrides={"start_from": "pretrained", "steps": 100_000})
    start, end = run.metrics
    assert end["regret"] < start["regret"] + 0.03 < 0.6
    assert weights(run.last) != {
        name: array.tolist() for name, array in make_agent("pretrained").network.weights.items()
    }
