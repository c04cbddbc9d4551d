import gc
import pickle
import time

import numpy as np
import pytest

import reference
from mancala_agents import Solver, evaluate, load_positions, make_agent
from mancala_agents.network.estimator import NO_WEIGHTS
from mancala_agents.players.master import MasterAgent
from mancala_agents.search.analysis import Analysis, Analyst
from mancala_env import Rules, State
from mancala_env.agent import Mover
from mancala_env.compiled import threads


def act(agent, boards):
    return agent.act(np.array(boards), np.random.default_rng(0))


@pytest.mark.parametrize("variant", reference.SOLVABLE[::5], ids=reference.variant_id)
def test_it_is_perfect_where_the_solver_finishes(variant):
    rules, rng = Rules(3, 3, **variant), np.random.default_rng(0)
    boards = [reference.view(rules, *each) for each in reference.random_positions(rules, rng, 3)]
    agent = pickle.loads(pickle.dumps(MasterAgent(rules, 60)))
    for board, action in zip(boards, act(agent, boards), strict=True):
        values = reference.action_values(rules, tuple(board), 0)
        assert values[action] == max(values.values())


def test_it_proves_its_moves_beyond_its_table():
    solved = load_positions("validation")
    stored = solved.boards[:, [6, 13]].sum(axis=1)
    rows = np.flatnonzero((stored > 24) & (stored < 30))[:20]
    played = solved.values[rows, act(MasterAgent(Rules(), 60), solved.boards[rows])]
    assert (played == np.nanmax(solved.values[rows], axis=1)).all() and len(rows) == 20


@pytest.mark.parametrize("rules", ["oware", "awari", "pits=8,stones=9", "sow_store=false"])
def test_it_moves_legally_with_hardly_any_time(rules):
    rules, rng = Rules.parse(rules), np.random.default_rng(0)
    agent, state = MasterAgent(rules, 1e-4), State.initial(rules)
    for turn in range(40):
        if state.is_over:
            break
        action = act(agent, [reference.view(rules, state.board, state.player)])[0]
        assert action in state.legal_actions()
        state = state.play(action if turn % 2 else rng.choice(state.legal_actions()))


@pytest.mark.parametrize("rules", ["stones=6", "oware", "pits=8,stones=9"])
def test_it_is_not_late(rules):
    """None of these can be solved.

    A busy machine can delay any move, so only the quickest is held to the clock. It cannot make a
    thread work for longer, so every move is held to the processor time of its threads.
    """
    agent, board = MasterAgent(Rules.parse(rules), 0.1), State.initial(rules).board
    taken, worked = [], []
    gc.disable()  # A full collection in a large test process takes longer than a move.
    try:
        while len(taken) < 5 or (len(taken) < 20 and min(taken) > 0.12):
            started, worked_before = time.monotonic(), time.process_time()
            act(agent, [board])
            taken.append(time.monotonic() - started)
            worked.append((time.process_time() - worked_before) / threads.count())
    finally:
        gc.enable()
    assert 0.04 < min(taken) <= 0.12
    assert max(worked) <= 0.14


def test_it_collects_a_win_where_play_can_cycle():
    rules = Rules(3, 2, game="awari")
    state, agent = State.initial(rules), MasterAgent(rules, 60)
    while not state.is_over:
        state = state.play(act(agent, [reference.view(rules, state.board, state.player)])[0])
    assert state.scores[0] - state.scores[1] == Solver(rules).value(State.initial(rules)) == 3


@pytest.mark.parametrize(
    ("spec", "allowed", "taken"),
    [("master", None, 1), ("master", 5, 5), ("master:seconds=2", 5, 2), ("master:seconds=2", 1, 1)],
)
def test_it_takes_the_time_that_its_spec_and_its_turn_allow(monkeypatch, spec, allowed, taken):
    agent, asked = make_agent(spec), []

    def analyse(_, state, seconds):
        asked.append(seconds)
        return Analysis({}, 2)

    monkeypatch.setattr(Analyst, "analyse", analyse)
    assert Mover(agent, spec).choose(State.initial(), (), np.random.default_rng(0), allowed) == 2
    assert asked == [taken]


@pytest.mark.parametrize("rules", [pytest.param("congkak", marks=pytest.mark.slow), "ends=mover"])
def test_it_beats_greedy_play_with_no_estimator(rules):
    agent = MasterAgent(Rules.parse(rules), 0.01, NO_WEIGHTS)
    found = evaluate(agent, ["greedy"], rules=rules, games=10, grade=False)
    assert found.matches[0].score.value > 0.5
