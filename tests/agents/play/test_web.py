import os
import re
import shutil
import signal

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

import reference
from mancala_agents.storage import records
from mancala_env import Rules, State
from support import start

START = {"rules": "", "position": str(State.initial())}
PLAYABLE = ".pit[aria-disabled=false]"
pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("web") / "games.jsonl"


@pytest.fixture(scope="module")
def url(saved):
    server = start(
        "play", "greedy", "--web", "--port", 0, "--rules", "pits=4,stones=2", "--record", saved
    )
    try:
        yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
    finally:
        server.send_signal(signal.SIGINT)
        errors = server.communicate(timeout=30)[1]
    assert (server.returncode, errors) == (0, "")


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_tab(browser, url):
    context, problems = browser.new_context(reduced_motion="reduce"), []
    context.on(
        "request", lambda sent: sent.url.startswith((url, "data:")) or problems.append(sent.url)
    )
    context.on("weberror", lambda error: problems.append(error.error))

    def open_one():
        page = context.new_page()
        page.goto(url)
        expect(page.locator("#status")).to_have_text("A to move: your turn")
        return page

    yield open_one
    context.close()
    assert problems == []


def counts(page):
    return tuple(
        page.eval_on_selector_all(".stones", "all => all.map(each => each.children.length)")
    )


def post(url, call, request, **headers):
    return httpx.post(
        f"{url}/api/{call}", json=request, headers=headers, timeout=60, trust_env=False
    )


def test_a_whole_game_with_its_blunders(open_tab, saved):
    page, rules = open_tab(), Rules(4, 2)
    while True:
        page.wait_for_selector(f"{PLAYABLE}, #review:not([hidden])")
        if page.is_visible("#review"):
            break
        page.locator(PLAYABLE).first.click()
    expect(page.locator("#review-note")).to_contain_text("Brackets hold")
    game = next(
        each for each in reversed(records.read(saved)) if each.players == ("human", "greedy")
    )
    assert counts(page) == game.states()[-1].board
    assert re.fullmatch(r"([AB] wins|Draw), \d+ to \d+", page.inner_text("#status"))
    expected = []
    for number, (state, action) in enumerate(zip(game.states(), game.moves, strict=False), 1):
        values = (
            reference.action_values(rules, state.board, 0) if state.player == 0 else {action: 0}
        )
        if cost := max(values.values()) - values[action]:
            expected.append((str(number), str(cost)))
    assert re.findall(r"Move (\d+).*?cost (\d+)", page.inner_text("#blunders")) == expected


def test_keyboard_undo_analysis_and_two_tabs(open_tab):
    page, other, start = open_tab(), open_tab(), State.initial("pits=4,stones=2")
    page.keyboard.press("3")
    expect(page.locator(PLAYABLE)).to_have_count(3)
    assert (counts(page), counts(other)) == (start.play(2).board, start.board)
    page.keyboard.press("u")
    expect(page.locator(PLAYABLE)).to_have_count(4)
    page.keyboard.press("a")
    expect(page.locator("#board .tag.best").first).to_have_text("+6")  # The published value.
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#told")).to_contain_text("from bin 3. Free turn")


def test_watching_other_rules_at_phone_width(open_tab):
    page = open_tab()
    page.set_viewport_size({"width": 360, "height": 740})
    page.select_option("[name=seat0]", label="Pretrained network")
    page.fill("[name=pits]", "2")
    page.check("[name=capturer_stays]")
    page.click("[type=submit]")
    expect(page.locator("#download")).to_be_visible()
    assert sum(counts(page)) == 8
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.fill("[name=stones]", "100")
    page.click("[type=submit]")
    expect(page.locator("#error")).to_contain_text("255")


def test_only_our_own_page_is_answered(url):
    assert post(url, "setup", {}, Origin=url).status_code == 200
    for headers in (
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
    ):
        assert post(url, "setup", {}, **headers).status_code == 403
    assert httpx.get(url, headers={"Host": "evil.example"}, trust_env=False).status_code == 403


@pytest.mark.parametrize(
    "player", ["python:os.getcwd", "sb3:model.zip", "runs/a", "random", 99, -1]
)
def test_the_page_can_pick_only_from_the_menu(url, player):
    answer = post(url, "move", START | {"player": player})
    assert answer.status_code == 400
    assert "player must be" in answer.json()["error"]


def test_bad_requests(url):
    for request in ([], {}, START | {"action": 7}, START | {"rules": {"pits": 99}}):
        assert post(url, "move", request).status_code == 400
    assert post(url, "move", {"position": "4" * 100_000}).status_code == 413


def test_effort_is_capped_on_a_board_that_nobody_has_solved(url):
    huge = {"rules": "pits=8,stones=15", "position": str(State.initial("pits=8,stones=15"))}
    solver = post(url, "setup", {}).json()["players"].index("Solver, one second a move")
    assert post(url, "move", huge | {"player": solver}).json()["action"] in range(8)
    assert not any(each["exact"] for each in post(url, "analyse", huge).json()["values"].values())
