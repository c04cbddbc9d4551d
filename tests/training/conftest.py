import sys

import pytest

from mancala_agents import evaluate
from mancala_training import train
from mancala_training.config.inputs import load_inputs
from mancala_training.config_files.yaml_files import read_config
from mancala_training.learners.catalogue import new_learner
from mancala_training.learners.stopwatch import Stopwatch
from support import FIXTURES, ROOT, TINY


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """`train` on the tiny config, in a scratch folder from which users' code can be imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [str(FIXTURES), str(ROOT / "examples"), *sys.path])
    # The full ladder and the report would take longer than the training. test_runs.py has those.
    monkeypatch.setattr(
        "mancala_training.run.launch.evaluate",
        lambda spec, **_: evaluate(spec, ["random"], grade=False),
    )

    def run(out, callback=None, grade=False, **overrides):
        return train(TINY, out, overrides=overrides, callback=callback, grade=grade, quiet=True)

    return run


@pytest.fixture
def learner():
    """A learner for the tiny config, outside any run."""

    def make(**overrides):
        config = read_config(TINY, overrides)
        return new_learner(config, load_inputs(config, grade=False), "cpu", Stopwatch())

    return make
