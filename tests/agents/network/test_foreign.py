"""Networks that other code trained and saved."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from mancala_agents import guided, make_agent
from mancala_env import BatchEnv, Rules
from support import FIXTURES

RULES = Rules(3, 2)


class Both(nn.Module):
    """On flattened planes, with a value of the shape (N, 1)."""

    def __init__(self, rules):
        super().__init__()
        self.actor, self.critic = nn.Linear(8 * 13, 3), nn.Linear(8 * 13, 1)

    def forward(self, planes):
        return self.actor(planes), self.critic(planes).tanh()


def logits_only():
    return nn.Linear(8, 3)


@pytest.fixture(autouse=True)
def _importable(mancala, monkeypatch):
    monkeypatch.setitem(sys.modules, "theirs", sys.modules[__name__])


def export(module, path):
    shapes = {"x": {0: "N"}}
    torch.onnx.export(
        module, torch.zeros(2, 104), path, input_names=["x"], dynamic_axes=shapes, dynamo=False
    )


SAVERS = {
    "a.pt:network=theirs.Both,": lambda module, path: torch.save(module.state_dict(), path),
    "a.ckpt:network=theirs.Both,": lambda module, path: torch.save(
        {"model": module.state_dict(), "step": 9}, path
    ),
    "a.safetensors:network=theirs.Both,": lambda module, path: save_file(module.state_dict(), path),
    "a.onnx:": export,
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("spec", SAVERS)
def test_it_plays_and_searches_on_what_the_environments_show(spec):
    SAVERS[spec](module := Both(RULES), spec.partition(":")[0])
    counts, planes = (
        BatchEnv(50, rules=RULES, random_opening=3, encoding=each).reset(seed=0)
        for each in ("counts", "planes")
    )
    np.testing.assert_equal(RULES.encode(counts.observation, "planes"), planes.observation)
    logits = module(torch.tensor(planes.observation).flatten(1))[0].detach().numpy()
    agent, rng = (
        pickle.loads(pickle.dumps(make_agent(f"{spec}encoding=planes", RULES))),
        np.random.default_rng(0),
    )
    np.testing.assert_equal(
        agent.act(counts.observation, rng),
        np.where(planes.action_mask, logits, -np.inf).argmax(axis=1),
    )
    searchers = (
        make_agent(f"{spec}encoding=planes,simulations=9,reward=win", RULES),
        guided(agent.predict, RULES, 9, reward="win"),
    )
    np.testing.assert_equal(*(each.act(counts.observation, rng) for each in searchers))
    with pytest.raises(ValueError, match="Add encoding=planes"):
        make_agent(spec[:-1], RULES)


class Valuing(nn.Module):
    """Its value is a function of the lead in the stores."""

    value_of = None

    def forward(self, boards):
        return boards[:, :6], type(self).value_of(boards[:, 6] - boards[:, 13])


@pytest.mark.parametrize(
    ("value_of", "reward"),
    [
        (torch.tanh, "win"),
        (lambda lead: lead, "margin"),
        (lambda lead: 2.2 * lead.tanh(), None),  # A result that overshoots.
        (lambda lead: lead / 8, None),  # A timid margin.
        (lambda lead: lead / 1000, None),
    ],
)
def test_what_a_value_means_is_asked_for_unless_it_is_plain(monkeypatch, value_of, reward):
    monkeypatch.setattr(Valuing, "value_of", value_of)
    torch.save({}, "a.pt")
    spec = "a.pt:network=theirs.valuing"
    alone = make_agent(spec)
    if reward:
        assert make_agent(f"{spec},simulations=9").network.reward == reward
    else:
        for search in (lambda: make_agent(f"{spec},simulations=9"), lambda: guided(alone.predict)):
            with pytest.raises(ValueError, match="Add reward=win or reward=margin"):
                search()
        assert make_agent(f"{spec},simulations=9,reward=margin").network.reward == "margin"


def valuing():
    return Valuing()


def test_a_module_with_no_value_plays_but_cannot_search(mancala):
    torch.save(logits_only().state_dict(), "a.pt")
    command = "evaluate", "--rules", RULES, "--games", 0
    assert mancala.json(*command, "a.pt:network=theirs.logits_only")["grade"]
    assert "no value" in mancala.refusal(*command, "a.pt:network=theirs.logits_only,simulations=9")


class Payload:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_a_file_that_cannot_play_is_named_for_what_it_is(mancala):
    torch.save(logits_only().state_dict(), "plain.pt")
    save_file(logits_only().state_dict(), "plain.safetensors")
    torch.save({"weight": Payload()}, "whole.pt")
    Path("cut.pt").write_bytes(Path("plain.pt").read_bytes()[:200])
    Path("raw.pkl").write_bytes(pickle.dumps(Payload()))
    for spec, words in {
        "plain.pt": "plain.pt:network=MODULE.FACTORY",
        "plain.safetensors": "plain.safetensors:network=MODULE.FACTORY",
        "whole.pt:network=theirs.logits_only": "state_dict() alone",
        "cut.pt": "cut off",
        "raw.pkl": "a pickle",
        FIXTURES / "sb3-v1.zip": "Use sb3:",
        FIXTURES / "dataset-v1.npz": "archive of data",
        FIXTURES / "tiny.yaml": "mancala train",
        FIXTURES / "run-v3-ppo/resume.safetensors": "resume file",
    }.items():
        assert words in mancala.refusal("evaluate", spec, "--rules", RULES)
    assert not Path("ran").exists()
