"""`train` as a Python function."""

import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from mancala_agents.network import checkpoint
from mancala_env import Rules
from mancala_env.errors import InputError
from mancala_training import train
from mancala_training.config_files.yaml_files import read_config
from mancala_training.run.process import Generators
from support import TINY, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")


def process_state():
    return (
        random.getstate(),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        os.environ.get("MANCALA_THREADS") or None,
    )


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_twice_and_in_a_thread_leaving_the_process_as_it_was(tiny, algorithm):
    rows = []
    with ThreadPoolExecutor() as pool:
        first = pool.submit(tiny, "first", rows.append, algorithm=algorithm).result()
    assert rows == first.metrics
    assert [row["steps"] for row in rows] == [0, 1024, 2048]
    for row in rows:
        assert row["low_score_vs_random"] < row["score_vs_random"] < row["high_score_vs_random"]

    before = process_state()
    with torch.no_grad():
        second = tiny("second", algorithm=algorithm)
    assert process_state() == before
    assert weights(second.last) == weights(first.last)


def test_a_callback_stops_the_run_and_draws_from_the_callers_generators(tiny):
    drawn = []

    def on_row(row):
        drawn.append(float(torch.rand(())))
        return row["steps"] < 1024

    torch.manual_seed(5)
    stopped = tiny("stopped", on_row, algorithm="ppo")
    drawn.append(float(torch.rand(())))
    torch.manual_seed(5)
    assert drawn == [float(torch.rand(())) for _ in range(3)]
    assert checkpoint.load(stopped.last).steps == 1024
    assert weights(train(resume="stopped", grade=False).last) == weights(
        tiny("whole", algorithm="ppo").last
    )


def test_a_callbacks_exception_comes_through_and_loses_nothing(tiny):
    with pytest.raises(ZeroDivisionError):
        tiny("run", lambda row: 1 / (1024 - row["steps"]))
    assert checkpoint.load(Path("run/last.safetensors")).steps == 1024


def test_a_mapping_with_pythons_own_values(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    config = read_config(TINY).resolved() | {"rules": Rules(3, 2), "seed": np.int64(3)}
    run = train(config, "~/run", overrides={"alphazero.reuse": np.float32(2)}, grade=False)
    assert run.folder == tmp_path / "run"
    assert "regret" not in run.metrics[0]
    saved = read_config(run.folder / "config.yaml")
    assert (saved.rules, saved.seed, saved.alphazero.reuse) == (Rules(3, 2), 3, 2)


@pytest.mark.parametrize("rate", [1e6, 1e30])
@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_divergence_is_named_and_keeps_the_last_good_state(tiny, algorithm, rate):
    with pytest.raises(InputError, match=r"diverged.*from step 0\."):
        tiny("run", algorithm=algorithm, **{f"{algorithm}.learning_rate": rate})
    assert checkpoint.load(Path("run/last.safetensors")).steps == 0


def test_runs_that_start_at_once_get_a_folder_each(tiny):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: train(TINY, grade=False, quiet=True), range(2)))
    assert {run.folder for run in runs} == {Path("runs/tiny-1"), Path("runs/tiny-2")}
    assert weights(runs[0].last) == weights(runs[1].last)


def test_the_play_line_names_the_folder_and_not_a_built_in(mancala):
    assert "mancala play ./pretrained" in mancala(
        "train", TINY, "--out", "pretrained", "--no-grade"
    )


def test_cudas_generator_is_saved_and_restored(monkeypatch):
    held = [torch.tensor([1, 2], dtype=torch.uint8)]
    monkeypatch.setattr("torch.cuda.get_rng_state", lambda: held[-1])
    monkeypatch.setattr("torch.cuda.set_rng_state", held.append)
    with Generators("cuda").undisturbed():
        held.append(torch.tensor([3, 4], dtype=torch.uint8))
    assert held[-1].tolist() == [1, 2]
