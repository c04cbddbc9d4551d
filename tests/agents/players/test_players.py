import _thread
import threading
import time

import numpy as np
import pytest

import reference
from mancala_agents import evaluate, make_agent
from mancala_env import Rules, State
from mancala_env.compiled import threads
from support import FIXTURES, python

SPECS = ["random", "greedy", "heuristic", "alphabeta:depth=5", "mcts:simulations=40"]
START = np.array([State.initial().board])


def boards_of(rules, games=3, seed=0):
    positions = reference.random_positions(rules, np.random.default_rng(seed), games)
    return np.array([reference.view(rules, *position) for position in positions])


def act(spec, rules, boards, seed=0):
    return make_agent(spec, rules).act(boards, np.random.default_rng(seed))


@pytest.mark.filterwarnings("ignore:.*was trained for")
@pytest.mark.parametrize("variant", reference.VARIANTS, ids=reference.variant_id)
def test_every_agent_moves_legally_and_repeatably(variant):
    rules = Rules(3, 3, **variant)
    boards = boards_of(rules)
    network = FIXTURES / "run-v1-alphazero"
    for spec in [*SPECS, network, f"{network}:simulations=9", *["perfect"] * rules.sow_store]:
        actions = act(spec, rules, boards)
        assert (boards[np.arange(len(boards)), actions] > 0).all()
        assert ((actions >= 0) & (actions < 3)).all()
        assert (actions == act(spec, rules, boards)).all()


@pytest.mark.parametrize("spec", [*SPECS, "pretrained", "pretrained:simulations=12"])
def test_moves_do_not_depend_on_the_threads(spec):
    boards, answers = boards_of(Rules(), games=15), []
    for count in (1, 3):
        with threads.limited(count):
            answers.append(act(spec, Rules(), boards).tolist())
    assert answers[0] == answers[1]
    assert act(spec, Rules(), boards[:0]).shape == (0,)


@pytest.mark.parametrize("variant", reference.VARIANTS, ids=reference.variant_id)
def test_alphabeta_and_greedy_choose_what_brute_force_would(variant):
    rules = Rules(4, 3, **variant)
    boards = boards_of(rules, games=1)[:25]
    for spec, depth in [("greedy", 1), *((f"alphabeta:depth={n}", n) for n in (1, 2, 3, 6))]:
        for board, action in zip(boards.tolist(), act(spec, rules, boards), strict=True):
            values = reference.action_values(rules, tuple(board), 0, depth)
            assert values[action] == max(values.values())


def test_alphabeta_breaks_ties_evenly():
    counts = np.bincount(act("alphabeta:depth=1", Rules(), START.repeat(2000, axis=0)))
    assert counts[:2].sum() == 0
    assert counts[2:].min() > 420


def test_timed_alphabeta_plays_a_small_board_perfectly_without_using_up_its_time():
    rules = Rules(3, 2)
    boards = boards_of(rules)
    for board, action in zip(
        boards.tolist(), act("alphabeta:seconds=3600", rules, boards), strict=True
    ):
        values = reference.action_values(rules, tuple(board), 0)
        assert values[action] == max(values.values())
    assert act("alphabeta:seconds=0.000001", Rules(), START)[0] in range(6)


@pytest.mark.parametrize(
    "spec", ["heuristic", "mcts:simulations=2000", "pretrained:simulations=200"]
)
def test_a_win_that_needs_a_chain_of_free_turns_is_found(spec):
    state = State(Rules(), (0, 0, 0, 3, 2, 1, 19, 0, 0, 0, 0, 2, 1, 20))
    values = reference.action_values(Rules(), state.board, 0)
    assert min(values.values()) <= 0 < max(values.values())
    while not state.is_over:
        view = np.array([reference.view(Rules(), state.board, state.player)])
        state = state.play(act("perfect" if state.player else spec, Rules(), view)[0])
    assert state.winner == 0


def test_the_heuristic_opens_from_bin_3():
    assert set(act("heuristic", Rules(), START.repeat(20, axis=0))) == {2}


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        ("greedy", "random"),
        ("heuristic", "greedy"),
        ("alphabeta:depth=6", "heuristic"),
        ("mcts", "greedy"),
    ],
)
def test_each_rung_beats_the_one_below(stronger, weaker):
    assert evaluate(stronger, [weaker], grade=False).matches[0].score.low > 0.5


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        ("alphabeta:depth=40", Rules()),
        ("mcts:simulations=1000000", Rules()),
        ("pretrained:simulations=100000", Rules()),
        ("perfect:memory_mb=4", Rules(stones=6)),
    ],
)
def test_ctrl_c_stops_any_search(spec, rules):
    agent, rng = make_agent(spec, rules), np.random.default_rng(0)
    act(spec.partition(":")[0] + ":simulations=2" * ("simul" in spec), rules, boards_of(rules)[-1:])
    threading.Timer(0.3, _thread.interrupt_main).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        agent.act(np.array([State.initial(rules).board] * 64), rng)
    assert time.monotonic() - started < 2.3


def test_searches_load_from_the_cache_in_a_second_process_without_torch():
    code = """
import sys
from mancala_agents import evaluate
against = ["alphabeta:depth=3", "mcts:simulations=9", "perfect"]
result = evaluate({!r}, against, games=4)
print([match.margin.value for match in result.matches], "torch" in sys.modules)
""".format(f"{FIXTURES / 'run-v1-ppo'}:simulations=4")
    first = python(code)
    assert first == python(code)
    assert first.endswith("False")


@pytest.mark.parametrize("spec", [*SPECS, "perfect", "pretrained"])
@pytest.mark.parametrize(
    ("boards", "cause"),
    [
        (START[0], "shape"),
        (START[:, 1:], "shape"),
        (-START, "negative"),
        (START * 6, "255"),
        (START * 0, "in progress"),
        (START / 3, "whole"),
    ],
)
def test_bad_boards_never_reach_a_kernel(spec, boards, cause):
    with pytest.raises(ValueError, match=cause):
        act(spec, Rules(), boards)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("heurstic", "'heuristic'"),
        ("alphabeta:dept=3", "'depth'"),
        ("alphabeta:depth=x", "number"),
        ("alphabeta:depth=0", "1 to 64"),
        ("alphabeta:seconds=nan", "seconds"),
        ("mcts:simulations=1e12", "simulations"),
        ("random:depth=1", "takes none"),
        ("runs/none", "no checkpoint"),
        ("python:nowhere.make", "nowhere"),
        ("python:builtins.str", "neither act"),
    ],
)
def test_bad_specs(spec, cause):
    with pytest.raises(ValueError, match=cause):
        make_agent(spec, Rules())
