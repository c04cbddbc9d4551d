"""The browser board, in Chromium and, among the slow tests, in Firefox."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

import reference
from mancala_agents.storage import ogn_files, records
from mancala_agents.storage.records import Forfeit, GameRecord
from mancala_env import Rules, State
from mancala_env.text import prompt
from support import FIXTURES, wait_for

START = State.initial("pits=4,stones=2")
PLAYABLE = ".pit[aria-disabled=false]"
pytestmark = pytest.mark.xdist_group("web")


def on_path(*names):
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request):
    """Each asks for reduced motion, which spares the tests the animations."""
    if request.param == "firefox":
        if not (path := on_path("firefox-esr", "firefox")):
            pytest.skip("Firefox is not on PATH")
        # This channel drives an ordinary Firefox, through WebDriver BiDi.
        options = {"channel": "moz-firefox", "firefox_user_prefs": {"ui.prefersReducedMotion": 1}}
    else:
        path = on_path("chromium", "chromium-browser", "google-chrome")
        if not path and not os.environ.get("CI"):
            pytest.skip("Chromium is not on PATH")
        options = {}
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        launched = getattr(playwright, request.param).launch(executable_path=path, **options)
        try:
            launched.new_context().close()
        except Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip("this Playwright is too new for this Firefox; Playwright 1.64 drives 153")
        yield launched
        launched.close()


@pytest.fixture
def open_tab(browser, server):
    calm = {"reduced_motion": "reduce"} if browser.browser_type.name == "chromium" else {}
    context, problems = browser.new_context(**calm), []
    context.set_default_timeout(60_000)
    context.route("**/wood.svg", lambda route: route.abort())  # Drawing the grain is slow.
    ours = (server.url, "data:")
    context.on("request", lambda sent: sent.url.startswith(ours) or problems.append(sent.url))
    context.on("weberror", lambda error: problems.append(error.error))

    def open_one():
        page = context.new_page()
        page.goto(server.url)
        expect(page.locator("#status")).to_have_text("A to move: your turn")
        return page

    yield open_one
    context.close()
    assert problems == []


@pytest.fixture
def page(open_tab):
    return open_tab()


def animate(page):
    """Firefox cannot be told to change a preference of the system's, so the page is told."""
    page.evaluate("Object.defineProperty(MediaQueryList.prototype, 'matches', {value: false}) && 0")


def counts(page):
    return tuple(
        page.eval_on_selector_all(".stones", "all => all.map(each => each.children.length)")
    )


def shows(page, state):
    wait_for(lambda: counts(page) == state.board, 60)
    return True


def begin(page, **settings):
    for name, value in settings.items():
        if isinstance(value, int):
            page.fill(f"[name={name}]", str(value))
        else:
            page.select_option(f"[name={name}]", value)
    with page.expect_response("**/api/start"):
        page.click("[type=submit]")


def finish(page, pick="first"):
    while True:
        page.wait_for_selector(f"{PLAYABLE}, #review:not([hidden])")
        if page.is_visible("#review"):
            return
        getattr(page.locator(PLAYABLE), pick).click()


def open_record(page, text):
    file = {"name": "games.jsonl", "mimeType": "text/plain", "buffer": text.encode()}
    page.set_input_files("#record-file", file)


def open_position(page, position, rules, moves=()):
    game = GameRecord(State.parse(position, rules), ("human", "human"), tuple(moves))
    open_record(page, game.as_line())
    assert shows(page, game.start)


def saved(page, folder):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(folder / "game.jsonl")
    (game,) = records.read(folder / "game.jsonl")
    return game


def recorded(page, server, folder):
    """The server's games, once the page's own is among them."""
    game = saved(page, folder)
    wait_for(lambda: server.record.exists() and game in records.read(server.record), 60)
    return records.read(server.record)


def test_the_review_lists_both_players_mistakes_and_each_can_be_played_on(page, server, tmp_path):
    finish(page)
    expect(page.locator("#review-note")).to_contain_text("Brackets hold")
    (game,) = recorded(page, server, tmp_path)
    assert game.players == ("human", "greedy") and shows(page, game.states()[-1])
    assert re.fullmatch(r"([AB] wins|Draw), \d+ to \d+", page.inner_text("#status"))
    expected = []
    for number, (state, action) in enumerate(zip(game.states(), game.moves, strict=False), 1):
        values = reference.action_values(Rules(4, 2), state.board, state.player)
        if cost := max(values.values()) - values[action]:
            expected.append((str(number), "AB"[state.player], str(cost)))
    listed = re.findall(r"Move (\d+), (.).*?cost (\d+)", page.inner_text("#blunders"))
    assert listed == expected and {seat for _, seat, _ in listed} == {"A", "B"}

    page.locator("#blunders .seat-0").first.click()
    kept = int(next(number for number, seat, _ in listed if seat == "A")) - 1
    assert shows(page, game.states()[kept])
    page.locator(".pit:has(.tag.best)").first.click()
    expect(page.locator("#review")).to_be_hidden()
    finish(page)
    old, new = recorded(page, server, tmp_path)
    assert old == game and new.moves[:kept] == game.moves[:kept]
    assert new.moves[kept] != game.moves[kept]


def test_undoing_and_finishing_again_leaves_one_record(page, server, tmp_path):
    finish(page)
    (first,) = recorded(page, server, tmp_path)
    page.reload()
    expect(page.locator("#review")).to_be_visible()
    while page.is_enabled("#undo"):
        page.click("#undo")
    finish(page, "last")
    (second,) = recorded(page, server, tmp_path)
    assert second != first


def test_a_game_outlives_a_reload_a_new_game_and_its_tab(open_tab, tmp_path):
    page, other, after = open_tab(), open_tab(), START.play(2)
    page.keyboard.press("3")
    expect(page.locator(PLAYABLE)).to_have_count(3)
    page.reload()
    assert shows(page, after) and shows(other, START)
    assert saved(page, tmp_path) == GameRecord(START, ("human", "greedy"), (2,))

    with page.expect_event("dialog"):
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.keyboard.press("n")
    assert counts(page) == after.board
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#new")
    assert shows(page, START)
    page.close()
    other.click("#earlier summary")
    other.get_by_text("Human v Greedy, unfinished, 1 move").click()
    assert shows(other, after)


def test_a_record_is_stepped_through_and_its_names_stay_text(page):
    path = FIXTURES / "games-v1.jsonl"
    first, second = records.read(path)
    text = "\ufeff" + path.read_text().replace("\n", "\r\n").replace("random", "<b>x</b>")
    open_record(page, text)
    assert shows(page, first.start)
    page.select_option("#file-games", "2")
    expect(page.locator("#players")).to_contain_text("A: <b>x</b> · B: Greedy")
    for state in second.states()[1:4]:
        page.click("#forward")
        assert shows(page, state)
    page.locator("#moves button").nth(4).click()
    assert shows(page, second.states()[5])

    open_record(page, "notes\n")
    expect(page.locator("#error")).to_contain_text("line 1 of games.jsonl is not a game record")
    open_record(page, json.dumps(first.as_entry() | {"moves": [0]}))
    expect(page.locator("#error")).to_contain_text("unlike its recorded result")
    assert counts(page) == second.states()[5].board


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


def test_oware_has_its_own_options_words_and_refusals_and_ends_on_a_repetition(page):
    begin(page, game="oware", seat1="human")
    expect(page.locator("h1")).to_have_text("Oware")
    expect(page.locator("#options")).to_be_hidden()
    assert "stone" not in page.inner_text("#settings").lower()
    assert page.locator(".pit").first.get_attribute("aria-label") == "Bin 1, 2 seeds"
    open_position(page, "1,0,0,0,0,1,23/0,0,0,0,0,0,23/A", "oware")
    page.keyboard.press("1")
    expect(page.locator("#told")).to_contain_text("Bin 1 does not reach B")
    open_position(page, "0,0,1,2/0,0,1,2/A", "oware,pits=3,stones=1")
    finish(page)
    expect(page.locator("#told")).to_contain_text("The position has come back")
    expect(page.locator("#status")).to_have_text("Draw, 3 to 3")
    expect(page.locator("#moves li")).to_have_count(6)


def test_the_move_limit_shows_a_score(page):
    rules = "sow_store=false,empty_capture=false"
    moves = ([1, 1, 2, 2, 3, 3, 4, 4, 0, 0, 1, 1, 5, 5, 0, 0] * 63)[:1000]
    open_position(page, "0,1,1,0,0,0,3/0,1,1,0,0,0,0/B", rules, moves)
    page.click("#last")
    expect(page.locator("#status")).to_have_text("Stopped after 1,000 moves: A wins, 5 to 2")
    expect(page.locator(PLAYABLE)).to_have_count(0)


def test_notes_stay_and_a_phone_needs_no_sideways_scrolling(page, server):
    page.set_viewport_size({"width": 360, "height": 740})
    page.check("[name=capturer_stays]")
    begin(page, seat0=server.CHECKPOINT, pits=3, stones=1)
    expect(page.locator("#review")).to_be_visible()
    expect(page.locator("#notes")).to_contain_text("was trained for")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("#notes .dismiss")
    expect(page.locator("#notes")).to_be_empty()
    begin(page, stones=100)
    expect(page.locator("#error")).to_contain_text("255")


def test_a_slow_agent_does_not_hold_up_its_next_game(page, server):
    with page.expect_request("**/api/move"):
        begin(page, seat1=server.SLOW, first="1")
    begin(page, first="0")
    expect(page.locator("#status")).to_have_text("A to move: your turn")
    page.keyboard.press("4")
    expect(page.locator("#moves")).to_contain_text("B sows")


def test_a_failed_request_can_be_tried_again(page, server, tmp_path):
    page.route("**/api/move", lambda route: route.abort(), times=1)
    page.keyboard.press("1")
    expect(page.locator("#error")).to_contain_text("does not answer")
    folder = server.record.parent
    shutil.rmtree(folder)
    folder.touch()  # So that the folder cannot be made again.
    try:
        page.click("text=Try again")
        expect(page.locator("#moves")).to_contain_text("from bin 1.")
        finish(page)
        expect(page.locator("#error")).to_contain_text("cannot record the game in")
    finally:
        folder.unlink()
        folder.mkdir()
    page.click("text=Try again")
    assert len(recorded(page, server, tmp_path)) == 1
    expect(page.locator("#error")).to_be_hidden()


def test_after_a_restart_no_other_agent_plays_under_the_old_name(page, server, tmp_path):
    begin(page, seat1="perfect")
    expect(page.locator("#players")).to_contain_text("B: perfect")
    server.stop()
    server.start(["alphabeta:depth=1"])  # In the place that `perfect` had in the menu.
    try:
        page.keyboard.press("1")
        expect(page.locator("#error")).to_contain_text("does not offer 'perfect'")
        page.select_option("[name=seat1]", "random")
        page.click("#change-players")
        expect(page.locator("#moves")).to_contain_text("B sows")
        assert saved(page, tmp_path).players == ("human", "random")
    finally:
        server.stop()
        server.start()


def shelved(page):
    games = page.evaluate("JSON.parse(localStorage.getItem('mancala-games-v1'))")
    return [each["record"]["moves"] for each in games]


def two_people(page):
    begin(page, seat1="human")
    expect(page.locator("#players")).to_contain_text("B: Human")


def sow(page, bins):
    for key in bins:
        count = page.locator("#moves li").count()
        page.wait_for_selector(PLAYABLE)
        page.keyboard.press(key)
        expect(page.locator("#moves li")).to_have_count(count + 1)
    page.wait_for_selector(PLAYABLE)


def test_looking_at_a_record_shelves_nothing_until_a_move_is_played(page):
    two_people(page)
    sow(page, "1")
    games = [GameRecord(START, ("human", "human"), (action, 2)) for action in (0, 1, 3)]
    open_record(page, "".join(game.as_line() for game in games))
    for number, game in enumerate(games, 1):
        page.select_option("#file-games", str(number))
        expect(page.locator("#moves li").first).to_contain_text(f"from bin {game.moves[0] + 1}")
    page.reload()
    expect(page.locator("#moves li")).to_have_count(2)
    assert shelved(page) == [[0]]
    page.keyboard.press("2")
    expect(page.locator("#notes")).to_contain_text("is in its file")
    wait_for(lambda: shelved(page) == [[1], [0]])


def test_undo_at_an_earlier_position_only_steps_back(page, tmp_path):
    two_people(page)
    sow(page, "152")
    page.click("#back")
    page.click("#undo")
    assert shows(page, START.play(0))
    assert saved(page, tmp_path).moves == (0, 0, 1) and shelved(page) == [[0, 0, 1]]


def test_no_game_replaces_another_that_began_alike(open_tab):
    page, other = open_tab(), open_tab()
    page.on("dialog", lambda dialog: dialog.accept())
    two_people(page)
    sow(page, "1")
    page.click("#new")
    expect(page.locator("#moves li")).to_have_count(0)
    sow(page, "15")
    assert shelved(page) == [[0, 0], [0]]
    other.click("#earlier summary")
    other.get_by_text("unfinished, 2 moves").click()
    expect(other.locator("#moves li")).to_have_count(2)
    sow(other, "2")
    sow(page, "4")
    wait_for(lambda: shelved(page) == [[0, 0, 3], [0, 0, 1], [0]])


def test_the_first_releases_shelf_opens_and_watched_games_push_out_no_persons(page):
    (own,) = json.loads((FIXTURES / "browser-shelf-v1.json").read_text())
    watched = [own | {"by": ["greedy"] * 2, "id": str(number)} for number in range(60)]
    store = "games => localStorage.setItem('mancala-games-v1', JSON.stringify(games))"
    page.evaluate(store, [*watched, own])
    page.click("#earlier summary")
    page.locator("#shelf button").last.click()
    assert shows(page, START.play(0).play(0))
    sow(page, "2")
    assert shelved(page) == [[0, 0, 1]] + [[0, 0]] * 50


@pytest.mark.filterwarnings("ignore:.*not a whole game")
def test_a_cut_and_joined_record_has_the_numbers_that_replay_gives(page, tmp_path):
    one, two = (game.as_line() for game in records.read(FIXTURES / "games-v1.jsonl"))
    text = f"{one}{one[:90]}\n\ufeff{one * 1000}{one[:50]}\ufeff{two.strip()}\r\n"
    (path := tmp_path / "games.jsonl").write_bytes(text.encode())
    page.set_input_files("#record-file", path)
    expect(page.locator("#file-name")).to_have_text("of 1002 in games.jsonl")
    expect(page.locator("#file-damage")).to_contain_text("Line 2 of games.jsonl (and 1 more)")
    page.fill("#file-number", "1002")
    page.keyboard.press("Enter")
    expect(page.locator("#players")).to_contain_text("A: Random")
    assert (saved(page, tmp_path), 1002) == records.read_one(path, 1002)


def test_a_relay_is_acted_out_and_can_be_skipped(page):
    page.select_option("[name=game]", "congkak")
    begin(page, seat1="human")
    state = State.initial("congkak")
    assert shows(page, state)
    animate(page)
    page.locator(PLAYABLE).nth(1).click()
    expect(page.locator("#told")).to_contain_text("relays")
    expect(page.locator(".lifted")).to_have_attribute("data-name", "Bin 8")
    assert sum(counts(page)) == 98
    assert counts(page) != state.play(1).board
    page.keyboard.press("s")
    assert counts(page) == state.play(1).board
    expect(page.locator("#skip")).to_be_disabled()
    expect(page.locator(".lifted")).to_have_count(0)


def test_an_ogn_file_opens_and_an_oware_game_is_saved_as_one(page, tmp_path):
    expect(page.locator("#download-ogn")).to_be_hidden()
    page.set_input_files("#record-file", FIXTURES / "games.ogn")
    expect(page.locator("#file-name")).to_have_text("of 2 in games.ogn")
    page.select_option("#file-games", "2")
    second, _ = ogn_files.read_one(FIXTURES / "games.ogn", 2)
    assert shows(page, second.start)
    with page.expect_download() as download:
        page.click("#download-ogn")
    download.value.save_as(tmp_path / "saved.ogn")
    again, _ = ogn_files.read_one(tmp_path / "saved.ogn", 1)
    assert (again.start, again.moves) == (second.start, second.moves)


def test_the_rules_in_force_are_those_that_a_language_model_is_told(page):
    page.check("[name=capturer_stays]")
    begin(page)
    expect(page.locator("#rules")).to_contain_text("your stone stays")
    told = re.findall(r"^- (.*)", prompt(State.initial("pits=4,capturer_stays=true")), re.MULTILINE)
    assert page.locator("#rule-list li").all_inner_texts() == told
    assert page.inner_text("#players").endswith("Kalah, 4 pits of 2 stones, capturer stays: yes")
    page.click("#rules summary")
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("r")
    expect(page.locator("#rule-list")).to_be_in_viewport()


def test_a_grand_slam_is_still_explained_after_the_reply(page):
    start = State.parse("3,0,2,3/1,2,0,1/A", "oware,pits=3")
    open_record(page, GameRecord(start, ("human", "greedy"), ()).as_line())
    assert shows(page, start)
    page.keyboard.press("3")
    expect(page.locator("#told")).to_contain_text("B sows")
    expect(page.locator("#moves")).to_contain_text("all of B's seeds, so it captures none")
    expect(page.locator("#reasons")).to_contain_text("A capture would leave B no seeds at all")


def test_no_control_keeps_the_keys_from_the_board(page):
    two_people(page)
    sow(page, "15")
    open_record(page, GameRecord(START, ("human", "human"), (0, 0)).as_line() * 2)
    expect(page.locator("#status")).to_contain_text("Before move 1")
    chosen = page.evaluate("[...new FormData(document.forms.settings)]")
    controls = page.locator(":is(button, select, input, summary, a):visible:not(:disabled)")
    for control in controls.element_handles():
        was = page.is_checked("#analysis")
        control.focus()
        page.keyboard.press("a")
        assert page.is_checked("#analysis") != was, control.evaluate("it => it.outerHTML")
    assert page.evaluate("[...new FormData(document.forms.settings)]") == chosen

    page.click("#last")  # It disables itself.
    sow(page, "2")
    page.click("#undo")
    pit = page.wait_for_selector(PLAYABLE)
    page.click("#change-players")
    pit.wait_for_element_state("hidden")  # The board is drawn anew.
    sow(page, "2")
    page.click("#undo")
    page.focus("#file-games")
    sow(page, "2")
    page.click("#undo")
    page.fill("[name=pits]", "")
    page.keyboard.press("5")
    page.keyboard.press("Escape")
    sow(page, "2")
    assert page.input_value("[name=pits]") == "5"


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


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


def test_an_open_list_of_earlier_games_keeps_up_with_both_tabs(open_tab):
    other, page = open_tab(), open_tab()
    other.click("#earlier summary")
    page.click("#earlier summary")
    two_people(page)
    sow(page, "15")
    expect(other.locator("#shelf li")).to_have_text([re.compile("2 moves")])
    page.click("#back")
    page.keyboard.press("6")
    expect(page.locator("#shelf li")).to_have_count(1)
    expect(other.locator("#shelf li")).to_have_count(2)


def test_choices_outlive_a_record_and_a_reload(page):
    page.select_option("[name=game]", "congkak")
    page.select_option("[name=seat1]", "random")
    page.select_option("[name=ends]", "either")
    chosen = page.evaluate("[...new FormData(document.forms.settings)]")
    open_record(page, GameRecord(START, ("greedy", "heuristic"), (0, 0)).as_line())
    expect(page.locator("#players")).to_contain_text("A: Greedy · B: Heuristic")
    for control in ("#analysis", "#rules summary", "#earlier summary", "#ask-review"):
        page.click(control)
    page.reload()
    expect(page.locator("#board .tag.best").first).to_be_visible()
    expect(page.locator("#review")).to_be_visible()
    expect(page.locator("#no-games")).to_be_visible()
    expect(page.locator("#rule-list")).to_be_hidden()
    assert page.evaluate("[...new FormData(document.forms.settings)]") == chosen


@pytest.mark.parametrize("width", [360, 1000])
def test_a_mistake_is_shown_with_its_words_and_its_own_move(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    open_position(page, str(START), str(START.rules), (0, 0, 1))
    page.click("#ask-review")
    expect(page.locator("#review-note")).to_contain_text("Brackets hold")
    line = page.locator("#blunders button").last
    number, played = re.match(r"Move (\d+), .: bin (\d+)", line.inner_text()).groups()
    line.click()
    expect(page.locator("#told")).to_have_text(line.inner_text())
    for part in ("#status", "#told", ".hole.last"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.9)
    assert page.inner_text("#moves [aria-current] b") == number
    assert page.inner_text(".hole.last .bin") == played


def test_a_saved_game_goes_on_with_whoever_held_each_seat_last(page, tmp_path):
    begin(page, pits=6, stones=6)
    expect(page.locator(".pit")).to_have_count(12)
    for name in ("random", "greedy", "random"):
        page.select_option("[name=seat1]", name)
        with page.expect_response("**/api/seat"):
            page.click("#change-players")
        expect(page.locator("#players")).to_contain_text(f"B: {name.title()}")
        replies = page.locator("#moves .seat-1").count()
        while page.locator("#moves .seat-1").count() == replies:
            count = page.locator("#moves li").count()
            page.locator(PLAYABLE).first.click()
            expect(page.locator("#moves li")).not_to_have_count(count)
            page.wait_for_selector(PLAYABLE)
    game = saved(page, tmp_path)
    assert game.players == ("human", "greedy and random")
    open_record(page, game.as_line())
    expect(page.locator("#players")).to_contain_text("B: Greedy and Random")
    expect(page.locator("#notes")).to_be_empty()
    page.click("#play-on")
    expect(page.locator("#players")).to_contain_text("A: Human · B: Random")


def test_a_forfeit_is_shown_and_outlives_a_reload_and_saving(page, tmp_path):
    late = Forfeit(1, "late", str(START.play(0)), "took too long", "")
    game = GameRecord(START, ("greedy", "mine.py"), (0,), (late,))
    open_record(page, game.as_line())
    page.click("#last")
    page.reload()
    expect(page.locator("#status")).to_have_text("A wins by forfeit")
    expect(page.locator("#notes")).to_contain_text("B forfeits: took too long")
    assert saved(page, tmp_path) == game
    assert json.loads((tmp_path / "game.jsonl").read_text()) == game.as_entry()
