import csv
import inspect
import json
import time
from pathlib import Path

import numpy as np
import pytest

import reference
from mancala_agents import evaluate, load_positions, tournament
from mancala_agents.storage import records
from mancala_env import Rules, State
from mancala_env.game.state import mover_view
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


class GoodOnlyAsA:
    def begin(self, start, seat):
        self.seat = seat

    def choose(self, turn):
        assert turn.state.player == self.seat
        values = reference.action_values(turn.state.rules, mover_view(turn.state), 0)
        return (min if self.seat else max)(values, key=values.get)


def test_a_player_that_knows_its_seat_is_graded_from_both(mancala):
    grade = evaluate(GoodOnlyAsA(), games=0, rules=SMALL, sample=100, moves_out="m.csv").grade
    assert 0.35 < grade.overall.optimal.value < 0.65
    for row in csv.DictReader(Path("m.csv").read_text().splitlines()):
        assert (row["regret"] == "0") == row["position"].endswith("A")
    for blunder in grade.blunders:
        state = State.parse(blunder.position, SMALL)
        values = reference.action_values(state.rules, mover_view(state), 0)
        assert (state.player, values[blunder.played_bin - 4]) == (1, blunder.played_value)


class Slow:
    """So many seconds for each board."""

    def __init__(self, seconds):
        self.seconds = seconds

    def act(self, boards, rng):
        time.sleep(self.seconds * len(boards))
        return (boards[:, :3] > 0).argmax(axis=1)


def test_a_late_move_ends_the_grading_and_the_clock_is_for_one_move():
    options = {"games": 0, "rules": SMALL, "sample": 20}
    late = evaluate(Slow(2), move_seconds=0.01, **options)
    assert (late.grade, "no answer" in late.notes[-1]) == (None, True)
    timely = evaluate(Slow(0.001), move_seconds=9, **options)
    assert timely.grade == evaluate(Slow(0), **options).grade


@pytest.mark.slow
def test_a_batch_is_not_held_to_the_time_of_one_move(mancala, monkeypatch):
    monkeypatch.setattr("mancala_agents.evaluation.tournaments.round_robin.PATIENCE_SECONDS", 1)
    Path("slow.py").write_text(f"import time\n{inspect.getsource(Slow)}")
    result = tournament(["slow.py:seconds=0.02", "random"], rules=SMALL, games=2, grade=True)
    (grade,) = (each.grade for each in result.standings if each.agent != "random")
    assert grade == evaluate(Slow(0), games=0, rules=SMALL).grade


def test_positions_are_a_name_a_file_or_a_loaded_set(mancala):
    loaded = load_positions("validation", SMALL)
    loaded.save(Path("test"))
    by_name = evaluate(Slow(0), games=0, rules=SMALL, positions="validation")
    assert "validation set" in by_name.notes[0]
    for same in (loaded, "./test", Path("test")):
        result = evaluate(Slow(0), games=0, positions=same)
        assert (result.rules, result.grade.overall) == (SMALL, by_name.grade.overall)
    command = "evaluate", "greedy", "--games", 0, "--rules", SMALL
    assert mancala.json(*command, "--positions", "test") == mancala.json(*command)
    with pytest.raises(ValueError, match="solved for pits=3"):
        evaluate("greedy", games=0, rules="pits=4", positions=loaded)
    with pytest.raises(ValueError, match="positions must be"):
        evaluate("greedy", games=0, positions=loaded.boards)


def test_a_solved_data_set_grades_on_its_distinct_choices(mancala):
    making = "dataset", "--rules", "pits=3,stones=3", "--games", 20, "--out"
    mancala(*making, "solved.npz", "--solve")
    mancala(*making, "plain.npz")
    boards = {tuple(board) for board in np.load("solved.npz")["boards"].tolist()}
    values = [reference.action_values(Rules(3, 3), board, 0) for board in boards]
    regrets = [max(each.values()) - each[min(each)] for each in values if len(each) > 1]
    grade = evaluate(Slow(0), games=0, positions="solved.npz").grade.overall
    assert (grade.positions, grade.regret.value) == (len(regrets), pytest.approx(np.mean(regrets)))
    Path("cut.npz").write_bytes(Path("solved.npz").read_bytes()[:300])
    for file, cause in (("plain.npz", "--solve"), ("cut.npz", "not a whole")):
        assert cause in mancala.refusal("evaluate", "greedy", "--positions", file)
