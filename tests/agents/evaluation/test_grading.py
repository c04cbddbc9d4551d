import json

import numpy as np
import pytest

import reference
from mancala_agents import Solver, evaluate
from mancala_agents.storage import positions, records
from mancala_env import Rules, State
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


@pytest.mark.parametrize("stones", [3, 4])
@pytest.mark.parametrize("empty_capture", [True, False])
def test_the_shipped_sets(stones, empty_capture):
    rules = Rules(stones=stones, empty_capture=empty_capture)
    test, validation = (positions.shipped(rules, use).positions for use in ("test", "validation"))
    assert len(test) >= 2000
    everything = test + validation
    assert len({(*each["board"][:6], *each["board"][7:13]) for each in everything}) == len(
        everything
    )
    for each in everything:
        assert len({np.sign(value) for value in each["values"] if value is not None}) > 1
    late = [each for each in test if each["board"][6] + each["board"][13] >= 12 * stones - 20][:40]
    solver = Solver(rules)
    for each in late:
        values = solver.action_values(State(rules, each["board"]))
        assert list(map(values.get, range(6))) == each["values"]
    phases = evaluate("random", [], rules=rules).grade.phases
    assert [each.positions > 100 for each in phases.values()] == [True] * 3


def test_making_a_set_is_exact_and_resumable(mancala, tmp_path):
    rules = Rules(3, 3, capturer_stays=True)
    mancala("positions", "--rules", rules, "--out", "whole.jsonl", "--count", 60)
    for count in (7, 60):
        mancala("positions", "--rules", rules, "--out", "parts.jsonl", "--count", count)
    assert (tmp_path / "whole.jsonl").read_text() == (tmp_path / "parts.jsonl").read_text()
    made = positions.read(tmp_path / "whole.jsonl", rules).positions
    assert len(made) == 60
    for each in made:
        values = reference.action_values(rules, tuple(each["board"]), 0)
        assert each["values"] == list(map(values.get, range(3)))
    graded = mancala.json(
        "evaluate", "perfect", "--rules", rules, "--games", 2, "--positions", "whole.jsonl"
    )
    assert graded["grade"]["overall"]["optimal"]["value"] == 1

    mancala(
        "positions",
        "--rules",
        rules,
        "--out",
        "more.jsonl",
        "--count",
        20,
        "--exclude",
        "whole.jsonl",
    )
    assert not any(
        each in made for each in positions.read(tmp_path / "more.jsonl", rules).positions
    )
    assert "not overwritten" in mancala.refusal(
        "positions", "--rules", rules, "--out", "whole.jsonl", "--seed", 1
    )


def test_a_tiny_board_runs_dry(mancala):
    assert (
        mancala.json("positions", "--rules", "pits=2,stones=1", "--out", "few.jsonl")["positions"]
        < 20
    )
    assert "gave only" in mancala.err


def test_without_a_set_evaluation_says_how_to_make_one(mancala):
    assert "mancala positions --rules pits=4,stones=4" in mancala(
        "evaluate", "greedy", "--rules", "pits=4", "--games", 4
    )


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
