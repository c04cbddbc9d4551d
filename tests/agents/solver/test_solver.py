import json
import pickle
import signal

import numpy as np
import pytest

import reference
from mancala_agents import Solver, SolverTimeout, make_agent
from mancala_agents.solver import endgame, tables
from mancala_agents.solver import engine as solver
from mancala_agents.solver.solution import Solution
from mancala_env import Rules, State
from mancala_env.compiled import threads
from support import start, wait_for

# From Irving, Donkers and Uiterwijk, "Solving Kalah" (2000), by pits and then by stones from 1.
OUTCOMES = {1: "DLWLWD", 2: "WLLLWW", 3: "DWWWWL"}
MARGINS = {4: [2, 6, 8, 2, 2, 0], 5: [0, 0, 8], 6: [2, 10]}


@pytest.fixture
def small_endgames(monkeypatch):
    """Keep the endgame table from answering everything, so that the search is what is tested."""
    monkeypatch.setattr(endgame, "SMALL", 400)
    monkeypatch.setattr(tables, "_ENDGAME_SHARE", 0.1)


@pytest.mark.parametrize("variant", reference.SOLVABLE, ids=reference.variant_id)
@pytest.mark.parametrize("searching", [False, True], ids=["table", "search"])
def test_equals_brute_force(variant, searching, request):
    if searching:
        request.getfixturevalue("small_endgames")
    rng = np.random.default_rng(0)
    for pits, stones in [(1, 5), (2, 4), (3, 2), (4, 1)]:
        rules = Rules(pits, stones, **variant)
        exact = Solver(rules)
        for board, player in reference.random_positions(rules, rng, 2):
            state, expected = (
                State(rules, board, player),
                reference.action_values(rules, board, player),
            )
            assert exact.value(state) == max(expected.values())
            assert exact.action_values(state) == expected


@pytest.mark.parametrize(
    "board",
    [
        (0, 0, 0, 0, 0, 1, 1, 1, 9, 0, 0, 0, 0, 0, 2, 0, 1, 7),
        (0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 200, 0),
        (130, 0, 125, 0),
    ],
)
def test_extreme_positions(board, small_endgames):
    rules = Rules(len(board) // 2 - 1)
    assert Solver(rules, memory_mb=1).value(State(rules, board)) == reference.value(rules, board, 0)


def test_published_values():
    for pits, outcomes in OUTCOMES.items():
        for stones, outcome in enumerate(outcomes, 1):
            value = Solver(Rules(pits, stones)).value(State.initial(Rules(pits, stones)))
            assert "DWL"[np.sign(value)] == outcome
    for pits, margins in MARGINS.items():
        for stones, margin in enumerate(margins, 1):
            assert Solver(Rules(pits, stones)).value(State.initial(Rules(pits, stones))) == margin


@pytest.mark.parametrize("count", [1, 4])
def test_cmancalas_opening_book_in_little_memory(count):
    rules = Rules(stones=3, empty_capture=False)
    with threads.limited(count):
        values = Solver(rules, memory_mb=64).action_values(State.initial(rules))
    assert list(values.values()) == [-14, -16, -10, -2, 2, 0]


def test_a_finished_game_is_worth_its_margin():
    end = State.parse("0,0,0,0,0,0,20/0,0,0,0,2,3,23/B")
    assert (pickle.loads(pickle.dumps(Solver())).value(end), Solver().action_values(end)) == (8, {})


def test_perfect_plays_at_random_among_the_best_moves():
    rules, rng = Rules(3, 2), np.random.default_rng(0)
    agent = make_agent("perfect", rules)
    for board, player in reference.random_positions(rules, rng, 6):
        values = reference.action_values(rules, board, player)
        best = {action for action, value in values.items() if value == max(values.values())}
        assert set(agent.act(np.array([reference.view(rules, board, player)] * 40), rng)) == best


def test_refusals():
    with pytest.raises(ValueError, match=r"history.*Awari"):
        Solver("oware")
    with pytest.raises(ValueError, match="rules"):
        Solver().value(State.initial("free_turns=false"))


def test_a_time_limit_gives_true_bounds_and_no_guess():
    rules = Rules(stones=5)
    with pytest.raises(SolverTimeout) as stop:
        Solver(rules, seconds=0.3, memory_mb=8).value(State.initial(rules))
    low, high = stop.value.bounds
    assert low <= 12 <= high
    assert low < high


def test_solve_prints_a_line_that_reaches_the_value(mancala):
    solved = mancala.json("solve", "--rules", "pits=4,stones=3")
    state = State.initial("pits=4,stones=3")
    for number in solved["line"]:
        state = state.play(number - 1 - 4 * state.player)
    assert state.is_over
    assert state.scores[0] - state.scores[1] == solved["value"] == 8
    text = mancala("solve", "0,0,0,0,0,1,20/0,0,0,0,2,1,24/B")
    assert "for B under perfect play: +6" in text
    assert "B 12 11 12" in text


def test_solve_out_of_time(mancala):
    arguments = "solve", "--rules", "empty_capture=false", "--seconds", 0.3, "--memory-mb", 8
    solved = mancala.json(*arguments)
    assert (solved["exact"], solved["value"]) == (False, None)
    for move, truth in zip(solved["moves"], [-14, -10, 8, -2, -8, 4], strict=True):
        assert move["low"] <= truth <= move["high"]
    assert "Out of time" in mancala(*arguments)


def test_ctrl_c_reports_the_bounds(tmp_path, monkeypatch):
    monkeypatch.setenv("MANCALA_CACHE", str(tmp_path))
    process = start("solve", "--rules", "stones=5", "--memory-mb", 16, "--json")
    wait_for(lambda: list(tmp_path.glob("*.bin")))
    process.send_signal(signal.SIGINT)
    solved = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, solved["exact"]) == (130, False)
    assert solved["low"] <= 12 <= solved["high"]


def test_an_engine_with_a_fixed_table_never_builds_another(monkeypatch):
    engine = solver.Engine(Rules(4, 3), 8, endgame_stones=5)
    monkeypatch.delattr(endgame, "extend")
    analysis = Solution.of(State.initial(Rules(4, 3)))
    engine.solve(analysis, 60)
    assert (analysis.value.low, analysis.value.high) == (8, 8)
