from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mancala_agents import Solver
from mancala_agents.solver import endgame, retrograde
from mancala_env import Rules, State

RULES, STONES = Rules(3), 12
DAMAGE = {
    "second half zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "one bit": lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:],
    "start": lambda data: b"\x93NUMPY" + data[6:],
    "cut": lambda data: data[:-1],
    "longer": lambda data: data + b"\0",
    "empty": lambda data: b"",
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MANCALA_CACHE", str(tmp_path))
    monkeypatch.setattr(endgame, "SMALL", 400)
    return tmp_path


@pytest.fixture
def built(monkeypatch):
    """The levels that are solved, and not read."""
    levels, solve_level = [], retrograde.solve_level

    def noting(rules, table, stones, *rest):
        levels.append(stones)
        return solve_level(rules, table, stones, *rest)

    monkeypatch.setattr(retrograde, "solve_level", noting)
    return levels


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_level_alone_is_built_again(cache, built, damage):
    expected, path = endgame.load(RULES, STONES), cache / endgame.level_name(RULES, 10)
    whole = path.read_bytes()
    path.write_bytes(DAMAGE[damage](whole))
    built.clear()
    assert np.array_equal(endgame.load(RULES, STONES), expected)
    assert (built, path.read_bytes()) == ([10], whole)


def test_another_variants_file_is_not_believed(cache):
    other = Rules(3, free_turns=False)
    expected = endgame.load(RULES, STONES)
    assert not np.array_equal(endgame.load(other, STONES), expected)
    (cache / endgame.level_name(other, 11)).replace(cache / endgame.level_name(RULES, 11))
    assert np.array_equal(endgame.load(RULES, STONES), expected)


def test_rivals_build_each_level_once(cache, built):
    endgame.load(RULES, 4)
    built.clear()
    with ThreadPoolExecutor(3) as pool:
        tables = list(pool.map(endgame.load, [RULES] * 3, [STONES] * 3))
    assert sorted(built) == list(range(5, STONES + 1))
    assert all(np.array_equal(table, tables[0]) for table in tables)


def test_an_interrupted_build_keeps_its_finished_levels(cache, built, monkeypatch):
    noting = retrograde.solve_level

    def interrupted(rules, table, stones, *rest):
        if stones == 11:
            raise KeyboardInterrupt
        return noting(rules, table, stones, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(retrograde, "solve_level", interrupted)
        endgame.load(RULES, STONES)
    built.clear()
    endgame.load(RULES, STONES)
    assert built == [11, 12]


def test_a_missed_deadline_gives_a_smaller_table(cache):
    short = endgame.load(RULES, STONES, deadline=0)
    assert endgame.stones_within(3, len(short)) == 4
    assert np.array_equal(short, endgame.load(RULES, STONES)[: len(short)])


def test_solving_needs_no_writable_cache(cache, monkeypatch):
    (cache / "file").touch()
    monkeypatch.setenv("MANCALA_CACHE", str(cache / "file" / "cache"))
    with pytest.warns(UserWarning, match="cannot be kept"):
        assert Solver(Rules(4, 3)).value(State.initial(Rules(4, 3))) == 8
