"""Aualé's game records."""

import io
import re
from pathlib import Path

import numpy as np
import pytest

import reference_oware
from mancala_agents.storage import ogn_files, records
from mancala_agents.storage.records import GameRecord
from mancala_env import Rules, State
from support import FIXTURES

OWARE, SAMPLE = Rules(game="oware"), FIXTURES / "games.ogn"
START, ENDING = State.initial(OWARE), State.parse("0,0,0,0,1,1,23/1,0,3,0,0,0,19/A", OWARE)
GAMES = [
    GameRecord(START, ('Ama "the hand" \\ Co', "North"), (5, 3, 2, 0)),
    GameRecord(ENDING, ("South", "North"), (5,)),
]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace("1. F d", "1.Fd!?"),
    ],
)
def test_comments_variations_and_moves_after_the_end_are_passed_over(tmp_path, saved):
    (path := tmp_path / "G.OGN").write_bytes(saved(SAMPLE.read_text()).encode())
    assert [ogn_files.read_one(path, number) for number in (1, 2)] == [(g, 2) for g in GAMES]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1. F d", "1. F D", "line 6: 'D' is not one of North's pits"),
        ("1. F d", "1. F d F", "line 6: South cannot play F in"),
        ("1. F d", "1. F d draw", "line 6: 'draw' is no move"),
        ("3. E)", "3. E", "line 6: this variation has no closing"),
        ("2. E\n", "{", "line 11: this comment has no closing"),
        ('"?"', "?", "line 3: expected a tag"),
        ("Oware Abapa", "Ayoayo", "line 1: the variant is 'Ayoayo'"),
    ],
)
def test_a_slip_is_named_by_its_line(mancala, old, new, cause):
    Path("g.ogn").write_text(SAMPLE.read_text().replace(old, new))
    assert f"g.ogn, {cause}" in mancala.refusal("replay", "g.ogn")


def test_a_result_must_name_the_winner(mancala):
    Path("g.ogn").write_text(SAMPLE.read_text().replace("25-19", "19-25").replace(" c 2. E", ""))
    assert "ends 26 to 22, unlike its result" in mancala.refusal("replay", "g.ogn", "--game", 2)


def test_written_games_come_back_with_auales_count():
    rng, uncounted = np.random.default_rng(0), 0
    for _ in range(20):
        played, moves = reference_oware.Game(OWARE, START.board), []
        while not played.over:
            played.play(action := int(rng.choice(played.legal())))
            moves.append(action)
        text = ogn_files.as_text(game := GameRecord(START, ('a"]', "é\\"), tuple(moves)))
        assert ogn_files.in_text(text, "", 1) == (game, 1)
        gains = [sum(map(int, re.findall(rf"[{row}]\+(\d+)", text))) for row in ("A-F", "a-f")]
        south, north = gains if max(gains) > 24 else played.board[6::7]
        assert f'[Result "{south}-{north}"]' in text
        uncounted += south + north < 48
    assert uncounted


def test_replay_saves_a_game_and_overwrites_only_its_own(mancala):
    records.append(Path("g.jsonl"), [GAMES[1], GameRecord(State.initial(), ("a", "b"), (0,))])
    for _ in range(2):
        mancala("replay", "g.jsonl", "--ogn", "out.ogn")
    assert (
        '[Result "25-19"]\n[FEN "0-0-0-0-1-1-1-0-3-0-0-0-23-19-S"]' in Path("out.ogn").read_text()
    )
    assert "Move 1 of 1" in mancala("replay", "out.ogn")
    mancala("replay", "g.jsonl", "--game", 2, "--ogn", "out.ogn", status=2)
    assert "only games of" in mancala.err
    Path("theirs.ogn").write_text(SAMPLE.read_text())
    mancala("replay", "g.jsonl", "--ogn", "theirs.ogn", status=2)
    assert Path("theirs.ogn").read_text() == SAMPLE.read_text()


def test_play_appends_to_an_ogn_file(mancala, monkeypatch):
    Path("g.ogn").write_text(SAMPLE.read_text())
    monkeypatch.setattr("sys.stdin", io.StringIO("6\n10\n"))
    mancala("play", "--seat", "both", "--rules", "oware", "--record", "g.ogn")
    assert ogn_files.read_one(Path("g.ogn"), 3) == (GameRecord(START, ("human",) * 2, (5, 3)), 3)
    assert "only games of" in mancala.refusal("play", "--record", "g.ogn")
