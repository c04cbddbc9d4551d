import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from mancala_agents import evaluate, make_agent, tournament
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import TrainingHistory
from mancala_agents.reports.sweep_page import write_sweep_report
from mancala_env import Rules

pytestmark = pytest.mark.xdist_group("pages")
LONG = "runs/a-long-study/alphazero.learning_rate={}.0025,network.width=256,reward=margin/seed-0"
CUT_OFF = """() => [...document.querySelectorAll("td, th, img, p, dd, h1")].filter(each =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth
    || each.scrollWidth > each.clientWidth + 1).map(each => each.outerHTML.slice(0, 80))"""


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
    return sorted(folder.glob("*.html"))


@pytest.fixture(scope="module")
def tab():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not path and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page()


@pytest.mark.parametrize(
    ("media", "width"),
    [*(("screen", width) for width in (340, 700, 721, 790, 960, 1280)), ("print", 700)],
)
def test_nothing_is_cut_off(pages, tab, media, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(media=media)
    for page in pages:
        tab.goto(page.as_uri())
        assert tab.evaluate(CUT_OFF) == []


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
