import io
import json
import shutil
import signal

import gymnasium
import pytest
from PIL import Image

import reference_oware
from mancala_agents.play.story import refusals, tell
from mancala_agents.storage import records
from mancala_env import Rules, State
from support import FIXTURES


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr(
        "sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines))
    )


@pytest.mark.parametrize(
    ("game", "position", "cause"),
    [
        ("oware", "1,0,1,0/0,0,0,0/A", "Bin 1 does not reach B, who has no seeds"),
        ("awari", "1,0,1,0/0,0,0,0/A", "Bin 1 does not reach B, who has no seeds"),
        ("awari", "1,0,0,0/1,0,1,0/B", "Bin 6 would capture all of A's seeds"),
        ("oware", "1,0,0,0/1,0,1,0/B", "Bin 5 is empty."),
    ],
)
def test_each_illegal_move_gets_its_true_reason(game, position, cause):
    state = State.parse(position, Rules(3, game=game))
    causes = refusals(state)
    assert {0, 1, 2} - set(causes) == set(
        reference_oware.legal(state.rules, state.board, state.player)
    )
    assert any(each.startswith(cause) for each in causes.values())


def test_a_story_says_why_oware_ended():
    story = tell(State.parse("1,0,1,5/1,1,0,3/A", "oware,pits=3"), 2)
    assert story.sentences() == [
        "A sows 1 seed from bin 3.",
        "A captures 2 seeds!",
        "A has more than half of the seeds, so the game ends. "
        "A sweeps up 1 seed and B sweeps up 1 seed.",
    ]


def test_oware_in_the_terminal_as_a_replay_and_as_a_gif(mancala, typing, tmp_path):
    typing(*"123456" * 30)
    text = mancala(
        "play", "--seat", "both", "--rules", "oware,pits=3,stones=2", "--record", "g.jsonl"
    )
    (game,) = records.read(tmp_path / "g.jsonl")
    expected = reference_oware.Game(game.start.rules)
    for action in game.moves:
        expected.play(action)
    score = "{1} to {0}".format(*sorted(expected.board[3::4]))
    assert expected.over and score in text and "A sows 2 seeds from bin 1." in text
    assert score in mancala("replay", "g.jsonl")
    mancala("replay", "g.jsonl", "--gif", "g.gif")
    with Image.open(tmp_path / "g.gif") as gif:
        assert gif.n_frames == len(game.moves) + 1


def test_a_game_that_cannot_be_recorded_is_printed(mancala, monkeypatch, tmp_path):
    (tmp_path / "games").mkdir()
    keys = iter(["1", "quit"])

    def lose_the_folder(prompt):
        if (tmp_path / "games").is_dir():
            shutil.rmtree(tmp_path / "games")
            (tmp_path / "games").touch()
        return next(keys)

    monkeypatch.setattr("builtins.input", lose_the_folder)
    text = mancala("play", "--seat", "both", "--record", "games/a.jsonl", status=2)
    assert json.loads(text.splitlines()[-1])["moves"] == [0]


def test_two_people_play_a_whole_game(mancala, typing, tmp_path):
    typing("7", "x", "", "undo", "2", "2", "hint", "undo", "2", "1")
    text = mancala("play", "--seat", "both", "--rules", "pits=2,stones=1", "--record", "game.jsonl")
    for expected in (
        "'7' is not a bin of yours",
        "no move of yours to undo",
        "Free turn: A moves again.",
        "Bin 2 is empty",
        "Hint: play bin 1. Final margins: bin 1: +2.",
        "Undone.",
        "A captures 2 stones!",
        "B sweeps up the last 1 stone.",
        "A wins, 3 to 1",
    ):
        assert expected in text
    assert records.read(tmp_path / "game.jsonl")[0].moves == (1, 0)


def test_undo_takes_back_the_reply_too_and_end_of_input_leaves_cleanly(mancala, typing, tmp_path):
    typing("1", "undo", "3")
    text = mancala("play", "--rules", "pits=4,stones=2", "--record", "game.jsonl")
    (game,) = records.read(tmp_path / "game.jsonl")
    assert (game.players, game.moves) == (("human", "master:seconds=1"), (2,))
    assert "B sows" in text
    assert "unfinished" in text


def test_redo_brings_back_each_undo_until_another_move_is_played(mancala, typing, tmp_path):
    typing("1", "7", "2", "undo", "undo", "redo", "redo", "undo", "3", "redo")
    text = mancala("play", "--seat", "both", "--rules", "oware", "--record", "game.jsonl")
    assert (text.count("Redone."), text.count("nothing to redo")) == (2, 1)
    assert records.read(tmp_path / "game.jsonl")[0].moves == (0, 0, 2)


def test_ctrl_c_leaves_cleanly(mancala, monkeypatch):
    def interrupt(prompt):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    text = mancala("play", "greedy", "--seat", "b", "--rules", "pits=3")
    assert "A (red): greedy" in text
    assert "A sows" in text


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_closing_the_terminal_saves_the_game(mancala, monkeypatch, tmp_path, number):
    keys, before = ["1"], signal.getsignal(number)
    monkeypatch.setattr(
        "builtins.input", lambda _: keys.pop() if keys else signal.raise_signal(number)
    )
    mancala("play", "greedy", "--record", "game.jsonl")
    assert records.read(tmp_path / "game.jsonl")[0].moves[0] == 0
    assert signal.getsignal(number) == before


def test_version_1_records_replay_as_text_and_as_a_gif(mancala, tmp_path):
    path = FIXTURES / "games-v1.jsonl"
    saved = json.loads(path.read_text().splitlines()[1])
    text = mancala("replay", path, "--game", 2)
    assert f"Move {len(saved['moves'])} of {len(saved['moves'])}" in text
    assert "{1} to {0}".format(*sorted(saved["result"]["scores"])) in text
    mancala("replay", path, "--game", 2, "--gif", "game.gif")
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == len(saved["moves"]) + 1
    assert "holds 2" in mancala.refusal("replay", path, "--game", 3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"moves": [9]}, "0 to 2"),
        ({"moves": []}, "recorded result"),
        ({"version": 99}, "upgrade"),
        ({"start": 3}, "position"),
    ],
)
def test_a_bad_record_is_named(mancala, tmp_path, change, cause):
    line = (FIXTURES / "games-v1.jsonl").read_text().splitlines()[0]
    (tmp_path / "bad.jsonl").write_text(f"{line}\n{json.dumps(json.loads(line) | change)}")
    assert "line 2" in mancala.refusal("replay", "bad.jsonl", "--game", 2)
    assert cause in mancala.err


def test_recording_adds_to_games_and_touches_no_other_file(mancala, tmp_path):
    (tmp_path / "games.jsonl").write_text((FIXTURES / "games-v1.jsonl").read_text().strip())
    mancala("tournament", "greedy", "random", "--games", 4, "--record", "games.jsonl")
    assert len(records.read(tmp_path / "games.jsonl")) == 6
    (tmp_path / "notes.txt").write_text("precious")
    mancala.refusal("evaluate", "greedy", "--record", "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "precious"


def test_gymnasiums_record_video(tmp_path):
    from moviepy import VideoFileClip

    env = gymnasium.make("mancala_env:Mancala-v0", render_mode="rgb_array", max_moves=6, seat=0)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    (_, info), done, steps = env.reset(seed=0), False, 0
    while not done:
        *_, done, info = env.step(info["action_mask"].argmax())
        steps += 1
    env.close()
    with VideoFileClip(next((tmp_path / "videos").glob("*.mp4"))) as clip:
        assert (clip.size, round(clip.duration * clip.fps)) == ([672, 320], steps + 1)
