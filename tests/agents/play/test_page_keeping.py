"""The browser board loses no move and no game."""

import json
import re

import pytest
from playwright.sync_api import expect

from board_page import (
    PLAYABLE,
    START,
    counts,
    fill_shelf,
    finish,
    form_values,
    open_position,
    open_record,
    recorded,
    saved,
    shelf,
    shelved,
    shows,
    sow,
    two_people,
)
from mancala_agents.storage import records
from mancala_agents.storage.records import GameRecord
from support import FIXTURES, wait_for

pytestmark = pytest.mark.xdist_group("web")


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


@pytest.mark.slow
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
    other.get_by_text("Human v Greedy (easy), unfinished, 1 move").click()
    assert shows(other, after)


def test_looking_at_a_record_shelves_nothing_until_a_move_is_played(page):
    two_people(page)
    sow(page, "1")
    games = [GameRecord(START, ("human", "human"), (action, 2)) for action in (0, 1, 3)]
    open_record(page, "".join(game.as_line() for game in games))
    for number, game in enumerate(games, 1):
        page.locator("#file-games button").nth(number - 1).click()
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


@pytest.mark.slow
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


@pytest.mark.slow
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
    chosen = form_values(page)
    open_record(page, GameRecord(START, ("greedy", "heuristic"), (0, 0)).as_line())
    expect(page.locator("#players")).to_contain_text("A: Greedy (easy) · B: Heuristic")
    for control in ("#analysis", "#earlier summary", "#ask-review"):
        page.click(control)
    page.reload()
    expect(page.locator("#board .tag.best").first).to_be_visible()
    expect(page.locator("#review")).to_be_visible()
    expect(page.locator("#no-games")).to_be_visible()
    assert form_values(page) == chosen


def test_undone_moves_come_back_after_a_reload_and_outlive_another_move(page, tmp_path):
    two_people(page)
    sow(page, "152")
    page.keyboard.type("uuu")
    assert shows(page, START)
    page.reload()
    expect(page.locator("#redo")).to_be_enabled()
    page.keyboard.type("yyy")
    assert saved(page, tmp_path).moves == (0, 0, 1)
    expect(page.locator("#redo")).to_be_disabled()

    page.keyboard.type("uu")
    assert shelved(page) == [[0, 0, 1]]
    sow(page, "6")
    expect(page.locator("#redo")).to_be_disabled()
    assert shelved(page) == [[0, 1], [0, 0, 1]]


def test_games_that_earlier_releases_kept_open_whole_with_their_dates(page, tmp_path):
    games = json.loads((FIXTURES / "browser-shelf-v1-with-ids.json").read_text())
    games += json.loads((FIXTURES / "browser-shelf-v1.json").read_text())
    fill_shelf(page, games)
    page.click("#earlier summary")
    for game in reversed(games):
        record = GameRecord.from_entry(game["record"])
        page.locator("#shelf button", has_text=f" {len(record.moves)} moves").click()
        assert shows(page, record.states()[game["at"]])
        assert saved(page, tmp_path) == record
        page.click("#first")
    page.reload()
    expect(page.locator("#moves li")).to_have_count(3)
    assert [each["time"] for each in shelf(page)] == [each["time"] for each in games]
    assert shelved(page) == [each["record"]["moves"] for each in games]


def test_an_earlier_game_waits_to_be_resumed_and_no_game_is_dropped(page):
    (first,) = json.loads((FIXTURES / "browser-shelf-v1.json").read_text())
    agents = {"by": ["greedy"] * 2, "players": ["greedy"] * 2}
    watched = [first | agents | {"id": f"watched {number}"} for number in range(60)]
    played = [first | {"id": f"played {number}"} for number in range(1010)]
    fill_shelf(page, watched + played)
    page.click("#earlier summary")
    page.click("#shelf button >> nth=1")
    expect(page.locator("#status")).to_have_text("A to move: paused")
    assert shelf(page)[1]["time"] == first["time"]
    page.click("#earlier summary")
    page.click("#pause")
    expect(page.locator("#review")).to_be_visible()
    games = shelf(page)
    assert len(games) == 1070 and games[0]["time"] != first["time"]


@pytest.mark.slow
def test_games_that_a_full_browser_refuses_can_still_be_opened_and_saved(page, tmp_path):
    page.on("dialog", lambda dialog: dialog.accept())
    two_people(page)
    page.evaluate("Storage.prototype.setItem = () => { throw new DOMException('full') }; 0")
    sow(page, "15")
    expect(page.locator("#notes")).to_contain_text("storage is full")
    page.click("#new")
    expect(page.locator("#moves li")).to_have_count(0)
    sow(page, "2")
    page.click("#earlier summary")
    expect(page.locator("#shelf li")).to_have_text([re.compile("2 moves")])
    with page.expect_download() as download:
        page.click("#download-all")
    download.value.save_as(tmp_path / "all.jsonl")
    assert [game.moves for game in records.read(tmp_path / "all.jsonl")] == [(0, 0), (1,)]


@pytest.mark.usefixtures("intercepting")
def test_an_ending_that_could_not_be_recorded_is_sent_once_with_the_next_game(page, server):
    page.route("**/api/record", lambda route: route.abort(), times=1)
    open_position(page, "0,0,0,1,7/0,0,0,1,7/A", "pits=4,stones=2")
    page.keyboard.press("4")
    expect(page.locator("#error")).to_contain_text("Cannot record")
    page.click("#new")
    wait_for(lambda: not shelf(page)[0]["owesRecord"])
    expect(page.locator("#error")).to_be_hidden()
    assert [game.moves for game in records.read(server.record)] == [(3,)]


def test_the_game_of_a_file_is_named_beside_the_board_and_outlives_a_reload(page):
    games = [GameRecord(START, (f"pupil {number}", "human"), (0, 0)) for number in range(1, 61)]
    entries = [game.as_entry() for game in games]
    entries[11]["moves"] = [9]
    open_record(page, "\n".join(map(json.dumps, entries)))
    page.click("#file-games button >> nth=9")
    page.keyboard.press("]")
    expect(page.locator("#players")).to_contain_text("pupil 11")
    page.click("#forward")
    page.reload()
    expect(page.locator("#file-place")).to_have_text("Game 11 of 60")
    expect(page.locator("#file-place")).to_be_in_viewport()
    expect(page.locator("#status")).to_contain_text("Before move 2")
    expect(page.locator("#notes")).to_be_empty()  # That the pupil is not in the menu can wait.

    page.click("#next-game")
    expect(page.locator("#error")).to_contain_text("Cannot open game 12")
    expect(page.locator("#file-place")).to_have_text("Game 11 of 60")
    page.click("#next-game")
    expect(page.locator("#players")).to_contain_text("pupil 13")
    expect(page.locator("#error")).to_be_hidden()

    page.keyboard.press("2")
    expect(page.locator("#notes")).to_contain_text("“pupil 13” is not in the menu")
    expect(page.locator("#file-place")).to_be_hidden()
    expect(page.locator("#moves li")).to_have_count(1)
    page.click("text=Back to game 13")
    expect(page.locator("#file-place")).to_have_text("Game 13 of 60")
    assert shows(page, START) and shelved(page) == [[1]]
