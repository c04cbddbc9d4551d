"""The browser board by keyboard, by touch and on small screens."""

import re

import pytest
from playwright.sync_api import expect

from board_page import (
    PLAYABLE,
    START,
    animate,
    begin,
    centre,
    counts,
    open_position,
    open_record,
    saved,
    shelf,
    shelved,
    shows,
    sow,
    two_people,
)
from mancala_agents.storage.records import GameRecord

pytestmark = pytest.mark.xdist_group("web")


def test_the_keys_are_the_bin_numbers_for_both_players(page):
    page.keyboard.press("a")
    expect(page.locator("#board .tag.best").first).to_have_text("+6")  # The published value.
    for key in ("a", "ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#told")).to_contain_text("from bin 3. Free turn")
    page.keyboard.press("u")
    assert shows(page, START)

    begin(page, seat0="greedy", seat1="human", first="1", pits=6)
    expect(page.locator("#bin-keys")).to_contain_text("7 to 12 for B")
    page.keyboard.type("11")
    expect(page.locator("#told")).to_contain_text("B sows 2 stones from bin 11.")
    expect(page.locator(PLAYABLE)).to_have_count(5)
    page.keyboard.press("7")
    expect(page.locator("#moves")).to_contain_text("from bin 7.")


def test_notes_stay_and_a_phone_needs_no_sideways_scrolling(page, server):
    page.set_viewport_size({"width": 360, "height": 740})
    page.check("[name=capturer_stays]")
    begin(page, seat0=server.CHECKPOINT, pits=3, stones=1)
    expect(page.locator("#review")).to_be_visible()
    expect(page.locator("#notes")).to_contain_text("was trained for")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("#notes .dismiss")
    expect(page.locator("#notes")).to_be_empty()
    page.fill("[name=stones]", "100")
    assert page.evaluate("document.forms.settings.stones.validity.rangeOverflow")
    page.click("#new")
    expect(page.locator("#error")).to_contain_text("255")


def test_a_phone_shows_a_tuzdyk_and_explains_it(page):
    page.set_viewport_size({"width": 360, "height": 640})
    open_position(page, "1,1,1,1,1,1,1,1,2,0/2,1,1,1,1,1,1,1,2,0/A", "toguz")
    page.locator(PLAYABLE).last.click()
    expect(page.locator(".closed")).to_have_attribute("aria-label", "Bin 10, tuzdyk")
    expect(page.locator("#reasons")).to_contain_text("Stones that fall into a tuzdyk go to")
    for hole in page.locator(".hole").all():
        expect(hole).to_be_in_viewport(ratio=1)
    page.click("#undo")
    expect(page.locator(".closed")).to_have_count(0)


def test_a_pit_that_is_picked_early_is_played_or_refused_in_words(page, server, tmp_path):
    begin(page, seat1=server.SLOW, first="1")
    expect(page.locator("#status")).to_contain_text("B to move")
    page.mouse.click(*centre(page.locator(".pit").first))
    expect(page.locator("#told")).to_contain_text("It is B's turn")

    begin(page, seat1="human", first="0")
    expect(page.locator("#players")).to_contain_text("B: Human")
    animate(page)
    page.evaluate(  # In one go, however slow this machine is.
        """new MutationObserver((_, watcher) => {
            if (document.querySelector(".banner")?.textContent !== "Free turn!") return;
            watcher.disconnect();
            document.querySelector(".pit").click();
            for (const key of "52") document.body.dispatchEvent(
                new KeyboardEvent("keydown", { key, bubbles: true }));
        }).observe(document.body, { childList: true, subtree: true })"""
    )
    page.mouse.dblclick(*centre(page.locator(".pit").nth(2)))
    expect(page.locator("#moves li")).to_have_count(4)
    assert saved(page, tmp_path).moves == (2, 0, 0, 1)


def test_a_click_on_a_move_outlasts_the_next_move(page):
    two_people(page)
    sow(page, "15")
    page.locator("#moves button").first.hover()
    page.mouse.down()
    sow(page, "2")
    page.locator("#moves button").first.hover()
    page.mouse.up()
    expect(page.locator("#status")).to_contain_text("Before move 2 of 3")


@pytest.mark.parametrize("width", [360, 1000])
def test_a_mistake_is_shown_with_its_words_and_its_own_move(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    open_position(page, str(START), str(START.rules), (0, 0, 1))
    page.click("#ask-review")
    expect(page.locator("#review-note")).to_contain_text("Brackets hold")
    line = page.locator("#mistakes button").last
    number, played = re.match(r"Move (\d+), .: bin (\d+)", line.inner_text()).groups()
    line.click()
    expect(page.locator("#told")).to_have_text(line.inner_text())
    for part in ("#status", "#told", ".hole.last"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.9)
    assert page.inner_text("#moves [aria-current] b") == number
    assert page.inner_text(".hole.last .bin") == played


def test_a_form_keeps_the_keys_that_are_typed_in_it(page):
    two_people(page)
    sow(page, "15")
    page.keyboard.press("p")
    page.keyboard.type("ran")
    assert page.input_value("[name=seat0]") == "random"
    for control in page.locator("#settings :is(select, input, button)").element_handles():
        control.focus()
        page.keyboard.type("hua,2")
    expect(page.locator("#moves li")).to_have_count(2)
    assert counts(page) == START.play(0).play(0).board and not page.is_checked("#analysis")
    page.keyboard.press("Escape")
    sow(page, "2")

    page.focus("#open")  # Elsewhere the keys work, but never out of sight.
    page.keyboard.press("u")
    expect(page.locator("#told")).to_contain_text("Undone")
    expect(page.locator("#told")).to_be_in_viewport()
    page.click("#redo")  # It disables itself.
    sow(page, "3")


def test_the_form_is_a_few_tabs_from_the_board_however_long_the_game(page):
    rules = "sow_store=false,empty_capture=false"
    moves = [1, 1, 2, 2, 3, 3, 4, 4, 0, 0, 1, 1, 5, 5, 0, 0] * 4
    open_position(page, "0,1,1,0,0,0,3/0,1,1,0,0,0,0/B", rules, moves)
    page.keyboard.press("ArrowRight")
    stops = []
    while "seat0" not in stops:
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.name"))
    assert len(stops) <= 10
    for key in ("Shift+Tab", "End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("Before move 64 of 64")


@pytest.mark.usefixtures("intercepting")
def test_a_stray_digit_swallows_no_other(page):
    page.keyboard.press("9")
    expect(page.locator("#told")).to_have_text("There is no bin 9.")
    begin(page, seat1="human", first="1", pits=6)
    expect(page.locator(".pit")).to_have_count(12)
    page.keyboard.type("18")
    expect(page.locator("#told")).to_contain_text("B sows 2 stones from bin 8.")
    sow(page, "1")
    page.keyboard.press("1")
    expect(page.locator("#told")).to_contain_text("That bin is A's")  # Once it has waited.


def begin_with_twelve_pits(page):
    """The page knows no rules, so it is enough to tell it of such a board."""

    def widen(route):
        started = route.fetch().json()
        started["rules"]["pits"] = 12
        started["state"] |= {"board": [*[10] * 12, 15, *[10] * 12, 0], "legal": list(range(12))}
        route.fulfill(json=started)

    page.route("**/api/start", widen)
    two_people(page)
    expect(page.locator(".pit")).to_have_count(24)


@pytest.mark.slow
def test_each_bin_of_a_long_row_can_be_typed(page):
    begin_with_twelve_pits(page)
    for keys, action in (("12", 11), ("10", 9), ("2", 1), ("1\n", 0), ("1", 0)):
        with page.expect_response("**/api/move") as response:
            page.keyboard.type(keys)
        assert response.value.request.post_data_json["action"] == action
        expect(page.locator("#error")).to_be_visible()  # The server's board is not that one.
    page.keyboard.type("13")
    expect(page.locator("#told")).to_contain_text("That bin is B's")


# What is wrong with the first screen: parts that are cut off or covered, and pits too small to tap.
FAULTS_OF_THE_SCREEN = """() => {
    const parts = document.querySelectorAll("#table :is(button, input, #status, #reasons, .store)");
    return [...parts].filter((part) => part.checkVisibility()).filter((part) => {
        const box = part.getBoundingClientRect();
        const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        const isCutOff =
            box.x < 0 || box.y < 0 || box.right > innerWidth || box.bottom > innerHeight;
        const isSmall = part.matches(".pit") && Math.min(box.width, box.height) < 20;
        return isCutOff || isSmall || !part.contains(onTop);
    }).map((part) => part.id || part.ariaLabel || part.textContent);
}"""


def test_all_that_play_needs_is_on_the_first_screen(page):
    phones = [(360, 640), (390, 664), (640, 360), (844, 340)]
    open_record(page, GameRecord(START, ("human", "greedy"), (0, 0)).as_line() * 2)
    page.click("#play-on")
    for pits in (4, 12):
        if pits == 12:
            begin_with_twelve_pits(page)
        for width, height in [*phones, (768, 1024), (1280, 720)]:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("scrollTo(0, 0)")
            assert page.evaluate(FAULTS_OF_THE_SCREEN) == [], (pits, width)
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_on_a_phone_a_second_tap_never_lands_on_a_pit(page):
    page.set_viewport_size({"width": 360, "height": 640})
    two_people(page)
    sow(page, "152")
    page.evaluate("scrollTo(0, 300)")
    spot = centre(page.locator("#back"))
    for _ in range(2):
        page.mouse.click(*spot)
    expect(page.locator("#status")).to_contain_text("Before move 2 of 3")
    assert page.evaluate("scrollY") == 300

    # A line under Moves does scroll the page. Here that brings a pit under the finger.
    page.evaluate("scrollTo(0, 0)")
    x, y = centre(page.locator(PLAYABLE).nth(1))
    _, line_y = centre(page.locator("#moves button").first)
    page.evaluate("distance => scrollTo(0, distance)", line_y - y)
    page.evaluate(  # In one go, however slow this machine is.
        """([clientX, clientY]) => {
            for (const _ of "12") document.elementFromPoint(clientX, clientY).dispatchEvent(
                new MouseEvent("click", { clientX, clientY, detail: 1, bubbles: true }));
        }""",
        [x, y],
    )
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).matches('.pit')", [x, y])
    expect(page.locator("#notes")).to_be_empty()
    assert shelved(page) == [[0, 0, 1]]


def test_a_level_changes_the_opponent_in_this_game_and_the_next(page):
    level = page.locator("#levels [aria-pressed=true]")
    expect(level).to_have_text("Easy")
    page.click("#levels >> text=Hard")
    expect(level).to_have_text("Hard")
    with page.expect_request("**/api/start") as request:
        page.click("#new")
    assert request.value.post_data_json["names"] == ["human", "alphabeta:depth=8"]
    two_people(page)
    expect(page.locator("#levels")).to_be_hidden()


def test_other_players_play_on_from_an_earlier_position(page):
    two_people(page)
    sow(page, "152")
    page.keyboard.type(",,")
    page.select_option("[name=seat1]", "greedy")
    page.click("#change-players")
    expect(page.locator("#status")).to_have_text("A to move: your turn")
    expect(page.locator("#notes")).to_contain_text("Earlier games")
    games = [(each["record"]["players"], each["record"]["moves"][:1]) for each in shelf(page)]
    assert games == [(["human", "greedy"], [0]), (["human", "human"], [0])]


def test_a_new_game_clears_old_errors(page):
    open_record(page, "notes")
    expect(page.locator("#error")).to_be_in_viewport()
    page.click("#new")
    expect(page.locator("#error")).to_be_hidden()


@pytest.mark.usefixtures("intercepting")
def test_mistakes_that_were_asked_for_follow_a_running_game(page):
    two_people(page)
    sow(page, "1")
    page.keyboard.press("m")
    expect(page.locator("#mistakes li")).to_have_count(1)
    sow(page, "5")
    expect(page.locator("#mistakes li")).to_have_count(2)
    page.keyboard.press("u")
    expect(page.locator("#mistakes li")).to_have_count(1)
    page.click("#close-review")
    sow(page, "5")
    expect(page.locator("#review")).to_be_hidden()

    page.keyboard.type("m,,")
    page.route("**/api/move", lambda route: route.abort())
    page.keyboard.press("2")  # The mistakes go with their moves, before the server answers.
    expect(page.locator("#error")).to_contain_text("Cannot move")
    expect(page.locator("#mistakes li")).to_have_count(0)
