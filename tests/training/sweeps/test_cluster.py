import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

from mancala_env.errors import InputError
from mancala_training import sweep
from mancala_training.cluster import client_of, connected
from support import TINY, start, wait_for, weights

pytestmark = pytest.mark.slow
SWEEP = ("sweep", TINY, "--seeds", 2)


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

        scheduler = dask("scheduler", *local, "--port", str(port))
        workers = {name: dask(*worker, "--name", name) for name in ("one", "two")}
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers | {"scheduler": scheduler}, elsewhere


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

    command = *SWEEP, "--set", "evaluation.positions=here.jsonl", "--set", "steps=8192", "--json"
    process = start(*command, "--out", "there", "--cluster", address, cwd=tmp_path)
    wait_for(lambda: len(list(elsewhere.glob("*/seed-*/config.yaml"))) == 2)  # Both are mid-job.
    workers["one"].kill()
    printed, errors = process.communicate(timeout=240)
    assert process.returncode == 0, errors
    assert errors.count(" done") == 2
    assert json.loads(printed) == json.loads(mancala(*command, "--out", "here"))
    for seed in (0, 1):
        name = f"runs/seed-{seed}/last.safetensors"
        assert weights(f"there/{name}") == weights(f"here/{name}")

    playing = "tournament", "here/runs/seed-0", "greedy", "mcts:simulations=20", "--games", 10
    assert without_times(mancala.json(*playing)) == without_times(
        mancala.json(*playing, "--cluster", address)
    )


def test_a_callback_stops_a_run_there_and_ctrl_c_frees_the_workers(tmp_path, cluster):
    address, _, elsewhere = cluster
    endless = {"steps": 10**12}
    result = sweep(
        TINY,
        tmp_path / "pruned",
        seeds=1,
        overrides=endless,
        callback=lambda row: row["steps"] < 2048,
        cluster=address,
    )
    assert [row["steps"] for row in result.runs[0].metrics] == [0, 1024, 2048]

    def interrupt(row):
        assert list(elsewhere.glob("*/seed-*"))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(TINY, tmp_path / "out", overrides=endless, callback=interrupt, cluster=address)
    wait_for(lambda: not list(elsewhere.glob("*/seed-*")))
    with client_of(address) as client:
        assert client.submit(abs, -1).result(timeout=60) == 1


def test_dasks_own_errors_become_messages(tmp_path, cluster):
    address, processes, _ = cluster
    with client_of(address) as client:
        client.run_on_scheduler(
            lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0)
        )
    with pytest.raises(InputError, match="died"), connected(address) as executor:
        list(executor.map(os._exit, [1]))

    def lose_the_scheduler(row):
        processes["scheduler"].send_signal(signal.SIGKILL)

    with pytest.raises(InputError, match="has gone away"):
        sweep(TINY, tmp_path / "out", callback=lose_the_scheduler, cluster=address)
