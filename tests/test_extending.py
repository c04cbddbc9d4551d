"""The examples that docs/extending.md and docs/data.md show or link to."""

import json
import re
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

import reference
from mancala_agents import make_agent
from mancala_env import Rules
from support import ROOT, TINY, python

SMALL = {
    "rules": "pits=4,stones=2",
    "steps": 40_000,
    "alphazero.games": 128,
    "alphazero.batch_size": 256,
    "evaluation": {"every": 20_000, "games": 10, "against": ["random"]},
}


def test_an_own_network_learns_and_loads(example):
    assert example("own_network").main(**SMALL).matches[0].score.low > 0.55


def test_the_exported_model_opens_as_the_agent_does(mancala):
    mancala("export", "pretrained", "--out", "agent.onnx")
    page = (ROOT / "docs/data.md").read_text()
    (code,) = re.findall(r'```python title="your program.*?"\n(.*?)```', page, re.DOTALL)
    exec(code, names := {})
    boards, rng = names["boards"].astype(int), np.random.default_rng(0)
    assert names["actions"] == make_agent("pretrained").act(boards, rng)


def test_the_data_set_has_exact_values(mancala):
    options = "--agent", "heuristic", "--games", "100", "--rules", "pits=4,stones=3", "--solve"
    mancala("dataset", "--out", "games.npz", *options)
    with np.load("games.npz") as data:
        boards, values = data["boards"], data["values"]
    assert (np.isnan(values) == (boards[:, :4] == 0)).all()
    in_play = boards.sum(axis=1) - boards[:, 4] - boards[:, -1]
    small = np.flatnonzero(in_play <= 9)[:100]  # Within the reach of brute force.
    assert len(small) > 20
    for board, found in zip(boards[small].tolist(), values[small], strict=True):
        exact = reference.action_values(Rules(4, 3), tuple(board), 0)
        np.testing.assert_array_equal(found, [exact.get(action, np.nan) for action in range(4)])


@pytest.mark.slow
def test_the_study_compares_two_networks(example):
    result = example("conv_study").main(**SMALL)
    assert [each.seeds for each in result.combinations] == [3, 3]
    for run in result.runs:
        assert run.figures["regret"] < 0.7 * run.metrics[0]["regret"]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_game_outside_the_package_is_checked_trained_solved_and_replayed(tmp_path):
    def toll(*arguments):
        command = [sys.executable, ROOT / "examples/toll.py", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input="")
        assert done.returncode == 0, done.stderr
        return done.stdout

    python("import mancala_env, toll; mancala_env.check_game('toll')", cwd=ROOT / "examples")

    options = "--rules", "toll,stones=2", "--set", "steps=6e4", "--set", "network.width=32"
    result = json.loads(toll("train", TINY, *options, "--set", "evaluation.every=2e4", "--json"))
    assert result["rules"] == "game=toll,pits=4,stones=2"
    assert result["matches"][0]["score"]["low"] > 0.55
    assert result["grade"]["overall"]["optimal"]["value"] > 0.7

    solved = json.loads(toll("solve", "--rules", "toll,pits=3,toll=2", "--json"))
    assert solved["value"] == toll_value((3, 3, 3), (3, 3, 3), 2)

    match = "--rules", "toll", "--games", "2", "--move-seconds", "60"  # Played in other processes.
    toll("tournament", "heuristic", "master:seconds=0.01", *match, "--record", "games.jsonl")
    assert re.search(r"Move 1 of \d+: .*(wins|Draw)", toll("replay", "games.jsonl"), re.S)

    toll("sweep", TINY, "--rules", "toll,toll=2", "--seeds", "1", "--out", "sweep")
    assert list(tmp_path.glob("sweep/**/last.safetensors"))


@cache
def toll_value(own, other, toll):
    """Brute force, stone by stone."""
    values = []
    for pit in (pit for pit, stones in enumerate(own) if stones):
        ring, paid = [*own, *other], min(toll, own[pit])
        ring[pit] = 0
        for step in range(own[pit] - paid):
            ring[(pit + 1 + step) % len(ring)] += 1
        values.append(paid - toll_value(tuple(ring[len(own) :]), tuple(ring[: len(own)]), toll))
    return max(values, default=-sum(other))
