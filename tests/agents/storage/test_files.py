import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mancala_agents.storage import files, records
from mancala_env.errors import InputError
from support import FIXTURES

GAME = records.read(FIXTURES / "games-v1.jsonl")[0]
QUICK = "--games", 2, "--no-grade"
TINY = "--rules", "pits=3,stones=2"
# Each way to write a file, and a file that it may write over.
WRITERS = [
    (("evaluate", "random", *QUICK, "--report"), "report-v1.html"),
    (("evaluate", "random", *QUICK, "--record"), "games-v1.jsonl"),
    (("tournament", "random", "greedy", *QUICK, "--report"), "report-v1.html"),
    (("tournament", "random", "greedy", *QUICK, "--record"), "games-v1.jsonl"),
    (("exploit", "random", *TINY, "--record"), "games-v1.jsonl"),
    (("play", "random", "--record"), "games-v1.jsonl"),
    (("replay", FIXTURES / "games-v1.jsonl", "--gif"), "game-0.2.gif"),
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
    shutil.copy(FIXTURES / "game-0.2.gif", tmp_path)  # That of 0.1 has no mark of ours.
    (tmp_path / "index.html").write_text('<!doctype html>\n<html lang="en"><title>Mine</title>')
    frames = [Image.new("RGB", (432, 320), colour) for colour in ("red", "blue")]
    frames[0].save(tmp_path / "theirs.gif", save_all=True, append_images=frames[1:], duration=800)
    model = (FIXTURES / "network-v1.onnx").read_bytes()
    (tmp_path / "theirs.onnx").write_bytes(model.replace(b"\x0bmancala-env", b"\x07pytorch", 1))
    _, solved = (FIXTURES / "positions-v1.jsonl").read_text().split("\n", 1)
    (tmp_path / "no-header.jsonl").write_text(solved)
    (tmp_path / "log.jsonl").write_text('{"project": "mancala-game", "uses": "mancala-positions"}')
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


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("report-v1.html", files.PAGE),
        ("game-0.2.gif", files.GIF),
        ("network-v1.onnx", files.ONNX),
        ("positions-v1.jsonl", files.POSITIONS),
        ("dataset-v1.npz", files.DATA_SET),
    ],
)
def test_what_earlier_releases_wrote_may_be_replaced(every_kind, tmp_path, name, kind):
    assert files.checked_output(tmp_path / name, kind).is_file()


def test_writers_of_one_file_never_mix_their_bytes(tmp_path):
    path = tmp_path / "out"

    def write(letter):
        for _ in range(20):
            with files.atomic_write(path) as file:
                for _ in range(5):
                    file.write(letter * 1000)
                    file.flush()
            found = path.read_bytes()
            assert found == found[:1] * 5000

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [b"a", b"b", b"c", b"d"]))
    assert list(tmp_path.iterdir()) == [path]


def test_a_second_writer_is_refused_and_a_killed_one_leaves_nothing_lasting(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    script = (
        "import pathlib, sys; from mancala_agents.storage import files\n"
        "with files.sole_writer(p := pathlib.Path(sys.argv[1])), files.atomic_write(p) as file:\n"
        "    file.write(b'x' * 100_000); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(InputError, match="another command"), files.sole_writer(path):
            pass
        first.kill()
    assert path.read_text() == "old"
    with files.sole_writer(path):
        files.write_text(path, "new")
    assert contents(tmp_path) == {path: b"new"}


def test_a_new_file_has_ordinary_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    (plain := tmp_path / "plain").touch()
    files.write_text(path := tmp_path / "out", "a")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    files.write_text(path, "b")
    assert path.stat().st_mode & 0o777 == 0o600
