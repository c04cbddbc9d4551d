"""Games in which play can go round for ever: Awari, and Kalah with `sow_store=False`."""

from functools import cache
from graphlib import TopologicalSorter

import numpy as np
import pytest

import reference
import reference_oware
from mancala_agents import Solver, SolverTimeout, evaluate, load_positions, make_agent
from mancala_agents.solver import horizon
from mancala_agents.solver.bounds import Bounds
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.solution import Solution
from mancala_env import Rules, State
from mancala_env.game.state import sides
from support import FIXTURES

AWARI = Rules(3, 2, game="awari")
KALAH = [Rules(2, 3, **variant) for variant in reference.VARIANTS if not variant["sow_store"]]
GAMES = [AWARI, Rules(3, 2, empty_capture=False, sow_store=False), *KALAH]


def slow_moves(rules, board):
    """For each action: its gain, whether it scores, and the next board or None at the end."""
    game, pits, moves = reference_oware if rules.game == "awari" else reference, rules.pits, {}
    for action in game.legal(rules, board, 0):
        after = game.play(rules, board, 0, action)[0]
        turned = (*after[pits + 1 : -1], 0, *after[:pits], 0)
        gained, given = after[pits], after[-1]
        moves[action] = gained - given, gained + given > 0, turned if any(turned) else None
    return moves


@cache
def brute_force(rules):
    """Every reachable board's moves, and its action values, for the fewest stones first."""
    graph, todo = {}, [State.initial(rules).board]
    while todo:
        if (board := todo.pop()) and board not in graph:
            graph[board] = slow_moves(rules, board)
            todo += [after for *_, after in graph[board].values()]
    index = {board: row for row, board in enumerate([*graph, None])}
    gains = np.full((len(graph), rules.pits), -np.inf)
    targets = np.zeros(gains.shape, int)
    for board, moves in graph.items():
        for action, (gain, _, after) in moves.items():
            gains[index[board], action], targets[index[board], action] = gain, index[after]
    values, stones = np.zeros(len(index)), np.sum(list(graph), axis=1)
    for level in np.unique(stones):
        rows, before = np.flatnonzero(stones == level), None
        while not np.array_equal(before, values):
            before = values.copy()
            values[rows] = (gains[rows] - before[targets[rows]]).max(axis=1)
    by_action = gains - values[targets]
    return graph, {
        board: {action: int(by_action[index[board], action]) for action in moves}
        for board, moves in graph.items()
    }


def some(items, count):
    return list(items)[:: max(len(items) // count, 1)]


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_equals_brute_force(rules):
    solver = Solver(rules)
    for board, expected in some(brute_force(rules)[1].items(), 150):
        assert solver.action_values(State(rules, board)) == expected


@pytest.mark.parametrize("stones", [1, 2])
def test_endless_play_is_worth_what_the_repetition_rule_gives(stones):
    def best(state):
        if state.is_over:
            return state.scores[state.player] - state.scores[1 - state.player]
        return max(-best(state.play(action)) for action in state.legal_actions())

    start = State.initial(Rules(2, stones, game="awari"))
    assert Solver(start.rules).value(start) == best(start)


def test_the_values_of_an_independent_solver():
    for pits, stones, expected in [(3, 2, [-2, 3, 0]), (3, 3, [0, 0, -1]), (4, 2, [-2, -1, 0, -2])]:
        start = State.initial(Rules(pits, stones, game="awari"))
        assert list(Solver(start.rules).action_values(start).values()) == expected
    solver = Solver("awari")
    for each in load_positions(FIXTURES / "awari-endgames.jsonl", "awari").positions:
        values = solver.action_values(State("awari", each["board"]))
        assert list(map(values.get, range(6))) == each["values"]


@pytest.mark.parametrize("rules", GAMES[:2], ids=str)
def test_search_beyond_the_table_is_true_and_often_exact(rules, monkeypatch):
    monkeypatch.setattr(horizon, "UNTIMED_NODES", 20_000)
    engine, exact, outcomes = Engine(rules, endgame_stones=7), [], []
    beyond = [each for each in brute_force(rules)[1].items() if sum(each[0]) > 7]
    for board, expected in some(beyond, 30):
        solution = Solution.of(State(rules, board))
        engine.solve(solution, None)
        for action, bounds in solution.actions.items():
            assert bounds.low <= expected[action] <= bounds.high
            exact.append(bounds.exact)
        value = Solution.of(State(rules, board)).value
        with engine.team(value) as prove:
            outcomes.append(value.outcome(prove) == np.sign(max(expected.values())))
    assert np.mean(exact) > 0.5
    assert len(outcomes) > 15
    assert all(outcomes)


@pytest.mark.parametrize("rules", GAMES[:2], ids=str)
def test_no_defence_makes_perfect_repeat_a_position_with_a_margin_to_win(rules):
    graph, values = brute_force(rules)
    positions = [Bounds.of(*sides(State(rules, board)), 0) for board in graph]
    best, quiet = Engine(rules).all_best_moves(positions), {}
    for (board, moves), chosen in zip(graph.items(), best, strict=True):
        value = max(values[board].values())
        keeping = [action for action in moves if values[board][action] == value]
        assert set() < set(np.flatnonzero(chosen)) <= set(keeping)
        if value:
            played = np.flatnonzero(chosen) if value > 0 else keeping
            quiet[board] = [moves[action][2] for action in played if not moves[action][1]]
    TopologicalSorter(quiet).prepare()  # Raises if there is a cycle.


def test_perfect_collects_the_value_in_whole_games():
    agent, rng = make_agent("perfect", AWARI), np.random.default_rng(0)
    for board, values in some(brute_force(AWARI)[1].items(), 25):
        state = State(AWARI, board)
        while not state.is_over:
            view = reference.view(AWARI, state.board, state.player)
            state = state.play(agent.act(np.array([view]), rng)[0])
        assert state.scores[0] - state.scores[1] == max(values.values())
    held = evaluate("random", ["perfect"], rules=AWARI, grade=False).against_perfect
    assert len(held.slips) >= held.won_openings - held.wins_held > 0


def test_the_whole_of_awari_gets_bounds_or_a_refusal(mancala, monkeypatch):
    monkeypatch.setattr(horizon, "UNTIMED_NODES", 20_000)
    with pytest.raises(SolverTimeout, match="beyond the endgame table") as stop:
        Solver("awari").value(State.initial("awari"))
    low, high = stop.value.bounds
    assert low < 0 < high < low + 96  # It is a draw.
    assert "beyond the endgame table" in mancala("solve", "--rules", "awari")
    assert "reaches 21 seeds" in mancala.refusal("evaluate", "perfect", "--rules", "awari")


def test_a_perfect_line_stops_where_it_comes_round(mancala):
    rules = Rules(sow_store=False, empty_capture=False)
    solved = mancala.json("solve", "--rules", rules, "0,1,1,0,0,0,0/0,1,1,0,0,0,0/B")
    states = [State.parse(solved["position"], rules)]
    for number in solved["line"]:
        states.append(states[-1].play((number - 1) % 6))
    assert solved["line_complete"]
    assert solved["line_repeats"] == (states[-1] in states[:-1])
    assert states[-1].scores[1] - states[-1].scores[0] == solved["value"]
