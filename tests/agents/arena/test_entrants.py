"""A file that works for its author also works for the organiser."""

import os
import signal
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

from mancala_agents import evaluate, exploit, make_agent, tournament
from mancala_agents.arena import programs
from mancala_agents.players import specs
from mancala_agents.storage import records
from mancala_env import Rules
from support import python, start, wait_for

SMALL = {"rules": "pits=3,stones=2", "games": 4}


@pytest.fixture(autouse=True)
def _own_imports(mancala, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    yield
    sys.modules.pop("model", None)


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(textwrap.dedent(text))
    return path


def picking(pick, before=""):
    move = f"        return turn.state.legal_actions()[{pick}]\n"
    return f"{before}\nclass Mine:\n    def choose(self, turn):\n{move}"


def assert_picks(name, pick):
    """In the games of g.jsonl."""
    games = [game for game in records.read(Path("g.jsonl")) if name in game.players]
    assert games
    for game in games:
        assert not game.forfeits
        for state, action in zip(game.states(), game.moves, strict=False):
            if game.players[state.player] == name:
                assert action == state.legal_actions()[pick]


@pytest.mark.parametrize(
    ("parameters", "options", "expected"),
    [
        ("", "", {}),
        ("depth=3", "", {"depth": 3}),
        ("seed=None", "", {"seed": None}),
        ("depth", ":depth=2", {"depth": 2}),
        ("game, depth=3", ":depth=2", {"game": Rules(), "depth": 2}),
        ("rules=None", "", {"rules": Rules()}),
        ("depth=3, *, rules", "", {"depth": 3, "rules": Rules()}),
    ],
)
def test_a_class_gets_the_rules_only_if_it_asks_for_them(parameters, options, expected):
    source = f"""
    class Mine:
        def __init__(self, {parameters}):
            self.given = dict(locals())
        def choose(self, turn): ...
    """
    agent = make_agent(write("mine.py", source) + options)
    assert agent.given == expected | {"self": agent}


def test_an_entrant_finds_the_files_beside_it_from_any_folder():
    early = write("a/agent.py", picking("AT", "AT = int(open('weights.txt').read())"))
    late = write("b/agent.py", picking("int(open('weights.txt').read())"))
    for folder, pick in (("a", -1), ("b", -1), (".", 0)):
        write(f"{folder}/weights.txt", str(pick))
    home = Path.cwd()
    tournament([early, late], record="g.jsonl", **SMALL)
    evaluate(late, early, record="g.jsonl", grade=False, **SMALL)
    assert_picks(early, -1)
    assert_picks(late, -1)
    exploit(late, rules="pits=2,stones=1", queries=9)
    assert Path.cwd() == home


def test_a_file_in_an_option_is_found_from_where_it_was_typed():
    source = picking(0) + "    def __init__(self, file): self.text = open(file).read()"
    write("a/agent.py", source)
    write("mine.txt", "here")
    assert make_agent("a/agent.py:file=mine.txt").text == "here"


@pytest.mark.parametrize("order", [1, -1])
def test_namesake_modules_of_a_file_and_of_a_module_stay_apart(order):
    write("model.py", picking(0, "PICK = 0"))
    write("a/model.py", "PICK = -1")
    file = write("a/agent.py", picking("model.PICK", "import model"))
    made = {spec: make_agent(spec, SMALL["rules"]) for spec in [file, "python:model.Mine"][::order]}
    tournament(made, record="g.jsonl", **SMALL)
    assert_picks(file, -1)
    assert_picks("python:model.Mine", 0)


@pytest.mark.slow
def test_a_forked_entrant_does_not_inherit_the_module_of_a_network(monkeypatch):
    import torch

    monkeypatch.setenv("MANCALA_THREADS", "1")
    write("model.py", "import torch\nPICK = 0\ndef make(rules): return torch.nn.Linear(8, 3)")
    torch.save(torch.nn.Linear(8, 3).state_dict(), "net.pt")
    write("a/model.py", "PICK = -1")
    file = write("a/agent.py", picking("model.PICK", "import model"))
    tournament(["net.pt:network=model.make", file], record="g.jsonl", **SMALL)
    assert_picks(file, -1)


def test_printing_cannot_fail_whatever_the_console_is(monkeypatch):
    """A Windows console's stream fails once its descriptor is replaced, as this one does."""
    console = """
    import os, sys
    class Console:
        def write(self, text):
            if os.path.samestat(os.fstat(2), os.stat(os.devnull)):
                raise OSError("the handle is invalid")
        def flush(self): ...
    sys.stderr = Console()
    """
    write("site/sitecustomize.py", console)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    loud = write("loud.py", picking(0, "import sys; print('\\u265f'); print(1, file=sys.stderr)"))
    tournament([loud, "random"], record="g.jsonl", **SMALL)
    assert_picks(loud, 0)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\Users\O'Neil\e.exe -x", [r"C:\Users\O'Neil\e.exe", "-x"]),
        (r'"C:\O' + "'" + r'Neil 2\e.exe" --to="a b"', [r"C:\O'Neil 2\e.exe", "--to=a b"]),
        (r"'C:\My Games\e.exe' \\host\book", [r"C:\My Games\e.exe", r"\\host\book"]),
    ],
)
def test_a_windows_command_keeps_its_backslashes_and_apostrophes(monkeypatch, command, words):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        found = programs.words_of(command)
    assert found == words


def test_a_program_that_exists_needs_no_quotes_and_an_option_may_name_a_drive():
    path = write("o'neil 2/engine", "")
    assert programs.words_of(path) == [path]
    assert specs.read(r"uci:engine:Book=C:\book.bin").options == {"Book": r"C:\book.bin"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_forked_worker_leads_its_group_before_anything_is_tied_to_it():
    code = """
    import os, time
    from mancala_agents.arena import workers
    setsid = os.setsid
    os.setsid = lambda: (time.sleep(0.3), setsid())
    fork = workers._Fork(os.pipe()[0])
    print(os.getpgid(fork.pid) == fork.pid)
    os.kill(fork.pid, 9)
    """
    assert python(textwrap.dedent(code)) == "True"


@pytest.mark.slow
def test_time_while_the_command_is_suspended_is_on_nobodys_clock():
    wait = "import os, time\ndef wait():\n    open('thinking', 'w')\n    time.sleep(0.2)"
    file = write("mine.py", picking("wait() or 0", wait))
    options = "--games", 2, "--rules", "pits=2,stones=1", "--no-grade", "--record", "g.jsonl"
    process = start("evaluate", file, "--against", "random", "--move-seconds", 2, *options)
    wait_for(Path("thinking").exists)
    everyone = [process, *psutil.Process(process.pid).children(recursive=True)]
    for each in everyone:
        os.kill(each.pid, signal.SIGSTOP)
    time.sleep(3)
    for each in everyone:
        os.kill(each.pid, signal.SIGCONT)
    process.communicate()
    assert_picks(file, 0)
