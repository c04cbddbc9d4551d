import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mancala_agents import evaluate, make_agent, track
from mancala_agents.reports.history import read_metrics
from mancala_env.errors import InputError
from support import FIXTURES, python

RULES = "pits=3,stones=2"
pytestmark = pytest.mark.filterwarnings("ignore:.*has only")


@pytest.fixture
def small(tmp_path, monkeypatch):
    """`track` on a small board. Drawing the report is slow, so it is left out."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mancala_agents.reports.runs_page.write_tracked_report", lambda _: None)
    return lambda rules=RULES: track("run", rules, against="random", games=10)


@pytest.fixture
def now(monkeypatch):
    fake = SimpleNamespace(seconds=0.0)
    clock = SimpleNamespace(now=lambda: fake.seconds)
    monkeypatch.setattr("mancala_agents.tasks.training_clock.clock", clock)
    return fake


def column(name, folder="run"):
    return [row.get(name) for row in read_metrics(Path(folder))]


def test_a_row_has_the_grade_the_counts_and_the_users_numbers(small):
    with small() as run:
        run.validate("random", moves=0)
        row = run.validate(
            "greedy", moves=1e3, simulated_moves=np.int64(5000), loss=torch.tensor(0.5), regret=9
        )
    graded = evaluate("greedy", [], rules=RULES, positions="validation").grade.overall
    assert (row["regret"], row["low_regret"]) == (graded.regret.value, graded.regret.low)
    assert (row["steps"], row["moves"], row["simulated_moves"]) == (1000, 1000, 5000)
    assert (row["loss"], row["learner_regret"]) == (0.5, 9)
    assert read_metrics(Path("run")) == run.metrics == [run.metrics[0], row]
    events = EventAccumulator("run").Reload().Scalars("regret")
    assert [(each.step, each.value) for each in events][-1] == (1000, pytest.approx(row["regret"]))


def test_the_global_generators_are_left_alone(small):
    greedy = make_agent("greedy", RULES)

    def draw():
        return random.random(), np.random.rand(), torch.rand(()).item()  # noqa: NPY002

    def act(boards, rng):
        draw()
        return greedy.act(boards, rng)

    def draw_after(work):
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(0)
        work()
        return draw()

    def tracking():
        with small() as run:
            run.validate(SimpleNamespace(act=act), moves=0)

    assert draw_after(tracking) == draw_after(lambda: None)


def test_only_the_time_between_validations_counts_and_it_goes_on(small, now):
    greedy = make_agent("greedy", RULES)

    def act(boards, rng):
        now.seconds += 3600
        return greedy.act(boards, rng)

    for moves in ([10, 20], [20, 30], [40]):
        with small() as run:
            for each in moves:
                now.seconds += 60
                run.validate(SimpleNamespace(act=act), moves=each)
        now.seconds += 3600
    assert (column("moves"), column("minutes")) == ([10, 20, 30, 40], [1, 2, 3, 4])
    assert not Path("run/earlier-1").exists()


def test_going_back_to_an_earlier_point_keeps_the_run_as_it_was(small):
    with small() as run:
        for moves in (0, 10, 20, 30):
            run.validate("random", moves=moves, loss=moves)
    before = Path("run/metrics.csv").read_bytes(), Path("run/samples.jsonl").read_bytes()
    with small(rules=None) as run, pytest.warns(UserWarning, match="kept in .*earlier-1"):
        run.validate("greedy", moves=20)
    assert (column("moves"), column("loss")) == ([0, 10, 20], [0, 10, None])
    kept = Path("run/earlier-1")
    assert ((kept / "metrics.csv").read_bytes(), (kept / "samples.jsonl").read_bytes()) == before


def test_validating_twice_at_one_step_gives_one_row(small):
    with small() as run:
        run.validate("greedy", moves=10, loss=1)
        run.validate("greedy", moves=10)
        assert column("loss") == [1]
        with pytest.warns(UserWarning, match="pass steps="):
            row = run.validate("random", moves=10)
        run.validate("greedy", moves=10, steps=11)
    assert (column("steps"), column("regret")[0]) == ([10, 11], row["regret"])


def test_an_illegal_move_loses_its_game_and_the_run_goes_on(small):
    first_pit = SimpleNamespace(act=lambda boards, rng: np.zeros(len(boards), int))
    with small("kalah") as run:
        assert run.validate(first_pit, moves=0)["score_vs_random"] == 0
    assert "illegal" in Path("run/track.json").read_text()


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ({"moves": 5}, "cannot fall from 10 to 5"),
        ({"moves": 20.5}, "whole number"),
        ({"moves": 20, "simulated_moves": 19}, "includes moves"),
    ],
)
def test_bad_counts_are_refused(small, counts, words):
    with small() as run:
        run.validate("random", moves=10)
        with pytest.raises(InputError, match=words):
            run.validate("random", **counts)
    assert column("moves") == [10]


def test_other_rules_are_refused(small):
    with track("standard") as run, pytest.raises(InputError, match="give track the rules"):
        run.validate(make_agent("greedy", "stones=3"), moves=0)
    with small() as run:
        run.validate("random", moves=0)
    with pytest.raises(InputError, match="is tracked under"):
        small("pits=3,stones=1")


def test_it_writes_over_no_other_run_but_shares_a_folder_with_checkpoints(small):
    shutil.copytree(FIXTURES / "run-v4-ppo", "run")
    with pytest.raises(InputError, match="is not a tracked run"):
        small()
    Path("run/metrics.csv").unlink()
    with small() as run:
        run.validate("random", moves=0)


def test_a_tracker_that_was_left_open_gives_way(small):
    stopped = small()
    stopped.validate("random", moves=0)
    with small() as run:
        run.validate("random", moves=10)
        with pytest.raises(InputError, match="is closed"):
            stopped.validate("random", moves=20)
    assert column("moves") == [0, 10]


def test_a_stored_run_goes_on(small):
    shutil.copytree(FIXTURES / "tracked-v1", "run")
    before = read_metrics(Path("run"))
    with small(rules=None) as run:
        row = run.validate("greedy", moves=1000)
    assert read_metrics(Path("run")) == [*before, row]


@pytest.mark.slow
def test_it_needs_no_torch_and_no_other_process_can_share_its_folder(small):
    code = f"""
import sys
sys.modules["torch"] = sys.modules["tensorboard"] = None
from mancala_agents import track
try:
    track("run")
except ValueError as error:
    print(error)
with track("other", {RULES!r}) as run:
    run.validate("random", moves=0)
    run.validate("alphabeta:depth=6", moves=100)
"""
    with small():
        assert "another command is writing" in python(code)
    assert "It learned" in Path("other/report.html").read_text()
