"""What a run keeps of its validations, and how it picks its best checkpoint."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from mancala_agents import evaluate, load_positions, make_agent
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.network import checkpoint
from mancala_agents.reports import history, progress
from mancala_agents.tasks.validation import START, Validation
from mancala_env import Rules
from mancala_training import train
from support import FIXTURES, python

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing|validation has)")


def test_each_row_keeps_the_regret_of_each_position(tiny):
    run = tiny("run", grade=True, steps=1024, **{"evaluation.keep": True})
    train(resume="run", overrides={"steps": 2048})
    solved, log = load_positions("validation", Rules(3, 2)), SampleLog.read(run.folder)
    assert len(run.metrics) == 3
    for row in run.metrics:
        agent = make_agent(f"run/checkpoints/{row['steps']:.0f}.safetensors")
        moves = agent.act(solved.boards, np.random.default_rng(0))
        lost = np.nanmax(solved.values, axis=1) - solved.values[np.arange(len(moves)), moves]
        assert log.of_row(row)["regret"].values == lost.tolist()
        assert log.of_row(row | {"regret": row["regret"] + 1}).keys() == {"score_vs_random"}


@pytest.mark.usefixtures("tiny")
def test_a_stored_run_has_its_samples_and_survives_damage_to_them():
    folder = shutil.copytree(FIXTURES / "run-v5-alphazero", Path("run"))
    rows, file = history.read_metrics(folder), folder / "samples.jsonl"
    assert [len(SampleLog.read(folder).of_row(row)) for row in rows] == [2, 2, 2]
    file.write_bytes(file.read_bytes()[:-20])
    run = train(resume="run", overrides={"steps": 3072}, grade=False)
    assert [len(SampleLog.read(folder).of_row(row)) for row in run.metrics] == [2, 2, 0, 2]


@pytest.mark.parametrize(
    ("opponent", "weak", "strong"),
    [
        ("alphabeta:depth=6", "random", "greedy"),
        ("random", "alphabeta:depth=3", "alphabeta:depth=5"),
    ],
    ids=["both lose nearly all", "both win nearly all"],
)
def test_where_scores_cannot_tell_the_stronger_is_still_preferred(opponent, weak, strong):
    rules = Rules.parse("oware")
    opponent, weak, strong = (
        Entrant(each, make_agent(each, rules)) for each in (opponent, weak, strong)
    )
    validation = Validation(rules, None, [opponent], games=60, seed=0)
    weaker, stronger = validation.measure(weak), validation.measure(strong)
    name = f"score_vs_{opponent.name}"
    assert abs(weaker.row[name] - stronger.row[name]) < 0.1
    assert validation.prefers(stronger, weaker)
    assert not validation.prefers(weaker, stronger)


def test_a_run_without_grades_also_plays_its_first_network(tiny):
    run = tiny("run", steps=1024, **{"evaluation.keep": True})
    train(resume="run", overrides={"steps": 2048}, grade=False)
    first, last = (
        Entrant(START, make_agent(f"run/checkpoints/{steps}.safetensors")) for steps in (0, 2048)
    )
    expected = Validation(Rules(3, 2), None, [first], games=10, seed=0).measure(last).row
    assert run.metrics[0]["score_vs_step_0"] == 0.5
    assert run.metrics[-1]["score_vs_step_0"] == expected["score_vs_step_0"]


def test_a_run_with_no_exact_grade_picks_its_best_by_the_estimate(tiny):
    settings = {"rules": "oware,pits=6,stones=4", "steps": 3072}
    run = tiny("run", grade=True, **settings)
    assert not any("regret" in row for row in run.metrics)
    best = min(reversed(run.metrics), key=lambda row: row["estimated_regret"])
    assert checkpoint.header(run.best).steps == best["steps"]
    again = evaluate("run", games=0, positions="validation", report="page.html")
    assert again.estimated_grade.overall.regret.value == pytest.approx(best["estimated_regret"])
    page = Path("page.html").read_text(encoding="utf-8")
    assert "its estimated regret in validation went" in page
    assert 'alt="estimated regret (stones), against steps"' in page
    assert "perfect" not in page


@pytest.mark.slow
@pytest.mark.usefixtures("tiny")
def test_a_short_oware_run_keeps_what_it_learned():
    overrides = {"steps": 110_000, "seed": 1, "threads": 1, "precision": "float32"}
    run = train("oware", "run", overrides=overrides, quiet=True)
    assert max(row["score_vs_alphabeta:depth=4"] for row in run.metrics) < 0.1
    assert checkpoint.header(run.best).steps > 0
    assert progress.of(run.metrics, SampleLog.read(run.folder)).text.startswith("It learned")


def test_validating_needs_no_torch():
    code = "import sys, mancala_agents.tasks.validation; print('torch' in sys.modules)"
    assert python(code) == "False"
