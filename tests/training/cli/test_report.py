import html
import re
import shutil
from pathlib import Path

import pytest

from mancala_agents import track
from mancala_agents.reports import curves, reference
from mancala_agents.reports.history import read_metrics
from mancala_training.sweeps.found_runs import find_groups
from support import FIXTURES

RULES = "pits=3,stones=2"
pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")


@pytest.fixture
def tracked(tmp_path, monkeypatch):
    """Makes a tracked run in which `random` turns into each of these agents."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mancala_agents.reports.runs_page.write_tracked_report", lambda _: None)

    def make(folder, *agents, every=100, seed=0, rules=RULES):
        with track(folder, rules, against="random", games=10, seed=seed) as run:
            for number, agent in enumerate(["random", *agents]):
                run.validate(agent, moves=number * every)

    return make


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", Path(page).read_text()))


def panels_of(groups):
    histories = {each.name: [trial.history for trial in each.trials] for each in groups}
    (section,) = curves.sections(histories, dict.fromkeys(histories, "red"), to_compare=True)
    return {(panel.figure, panel.across): panel for panel in section.panels}


def test_seeds_are_grouped_by_the_names_of_their_folders(tracked):
    tracked("runs/a/seed-10", "greedy")
    for copy in ("a/seed-2", "b_seed0", "b_seed1", "c", "c/earlier-1", "d/run-1", "d/run-2"):
        shutil.copytree("runs/a/seed-10", f"runs/{copy}")
    Path("runs/d/circle").symlink_to(Path("runs").resolve())
    groups = find_groups([Path("runs"), Path("runs/a/seed-2")])
    assert {each.name: [trial.folder for trial in each.trials] for each in groups} == {
        "a": ["a/seed-2", "a/seed-10"],
        "b_seed*": ["b_seed0", "b_seed1"],
        "c": ["c"],
        "d/run-1": ["d/run-1"],
        "d/run-2": ["d/run-2"],
    }


def test_runs_are_ranked_where_they_ended_and_not_by_their_best(tracked, mancala):
    for seed in range(3):
        tracked(f"runs/steady/seed-{seed}", "alphabeta:depth=6", seed=seed)
        tracked(f"runs/<i>fell/seed-{seed}", "perfect", "random", seed=seed)
    printed = " ".join(mancala("report", "runs", "--out", "page.html", "--charts", "svg").split())
    for text in (printed, text_of("page.html")):
        assert "steady has the lowest mean regret" in text and "beyond the noise" in text
        assert "<i>fell had 200 moves, and steady had 100" in text
    assert "<i>fell" not in Path("page.html").read_text()
    assert "moves" in Path("svg/curve-regret.svg").read_text()


def test_our_runs_and_tracked_ones_share_their_axes(tiny, tracked):
    ours = tiny("runs/ours", grade=True).metrics
    tracked("runs/mine", "greedy")
    panels = panels_of(find_groups([Path("runs")]))
    for axis in ("moves", "simulated_moves", "minutes"):
        mine, theirs = panels["regret", axis].lines
        assert theirs.places.tolist() == [row[axis] for row in ours]
        assert mine.values.tolist() == [row["regret"] for row in read_metrics(Path("runs/mine"))]
    assert "log scale" in panels["regret", "moves"].draw()  # 2,048 moves beside 100.


def test_a_run_of_an_earlier_release_is_drawn_against_its_steps():
    panels = panels_of(find_groups([FIXTURES / "run-v1-ppo"]))
    assert {axis for _, axis in panels} == {"steps", "minutes"}


def test_the_reference_was_graded_on_todays_validation_set(tracked):
    """If this fails, run recipes/reference_curves.py."""
    tracked("mine", "greedy", rules=None)
    shipped = reference.combinations()
    assert [each.seeds for each in shipped] == [5, 5, 5]
    lines = panels_of([*find_groups([Path("mine")]), *shipped])["regret", "moves"].lines
    assert len(lines) == 4
    assert all(line.values[-1] < 0.7 * line.values[0] for line in lines[1:])


@pytest.mark.slow
def test_the_reference_is_drawn_but_not_ranked(tracked, mancala):
    tracked("a", "greedy", rules=None)
    tracked("b", "alphabeta:depth=2", rules=None)
    assert "the reference, b has the lowest" in mancala(
        "report", "a", "b", "--reference", "--out", "page.html"
    )
    assert "alphazero (reference)" in text_of("page.html")


def test_what_it_refuses(tracked, mancala):
    tracked("small", "greedy")
    Path("empty").mkdir()
    Path("mine.html").write_text("<p>my own</p>")
    assert "holds no run" in mancala.refusal("report", "empty", "--out", "page.html")
    assert "is not a folder" in mancala.refusal("report", "smal", "--out", "page.html")
    assert "is not a report" in mancala.refusal("report", "small", "--out", "mine.html")
    refusal = mancala.refusal("report", "small", "--reference", "--out", "page.html")
    assert "the reference curves are for" in refusal
