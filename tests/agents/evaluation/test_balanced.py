"""Balanced openings: many, the same everywhere, and nearer to even than random ones."""

import zlib

import numpy as np
import pytest

from mancala_agents import Solver, evaluate
from mancala_agents.evaluation.openings import balanced
from mancala_agents.evaluation.openings.balanced import balanced_openings
from mancala_agents.evaluation.openings.drawing import draw, validation_openings
from mancala_env import Rules
from mancala_env.game.state import mover_view


def test_the_standard_game_has_the_same_10000_on_every_machine():
    openings = balanced_openings(Rules())
    assert len(set(map(mover_view, openings))) == 10_000
    assert not any(each.is_over for each in openings)
    assert zlib.crc32(" ".join(map(str, openings)).encode()) == 2434638598
    assert set(openings).isdisjoint(validation_openings(Rules(), 2000, seed=0))


def test_a_small_board_with_relays_has_5000():
    assert len(set(balanced_openings(Rules.parse("congkak,pits=5,stones=3")))) >= 5000


def test_by_the_solver_they_are_nearer_to_even_than_random_ones():
    rules = Rules(4, 3)
    solver = Solver(rules)
    chosen = solver.values(balanced_openings(rules)[::20])
    random = solver.values([each.state for each in draw(rules, 500, 0, moves=6)])
    assert np.abs(chosen).mean() < np.abs(random).mean() / 3


def test_each_set_of_rules_has_its_own_cached_list(monkeypatch):
    every_rules = Rules(3, 3), Rules(3, 2), Rules(3, 3, free_turns=False)
    made = [balanced_openings(rules) for rules in every_rules]
    assert len({tuple(map(str, openings)) for openings in made}) == 3
    monkeypatch.delattr(balanced, "_search")
    assert [balanced_openings(rules) for rules in every_rules] == made


def test_starts_names_them_unless_a_file_has_that_name(mancala, tmp_path):
    command = "evaluate", "greedy", "--against", "random", "--no-grade", "--starts", "balanced"
    assert mancala.json(*command)["openings"] == "the balanced openings (100 of 10,000)"
    (tmp_path / "balanced").write_text("4,4,4,4,4,4,0/4,4,4,4,4,4,0/A")
    assert mancala.json(*command)["openings"] == "the given positions (1)"
    result = mancala.json("compare", "greedy", "random", "--no-grade")
    assert result["openings"].startswith("the balanced openings")


def test_a_board_that_has_none_says_so():
    with pytest.raises(ValueError, match="no balanced opening"):
        evaluate("greedy", "random", rules="pits=1,stones=3", starts="balanced")
