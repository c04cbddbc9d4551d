"""What a study of exploitability needs from a run and from a sweep."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mancala_agents import exploit
from mancala_agents.reports import curves, history
from mancala_env import Rules, State
from mancala_training import sweep, train
from mancala_training.config.inputs import load_inputs
from mancala_training.config_files.yaml_files import read_config
from support import TINY, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")


@pytest.mark.parametrize(("queries", "exact"), [(20_000, 1), (20, 0)])
def test_each_row_has_the_exploitability_of_its_kept_checkpoint(tiny, queries, exact):
    run = tiny("run", **{"evaluation.exploit": queries, "evaluation.keep": True})
    kept = sorted(Path("run/checkpoints").iterdir(), key=lambda path: int(path.stem))
    assert [int(path.stem) for path in kept] == [row["steps"] for row in run.metrics]
    assert weights(kept[-1]) == weights(run.last)
    for path, row in zip(kept, run.metrics, strict=True):
        found = exploit(path, queries=queries, seed=read_config(TINY).seed)
        assert (row["exploitability"], row["exploitability_exact"]) == (found.exploitability, exact)
    (section,) = curves.sections({"": [history.of_origin(run.evaluation.origin)]}, {"": "red"})
    (panel,) = (each for each in section.panels if each.figure == "exploitability")
    assert ("lower bound" in panel.draw()) == (not exact)


def test_numbers_that_a_callback_adds_are_saved(tiny):
    def add(row):
        row |= {"double": np.float32(2 * row["steps"]), "score_vs_me": 1, "minutes": -1}
        return not row["steps"]

    run = tiny("run", add)
    train(resume="run", grade=False, quiet=True)
    first, second, *later = run.metrics
    assert (second["double"], second["callback_score_vs_me"]) == (2 * second["steps"], 1)
    assert first["minutes"] >= 0
    assert not any("double" in row for row in later)
    assert "double" in EventAccumulator("run").Reload().Tags()["scalars"]


@pytest.mark.parametrize("share", [0.003, 0.25, 1])
def test_a_share_of_the_games_begins_from_the_starts(tiny, share):
    starts = ["1,0,3,2/2,1,1,2/B", "3,1,0,1/0,2,2,3/A", "3,1,1,0/0,2,2,3/A"]
    config = read_config(TINY, {"rules": Rules(3, 2), "starts": starts, "starts_share": share})
    drawn = Counter(load_inputs(config, grade=False).with_share(config).starts)
    usual = drawn.pop(State.initial(config.rules), 0)
    assert drawn.total() / (drawn.total() + usual) == pytest.approx(share, abs=1e-3)
    assert (set(map(str, drawn)), len(set(drawn.values()))) == (set(starts), 1)


@pytest.mark.slow
def test_a_sweep_compares_learners_by_exploitability_and_by_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = sweep(
        TINY,
        "out",
        seeds=1,
        grid={"algorithm": ["ppo", "alphazero"]},
        overrides={"evaluation.exploit": 20_000},
        callback=lambda row: row.update(mine=row["steps"] + 1),
    )
    rows = csv.DictReader(Path("out/runs.csv").read_text().splitlines())
    for run, row in zip(result.runs, rows, strict=True):
        assert float(row["exploitability"]) == exploit(run.best, queries=20_000).exploitability
        assert float(row["minutes_taken"]) == run.metrics[-1]["minutes"]
        assert int(row["moves"]) == run.metrics[-1]["moves"]
        assert int(row["parameters"]) == sum(map(np.size, weights(run.best).values()))
        assert all(each["mine"] == each["steps"] + 1 for each in run.metrics)
    assert "not ranked at equal play" in Path("out/report.html").read_text()
    for name in (
        "regret-by-simulated_moves",
        "regret-by-minutes",
        "exploitability",
        "exploitability-by-regret",
    ):
        assert Path(f"out/charts/curve-{name}.svg").exists()
