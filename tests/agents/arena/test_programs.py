"""Other programs as agents."""

import re
import shlex
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import reference
import reference_oware
from mancala_agents import evaluate, make_agent, tournament
from mancala_agents.storage import records
from mancala_env import Rules, State
from mancala_env.agent import Mover
from support import MANCALA

OWARE, KALAH = Rules(game="oware"), Rules(7, 7, empty_capture=False)
pytestmark = [pytest.mark.usefixtures("mancala"), pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture(autouse=True)
def _quick_judge(monkeypatch):
    """It opens with pit 3, and swaps only after pit 1."""
    monkeypatch.setattr(
        "mancala_agents.arena.swap_rule._worth", lambda s: s.board.index(0) * 2 - 3.5
    )


def mock(protocol, habit):
    script = Path(__file__).with_name("mock_programs.py")
    return f"{protocol}:{shlex.join([sys.executable, '-S', str(script), protocol, habit])}"


def logs(habit):
    """What each of its processes heard. On a busy machine it may be killed before the farewell."""
    texts = (path.read_text() for path in sorted(Path().glob(f"*.{habit}.log")))
    return [re.sub(r"\n(quit|END)\n$", "", text).splitlines() for text in texts]


def test_an_engine_is_told_its_side_its_time_and_the_moves_since_the_last_capture():
    spec, rng = mock("uci", "plays"), np.random.default_rng(0)
    mover = Mover(make_agent(f"{spec}:seconds=25,hash=8"), "it")
    game, moves, told = reference_oware.Game(OWARE), [], []
    base, since = "startpos", ""
    while not game.over:
        action, stores = int(rng.choice(game.legal())), game.board[6::7]
        letter = ("ABCDEF", "abcdef")[game.player][action]
        if game.player:
            Path("next").write_text(letter)
            assert mover.choose(State.initial(OWARE), moves, rng) == action
            told += [f"position {base}" + f" moves {since}" * bool(since), "go movetime 25000"]
        game.play(action)
        moves, since = [*moves, action], since + letter
        if game.board[6::7] != stores:
            counts = *game.board[:6], *game.board[7:13], *game.board[6::7], "SN"[game.player]
            base, since = "fen " + "-".join(map(str, counts)), ""
    Path("next").write_text("C")
    assert mover.choose(State.initial(OWARE), (), rng, 20) == 2
    mover.close()
    first, second = logs("plays")
    hello = ["uci", "setoption name Hash value 8", "setoption name EngineTurn value north"]
    assert first == [*hello, "ucinewgame", "isready", *told]
    assert second[2].endswith("south") and second[-1] == "go movetime 16000"


@pytest.mark.parametrize("habit", ["plays", "swaps"])
def test_a_manchester_program_hears_what_a_referee_would_say(habit):
    result = evaluate(mock("manchester", habit), "random", games=2, record="g.jsonl")
    assert result.openings == "the start, with the swap rule"
    assert "Not graded: manchester:" in result.notes[0]
    games = records.read(Path("g.jsonl"))
    for game, heard, first in zip(games, logs(habit), (0, 2), strict=True):
        opens, seat = first == 0, 1 - game.players.index("random")
        assert seat == (opens or habit == "plays")  # Our judge swaps after its pit 1.
        board, player, due = State.initial(KALAH).board, 0, ["START;" + ("North", "South")[opens]]
        for at, action in enumerate((first, *game.moves)):
            board, player = reference.play(KALAH, board, player, action)
            player, text = player if at else 1, ",".join(map(str, board[8:] + board[:8]))
            is_ours = player == seat if at else not opens
            due.append(f"CHANGE;{action + 1};{text};{'YOU' if is_ours else 'OPP'}")
            due += [f"CHANGE;SWAP;{text};YOU"] * (opens and not at)
        last_asked = max(at for at, line in enumerate(due[:-1]) if line.endswith("YOU"))
        assert heard == due[: last_asked + 1]
        assert (board, game.forfeits) == (game.states()[-1].board, ())


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["uci", "manchester"])
def test_programs_that_misbehave_forfeit(protocol):
    Path("next").write_text("A")
    kinds = {"dies": "error", "babbles": "error", "cheats": "illegal", "hangs": "late"}
    entrants = {habit: mock(protocol, habit) for habit in kinds} | {"absent": f"{protocol}:./x"}
    best, *others = tournament(entrants, games=2, move_seconds=1).standings
    assert (best.agent, best.first_faults, len(others)) == ("random", [], 5)
    for each in others:
        (fault,) = each.first_faults
        assert fault.kind == kinds.get(each.agent, "error") and len(fault.message) < 400
        assert fault.traceback == "Out of memory." * (each.agent == "dies")


def test_a_flood_of_errors_stalls_nothing():
    (match,) = evaluate(mock("manchester", "floods"), "random", games=2, grade=False).matches
    assert not any(match.faults.values())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate uci:x --rules kalah", "plays only game=oware"),
        ("tournament uci:x manchester:x", "plays only pits=7"),
        ("evaluate uci:", "needs its command"),
        ("evaluate uci:'x", "No closing quotation"),
        ("evaluate uci:x:seconds=0", "above 0"),
        ("evaluate manchester:x --starts s.txt", "cannot begin from given starts"),
        ("evaluate manchester:x --exploit", "cannot be exploited"),
        ("exploit manchester:x", "only whole games"),
        ("dataset --agent manchester:x --out d.npz", "only whole games"),
        ("play manchester:x", "only whole games"),
    ],
)
def test_what_a_protocol_cannot_do_is_said_before_any_game(mancala, command, cause):
    Path("s.txt").write_text(str(State.initial(KALAH)))
    assert cause in mancala.refusal(*command.split())


def test_a_manchester_program_is_no_opponent_for_an_environment():
    with pytest.raises(ValueError, match="only whole games"):
        gymnasium.make("mancala_env:Mancala-v0", opponent=make_agent("manchester:x"))


@pytest.mark.slow
def test_a_slip_in_an_option_is_named(mancala):
    assert "Did you mean 'seconds'" in mancala.refusal("play", f"{mock('uci', 'plays')}:second=1")


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["uci", "manchester"])
def test_our_own_engine_enters_a_tournament(protocol):
    spec = f"{protocol}:{shlex.join(MANCALA)} engine alphabeta:depth=4 --protocol {protocol}"
    result = tournament([spec, "random"], games=2, move_seconds=5, record="g.jsonl")
    assert [(each.agent, each.first_faults) for each in result.standings] == [
        (spec, []),
        ("random", []),
    ]
    assert all(game.states()[-1].is_over for game in records.read(Path("g.jsonl")))
