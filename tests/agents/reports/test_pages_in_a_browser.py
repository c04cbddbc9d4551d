import io
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from mancala_agents import evaluate, make_agent, tournament
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import TrainingHistory
from mancala_agents.reports.page import write_tournament_report
from mancala_agents.reports.sweep_page import write_sweep_report
from mancala_env import Rules
from support import FIXTURES

pytestmark = pytest.mark.xdist_group("pages")
LONG = "runs/a-long-study/alphazero.learning_rate={}.0025,network.width=256,reward=margin/seed-0"
CUT_OFF = """() => [...document.querySelectorAll("td, th, img, p, dd, h1")].filter(each =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth
    || each.scrollWidth > each.clientWidth + 1).map(each => each.outerHTML.slice(0, 80))"""
BROKEN_NUMBERS = r"""() => {
    const broken = [];
    for (const block of document.querySelectorAll("td:first-child, th, p, dd, h1, figcaption")) {
        const places = [], nodes = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
        while (nodes.nextNode())
            for (let at = 0; at < nodes.currentNode.length; at++)
                places.push([nodes.currentNode, at]);
        const top = index => {
            const [node, at] = places[index], range = new Range();
            range.setStart(node, at);
            range.setEnd(node, at + 1);
            return range.getBoundingClientRect().top;
        };
        for (const found of block.textContent.matchAll(/(\w-)?\d+(\.\d+|e-\d+)*/g))
            if (top(found.index + found[0].length - 1) > top(found.index) + 5)
                broken.push(`${found[0]} in ${block.textContent}`);
    }
    return broken;
}"""
CHART_SCALES = """() => [...document.querySelectorAll(".charts img")].map(each =>
    each.width / each.naturalWidth)"""
A4_TEXT_WIDTH = 700  # Pixels.


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    agents = {LONG.format(number): make_agent("random") for number in range(7)}
    tournament(agents, games=2, grade=False, report=folder / "tournament.html")
    evaluate("greedy", agents, games=2, report=folder / "evaluation.html")
    opponents = [*(f"alphabeta:depth={n}" for n in range(3)), LONG.format(0)]
    figures = dict.fromkeys(["regret", *(f"score_vs_{name}" for name in opponents)], 0.5)
    rows = [{"steps": steps, "score_vs_random": 0.5} for steps in (0, 10**9)]
    history = TrainingHistory({"algorithm": "ppo", "steps": 10**9}, Rules(), 10**9, rows)
    estimates = dict.fromkeys(figures, Estimate(0.5, 0.4, 0.6))
    trials = [Trial(seed, "run", figures, "a set", history, [], {}, estimates) for seed in (0, 1)]
    settings = [Combination({"start_from": name}, trials) for name in agents]
    write_sweep_report(folder / "sweep.html", "ppo", settings, [])
    write_a_runs_page(folder)
    return sorted(folder.glob("*.html"))


def write_a_runs_page(folder):
    run = shutil.copytree(FIXTURES / "run-v1-ppo", folder / "rate=1e-05,network.width=16/seed-0")
    (run / "metrics.csv").write_text("steps,regret\n0,3\n1024,2\n2048,1\n")
    evaluate(run, games=0, exploit=0.5, report=folder / "run.html")


@pytest.fixture(scope="module")
def tab():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not path and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page()


@pytest.mark.parametrize(
    ("media", "width"),
    [*(("screen", width) for width in (340, 700, 721, 750, 960, 1280)), ("print", A4_TEXT_WIDTH)],
)
def test_nothing_is_cut_off_or_broken_within_a_number(pages, tab, media, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(media=media)
    for page in pages:
        tab.goto(page.as_uri())
        assert tab.evaluate(CUT_OFF) == []
        assert tab.evaluate(BROKEN_NUMBERS) == []


def test_printed_charts_have_labels_of_seven_points_at_least(pages, tab):
    smallest_label = 8.5  # Points, at a chart's own size.
    tab.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 800})
    tab.emulate_media(media="print")
    for page in pages:
        tab.goto(page.as_uri())
        assert smallest_label * min(tab.evaluate(CHART_SCALES)) >= 7, page.name


@pytest.mark.parametrize(("media", "is_shown"), [("screen", False), ("print", True)])
def test_closed_sections_are_printed_open(pages, tab, media, is_shown):
    tab.emulate_media(media=media)
    tab.goto(pages[0].with_name("run.html").as_uri())
    shown = tab.locator("details > :not(summary)").evaluate_all(
        "parts => parts.map(each => each.checkVisibility())"
    )
    assert set(shown) == {is_shown}


def test_many_notes_do_not_push_the_ranking_out_of_view(tab, tmp_path):
    result = tournament(["greedy", "random"], games=2)
    notes = [f"Note {number}." for number in range(13)]
    write_tournament_report(tmp_path / "a.html", replace(result, notes=notes))
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.emulate_media(media="screen")
    tab.goto((tmp_path / "a.html").as_uri())
    expect(tab.locator("table").first).to_be_in_viewport()
    tab.get_by_role("link", name="13 notes").click()
    expect(tab.get_by_text("Note 12.")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("media", "scheme", "dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_a_chart_stands_out_from_the_page_in_each_theme(pages, tab, media, scheme, dark):
    tab.emulate_media(media=media, color_scheme=scheme)
    tab.goto(pages[0].as_uri())
    shades = np.array(Image.open(io.BytesIO(tab.locator("img").first.screenshot())).convert("L"))
    assert (np.median(shades) < 128) == dark
    title = shades[: len(shades) // 15].astype(int)
    assert np.abs(title - np.median(shades)).max() > 150
