"""A sweep never compares runs that were given different things under one name."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from mancala_agents.network import checkpoint, pretrained
from mancala_agents.network.forward import Network
from mancala_env import Rules
from mancala_env.errors import InputError
from mancala_training.config_files.yaml_files import save_config
from mancala_training.run import launch
from mancala_training.sweeps import ledger
from mancala_training.sweeps.plan import plan
from support import FIXTURES, TINY

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.usefixtures("tiny")]


def jobs(reuse, **settings):
    grid = {"alphazero.reuse": [reuse]}
    return plan(TINY, Path("out"), 1, grid, {"steps": 1} | settings, local=True)


def finish(job):
    result = launch.train(job.config, job.inputs, job.folder, resuming=True, quiet=True)
    ledger.write_result(job, result, ledger.Budget.of(job.config), stopped=False)


@pytest.mark.parametrize("key", ["start_from", "evaluation.against"])
def test_a_checkpoint_that_has_changed(key):
    shutil.copytree(FIXTURES / "run-v1-alphazero", "first")
    finish(*jobs(1.5, **{key: "first"}))
    assert ledger.unfinished(jobs(1.5, **{key: "first"})) == []
    saved = checkpoint.load(Path("first"))
    other = {name: -array for name, array in saved.network.weights.items()}
    network = Network(saved.network.architecture, other)
    replace(saved, network=network).save(Path("first/best.safetensors"))
    with pytest.raises(InputError, match=f"{key} first has changed"):
        ledger.unfinished(jobs(1.51, **{key: "first"}))


@pytest.mark.parametrize(
    ("key", "text", "noted"),
    [
        ("starts", "1,0,2,4/0,2,1,2/A\n", True),
        ("starts", "1,0,2,4/0,2,1,2/A\n", False),
        ("evaluation.positions", '{"board": [1,1,0,5,0,2,1,2], "values": [0,0,null]}\n', True),
    ],
)
def test_positions_that_have_changed(key, text, noted):
    Path("mine").write_text(text)
    finish(job := jobs(1.5, **{key: "mine"})[0])
    if not noted:  # As an earlier release left it.
        (job.folder / "inputs.json").unlink()
    Path("mine").write_bytes(text.replace("\n", "\r\n\r\n").encode())
    assert len(ledger.unfinished(jobs(1.51, **{key: "mine"}))) == 1
    Path("mine").write_text(text.replace("0,2,1,2", "0,1,2,2"))
    with pytest.raises(InputError, match=f"{key} mine has changed"):
        ledger.unfinished(jobs(1.51, **{key: "mine"}))


@pytest.mark.parametrize("name", ["metrics.csv", "best.safetensors"])
def test_a_finished_run_with_a_cut_file_is_mended(name):
    finish(job := jobs(1.5)[0])
    (job.folder / name).write_bytes((job.folder / name).read_bytes()[:40])
    finish(*ledger.unfinished([job]))
    assert ledger.unfinished([job]) == []


def test_a_sweep_takes_the_rules_of_its_start_unless_it_began_under_others():
    variant = Rules(free_turns=False)
    shipped = pretrained.load(variant)
    replace(shipped, rules=variant).save(Path("first.safetensors"))
    config = {"start_from": "first.safetensors"}
    (job,) = plan(config, Path("out"), 1, {}, {}, local=True)
    assert job.config.rules == variant
    job.folder.mkdir(parents=True)
    save_config(job.config.model_copy(update={"rules": Rules()}), job.folder / "config.yaml", "")
    going_on = ledger.unfinished(plan(config, Path("out"), 2, {}, {}, local=True))
    assert [each.config.rules for each in going_on] == [Rules()] * 2
