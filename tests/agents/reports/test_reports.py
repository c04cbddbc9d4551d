import base64
import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from mancala_agents import evaluate, load_positions, make_agent
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.network import checkpoint
from mancala_agents.reports import charts, curves
from mancala_agents.reports.history import History
from mancala_env import Rules
from support import FIXTURES

NASTY = "<img src=x onerror=alert(1)>[bold]$x^$\x1b[31m:smile:"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.links = "", []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        assert tag != "script"
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def chart_text(self):
        charts = (link.partition(",")[2] for link in self.links if "svg" in link[:20])
        return " ".join(
            " ".join(ElementTree.fromstring(base64.b64decode(each)).itertext()) for each in charts
        )


def test_an_evaluation_report_holds_the_figures(mancala, tmp_path):
    result = mancala.json("evaluate", "greedy", "--games", 20, "--report", "report.html")
    page = Page(tmp_path / "report.html")
    assert f"{result['grade']['overall']['regret']['value']:.2f}" in page.text
    assert all(blunder["position"] in page.text for blunder in result["grade"]["blunders"])
    assert sum("webp" in link[:20] for link in page.links) == len(result["grade"]["blunders"])
    assert f"up to {result['grade']['max_stones']} of the 48 stones" in page.text
    assert re.search(r"opening\s+middle\s+endgame", page.chart_text())


def test_names_stay_text_on_the_page_and_in_the_terminal(mancala, tmp_path):
    shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path / NASTY)
    shown = NASTY.replace("\x1b", "\\x1b")
    text = mancala("tournament", NASTY, "greedy", "--games", 4, "--report", "report.html")
    assert shown in text
    assert "\x1b" not in text
    page = Page(tmp_path / "report.html")
    assert all(link.startswith("data:") for link in page.links)
    assert NASTY in page.text
    assert "Learning curves" in page.text
    assert shown[-40:] in page.chart_text()


def test_a_report_says_what_was_measured_and_what_that_hides(tmp_path):
    run = shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path / "run")
    saved = checkpoint.load(run)
    replace(saved, steps=1024, config=saved.config | {"seed": 7}).save(run / "best.safetensors")
    (run / "metrics.csv").write_text("steps,score_vs_random\n0,0.5\n1024,0.9\n2048,0.3\n")
    with pytest.warns(UserWarning, match="trained for"):
        evaluate(run, "random", rules="pits=3", games=4, grade=False, report=tmp_path / "a.html")
    text = Page(tmp_path / "a.html").text
    for words in (
        "best.safetensors, from step 1,024",
        "seed 7",
        "budget 2,048 steps",
        "score had fallen from 0.90 to 0.30",
        "trained under other rules, pits=3,stones=2",
        "Trained and validated under pits=3,stones=2",
        "Not graded: grading was turned off",
    ):
        assert words in text


def test_curves_have_their_intervals_and_the_baselines_on_the_same_positions():
    rows = [{"steps": 0, "regret": 3.0, "low_regret": 2.5, "high_regret": 3.5}]
    colours = {"run": "#000001", "greedy": "#000002"}
    (section,) = curves.sections({"run": [History({}, Rules(), 0, rows)]}, colours)
    ((_, (line,), levels),) = section.panels
    assert np.ravel(line.band).tolist() == [2.5, 3.5]

    solved = load_positions("validation", Rules())
    moves = make_agent("greedy").act(solved.boards, np.random.default_rng(0))
    lost = np.nanmax(solved.values, axis=1) - solved.values[np.arange(len(moves)), moves]
    assert levels[0] == ("greedy", "#000002", pytest.approx(lost.mean(), rel=0.1))


def test_long_names_that_differ_anywhere_stay_apart():
    names = [f"{'a' * 60}{middle}{'z' * 60}" for middle in range(30)]
    colours = charts.palette(names)
    rows = [charts.Range(name, colours[name], Estimate(1, 0, 2)) for name in names[:3]]
    drawn = "".join("".join(ElementTree.fromstring(charts.ranges("", rows)).itertext()).split())
    assert all(name in drawn for name in names[:3])
    assert len(set(colours.values())) == 30
