"""docs/extending.md shows whole files. These tests keep it true, and run them."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import reference
from mancala_agents import make_agent
from mancala_env import Rules
from support import MANCALA, ROOT, TINY

PAGE = (ROOT / "docs/extending.md").read_text()
LISTINGS = dict(re.findall(r'```python title="(.*?)"\n(.*?)```', PAGE, re.DOTALL))
SMALL = {
    "rules": "pits=4,stones=2",
    "steps": 40_000,
    "alphazero.games": 128,
    "alphazero.batch_size": 256,
    "evaluation": {"every": 20_000, "games": 10, "against": ["random"]},
}


@pytest.mark.parametrize("path", [path for path in LISTINGS if path.startswith("examples/")])
def test_the_page_shows_each_example_as_it_is(path):
    assert LISTINGS[path] == (ROOT / path).read_text()


def test_an_own_network_learns_and_loads(example):
    assert example("own_network").main(**SMALL).matches[0].score.low > 0.55


def command(name):
    return re.findall(rf"^mancala ({name} .*)", PAGE, re.MULTILINE)[0].split()


def test_the_exported_model_opens_as_the_agent_does(mancala):
    mancala(*command("export"))
    (code,) = (code for title, code in LISTINGS.items() if "onnxruntime" in title)
    exec(code, names := {})
    boards, rng = names["boards"].astype(int), np.random.default_rng(0)
    assert names["action"] == make_agent("pretrained").act(boards, rng)


def test_the_data_set_has_exact_values(mancala):
    mancala(*command("dataset"))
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
def test_the_study_compares_two_networks_in_under_40_lines(example):
    assert LISTINGS["examples/conv_study.py"].count("\n") < 40
    result = example("conv_study").main(**SMALL)
    assert [each.seeds for each in result.combinations] == [3, 3]
    for run in result.runs:
        assert run.figures["regret"] < 0.7 * run.metrics[0]["regret"]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_game_takes_one_new_file_and_one_line(tmp_path):
    clean = shutil.ignore_patterns("__pycache__")
    for package in ("mancala_env", "agents/mancala_agents", "training/mancala_training"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=clean)
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    (tmp_path / "mancala_env/game/toll.py").write_text(LISTINGS["mancala_env/game/toll.py"])
    catalogue = tmp_path / "mancala_env/game/catalogue.py"
    (line,) = re.findall(r"^\+(    .*\n)", PAGE, re.MULTILINE)
    catalogue.write_text(catalogue.read_text().replace("_ENTRIES = (\n", "_ENTRIES = (\n" + line))

    folders = os.pathsep.join(str(tmp_path / name) for name in ("", "agents", "training"))
    inherited = os.environ.get("PYTHONPATH", "")
    options = "--rules", "toll,pits=4,stones=2", "--set", "steps=6e4", "--set", "network.width=32"
    done = subprocess.run(
        [*MANCALA, "train", TINY, *options, "--set", "evaluation.every=2e4", "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": folders + os.pathsep + inherited},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["rules"] == "game=toll,pits=4,stones=2"
    assert result["matches"][0]["score"]["low"] > 0.55
    assert result["grade"]["overall"]["optimal"]["value"] > 0.7
