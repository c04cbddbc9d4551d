import numpy as np

import mancala_env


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


def test_extreme_boards_can_be_drawn():
    for rules in ("pits=1,stones=127", "pits=8,stones=15"):
        assert rendered("rgb_array", 0, rules=rules).std() > 20
