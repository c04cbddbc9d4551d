import json

import numpy as np
import pytest

import reference
from mancala_agents import evaluate
from mancala_agents.storage import records
from mancala_env import Rules
from support import FIXTURES

SMALL = "pits=3,stones=2"
LINES = [
    {
        "board": [0, 0, 3, 0, 0, 1, 20, 1, 3, 0, 0, 0, 0, 20],
        "values": [None, None, -2, None, None, 2],
    },
    {"board": [4, 4, 4, 4, 4, 4, 0, 4, 4, 4, 4, 4, 4, 0], "values": [2, 2, 10, 2, 2, 2]},
    {
        "board": [9, 9, 0, 0, 0, 0, 10, 0, 0, 0, 0, 4, 4, 12],
        "values": [0, -6, None, None, None, None],
    },
]


class FirstLegal:
    def act(self, boards, rng):
        return (boards[:, :6] > 0).argmax(axis=1)


def test_the_figures_on_made_up_values(tmp_path):
    path = tmp_path / "plain.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + "\r\n\r\n".join(map(json.dumps, LINES)).encode())
    grade = evaluate(FirstLegal(), [], positions=path).grade
    overall = grade.overall
    assert (overall.outcome_kept.value, overall.optimal.value, overall.regret.value) == (
        2 / 3,
        1 / 3,
        4,
    )
    assert {name: each.regret.value for name, each in grade.phases.items()} == {
        "opening": 8,
        "middle": 0,
        "endgame": 4,
    }
    assert [(each.played_bin, each.best_bin, each.cost) for each in grade.blunders] == [
        (3, 6, 4),
        (1, 3, 8),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"board": [1, 2', "JSON"),
        ("[1]", "object"),
        ('{"board": [1,1,0,1,1,0]}', "'values' is missing"),
        ('{"board": [1,1,0,1,1,0], "values": [0,0]}', "14 numbers"),
        (json.dumps(LINES[0] | {"values": [0] * 6}), "null"),
        (json.dumps(LINES[1] | {"values": ["2"] * 6}), "a value"),
        ('{"format": "mancala-positions", "version": 2}', "upgrade"),
        ('{"format": "mancala-positions", "version": 1, "rules": "stones=3"}', "solved for"),
    ],
)
def test_a_bad_line_is_named(mancala, tmp_path, line, cause):
    (tmp_path / "set.jsonl").write_text(f"{json.dumps(LINES[0])}\n\n{line}\n")
    message = mancala.refusal("evaluate", "random", "--positions", "set.jsonl")
    assert "line 3" in message
    assert cause in message


def test_whole_games_against_perfect_play(tmp_path):
    rules, path = Rules(3, 3), tmp_path / "games.jsonl"
    held = evaluate("greedy", ["perfect"], rules=rules, games=30, record=path).against_perfect
    starts, slips, kept = [], [], []
    for index, game in enumerate(records.read(path)):
        outcomes = [
            np.sign(reference.value(rules, state.board, state.player))
            * (1 if state.player == index % 2 else -1)
            for state in game.states()
        ]
        starts.append(outcomes[0])
        kept += [outcomes[0]] * int(outcomes[0] == outcomes[-1])
        slips += [(index + 1, move + 1) for move in np.flatnonzero(np.diff(outcomes))]
    assert [(slip.game, slip.move) for slip in held.slips] == slips != []
    assert (held.won_openings, held.drawn_openings, held.lost_openings) == tuple(
        map(starts.count, (1, 0, -1))
    )
    assert (held.wins_held, held.draws_held) == (kept.count(1), kept.count(0))


def test_version_1_position_files_still_open():
    grade = evaluate(
        "perfect", [], rules=SMALL, games=2, positions=FIXTURES / "positions-v1.jsonl"
    ).grade
    assert (grade.overall.positions, grade.overall.optimal.value) == (10, 1)
