import csv
import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from mancala_agents.reports import comparison
from mancala_agents.storage.tables import inert
from mancala_env.errors import InputError
from mancala_training import sweep, train
from mancala_training.sweeps import summary
from support import FIXTURES, TINY, start, wait_for, weights

GRID = {"alphazero.learning_rate": [1e-9, 0.01]}
SWEEP = ("sweep", TINY, "--seeds", 2, "--out", "out")
AGAIN = (*SWEEP, "--grid", "alphazero.learning_rate=1e-9,0.01")
RUN = "out/alphazero.learning_rate=0.01/seed-1"
FRAGILE = """
import os
from mancala_agents import make_agent

class Fragile:
    def __init__(self, rules):
        self.agent = make_agent("random", rules)

    def act(self, boards, rng):
        print("Printing disturbs nothing.")
        if os.path.exists("broken"):
            os._exit(9)
        return self.agent.act(boards, rng)

class Faulty(Fragile):
    def act(self, boards, rng):
        return 1 / 0 if os.path.exists("broken") else super().act(boards, rng)
"""
UNGUARDED = f"""
from torch import nn
from mancala_training import sweep

class Net(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.layer = nn.Linear(2 * rules.pits + 2, rules.pits + 1)

    def forward(self, boards):
        out = self.layer(boards)
        return out[:, :-1], out[:, -1]

result = sweep({TINY!r}, "out", seeds=1, overrides={{"network": {{"factory": "FACTORY"}}}})
print(len(result.runs), result.failures)
"""
together = pytest.mark.xdist_group("sweep")


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """One real sweep, started in a thread, and the rows that its callback was given."""
    out, rows = tmp_path_factory.mktemp("swept") / "out", []
    with ThreadPoolExecutor() as pool:
        job = pool.submit(sweep, TINY, out, seeds=2, grid=GRID, callback=rows.append, workers=1)
    return job.result(), rows


@pytest.fixture
def out(swept, tmp_path):
    return shutil.copytree(swept[0].folder, tmp_path / "out")


@together
def test_the_result_and_the_callback_cover_every_run(swept):
    result, rows = swept
    assert [(*run.overrides.values(), run.seed) for run in result.runs] == [
        (rate, seed) for rate in (1e-9, 0.01) for seed in (0, 1)
    ]
    for run in result.runs:
        given = [
            row for row in rows if (row["overrides"], row["seed"]) == (run.overrides, run.seed)
        ]
        assert [row["steps"] for row in given] == [0, 1024, 2048]
        assert [row["regret"] for row in given] == [row["regret"] for row in run.metrics]


@together
def test_a_run_is_what_train_gives_though_its_process_trained_others_first(swept, tmp_path):
    run = swept[0].runs[-1]
    alone = train(TINY, out=tmp_path / "alone", overrides=run.overrides | {"seed": run.seed})
    assert weights(alone.last) == weights(run.last)
    assert alone.evaluation.grade.overall.regret.value == run.figures["regret"]


@together
def test_the_tables_and_charts_hold_the_runs_figures(out):
    runs, means = table(out / "runs.csv"), table(out / "results.csv")
    own = []
    for row in runs:
        result = json.loads((out / row["folder"] / "result.json").read_text())
        own.append(result["grade"]["overall"]["regret"])
        assert float(row["regret"]) == own[-1]["value"]
        assert f'href="{row["folder"].replace("=", "%3D")}/report.html"' in (
            (out / "report.html").read_text()
        )
    regrets = [float(row["regret"]) for row in runs[:2]]
    mean = np.mean(regrets)
    between = stats.ttest_1samp(regrets, 0).confidence_interval().high - mean
    # The seeds' spread, and the luck of the positions that they share.
    down, up = (
        np.hypot(between, np.mean([each[end] for each in own[:2]]) - mean)
        for end in ("low", "high")
    )
    found = [float(means[0][f"regret{end}"]) for end in ("_low", "", "_high")]
    worst_play = result["grade"]["regrets"]["most"]
    assert found == pytest.approx([max(mean - down, 0), mean, min(mean + up, worst_play)])
    for name in ("regret", "curve-regret", "score_vs_random"):
        text = " ".join(ElementTree.parse(out / f"charts/{name}.svg").getroot().itertext())
        assert "alphazero.learning_rate=0.01" in text


@together
def test_a_narrower_repeat_trains_nothing_and_keeps_the_wider_summary(mancala, out):
    before = {name: (out / name).read_text() for name in ("results.csv", "runs.csv")}
    trained = {path: path.stat().st_mtime_ns for path in out.glob("*/seed-*/*")}
    narrow = "sweep", TINY, "--out", "out", "--seeds", 1, "--grid", "alphazero.learning_rate=0.01"
    assert [each["seeds"] for each in mancala.json(*narrow)["combinations"]] == [1]
    assert {name: (out / name).read_text() for name in before} == before
    assert {path: path.stat().st_mtime_ns for path in trained} == trained
    assert "another 'steps'" in mancala.refusal(*AGAIN, "--set", "steps=9")
    assert "another 'network" in mancala.refusal(*AGAIN, "--set", "network.width=9")


@together
def test_a_run_extended_by_hand_keeps_its_work_and_is_compared_at_the_sweeps_budget(mancala, out):
    before = (out / "runs.csv").read_text()
    mancala("train", "--resume", RUN, "--set", "steps=3072")
    extended = weights(f"{RUN}/last.safetensors")
    assert "are from its first 2,048 steps" in mancala(*AGAIN)
    assert (out / "runs.csv").read_text() == before
    assert weights(f"{RUN}/last.safetensors") == extended


def test_stored_results_are_compared_in_pairs_unless_they_kept_only_means(tmp_path):
    out = shutil.copytree(FIXTURES / "sweep-v2", tmp_path / "out")
    known = json.loads((out / "sweep.json").read_text())["combinations"]
    assert "only their means" not in comparison.verdict(summary.summarise(out, known)).text

    file = next(out.glob("*/seed-0/result.json"))
    result = json.loads(file.read_text()) | {"version": 1}
    del result["grade"]["regrets"]
    file.write_text(json.dumps(result))
    assert "only their means" in comparison.verdict(summary.summarise(out, known)).text


def test_a_sweep_of_the_first_release_is_summarised_whole(mancala, tmp_path):
    shutil.copytree(FIXTURES / "sweep-v1", tmp_path / "out")
    before = table(tmp_path / "out/results.csv")
    config = "out/alphazero.reuse=1/seed-0/config.yaml"
    mancala("sweep", config, "--out", "out", "--seeds", 1, "--grid", "alphazero.reuse=1")
    assert "0 of 1 runs to train" in mancala.err
    assert table(tmp_path / "out/results.csv") == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--grid alphazero.games=1,0", "alphazero.games"),
        ("--grid ppo.epoch=1,2", "'ppo.epochs'"),
        ("--grid alphazero.games=1,1", "repeat"),
        ("--grid seed=1,2", "--seeds"),
        ("--grid evaluation.against=random,nobody", "unknown agent"),
        ("--grid ppo.epochs=2,4", "would compare nothing"),
        ("--grid network.width=8,8.0", "would compare nothing"),
        ("--seed 4294967295", "the largest seed"),
    ],
)
def test_every_combination_is_checked_first(mancala, tmp_path, arguments, cause):
    assert cause in mancala.refusal(*SWEEP, *arguments.split())
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("values", ["ppo", 3, []])
def test_a_grid_needs_lists(tmp_path, values):
    with pytest.raises(InputError, match="values for 'algorithm'"):
        sweep(TINY, tmp_path, grid={"algorithm": values})


def test_a_sweep_does_not_write_over_another_report(mancala, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.html").write_text("mine")
    assert "is not a sweep" in mancala.refusal(*SWEEP)


def test_a_setting_cannot_become_a_spreadsheet_formula():
    assert [inert(text) for text in ("=1+1", "@x", "0.5")] == ["'=1+1", "'@x", "0.5"]


@pytest.mark.slow
def test_a_crash_or_an_exception_stops_no_other_run(mancala, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "fragile.py").write_text(FRAGILE)
    (tmp_path / "broken").touch()
    grid = "evaluation.against=python:fragile.Fragile,python:fragile.Faulty,random"
    command = "sweep", TINY, "--out", "out", "--seeds", 1, "--workers", 1, "--grid", grid
    first = mancala.json(*command, status=1)
    assert [each["seeds"] for each in first["combinations"]] == [0, 0, 1]
    crash, exception = first["failures"].values()
    assert crash == "its process ended with status 9"
    assert "ZeroDivisionError" in exception
    assert "return 1 / 0" in mancala.err

    (tmp_path / "broken").unlink()
    assert "mean (95% interval)" in mancala(*command)
    assert "2 of 3 runs to train" in mancala.err


@pytest.mark.slow
def test_a_stopped_run_and_a_larger_budget_go_on_exactly(tmp_path):
    out = tmp_path / "out"
    (run,) = sweep(TINY, out, seeds=1, callback=lambda row: row["steps"] == 0).runs
    assert run.metrics[-1]["steps"] == 1024
    assert "stopped by the callback" in (out / "report.html").read_text()
    sweep(TINY, out, seeds=1, overrides={"steps": 3072})
    straight = train(TINY, out=tmp_path / "straight", overrides={"steps": 3072})
    assert weights(run.last) == weights(straight.last)


@pytest.mark.slow
def test_ctrl_c_saves_the_runs_and_is_no_failure(tmp_path, request):
    rarely = "--set", "evaluation.every=1e12", "--set", "steps=1e12"
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    process = start(*SWEEP, *rarely, "--workers", 1, cwd=tmp_path, preexec_fn=heed)
    request.addfinalizer(process.kill)
    saved = tmp_path / "out/runs/seed-0/resume.safetensors"
    wait_for(saved.with_name("metrics.csv").exists)
    first = saved.stat().st_mtime_ns
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 130
    assert errors.endswith("2 runs to train\nStopped. Run the same command again to continue.\n")
    assert saved.stat().st_mtime_ns > first
    assert not (tmp_path / "out/runs/seed-1").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("factory", "printed"), [("__main__.Net", "1 {}"), ("study.Net", "starts a sweep itself")]
)
def test_a_script_needs_no_guard_or_is_told_so(tmp_path, factory, printed):
    (tmp_path / "study.py").write_text(UNGUARDED.replace("FACTORY", factory))
    done = subprocess.run(
        [sys.executable, "study.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert printed in done.stdout + done.stderr
