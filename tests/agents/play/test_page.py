"""The browser board, in Chromium and, among the slow tests, in Firefox."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import reference
from board_page import (
    PLAYABLE,
    START,
    animate,
    begin,
    counts,
    finish,
    open_position,
    open_record,
    recorded,
    saved,
    shows,
    sow,
)
from mancala_agents.play.how_to_play import how_to_play
from mancala_agents.storage import ogn_files, records
from mancala_agents.storage.records import Forfeit, GameRecord
from mancala_env import Rules, State
from support import FIXTURES

pytestmark = pytest.mark.xdist_group("web")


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
    listed = re.findall(r"Move (\d+), (.).*?cost (\d+)", page.inner_text("#mistakes"))
    assert listed == expected and {seat for _, seat, _ in listed} == {"A", "B"}

    page.locator("#mistakes .seat-0").first.click()
    kept = int(next(number for number, seat, _ in listed if seat == "A")) - 1
    assert shows(page, game.states()[kept])
    page.locator(".pit:has(.tag.best)").first.click()
    expect(page.locator("#review")).to_be_hidden()
    finish(page)
    old, new = recorded(page, server, tmp_path)
    assert old == game and new.moves[:kept] == game.moves[:kept]
    assert new.moves[kept] != game.moves[kept]


def test_a_record_is_stepped_through_and_its_names_stay_text(page):
    path = FIXTURES / "games-v1.jsonl"
    first, second = records.read(path)
    text = "\ufeff" + path.read_text().replace("\n", "\r\n").replace("random", "<b>x</b>")
    open_record(page, text)
    assert shows(page, first.start)
    page.click("#next-game")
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


@pytest.mark.slow
def test_a_slow_agent_does_not_hold_up_its_next_game(page, server):
    with page.expect_request("**/api/move"):
        begin(page, seat1=server.SLOW, first="1")
    begin(page, first="0")
    expect(page.locator("#status")).to_have_text("A to move: your turn")
    page.keyboard.press("4")
    expect(page.locator("#moves")).to_contain_text("B sows")


@pytest.mark.usefixtures("intercepting")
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


@pytest.mark.slow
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
    page.click("#next-game")
    second, _ = ogn_files.read_one(FIXTURES / "games.ogn", 2)
    assert shows(page, second.start)
    with page.expect_download() as download:
        page.click("#download-ogn")
    download.value.save_as(tmp_path / "saved.ogn")
    again, _ = ogn_files.read_one(tmp_path / "saved.ogn", 1)
    assert (again.start, again.moves) == (second.start, second.moves)


def test_a_grand_slam_is_still_explained_after_the_reply(page):
    start = State.parse("3,0,2,3/1,2,0,1/A", "oware,pits=3")
    open_record(page, GameRecord(start, ("human", "greedy"), ()).as_line())
    assert shows(page, start)
    page.keyboard.press("3")
    expect(page.locator("#told")).to_contain_text("B sows")
    expect(page.locator("#moves")).to_contain_text("all of B's seeds, so it captures none")
    expect(page.locator("#reasons")).to_contain_text("A capture would leave B no seeds at all")


@pytest.mark.slow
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
    expect(page.locator("#players")).to_contain_text("B: Greedy (easy) and Random")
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


def test_the_rules_in_force_are_told_to_the_seat_of_the_person(page):
    page.check("[name=capturer_stays]")
    begin(page, seat0="greedy", seat1="human", first="1")
    expect(page.locator("#players")).to_contain_text("4 pits of 2 stones, capturer stays: yes")
    page.keyboard.type("r5")  # No move is played behind the rules.
    expect(page.locator("#rule-list")).to_be_in_viewport()
    told = how_to_play(Rules.parse("pits=4,capturer_stays=true"), 1)
    assert page.locator("#rule-list li").all_inner_texts() == told
    page.keyboard.press("Escape")
    sow(page, "6")
    expect(page.locator("#moves li").first).to_contain_text("from bin 6")
