import warnings

import pytest

from mancala_agents.storage import records
from mancala_env.errors import InputError
from support import FIXTURES

FIRST, SECOND = records.read(FIXTURES / "games-v1.jsonl")
ONE, TWO = FIRST.as_line(), SECOND.as_line()


@pytest.mark.parametrize("end", ["\n", "\r\n", ""])
def test_joined_files_give_all_their_games(mancala, tmp_path, end):
    path = tmp_path / "joined.jsonl"
    path.write_bytes("".join(f"\ufeff{line.strip()}{end}" for line in (ONE, TWO)).encode())
    assert "Game 2 of 2: random (A)" in mancala("replay", path, "--game", 2)
    assert mancala.err == ""
    assert records.read(records.checked_file(path)) == [FIRST, SECOND]


def test_wherever_a_line_is_cut_it_is_named_and_no_game_is_lost(tmp_path):
    path = tmp_path / "cut.jsonl"
    for length in range(1, len(TWO) - 1):
        path.write_text(ONE + TWO[:length])
        with warnings.catch_warnings(record=True) as told:
            warnings.simplefilter("always")
            assert records.count(records.checked_file(path)) == 1
            records.append(path, [SECOND])
            assert records.read_one(path, 2) == (SECOND, 2)
            assert records.read(path) == [FIRST, SECOND]
        assert ["line 2:" in str(each.message) for each in told] == [True] * 3
        assert path.read_text() == f"{ONE}{TWO[:length]}\n{TWO}"


@pytest.mark.filterwarnings("ignore:.*not a whole game")
@pytest.mark.parametrize("length", [15, 90])
def test_a_record_whose_only_line_is_cut_can_be_added_to(tmp_path, length):
    (path := tmp_path / "cut.jsonl").write_text(ONE[:length])
    with pytest.raises(InputError, match="line 1"):
        records.read(path)
    records.append(records.checked_file(path), [SECOND])
    assert records.read(records.checked_file(path)) == [SECOND]


def test_a_record_has_no_limit_on_its_size(tmp_path):
    (path := tmp_path / "large.jsonl").write_text(ONE)
    with path.open("r+b") as file:
        file.truncate(257 << 20)  # A hole, which takes no room on the disk.
    records.append(path, [SECOND])
    with pytest.warns(UserWarning, match="line 2"):
        assert records.read_one(path, 2) == (SECOND, 2)


def test_an_endless_line_is_refused(mancala):
    assert "line 1" in mancala.refusal("replay", "/dev/zero")


def test_version_2_opens_with_its_forfeits_and_endings():
    games = records.read(FIXTURES / "games-v2.jsonl")
    assert games[0] == FIRST
    assert [game.as_entry()["ending"] for game in games] == ["rules", "illegal", "unfinished"]
    assert (games[1].forfeits[0].seat, games[1].result()["scores"]) == (1, [12, 0])


def test_json_lines_are_never_written_to_an_ogn_file(mancala, tmp_path):
    assert "--ogn" in mancala.refusal("evaluate", "random", "--rules", "oware", "--record", "a.ogn")
    assert not (tmp_path / "a.ogn").exists()
