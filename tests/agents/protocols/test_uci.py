"""`mancala engine --protocol uci`, as a host sees it."""

import io
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support import start

CAPTURE = "position fen 0-0-0-0-1-1-1-0-3-1-0-0-20-21-S"
WITNESS = """
import witness
class Mine:
    def begin(self, start, seat):
        witness.told.append("begin")
    def choose(self, turn):
        witness.told.append((turn.moves, turn.seconds))
        witness.may_answer.wait()
        return turn.state.legal_actions()[-1]
    def close(self):
        witness.told.append("close")
"""


@pytest.fixture
def witness(mancala, monkeypatch):
    Path("mine.py").write_text(WITNESS)
    module = type(sys)("witness")
    module.told, module.may_answer = [], threading.Event()
    module.may_answer.set()
    monkeypatch.setitem(sys.modules, "witness", module)
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setattr("mancala_training.cli.uci_session.PATIENCE_SECONDS", 120)
    return module


@pytest.fixture
def talk(mancala, monkeypatch, witness):
    def answers(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("\r\n".join(lines)))
        output = mancala("engine", "mine.py", "--protocol", "uci").splitlines()
        assert all(output)
        return [line for line in output if not line.startswith(("info", "id"))]

    return answers


def test_a_player_keeps_its_game_across_a_capture_and_is_told_its_time(talk, witness):
    after = "position fen 0-0-0-0-1-0-0-0-3-1-0-0-22-21-N moves c"
    clock = "go wtime 9000 btime 1 winc 100 binc 0 movestogo 10"
    lines = "uci", "", "what isready", CAPTURE, "go depth 4 movetime 250", after, clock
    answers = talk(*lines, "go", "ucinewgame", "setoption name go value 1", "go")
    assert answers == ["uciok", "readyok", "bestmove F", *["bestmove E"] * 3]
    again = ["begin", ((2,), None)]
    assert witness.told == ["begin", ((), 0.25), ((5, 2), 1.0), *again, *again, "close"]


def test_pondering_and_an_endless_search_answer_only_when_told(talk, witness):
    lines = ["position startpos moves F", "go ponder", "isready", "stop", "stop"]
    lines += ["position startpos moves Fa", "go ponder movetime 1", "isready", "ponderhit"]
    lines += ["position startpos", "go infinite", "isready", "stop", "quit", "go"]
    assert talk(*lines) == [
        *("readyok", "bestmove a"),
        *("readyok", "bestmove E"),
        *("readyok", "bestmove F"),
    ]
    assert witness.told == ["begin", ((5, 0), 0.001), "begin", ((), None), "close"]


@pytest.mark.parametrize(
    "position", ["fen 0-0-0-0-1-1-1-0-1-0-0-0-25-19-S", "fen 4-4", "fen", "startpos moves FF", ""]
)
def test_a_finished_or_unreadable_game_has_no_move(talk, position):
    assert talk(f"position {position}", "go") == ["bestmove 0000"]


def test_stop_is_answered_though_the_agent_thinks_on(talk, witness, monkeypatch):
    monkeypatch.setattr("mancala_training.cli.uci_session.PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr("mancala_training.cli.uci_session._SECONDS_TO_CLOSE", 0.1)
    witness.may_answer.clear()
    assert talk(CAPTURE, "go infinite", "stop", "quit") == ["bestmove E"]
    witness.may_answer.set()


def test_the_handshake_needs_nothing_heavy(tmp_path):
    (tmp_path / "numpy.py").write_text("import time; time.sleep(999)")
    options = {"stdin": subprocess.PIPE, "cwd": tmp_path}
    with start("engine", "--protocol", "uci", **options) as engine:
        try:
            assert engine.communicate("uci\nquit\n", 30)[0].splitlines()[2:] == ["uciok"]
        finally:
            engine.kill()


@pytest.mark.slow
def test_a_bad_agent_ends_the_command_while_the_host_waits():
    with start("engine", "nobody", "--protocol", "uci", stdin=subprocess.PIPE) as engine:
        assert engine.wait(120) == 2
        assert "unknown agent 'nobody'" in engine.stderr.read()
