from itertools import pairwise

import numpy as np
import pytest

import reference
from mancala_agents import load_positions
from mancala_agents.evaluation.openings.balanced import balanced_openings
from mancala_agents.evaluation.positions import sampling
from mancala_agents.storage import files, positions
from mancala_env import Rules
from mancala_env.game.state import mover_view
from support import FIXTURES

SMALL = "--rules", "pits=3,stones=2"


def made(mancala, *arguments):
    said = mancala.json("dataset", "--out", "data.npz", *arguments)
    data = dict(np.load("data.npz"))
    assert (said["games"], said["positions"]) == (len(set(data["games"])), len(data["boards"]))
    return data


def test_the_rows_are_distinct_whole_games_with_exact_values(mancala, monkeypatch):
    monkeypatch.setattr(
        "mancala_agents.evaluation.positions.graded_sets.held_out", lambda rules: set()
    )
    rules, data = Rules(3, 2), made(mancala, *SMALL, "--agent", "greedy", "--games", 12, "--solve")
    games = [np.flatnonzero(data["games"] == game) for game in range(12)]
    assert len({data["boards"][rows].tobytes() for rows in games}) == 12
    for rows in games:
        player = int(data["players"][rows[0]])
        board = tuple(reference.view(rules, tuple(data["boards"][rows[0]].tolist()), player))
        for row in rows:
            assert data["boards"][row].tolist() == list(reference.view(rules, board, player))
            assert data["players"][row] == player
            values = reference.action_values(rules, board, player)
            np.testing.assert_equal(data["values"][row], [values.get(a, np.nan) for a in range(3)])
            board, player = reference.play(rules, board, player, int(data["actions"][row]))
        assert reference.is_over(rules, board)
        leads = [reference.lead(rules, board, int(seat)) for seat in data["players"][rows]]
        assert data["margins"][rows].tolist() == leads


@pytest.mark.parametrize("most", [5, 12])
def test_max_stones_labels_what_the_quick_pass_left(mancala, monkeypatch, most):
    # The solver's reach also decides whether estimated sets are made, and so held out.
    monkeypatch.setattr(
        "mancala_agents.evaluation.positions.graded_sets.held_out", lambda rules: set()
    )
    whole = made(mancala, *SMALL, "--games", 3, "--solve")
    monkeypatch.setattr("mancala_agents.solver.labels.default_max_stones", lambda *_: 2)
    data = made(mancala, *SMALL, "--games", 3, "--solve", "--max-stones", most)
    reached = np.delete(data["boards"], [3, 7], axis=1).sum(axis=1) <= most
    assert reached.all() == (most == 12)
    np.testing.assert_equal(data["values"], np.where(reached[:, None], whole["values"], np.nan))


def test_no_row_is_a_position_that_agents_are_graded_on(mancala, tmp_path):
    graded = [positions.shipped(Rules(), use).boards for use in ("test", "validation")]
    lines = [f"{','.join(map(str, b[:7]))}/{','.join(map(str, b[7:]))}/A" for b in graded[0][:50]]
    (tmp_path / "starts.txt").write_text("\n".join(lines))
    data = made(mancala, "--agent", "greedy", "--games", 40, "--starts", "starts.txt")
    found, held_out = (
        set(map(tuple, np.delete(boards, [6, 13], axis=1).tolist()))
        for boards in (data["boards"], np.vstack(graded))
    )
    assert len(found) > 200
    assert not found & held_out
    assert "values" not in data


def test_sets_that_are_made_on_need_are_held_out_too(mancala):
    data = made(mancala, "--rules", "pits=3,stones=3", "--agent", "greedy", "--games", 200)
    found = set(map(positions.pits_of, data["boards"].tolist()))
    for use in ("test", "validation"):
        assert found.isdisjoint(load_positions(use, "pits=3,stones=3").arrangements)


def test_ctrl_c_keeps_the_games_and_the_values_so_far(mancala, monkeypatch):
    whole, calls = made(mancala, *SMALL, "--games", 8, "--solve"), iter([sampling.solved_values])

    def interrupted(*arguments):
        if solve := next(calls, None):
            return solve(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(sampling, "solved_values", interrupted)
    monkeypatch.setattr("mancala_agents.tasks.dataset._BATCH", 8)
    arguments = "dataset", "--out", "data.npz", *SMALL, "--games", 8, "--solve"
    part = np.load(mancala.json(*arguments, status=130)["file"])
    np.testing.assert_equal(dict(np.load("data.npz")), whole)
    np.testing.assert_equal(part["boards"], whole["boards"])
    solved = np.isfinite(part["values"]).any(axis=1)
    assert 0 < solved.sum() < len(solved)
    np.testing.assert_equal(part["values"][solved], whole["values"][solved])


def test_a_second_command_leaves_a_busy_file_alone(mancala, tmp_path):
    with files.sole_writer(tmp_path / "data.npz"):
        assert "another command" in mancala.refusal("dataset", "--out", "data.npz", *SMALL)


def test_a_seed_names_the_data(mancala):
    sets = [made(mancala, "--games", 5, "--seed", seed)["boards"].tolist() for seed in (1, 1, 2)]
    assert [first == second for first, second in pairwise(sets)] == [True, False]


@pytest.mark.filterwarnings("default")
def test_a_tiny_board_says_that_it_ran_out_of_games(mancala):
    assert len(set(made(mancala, "--rules", "pits=1", "--games", 50)["games"])) < 50
    assert "distinct games" in mancala.err


def test_games_can_start_from_the_balanced_openings(mancala):
    data = made(mancala, "--rules", "pits=4,stones=3", "--games", 5, "--starts", "balanced")
    openings = {mover_view(state) for state in balanced_openings(Rules(4, 3))}
    _, first_rows = np.unique(data["games"], return_index=True)
    assert len(first_rows) == 5
    assert set(map(tuple, data["boards"][first_rows].tolist())) <= openings


def test_oware_has_games_but_no_values(mancala):
    assert (
        made(mancala, "--rules", "oware,pits=3", "--games", 3)["rules"].item().startswith("game=")
    )
    assert "solved" in mancala.refusal("dataset", "--out", "d.npz", "--rules", "oware", "--solve")


def test_the_first_version_is_still_known(mancala):
    old, new = np.load(FIXTURES / "dataset-v1.npz"), made(mancala, *SMALL, "--games", 2, "--solve")
    assert all(
        (old[key].dtype.kind, old[key].ndim) == (new[key].dtype.kind, new[key].ndim) for key in old
    )
    assert files.checked_output(FIXTURES / "dataset-v1.npz", files.DATA_SET)
