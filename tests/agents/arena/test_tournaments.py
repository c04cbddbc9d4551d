"""Whatever entrants do, a tournament ends in a fair table."""

import json
import re
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from mancala_agents import evaluate, tournament
from mancala_agents.storage import records
from support import ROOT, start, wait_for

SMALL = "--rules", "pits=3,stones=2", "--games", 4
PLAYER = """
import os, subprocess, sys, time
{imports}
class Mine:
    def __init__(self, rules):
        self.rules = rules
    def choose(self, turn):
        {move}
        return turn.state.legal_actions()[{pick}]
"""


def entrant(path, move="pass", imports="", pick=0):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(PLAYER.format(move=move, imports=imports, pick=pick))
    return path


@pytest.fixture(autouse=True)
def _own_path(mancala, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))


def test_every_kind_of_entrant_gets_its_due(mancala):
    kinds = {
        entrant("looping.py", "while True: pass"): "late",
        entrant("exiting.py", "sys.exit()"): "error",
        entrant("crashing.py", "os._exit(0)"): "error",
        entrant("raising.py", "{}['<b>']"): "error",
        entrant("cheating.py", "return 7"): "illegal",
        entrant("unloadable.py", imports="import nothing_of_the_kind"): "error",
        entrant("printing.py", "print('x' * 99_999); os.write(2, b'y' * 99_999)"): None,
    }
    options = "--move-seconds", 0.4, "--record", "g.jsonl", "--report", "r.html"
    result = mancala.json("tournament", *kinds, *SMALL[:-1], 2, *options)
    standings = {each["agent"]: each for each in result["standings"]}
    games = records.read(Path("g.jsonl"))
    assert len(games) == 8 * 7
    assert set(list(standings)[:2]) == {"printing.py", "random"}
    for name, kind in kinds.items():
        lost = [f for game in games for f in game.forfeits if game.players[f.seat] == name]
        assert {each.kind for each in lost} == {kind} - {None}
        assert standings[name]["faults"] == {"error": 0, "illegal": 0, "late": 0} | (
            {kind: len(lost)} if kind else {}
        )
    assert standings["unloadable.py"]["faults"]["error"] == 14
    (fault,) = standings["raising.py"]["first_faults"]
    assert 'raising.py", line' in fault["traceback"]
    page = Path("r.html").read_text()
    assert result["move_seconds"] == 0.4 and "0.4 seconds a move" in page
    (note,) = [each for each in result["notes"] if "raising.py" in each]
    assert all((name in note) == bool(kind) for name, kind in kinds.items())
    assert 'data-label="faults"><span>14<' in page
    assert "nothing_of_the_kind" in page and "KeyError: &#39;&lt;b&gt;" in page
    endings = {json.loads(line)["ending"] for line in Path("g.jsonl").read_text().splitlines()}
    assert endings == {"rules", "late", "error", "illegal"}


def test_namesakes_stay_apart_and_only_changed_entrants_play_again(mancala):
    for folder, pick in (("a", 0), ("b", -1)):
        entrant(f"{folder}/agent.py", "import helper", pick="helper.PICK")
        Path(folder, "helper.py").write_text(f"PICK = {pick}")
    entrant("a/agent.py", imports="import helper", pick="helper.PICK")
    command = "tournament", "a/agent.py", "b/agent.py", *SMALL, "--record", "g.jsonl"
    first = mancala.json(*command)
    for game in records.read(Path("g.jsonl")):
        for state, action in zip(game.states(), game.moves, strict=False):
            pick = {"a/agent.py": 0, "b/agent.py": -1}.get(game.players[state.player])
            assert pick is None or action == state.legal_actions()[pick]
    Path("a/helper.py").write_text("PICK = 0  # Changed.")
    again = mancala.json(*command)
    assert (again["standings"], records.count(Path("g.jsonl"))) == (first["standings"], 12 + 8)
    assert "4 of the games were already" in " ".join(again["notes"])


def test_a_player_starts_afresh_after_a_fault_and_a_loop_ends_with_no_clock(monkeypatch):
    monkeypatch.setattr("mancala_agents.evaluation.tournaments.round_robin.PATIENCE_SECONDS", 0.5)
    once = "if not os.path.exists('once'): open('once', 'w'); os.environ['BROKEN'] = '1'"
    entrant("once.py", f"{once}\n        assert 'BROKEN' not in os.environ")
    entrant("asleep.py", "time.sleep(999)")
    result = tournament(["once.py", "asleep.py"], rules="pits=3,stones=3", games=12)
    faults = {each.agent: each.faults for each in result.standings}
    assert faults["once.py"] == {"error": 1, "illegal": 0, "late": 0}
    assert faults["asleep.py"]["late"] >= 23


def test_objects_forfeit_only_the_games_that_they_fail_in():
    class Fussy:
        def act(self, boards, rng):
            assert (boards[:, 0] != 6).all()
            return (boards[:, :6] > 0).argmax(axis=1)

    tournament([Fussy(), "random"], games=20, record="g.jsonl")
    games = records.read(Path("g.jsonl"))
    for game in games:
        end = game.states()[-1]
        assert end.is_over != (end.board[7 * end.player] == 6) == bool(game.forfeits)
    assert 0 < sum(bool(game.forfeits) for game in games) < 20


def test_evaluate_stops_for_an_exception_and_counts_an_illegal_move(mancala):
    assert 'raising.py", line' in mancala.refusal(
        "evaluate", entrant("raising.py", "1 / 0"), *SMALL
    )
    cheat = entrant("cheating.py", "print('Ha.'); return 7")
    result = mancala.json("evaluate", cheat, "--against", "random", "--opening-moves", 1, *SMALL)
    assert (result["matches"][0]["faults"]["illegal"], result["grade"]["illegal"]["value"]) == (
        4,
        1,
    )
    assert result["grade"]["overall"]["outcome_kept"]["value"] == 0
    with pytest.raises(ValueError, match="no file"):
        tournament(["random", "missing.py"])


@pytest.mark.slow
def test_evaluate_keeps_a_clock_and_shows_a_traceback_from_afar(mancala):
    slow = entrant("slow.py", "time.sleep(turn.seconds * (9 if turn.state.player else 0.1))")
    (match,) = evaluate(slow, "greedy", games=2, move_seconds=0.3, grade=False).matches
    assert (match.faults["late"], match.as_b.losses) == (1, 1)
    raising = entrant("raising.py", "1 / 0")
    assert 'raising.py", line' in mancala.refusal(
        "evaluate", "random", "--against", raising, *SMALL
    )


@pytest.mark.slow
def test_ctrl_c_prints_the_table_and_the_same_command_goes_on(mancala):
    files = [entrant(f"{name}.py", "os.path.exists('.hurry') or time.sleep(0.05)") for name in "ab"]
    command = "tournament", *files, "--games", 40, "--rules", "pits=4", "--json"
    process, record = start(*command, "--record", "g.jsonl"), Path("g.jsonl")
    wait_for(lambda: record.exists() and record.stat().st_size)
    process.send_signal(signal.SIGINT)
    so_far = json.loads(process.communicate()[0])
    assert (process.returncode, "Stopped after" in " ".join(so_far["notes"])) == (130, True)
    Path(".hurry").touch()
    resumed, whole = (json.loads(mancala(*command, *more)) for more in (["--record", record], []))
    assert (resumed["standings"], records.count(record)) == (whole["standings"], 120)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["tournament", "evaluate"])
def test_no_child_outlives_a_killed_command(command):
    stuck = "subprocess.Popen(['sleep', '99']); open('stuck', 'w'); 9 ** 9 ** 9"
    others = ["greedy"] * (command == "tournament")
    process = start(command, entrant("stuck.py", stuck), *others, "--move-seconds", 99, *SMALL)
    wait_for(Path("stuck").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()

    def is_gone(child):
        return not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

    wait_for(lambda: all(map(is_gone, children)), 10)
    process.communicate()


@pytest.mark.slow
def test_the_manuals_class(mancala):
    page = (ROOT / "docs/competitions.md").read_text()
    shutil.copytree(ROOT / "examples/entrants", "entrants")
    files = sorted(Path("entrants").glob("*.py"))
    options = re.search(r"^mancala tournament entrants/\*\.py (.*)", page, re.MULTILINE)[1].split()
    standings = mancala.json("tournament", *files, *options)["standings"]
    assert standings[0]["agent"] == "entrants/planner.py"
    assert [each["agent"] for each in standings if each["first_faults"]] == ["entrants/careless.py"]
    assert "illegal action" in Path("table.html").read_text()
