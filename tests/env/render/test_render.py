import numpy as np
import pytest

import mancala_env
from mancala_env.render.picture import draw
from support import python


def rendered(mode, *actions, **options):
    env = mancala_env.env(render_mode=mode, **options)
    env.reset()
    for action in actions:
        env.step(action)
    return env.render()


def test_text():
    assert [line.rstrip() for line in rendered("ansi", 3).splitlines()] == [
        "          12   11   10    9    8    7",
        "        [  4][  4][  4][  4][  4][  5]  < to move",
        "B [  0]                                [  1] A",
        "        [  4][  4][  4][  0][  5][  5]",
        "           1    2    3    4*   5    6",
        "B to move (last move: bin 4)",
    ]


def test_the_picture_has_a_red_row_below_a_blue_one_and_marks_the_last_move():
    before, after = (rendered("rgb_array", *moves).astype(int) for moves in ([], [0]))
    middle = before[:, 110:-110]
    red = (middle[..., 0] > 170) & (middle[..., 1] < 90)
    blue = (middle[..., 2] > 170) & (middle[..., 0] < 90)
    assert min(red.sum(), blue.sum()) > 5000
    assert np.nonzero(red)[0].mean() > np.nonzero(blue)[0].mean() + 50

    def gold_columns(picture):
        return np.nonzero((picture == (255, 210, 63)).all(axis=2))[1]

    assert len(gold_columns(before)) == 0
    assert 100 < gold_columns(after).mean() < 170  # Bin 1.


def test_the_better_move_gets_a_ring_of_its_own():
    picture = np.array(draw(mancala_env.State.initial(mancala_env.Rules()), 1, better_bin=6))
    green = (picture == (11, 107, 52)).all(axis=2)
    assert 500 < np.nonzero(green)[1].mean() < 570  # Bin 6.


@pytest.mark.parametrize(("pits", "stones"), [(1, 127), (6, 4), (8, 15)])
def test_each_pit_and_store_is_drawn_in_its_own_place(pits, stones):
    rules = mancala_env.Rules(pits, stones)
    full = mancala_env.State.initial(rules).board
    plain, places = np.array(draw(mancala_env.State(rules, full))), []
    assert (plain[:, [0, -1]] == plain[0, 0]).all()  # Nothing runs off the sides.
    for index in range(len(full)):
        board = np.add(full, np.arange(len(full)) == index)
        rows, columns, _ = np.nonzero(np.array(draw(mancala_env.State(rules, board))) != plain)
        assert columns.max() - columns.min() < 70  # One more stone changes one hollow.
        places.append((columns.mean(), rows.mean()))
    across, down = np.transpose(places)
    assert (np.diff(across[: pits + 1]) > 40).all()  # A sows to the right, up to its store,
    assert (np.diff(across[pits + 1 :]) < -40).all()  # and B to the left,
    assert down[:pits].min() > down[pits + 1 : -1].max() + 50  # in the upper row.


@pytest.mark.slow
def test_printing_a_board_leaves_pythons_generator_alone():
    code = """
import random, mancala_env
before = random.getstate()
mancala_env.env(render_mode="human").reset()
print(before == random.getstate())
"""
    assert python(code).endswith("True")
