import pickle
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch import nn

from mancala_agents import load_positions, make_agent
from mancala_agents.network.checkpoint import Checkpoint
from mancala_agents.network.forward import Architecture, Network
from mancala_agents.network.user_network import UserNetwork, weights_of
from mancala_env import Rules
from support import FIXTURES, python

BOARDS = load_positions("test").boards
IN_PLAY = np.delete(BOARDS, [6, 13], axis=1).sum(axis=1)
RUN = FIXTURES / "run-v1-alphazero"


class Convolutional(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.body = nn.Sequential(nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.Dropout(), nn.Flatten())
        self.head = nn.Linear(4 * (rules.pits - 1), rules.pits + 1)

    def forward(self, boards):
        out = self.head(self.body(boards.view(boards.shape[0], 2, -1)))
        return out[:, :-1], out[:, -1]


class Branching(Convolutional):
    def forward(self, boards):
        return super().forward(boards if boards.max() < 9 else boards / 2)


def compiled(rules):
    return torch.compile(Convolutional(rules), backend="eager")


def partly_compiled(rules):
    module = Convolutional(rules)
    module.body = torch.compile(module.body, backend="eager")
    return module


def compiled_in_place(rules):
    module = Convolutional(rules)
    module.compile(backend="eager")
    return module


def with_compiled_forward(rules):
    module = Convolutional(rules)
    module.forward = torch.compile(module.forward, backend="eager")
    return module


def saved(kind, reward, monkeypatch, stages=()):
    if kind is Network:
        shape, rng = Architecture(6, 16, 2, reward, stages), np.random.default_rng(0)
        network = Network(shape, {k: rng.normal(0, 0.2, v) for k, v in shape.shapes().items()})
        spec = "net.safetensors"
    else:
        monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])
        torch.manual_seed(0)
        module, factory = kind(Rules()), f"mine.{kind.__name__}"
        module(torch.tensor(BOARDS, dtype=torch.float32))  # Moves the running statistics.
        network = UserNetwork(factory, Rules(), reward, weights_of(module))
        spec = f"net.safetensors:network={factory}"
    Checkpoint(network, Rules(), {}, 0).save(Path("net.safetensors"))
    return spec


def moves(spec, boards=BOARDS):
    return make_agent(spec).act(boards, np.random.default_rng(0)).tolist()


@pytest.mark.parametrize("reward", ["margin", "win"])
@pytest.mark.parametrize(
    ("kind", "stages"), [(Network, ()), (Network, (int(IN_PLAY[0]), 250)), (Convolutional, ())]
)
def test_the_file_equals_its_source_in_any_batch(
    mancala, monkeypatch, tmp_path, kind, stages, reward
):
    spec = saved(kind, reward, monkeypatch, stages)
    mancala("export", spec, "--out", "net.onnx")
    assert sorted(each.name for each in tmp_path.glob("net.*")) == ["net.onnx", "net.safetensors"]
    model = onnx.load("net.onnx")
    assert (model.ir_version, [each.version for each in model.opset_import]) == (8, [17])
    about = {each.key: each.value for each in model.metadata_props}
    assert (about["rules"], about["reward"]) == ("pits=6,stones=4", reward)
    session = onnxruntime.InferenceSession("net.onnx")
    for count in (1, 2, 1000):
        found = session.run(["logits", "value"], {"boards": BOARDS[:count].astype(np.float32)})
        for got, expected in zip(found, make_agent(spec).predict(BOARDS[:count]), strict=True):
            np.testing.assert_allclose(got, expected, atol=1e-4, strict=True)
    assert moves("net.onnx") == moves(spec)
    assert moves("net.onnx:simulations=9", BOARDS[:40]) == moves(
        f"{spec}:simulations=9", BOARDS[:40]
    )


@pytest.mark.parametrize(
    "kind",
    [
        compiled,
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in (partly_compiled, compiled_in_place, with_compiled_forward)
        ),
    ],
)
def test_a_compiled_network_exports(mancala, monkeypatch, kind):
    spec = saved(kind, "margin", monkeypatch)
    mancala("export", spec, "--out", "net.onnx")
    assert moves("net.onnx") == moves(spec)


def test_pretrained_exports(mancala):
    mancala("export", "pretrained", "--out", "net.onnx")
    assert moves("net.onnx") == moves("pretrained")
    copy = pickle.loads(pickle.dumps(make_agent("net.onnx")))
    assert copy.act(BOARDS, None).tolist() == moves("pretrained")


def test_a_network_that_export_would_change_is_refused(mancala, monkeypatch, tmp_path):
    spec = saved(Branching, "margin", monkeypatch)
    assert "must not branch" in mancala.refusal("export", spec, "--out", "net.onnx")
    assert not (tmp_path / "net.onnx").exists()


def test_the_file_brings_its_rules(mancala):
    path, boards = str(FIXTURES / "network-v1.onnx"), np.array([[3, 0, 4, 1, 2, 5, 3, 0]])
    np.testing.assert_allclose(*(make_agent(each).predict(boards)[0] for each in (path, RUN)), 1e-4)
    assert mancala.json("evaluate", path, "--games", 2, "--no-grade")["rules"] == "pits=3,stones=2"
    assert "is a network for pits=3" in mancala.refusal("evaluate", path, "--rules", "pits=4")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda model: None, None),
        (
            lambda model: setattr(
                model.graph.input[0].type.tensor_type.shape.dim[0], "dim_value", 2
            ),
            "any number of boards",
        ),
        (lambda model: model.graph.output.pop(), None),
        (lambda model: model.Clear(), "cannot use"),
    ],
)
def test_a_model_from_elsewhere_plays_or_is_refused(mancala, change, cause):
    model = onnx.load(FIXTURES / "network-v1.onnx")
    del model.metadata_props[:]
    change(model)
    onnx.save(model, "theirs.onnx")
    arguments = "evaluate", "theirs.onnx", "--rules", "pits=3", "--games", 2, "--no-grade"
    if cause:
        assert cause in mancala.refusal(*arguments)
    else:
        assert len(mancala.json(*arguments)["matches"]) == 6


def test_only_networks_are_exported(mancala):
    assert "no network" in mancala.refusal("export", "greedy", "--out", "net.onnx")
    assert "end in .onnx" in mancala.refusal("export", RUN, "--out", "net.bin")


@pytest.mark.slow
def test_the_built_in_network_exports_and_plays_without_torch(tmp_path):
    code = f"""
import sys
from mancala_agents import evaluate
from mancala_agents.tasks.export import export
export({str(RUN)!r}, "net.onnx")
evaluate("net.onnx", "random", games=2, grade=False)
print("torch" in sys.modules)
"""
    assert python(code, cwd=tmp_path) == "False"
