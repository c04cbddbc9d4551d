import csv
import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client
from scipy import stats

from mancala_training.sweeps.summary import _inert
from support import TINY, start, wait_for, weights

SWEEP = ("sweep", TINY, "--seeds", 2)
FRAGILE = """
import os
from mancala_agents import make_agent

class Fragile:
    def __init__(self, rules):
        self.agent = make_agent("random", rules)

    def act(self, boards, rng):
        if os.path.exists("broken"):
            os._exit(9)
        return self.agent.act(boards, rng)
"""


def test_a_crash_stops_no_other_run_and_a_second_command_repeats_nothing(
    mancala, tmp_path, monkeypatch
):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "fragile.py").write_text(FRAGILE)
    (tmp_path / "broken").touch()
    command = (*SWEEP, "--out", "out", "--grid", "evaluation.against=python:fragile.Fragile,random")
    first = mancala.json(*command, status=1)
    assert [each["seeds"] for each in first["combinations"]] == [0, 2]
    assert list(first["failures"].values()) == ["its process ended with status 9"] * 2
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/*=random/*/*")}

    (tmp_path / "broken").unlink()
    assert "mean (95% interval)" in mancala(*command)
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    rows = list(csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines()))
    assert [row["seeds"] for row in rows] == ["2", "2"]
    results = [json.loads(path.read_text()) for path in tmp_path.glob("out/*=random/*/result.json")]
    by_opponent = list(zip(*(result["matches"] for result in results), strict=True))
    varied = [pair for pair in by_opponent if len({each["score"]["value"] for each in pair}) > 1]
    assert varied
    for pair in varied:
        scores = [match["score"]["value"] for match in pair]
        found = [float(rows[1][f"score_vs_{pair[0]['opponent']}_{end}"]) for end in ("low", "high")]
        low, high = stats.ttest_1samp(scores, 0).confidence_interval()
        assert found == pytest.approx([max(low, 0), min(high, 1)])
    assert "Learning curves" in (tmp_path / "out/report.html").read_text()
    assert "another 'steps'" in mancala.refusal(*command, "--set", "steps=9")


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ("ppo.epochs=1,0", "ppo.epochs"),
        ("ppo.epoch=1,2", "'ppo.epochs'"),
        ("ppo.epochs=1,1", "repeat"),
        ("seed=1,2", "--seeds"),
        ("evaluation.against=random,nobody", "unknown agent"),
    ],
)
def test_every_combination_is_checked_first(mancala, tmp_path, grid, cause):
    assert cause in mancala.refusal(*SWEEP, "--out", "out", "--grid", grid)
    assert not (tmp_path / "out").exists()


def test_a_setting_cannot_become_a_spreadsheet_formula():
    assert [_inert(text) for text in ("=1+1", "@x", "0.5")] == ["'=1+1", "'@x", "0.5"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on 127.0.0.1, in a folder that has none of the client's files."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, elsewhere = f"tcp://127.0.0.1:{port}", tmp_path / "elsewhere"
    elsewhere.mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, *local, "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:

        def dask(*arguments):
            command, quiet = [sys.executable, "-m", "dask", *arguments], subprocess.DEVNULL
            environment = os.environ | {"TMPDIR": str(elsewhere)}
            process = subprocess.Popen(
                command, cwd=elsewhere, env=environment, stdout=quiet, stderr=quiet
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        dask("scheduler", *local, "--port", str(port))
        workers = {name: dask(*worker, "--name", name) for name in ("one", "two")}
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers, elsewhere


def without_times(result):
    for match in result["matches"]:
        del match["seconds_per_move"], match["opponent_seconds_per_move"]
    return result


def test_a_cluster_gives_the_same_results_even_when_a_worker_is_killed(mancala, tmp_path, cluster):
    address, workers, elsewhere = cluster
    making = "positions", "--rules", "pits=3,stones=2", "--count", 70, "--out"
    mancala(*making, "here.jsonl")
    mancala(*making, "there.jsonl", "--cluster", address)
    assert (tmp_path / "here.jsonl").read_text() == (tmp_path / "there.jsonl").read_text()

    sweep = *SWEEP, "--set", "evaluation.positions=here.jsonl", "--set", "steps=8192", "--json"
    process = start(*sweep, "--out", "there", "--cluster", address, cwd=tmp_path)
    wait_for(lambda: len(list(elsewhere.glob("*/seed-*/config.yaml"))) == 2)  # Both are mid-job.
    workers["one"].kill()
    printed, errors = process.communicate(timeout=240)
    assert process.returncode == 0, errors
    assert errors.count(" done") == 2
    assert json.loads(printed) == json.loads(mancala(*sweep, "--out", "here"))
    for seed in (0, 1):
        name = f"runs/seed-{seed}/last.safetensors"
        assert weights(f"there/{name}") == weights(f"here/{name}")

    playing = "tournament", "here/runs/seed-0", "greedy", "mcts:simulations=20", "--games", 10
    assert without_times(mancala.json(*playing)) == without_times(
        mancala.json(*playing, "--cluster", address)
    )
