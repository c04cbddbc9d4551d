"""Work that began from `pretrained` keeps its start when the shipped networks change."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mancala_agents.network import checkpoint, pretrained
from mancala_agents.network.forward import Architecture, Network
from mancala_env import Rules
from mancala_env.errors import InputError
from mancala_training import train
from mancala_training.sweeps import ledger, plan, summary
from support import FIXTURES, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
STORED = """
algorithm: alphazero
start_from: pretrained
steps: 1
threads: 1
evaluation: {games: 2, against: random}
"""


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Makes a new network of this width the only one that ships."""

    def new_network(width):
        shape, rng = Architecture(6, width, 1), np.random.default_rng(width)
        arrays = {name: rng.random(size, np.float32) / 9 for name, size in shape.shapes().items()}
        (folder := tmp_path / f"shipped-{width}").mkdir()
        path = folder / f"{pretrained.RESIDUAL[Rules()]}.safetensors"
        checkpoint.Checkpoint(Network(shape, arrays), Rules(), {}, 0).save(path)
        monkeypatch.setattr(pretrained, "_FOLDER", folder)
        return path

    return new_network


@pytest.fixture
def config(tiny):
    Path("config.yaml").write_text(STORED)
    return "config.yaml"


def jobs(out, seeds, grid=None):
    return plan.plan("config.yaml", Path(out), seeds, grid or {}, {}, local=True)


def assert_starts_from(job, path):
    np.testing.assert_equal(job.inputs.start.weights, checkpoint.load(path).network.weights)


def released_run(config):
    (folder := Path("old/runs/seed-0")).mkdir(parents=True)
    shutil.copy(config, folder)
    return folder


def test_new_seeds_and_settings_start_from_the_stored_network(config, ship):
    first = ship(8)
    run = train(config, "old/runs/seed-0", callback=lambda row: False, grade=False)
    second = ship(12)
    for job in ledger.unfinished(jobs("old", 2) + jobs("old", 1, {"alphazero.reuse": [1, 2]})):
        assert_starts_from(job, first)
    assert_starts_from(jobs("new", 1)[0], second)

    for name in ("resume.safetensors", "last.safetensors", "best.safetensors", "metrics.csv"):
        (run.folder / name).unlink()  # As if it had been killed before its first save.
    again = train(resume=run.folder, callback=lambda row: False, grade=False)
    assert weights(again.last) == weights(first)


def test_a_stored_start_serves_where_none_that_ships_could(config, ship):
    """0.2 shipped a residual network for Oware, and today's cannot learn the win."""
    Path(config).write_text(STORED + "rules: oware\nreward: win\n")
    with pytest.raises(InputError, match="no pretrained residual network"):
        jobs("new", 1)
    stored = replace(checkpoint.load(ship(8)), rules=Rules.parse("oware"))
    stored.save(released_run(config) / "pretrained.safetensors")
    for job in jobs("old", 2):
        assert job.inputs.start.architecture == replace(stored.network.architecture, reward="win")


def test_a_released_sweep_from_an_estimator_takes_more_seeds(tiny):
    shutil.copytree(FIXTURES / "sweep-0.2-estimator", ".", dirs_exist_ok=True)
    shutil.unpack_archive(FIXTURES / "run-v4-estimator.tar.xz")
    (new,) = ledger.unfinished(jobs("out", 2))
    assert new.folder.name == "seed-1"
    start = checkpoint.load(Path("run-v4-estimator")).network.weights
    np.testing.assert_equal(new.inputs.start.weights["rows"], start["rows"])
    assert new.inputs.start.architecture.stages == (18, 25, 32, 40, 50)  # The release's default.
    (combination,) = summary.summarise(Path("out"), {"runs": {}})
    assert "runs/seed-0 looks one move ahead. It is from" in " ".join(combination.trials[0].notes)


def test_with_no_copy_of_the_start_only_begun_runs_go_on(config, ship):
    folder = released_run(config)
    trained = ship(8)
    with pytest.raises(InputError, match="no longer ships"):
        train(resume=folder, grade=False)
    shutil.copy(trained, folder / "last.safetensors")
    assert len(ledger.unfinished(jobs("old", 1))) == 1
    with pytest.raises(InputError, match="seed-1 cannot begin"):
        jobs("old", 2)
