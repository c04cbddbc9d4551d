import copy
import pickle
from dataclasses import replace

import pytest

import reference
from mancala_agents import Solver, load_positions
from mancala_agents.solver import endgame
from mancala_agents.storage.positions import PositionSet
from mancala_env import BatchEnv, Rules, State, register_game
from mancala_env.game import catalogue
from mancala_env.game.kalah import KALAH
from mancala_env.game.rules import in_words, source_digest
from support import ROOT, python

TOLL = (ROOT / "examples/toll.py").read_text()
EDITED = TOLL.replace("min(rules.toll, stones)", "min(rules.toll + EXTRA, stones)")


def as_in_a_notebook(source, **names):
    exec(source, names := {"__name__": "a_notebook"} | names)
    return names


def test_a_game_has_its_own_options_and_board():
    as_in_a_notebook(TOLL)
    rules = Rules.parse("toll,toll=2")
    assert (rules.pits, rules.stones, rules.toll, rules.empty_capture) == (4, 3, 2, None)
    assert str(replace(rules, stones=5)) == "game=toll,pits=4,stones=5,toll=2"
    assert rules == Rules(game="toll", toll=2) == copy.deepcopy(rules) != Rules.parse("toll")
    assert State.initial(rules).play(0).board == (0, 4, 3, 3, 2, 3, 3, 3, 3, 0)
    assert "toll, with toll=2" in " ".join(in_words(rules))
    for text, cause in [("toll,toll=3", "must be 1 or 2"), ("toll=2", "not an option of kalah")]:
        with pytest.raises(ValueError, match=cause):
            Rules.parse(text)


def test_rules_are_written_and_pickled_as_in_the_first_release():
    rules = Rules(4, 3, False, None, "finisher", None, None, "kalah")
    assert rules == replace(Rules(4, 3, leftovers="finisher"), empty_capture=False)
    assert str(rules) == "pits=4,stones=3,empty_capture=false,leftovers=finisher"
    released = (
        b"ccopy_reg\n_reconstructor\n(cmancala_env.game.rules\nRules\nc__builtin__\nobject\nNtR(d"
        b"Vpits\nI4\nsVstones\nI3\nsVempty_capture\nNsVleftovers\nNsVgame\nVoware\nsb."
    )
    assert pickle.loads(released) == Rules(4, 3, game="oware")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "oware"}, "own games"),
        ({"name": "My Game"}, "needs a name"),
        ({"options": {"pits": (1, 2)}}, "cannot be called"),
        ({"options": {"speed": ("Fast", "slow")}}, "lower-case"),
        ({"pits": 13}, "pits must be"),
    ],
)
def test_a_bad_definition_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        register_game(replace(KALAH, **{"name": "mine"} | change))


def test_a_game_is_as_it_was_when_it_was_registered():
    names = as_in_a_notebook(EDITED, EXTRA=0)
    before, names["EXTRA"] = Rules.parse("toll"), 1
    register_game(names["TOLL"])
    after = Rules.parse("toll")
    assert [State.initial(each).play(0).scores for each in (before, after)] == [(1, 0), (2, 0)]
    assert before != after
    assert endgame.level_name(before, 9) != endgame.level_name(after, 9)
    as_in_a_notebook("# Only a comment.\n" + EDITED, EXTRA=1)
    assert source_digest(Rules.parse("toll")) == source_digest(after)


def test_positions_solved_before_an_edit_are_refused(tmp_path):
    as_in_a_notebook(EDITED, EXTRA=0)
    solved = {"board": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0], "values": [0, None, None, None]}
    PositionSet("mine", Rules.parse("toll"), [solved]).save(tmp_path / "mine")
    as_in_a_notebook(TOLL)
    with pytest.warns(UserWarning, match="code of toll has changed"):
        load_positions(tmp_path / "mine")
    as_in_a_notebook(EDITED, EXTRA=1)
    with pytest.raises(ValueError, match="has been edited"):
        load_positions(tmp_path / "mine")


@pytest.mark.slow
def test_an_edited_game_gets_no_stale_values(monkeypatch):
    monkeypatch.setattr(endgame, "SMALL", 8)  # So that small tables are kept in files too.
    found = []
    for source, text in [(EDITED, "toll"), (TOLL, "toll"), (TOLL, "toll,toll=2")]:
        as_in_a_notebook(source, EXTRA=1)
        rules = Rules.parse(f"{text},pits=3")
        solved = load_positions("validation", rules).positions
        found.append((Solver(rules).action_values(State.initial(rules)), solved))
    assert found[0] == found[2] != found[1]


def test_a_game_reaches_a_process_that_cannot_import_it(tmp_path):
    as_in_a_notebook(TOLL)
    (tmp_path / "state").write_bytes(pickle.dumps(State.initial("toll,toll=2")))
    code = f"""
import pickle
from mancala_env import Rules
state = pickle.load(open({str(tmp_path / "state")!r}, "rb"))
print(state.play(0), state.rules == Rules.parse("toll,toll=2"), len(state.rules._edition.game.trace(
    state.rules, state.board, 0)), state.rules._edition.digest)
"""
    digest = Rules.parse("toll")._edition.digest
    assert python(code) == f"0,4,3,3,2/3,3,3,3,0/B True 4 {digest}"


def test_an_installed_package_offers_its_game(tmp_path, monkeypatch):
    (tmp_path / "offered.py").write_text(TOLL.replace("register_game(TOLL)", ""))
    (about := tmp_path / "offered-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: offered\nVersion: 1\n")
    points = "[mancala_env.games]\nbroken = no_such_module:GAME\ntoll = offered:TOLL\n"
    (about / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(catalogue, "_tried", set())
    with pytest.warns(UserWarning, match="cannot load the game no_such_module"):
        assert str(Rules.parse("toll")) == "game=toll,pits=4,stones=3"


def test_each_variant_has_its_own_words():
    variants = [
        Rules(ends=ends, **each) for each in reference.SOLVABLE for ends in KALAH.options["ends"]
    ]
    others = "sow_store=no", "oware", "awari", "avalanche", "congkak", "congkak,empty_capture=no"
    everything = [*variants, *map(Rules.parse, others)]
    assert len({tuple(in_words(rules)) for rules in everything}) == len(everything)


@pytest.mark.parametrize("encoding", ["counts", "planes"])
def test_rules_encode_boards_as_the_environments_do(encoding):
    def seen(kind):
        return BatchEnv(4, rules=rules, random_opening=3, encoding=kind).reset(seed=0).observation

    rules = Rules(3, 2)
    found = rules.encode(seen("counts").astype(int).tolist(), encoding)
    assert (found.dtype, found.tolist()) == (seen(encoding).dtype, seen(encoding).tolist())
    with pytest.raises(ValueError, match="planes count up to 12"):
        rules.encode([[13, 0, 0, 0, 1, 0, 0, 0]], "planes")
