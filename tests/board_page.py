"""What a person does on the browser board, for its tests."""

from playwright.sync_api import expect

from mancala_agents.storage import records
from mancala_agents.storage.records import GameRecord
from mancala_env import State
from support import wait_for

START = State.initial("pits=4,stones=2")
PLAYABLE = ".pit[aria-disabled=false]"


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


def shelved(page):
    return [each["record"]["moves"] for each in shelf(page)]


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


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def shelf(page):
    return page.evaluate("JSON.parse(localStorage.getItem('mancala-games-v1'))")


def fill_shelf(page, games):
    page.evaluate("games => localStorage.setItem('mancala-games-v1', JSON.stringify(games))", games)


def form_values(page):
    return page.evaluate("[...new FormData(document.forms.settings)]")
