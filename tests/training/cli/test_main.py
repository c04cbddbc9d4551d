import io
import shlex
import shutil
import sys

import pytest

from mancala_agents.terminal.printing import command_line
from mancala_training.cli import main
from support import FIXTURES

QUICK = "--games", "2", "--no-grade"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("at_import", "open('nowhere')"),
        ("at_start", "def Mine(rules):\n    open('nowhere')"),
        ("in_play", "class Mine:\n def __init__(s, r): ...\n def act(*_):\n  open('nowhere')"),
    ],
)
def test_a_fault_in_a_users_agent_shows_its_line(mancala, tmp_path, monkeypatch, name, code):
    (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.setattr("sys.path", list(sys.path))
    message = mancala.refusal("evaluate", f"python:{name}.Mine", *QUICK)
    assert f'{name}.py", line {len(code.splitlines())}' in message
    assert "raised FileNotFoundError" in message.splitlines()[-1]


@pytest.mark.parametrize(
    "spec", ["python:nowhere.Mine", "python:builtins.str", "python:x", "gredy"]
)
def test_a_mistyped_spec_shows_no_traceback(mancala, spec):
    assert len(mancala.refusal("evaluate", spec).splitlines()) == 1


@pytest.mark.parametrize("command", [["evaluate", "greedy"], ["tournament", "greedy", "random"]])
def test_the_reports_path_is_printed_but_not_into_json(mancala, command):
    assert "Report: r.html" in mancala(*command, *QUICK, "--report", "r.html")
    assert mancala.json(*command, *QUICK, "--report", "r.html")["matches"]
    assert "Report: r.html" in mancala.err


def test_output_that_is_not_utf_8_takes_any_name(tmp_path, monkeypatch):
    run = shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path / "é実験")
    monkeypatch.setattr("sys.stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit) as stop:
        main(["tournament", str(run), "greedy", *QUICK])
    out.seek(0)
    assert stop.value.code == 0
    assert "é\\u5b9f\\u9a13" in out.read()


def test_commands_are_quoted_for_their_platform():
    words = "mancala", "runs\\a-1", "my runs\\", "a,b&c", "it's"
    assert shlex.split(command_line(*words, platform="linux")) == list(words)
    expected = 'mancala runs\\a-1 "my runs\\\\" "a,b&c" "it\'s"'
    assert command_line(*words, platform="win32") == expected
