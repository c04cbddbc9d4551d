"""Work that version 0.1.0 began from `pretrained`, which then had no stages."""

import numpy as np

from mancala_agents.network import checkpoint
from mancala_training.config.inputs import load_inputs
from mancala_training.config.yaml_files import read_config
from mancala_training.sweeps import ledger, plan
from support import ROOT

STORED = "algorithm: alphazero\nstart_from: pretrained\nsteps: 1000\nthreads: 1\n"
RELEASED = ROOT / "agents/mancala_agents/weights/pretrained.safetensors"


def test_a_run_that_never_saved_starts_from_the_released_network(tmp_path):
    (tmp_path / "config.yaml").write_text(STORED)
    start = load_inputs(read_config(tmp_path / "config.yaml"), grade=False).start
    np.testing.assert_equal(start.weights, checkpoint.load(RELEASED).network.weights)


def test_a_sweep_goes_on_without_stages_and_a_new_one_has_them(tmp_path):
    config = tmp_path / "old/runs/seed-0/config.yaml"
    config.parent.mkdir(parents=True)
    config.write_text(STORED)
    old, new = (plan.plan(config, tmp_path / out, 2, {}, {}, local=True) for out in ("old", "new"))
    assert len(ledger.unfinished(old)) == 2
    np.testing.assert_equal(old[1].inputs.start.weights, checkpoint.load(RELEASED).network.weights)
    assert new[1].inputs.start.architecture.stages
