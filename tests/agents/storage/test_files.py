import resource
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mancala_agents.storage import records
from support import FIXTURES

GAME = records.read(FIXTURES / "games-v1.jsonl")[0]
QUICK = "--games", 2, "--no-grade"
TINY = "--rules", "pits=3,stones=2"
# Each way to write a file, and a file that it may write over.
WRITERS = [
    (("evaluate", "random", *QUICK, "--report"), "page.html"),
    (("evaluate", "random", *QUICK, "--record"), "games-v1.jsonl"),
    (("tournament", "random", "greedy", *QUICK, "--report"), "page.html"),
    (("tournament", "random", "greedy", *QUICK, "--record"), "games-v1.jsonl"),
    (("exploit", "random", *TINY, "--record"), "games-v1.jsonl"),
    (("play", "random", "--record"), "games-v1.jsonl"),
    (("replay", FIXTURES / "games-v1.jsonl", "--gif"), "game.gif"),
    (("positions", *TINY, "--count", 1, "--out"), "positions-v1.jsonl"),
    (("dataset", *TINY, "--games", 1, "--out"), "dataset-v1.npz"),
    (("export", FIXTURES / "run-v1-ppo", "--out"), "network-v1.onnx"),
]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def every_kind(tmp_path):
    shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path, dirs_exist_ok=True)
    for path in FIXTURES.glob("*-v1.*"):
        shutil.copy(path, tmp_path)
    (tmp_path / "page.html").write_text("<!doctype html>\n<html></html>")
    (tmp_path / "game.gif").write_bytes(b"GIF89a")
    (tmp_path / "notes.onnx").write_text("Not what its name says.")
    np.savez(tmp_path / "theirs.npz", boards=[1])
    return contents(tmp_path)


@pytest.mark.parametrize(("command", "own"), WRITERS)
def test_no_command_touches_a_file_of_another_kind(mancala, tmp_path, every_kind, command, own):
    for path in every_kind:
        if path.name != own:
            assert path.name in mancala.refusal(*command, path.name)
    assert contents(tmp_path) == every_kind


@pytest.mark.parametrize(("command", "own"), [each for each in WRITERS if each[0][0] != "play"])
def test_a_command_writes_at_home_and_may_be_repeated(mancala, tmp_path, monkeypatch, command, own):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    home.mkdir()
    for _ in range(2):
        assert str(home / own) in mancala(*command[:-1], f"{command[-1]}=~/{own}")
    assert (home / own).stat().st_size
    assert list(tmp_path.iterdir()) == [home]


def test_an_output_is_never_an_input(mancala, tmp_path, every_kind):
    Path("link").symlink_to("games-v1.jsonl")
    for arguments in [
        ("replay", "games-v1.jsonl", "--gif", "link"),
        ("evaluate", "best.safetensors", "--report", "./best.safetensors"),
        ("evaluate", "random", "--report", "new", "--record", "new"),
        ("evaluate", "random", "--starts", "games-v1.jsonl", "--record", "link"),
        ("export", "network-v1.onnx", "--out", "network-v1.onnx"),
    ]:
        assert "this command also uses" in mancala.refusal(*arguments)
    Path("link").unlink()
    assert contents(tmp_path) == every_kind


def test_a_file_with_the_name_of_an_unfinished_one_is_kept(mancala):
    Path("r.html.tmp").write_text("My notes.")
    assert "r.html.tmp exists" in mancala.refusal("evaluate", "random", "--report", "r.html")


def test_a_full_disk_leaves_the_earlier_games(tmp_path):
    records.append(path := tmp_path / "games.jsonl", [GAME] * 3)
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) * 3 // 2, limits[1]))
    try:
        with pytest.raises(OSError, match="nothing was added"):
            records.append(path, [GAME] * 3)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before


def test_replacing_a_game_changes_only_its_last_copy(tmp_path):
    path, other = tmp_path / "games.jsonl", replace(GAME, players=("x", "y"))
    records.replace(path, other, GAME)
    records.append(path, [GAME, other])
    records.replace(path, GAME, replace(GAME, moves=()))
    assert records.read(path) == [GAME, replace(GAME, moves=()), other]
