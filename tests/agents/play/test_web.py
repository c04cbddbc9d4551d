"""The server's routes. The page is in test_page.py."""

import json
import mimetypes
import os
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

import reference
import reference_oware
from mancala_agents.storage import records
from mancala_env import Rules, State
from support import FIXTURES, start, wait_for

START = {"rules": "", "position": str(State.initial())}
CHASE = "0,0,0,0,0,1,24/0,0,0,0,0,1,22/A"
pytestmark = pytest.mark.xdist_group("web")


def test_the_requests_play_and_record_a_game(server):
    setup = server.post("setup", {}).json()
    assert [setup["players"][seat] for seat in setup["seats"]] == ["Human", "Greedy (easy)"]
    begin = {"rules": setup["rules"], "first": setup["first"], "names": ["human", "greedy"]}
    first = state = server.post("start", begin).json()["state"]
    moves = []
    while not state["over"]:
        choice = {"name": "greedy"} if state["player"] else {"action": state["legal"][0]}
        move = server.post("move", begin | {"position": state["position"]} | choice).json()
        state = move["state"]
        moves.append(move["action"])
    played = records.GameRecord(
        State.parse(first["position"], setup["rules"]), begin["names"], moves
    )
    line = server.post("record", {"record": played.as_entry()}).json()
    (game,) = records.read(server.record)
    assert (game.players, game.as_line()) == (("human", "greedy"), line["line"])
    assert list(game.states()[-1].board) == state["board"]


@pytest.mark.parametrize("game", ["oware", "awari"])
def test_a_repetition_ends_the_game(server, game):
    expected = reference_oware.Game(Rules(game=game), State.parse(CHASE).board)
    request = {"rules": game, "position": CHASE, "moves": []}
    while not expected.over:
        (action,) = expected.legal()
        expected.play(action)
        move = server.post("move", request | {"action": action}).json()
        assert (move["state"]["over"], tuple(move["state"]["board"])) == (
            expected.over,
            expected.board,
        )
        request["moves"].append(action)
    assert expected.repeated and "position has come back" in move["told"][-1]
    played = records.GameRecord(State.parse(CHASE, game), ("human", "human"), request["moves"])
    assert move["state"]["result"] == played.as_entry()["result"]


def test_only_our_own_page_is_answered(server):
    assert server.post("setup", {}, Origin=server.url).status_code == 200
    for headers in (
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
    ):
        assert server.post("setup", {}, **headers).status_code == 403
    page = httpx.get(server.url, headers={"Host": "evil.example"}, trust_env=False)
    assert page.status_code == 403


def test_scripts_keep_their_type_whatever_the_system_says(server, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")  # As Windows may have it.
    script = httpx.get(f"{server.url}/main.js", trust_env=False)
    assert script.headers["content-type"].startswith("text/javascript")
    assert httpx.get(f"{server.url}/api.py", trust_env=False).status_code == 404


@pytest.mark.parametrize("player", ["python:os.getcwd", "sb3:model.zip", "runs/a", 99, -1])
def test_the_page_can_pick_only_from_the_menu(server, player):
    answer = server.post("move", START | {"name": player})
    assert answer.status_code == 400 and "does not offer" in answer.json()["error"]


def test_bad_requests(server):
    too_long = START | {"action": 0, "moves": [0] * 1001}
    for request in ([], {}, 3, START | {"action": 7}, START | {"rules": {"pits": 99}}, too_long):
        assert server.post("move", request).status_code == 400
    for record in (None, {}, {"format": "mancala-game", "version": 1}):
        assert server.post("open", {"record": record}).status_code == 400
    assert server.post("move", {"position": "4" * 100_000}).status_code == 413


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"players": [{"name": "me"}, None]}, "“players” must be a list of two names"),
        ({"moves": [[0], None]}, "“moves” must be a list of whole numbers"),
        ({"moves": [0, 0, 0]}, "move 3 breaks the rules. Bin 1 is empty."),
        ({"moves": [9]}, "move 1 breaks the rules. A move is a number from 0 to 5."),
        ({"version": None}, "“version” must be a whole number"),
        ({"result": {"scores": [1, 2]}}, "unlike its recorded result"),
        ({"result": {"forfeits": [{"who": 1}]}}, "“forfeits” are damaged"),
    ],
)
def test_a_damaged_record_is_refused_in_words(server, damage, cause):
    entry = records.GameRecord(State.initial(), ("human", "human"), (0,)).as_entry()
    error = server.post("open", {"record": entry | damage}).json()["error"]
    assert cause in error and not re.search(r"[{\[]|None|Error", error)


def test_a_connection_closed_in_mid_request_is_no_error(server, caplog):
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        head = f"POST /api/move HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nContent-Length: 99"
        client.sendall(f"{head}\r\n\r\n{{".encode())
    assert server.post("setup", {}).status_code == 200
    assert not [each for each in caplog.records if each.exc_info]


def test_an_estimate_is_not_called_exact(server):
    huge = {"rules": "pits=8,stones=15", "position": str(State.initial("pits=8,stones=15"))}
    values = server.post("analyse", huge).json()["values"]
    assert [each["exact"] for each in values.values()] == [False] * 8


def test_a_kept_game_opens_though_its_player_has_left_the_menu(server):
    kept = records.GameRecord(State.initial(), ("solver, one second a move", "human"), (0, 1))
    opened = server.post("open", {"record": kept.as_entry()}).json()
    assert (opened["record"]["players"], len(opened["moves"])) == (list(kept.players), 2)


def test_perfect_is_the_real_solver(server):
    rules = Rules(4, 2)
    state = State.initial(rules)
    values = reference.action_values(rules, state.board, 0)
    request = {"rules": str(rules), "position": str(state), "name": "perfect"}
    assert values[server.post("move", request).json()["action"]] == max(values.values())
    refused = server.post("start", {"rules": "oware", "first": 0, "names": ["human", "perfect"]})
    assert "history" in refused.json()["error"]  # It never falls back on an estimate.


def test_an_agent_that_crashes_is_named(server):
    answer = server.post("move", START | {"name": server.BROKEN})
    assert answer.status_code == 400
    assert "Broken: its process ended" in answer.json()["error"]


def test_a_newcomer_begins_at_the_easy_level(mancala, monkeypatch):
    served = []
    monkeypatch.setattr("mancala_agents.play.web.serve", lambda api, port: served.append(api))
    mancala("play", "--web")
    setup = served[0].setup({})
    assert [setup["names"][seat] for seat in setup["seats"]] == ["human", setup["levels"]["Easy"]]
    assert set(setup["levels"].values()) <= set(setup["names"])


def test_the_command_serves_and_ends_searches_that_nobody_waits_for(tmp_path):
    (tmp_path / "slow.py").write_text(Path(__file__).with_name("troublesome_agents.py").read_text())
    (tmp_path / "pretrained-1").symlink_to(FIXTURES / "run-v1-ppo")
    slow, note = "python:slow.Slow:note=pid", tmp_path / "pid"
    command = start("play", "pretrained-1", slow, "--web", "--port", 0, cwd=tmp_path)

    def post(call, request):
        return httpx.post(f"{url}/api/{call}", json=request, timeout=120, trust_env=False)

    def thinker():
        pid = int(wait_for(lambda: note.exists() and note.read_text()))
        note.unlink()
        return pid

    def has_ended(pid):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True

    try:
        url, port = re.search(r"http://127\.0\.0\.1:(\d+)", command.stdout.readline()).group(0, 1)
        setup = post("setup", {}).json()
        names = [setup["names"][seat] for seat in setup["seats"]]
        started = post("start", {"rules": setup["rules"], "first": 0, "names": names})
        assert started.json()["names"] == ["human", "pretrained-1"]
        body = json.dumps(START | {"name": slow})
        with socket.create_connection(("127.0.0.1", int(port))) as client:
            head = (
                f"POST /api/move HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Length: {len(body)}"
            )
            client.sendall(f"{head}\r\n\r\n{body}".encode())
            pid = thinker()
            assert post("move", START | {"name": "greedy"}).status_code == 200
        wait_for(lambda: has_ended(pid))
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(post, "move", START | {"name": slow})
            pid = thinker()
            command.send_signal(signal.SIGINT)
        assert waiting.result().status_code == 503
        assert (command.communicate(timeout=60)[1], command.returncode) == ("", 0)
        assert has_ended(pid)
    finally:
        command.kill()
