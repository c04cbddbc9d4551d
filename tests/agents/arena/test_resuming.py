"""After any change to what an entrant reads, a tournament's table is that of a fresh record."""

import json
import shlex
import shutil
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from mancala_agents import make_agent, tournament
from mancala_agents.network import checkpoint
from mancala_agents.storage import records
from support import FIXTURES, ROOT, python

RUN = FIXTURES / "run-v1-alphazero"
SMALL = {"rules": "pits=3,stones=2", "games": 10}
PLAYER = """
import os, subprocess
{before}
class Mine:
    def __init__(self, file=None):
        self.file = file
    def choose(self, turn):
        return turn.state.legal_actions()[int({pick})]
"""


@pytest.fixture(autouse=True)
def _own_path(mancala, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setenv("MANCALA_THREADS", "1")  # Each worker takes a second to start.


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Path(path).write_text(text)
    return path


def entrant(path, pick, before=""):
    return write(path, PLAYER.format(pick=pick, before=before))


def table(result):
    """Without the times."""
    matches = [(each.score, each.margin, each.as_a, each.faults) for each in result.matches]
    return result.standings, matches


def reused(result):
    counts = [note.split()[0] for note in result.notes if "were already in" in note]
    return sum(int(count.replace(",", "")) for count in counts)


def picks(name):
    """Whether, in the latest match, it always made its first legal move, or always its last."""
    games = [game for game in records.read(Path("g.jsonl")) if name in game.players][-10:]
    turns = [
        (state.legal_actions(), action)
        for game in games
        for state, action in zip(game.states(), game.moves, strict=False)
        if game.players[state.player] == name
    ]
    return [at for at in (0, -1) if all(legal[at] == action for legal, action in turns)]


def test_files_in_its_folder_count_however_and_whenever_it_reads_them():
    early = entrant("a/agent.py", "AT", "AT = open('data/weights.txt').read()")
    maybe = entrant("b/agent.py", "-os.path.exists('weights.txt')")
    same = entrant("c/agent.py", "np.loadtxt('weights.txt')", "import numpy as np")
    write("a/data/weights.txt", "0")
    write("c/weights.txt", "0")
    tournament([early, maybe, same], record="g.jsonl", **SMALL)
    write("a/data/weights.txt", "-1")
    write("b/weights.txt", "")
    again = tournament([early, maybe, same], record="g.jsonl", **SMALL)
    assert (picks(early), picks(maybe), reused(again)) == ([-1], [-1], 10)
    assert "50 earlier games" in " ".join(again.notes)


def test_in_a_shared_folder_only_the_changed_entrant_and_its_importer_play_again():
    files = [entrant("a.py", 0, "AT = 0"), entrant("b.py", "a.AT", "import a"), entrant("c.py", 0)]
    tournament(files, record="g.jsonl", report="r.html", **SMALL)
    entrant("a.py", 0, "AT = -1")
    again = tournament(files, record="g.jsonl", report="r.html", **SMALL)
    assert (picks("b.py"), reused(again)) == ([-1], 10)


@pytest.mark.parametrize(
    ("pick", "before", "why"),
    [
        ("open(self.file).read()", "", "w.txt"),
        pytest.param("AT", "AT = open('../w.txt').read()", "w.txt", marks=pytest.mark.slow),
        pytest.param(
            "subprocess.check_output(['cat', self.file])", "", "program", marks=pytest.mark.slow
        ),
        pytest.param("os.environ['PICK']", "", "environ", marks=pytest.mark.slow),
        pytest.param(
            "open(self.file).read()", "import safetensors", "safetensors", marks=pytest.mark.slow
        ),
    ],
)
def test_an_entrant_that_reaches_outside_its_folder_always_plays_again(
    monkeypatch, pick, before, why
):
    spec = entrant("a/agent.py", pick, before) + ":file=w.txt"
    for value in (0, -1):
        write("w.txt", str(value))
        monkeypatch.setenv("PICK", str(value))
        result = tournament([spec, "random"], record="g.jsonl", **SMALL)
        assert (picks(spec), reused(result)) == ([value], 0)
        assert any("cannot be reused" in note and why in note for note in result.notes)


@pytest.mark.slow
def test_a_program_always_plays_again():
    engine = shlex.join([sys.executable, str(Path(__file__).with_name("mock_programs.py"))])
    write("next", "A")
    spec = "uci:sh -c " + shlex.quote(f"exec {engine} uci cheats")
    for _ in range(2):
        result = tournament([spec, "random"], games=2, record="g.jsonl")
        assert (reused(result), "cannot be reused" in " ".join(result.notes)) == (0, True)


def test_games_of_a_file_that_was_replaced_meanwhile_are_not_kept_under_the_old_key():
    replacing = "open('w.txt', 'w').write('-1') and AT"
    file = entrant("a/agent.py", replacing, "AT = open('w.txt').read()")
    write("a/w.txt", "0")
    first = tournament([file, "random"], record="g.jsonl", **SMALL)
    assert "changed while" in " ".join(first.notes)
    write("a/w.txt", "0")
    assert reused(tournament([file, "random"], record="g.jsonl", **SMALL)) == 0


def negated(path):
    found = checkpoint.load(path)
    weights = found.network.weights
    changed = weights | {name: -array for name, array in weights.items() if "policy" in name}
    replace(found, network=type(found.network)(found.network.architecture, changed)).save(path)


@pytest.mark.slow
def test_a_checkpoint_that_is_replaced_meanwhile_plays_on_as_it_was():
    class Saboteur:
        """It is unpickled in its own process, after all agents are read."""

        def __reduce__(self):
            return eval, ("__import__('shutil').copy('new', 'net.safetensors') and make", scope)

    scope = {"make": make_agent("greedy", SMALL["rules"])}
    Saboteur.act = None
    shutil.copy(RUN / "best.safetensors", "net.safetensors")
    shutil.copy("net.safetensors", "new")
    negated(Path("new"))
    expected = tournament(["net.safetensors", "random"], move_seconds=9, **SMALL)
    result = tournament([Saboteur(), "net.safetensors"], move_seconds=9, **SMALL)
    assert result.matches[-1].margin == expected.matches[0].margin


def test_a_new_checkpoint_plays_again_and_an_object_always_does():
    shutil.copytree(RUN, "run")
    agents = ["run", "greedy", make_agent("heuristic", SMALL["rules"])]
    first = tournament(agents, record="g.jsonl", **SMALL)
    again = tournament(agents, record="g.jsonl", **SMALL)
    assert (table(again), reused(again)) == (table(first), 30)
    assert "HeuristicAgent cannot be reused" in " ".join(again.notes)
    negated(Path("run/best.safetensors"))
    changed = tournament(agents, record="g.jsonl", **SMALL)
    assert (table(changed), reused(changed)) == (table(tournament(agents, **SMALL)), 10)


def test_other_shipped_weights_or_code_of_ours_reuse_nothing(monkeypatch, tmp_path):
    write("package/weights/pretrained.safetensors", "old")
    monkeypatch.setattr("mancala_agents.user_code.installed.OUR_FOLDERS", [tmp_path / "package"])
    counts = []
    for weights in ("old", "old", "new"):
        write("package/weights/pretrained.safetensors", weights)
        counts.append(reused(tournament(["greedy", "random"], record="g.jsonl", **SMALL)))
    assert counts == [0, 10, 0]


def test_a_game_that_was_edited_by_hand_is_played_again():
    first = tournament(["greedy", "random"], record="g.jsonl", **SMALL)
    entries = list(map(json.loads, Path("g.jsonl").read_text().splitlines()))
    entries[0]["result"]["scores"] = [0, 99]
    write("g.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries))
    again = tournament(["greedy", "random"], record="g.jsonl", **SMALL)
    assert (table(again), reused(again)) == (table(first), 0)


def test_the_games_of_a_whole_record_give_the_same_table_with_no_move_replayed(monkeypatch):
    options = {"rules": "pits=2,stones=2,sow_store=false", "games": 6, "record": "g.jsonl"}
    first = tournament(["greedy", "heuristic"], **options)
    monkeypatch.delattr(records.GameRecord, "states")
    again = tournament(["greedy", "heuristic"], **options)
    assert (again.standings, again.matches) == (first.standings, first.matches)


@pytest.mark.slow
def test_an_edited_game_is_played_afresh():
    code = """
    import toll
    from mancala_agents import tournament
    result = tournament(["greedy", "random"], rules="toll", games=10, record="g.jsonl")
    print("were already" in " ".join(result.notes))
    """
    source = (ROOT / "examples/toll.py").read_text()
    edited = source.replace("min(rules.toll, stones)", "min(rules.toll + 1, stones)")
    assert edited != source
    found = []
    for text in (source, source, edited):
        write("toll.py", text)
        found.append(python(textwrap.dedent(code)))
    assert found == ["False", "True", "False"]
