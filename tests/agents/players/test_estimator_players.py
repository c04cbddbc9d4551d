"""One estimator's file in each of the ways that it can play."""

from pathlib import Path

import numpy as np
import pytest

import reference
from mancala_agents import evaluate, exploit, load_positions, make_agent
from mancala_agents.network import pretrained
from mancala_agents.network.checkpoint import Checkpoint
from mancala_agents.network.estimator import UNIT, estimate
from mancala_agents.network.estimator_network import EstimatorNetwork
from mancala_agents.network.forward import Architecture, Network
from mancala_env import BatchEnv, Rules, State
from mancala_env.compiled import threads
from mancala_env.game.rules import packed
from mancala_env.game.state import mover_view, sides
from support import python

KALAH = str(pretrained.estimator_file_for(Rules()))
RNG = np.random.default_rng(0)


def boards_of(rules, count=200):
    """From every part of the game."""
    openings = range(0, 60, 6)
    batches = (BatchEnv(count // 10, rules=rules, random_opening=n).reset(seed=n) for n in openings)
    return np.concatenate([each.observation for each in batches]).astype(np.int64)


def regret(spec, rows=slice(300)):
    solved = load_positions("validation")
    values, actions = solved.values[rows], make_agent(spec).act(solved.boards[rows], RNG)
    return np.mean(np.nanmax(values, axis=1) - values[np.arange(len(values)), actions])


@pytest.mark.parametrize("rules", [Rules(), Rules(empty_capture=False)], ids=str)
def test_a_logit_is_the_gain_plus_the_value_of_what_follows(rules):
    agent, boards = make_agent(KALAH, rules), boards_of(rules)
    for board, logits, value in zip(boards, *agent.predict(boards), strict=True):
        state = State(rules, board)
        for action in state.legal_actions():
            after = state.play(action)
            gain = after.scores[0] - after.scores[1] - (board[6] - board[13])
            to_come = estimate(packed(rules), agent.network.estimator, *sides(after))[0] / UNIT
            assert logits[action] == gain + (to_come if after.player == 0 else -to_come)
        assert value == logits[state.legal_actions()].max()


def test_it_plays_without_torch():
    code = f"import sys, mancala_agents as m; m.evaluate({KALAH!r}, 'random', games=2, grade=False)"
    assert python(f"{code}; print('torch' in sys.modules)") == "False"


def test_each_search_improves_on_one_move_ahead():
    alone = regret(KALAH)
    assert regret(f"{KALAH}:nodes=5000") < alone / 5
    assert regret(f"{KALAH}:simulations=50") < alone * 0.7
    assert regret(f"{KALAH}:temperature=3") > alone * 2


@pytest.mark.parametrize("budget", ["nodes=1", "nodes=50", "seconds=0.0001"])
def test_the_smallest_searches_still_play_legal_moves(budget):
    boards = boards_of(Rules())
    actions = make_agent(f"{KALAH}:{budget}").act(boards, RNG)
    assert actions.min() >= 0
    assert Rules().action_masks(boards)[np.arange(len(boards)), actions].all()


def test_a_search_of_fixed_nodes_depends_on_the_position_alone():
    boards, agent = boards_of(Rules()), make_agent(f"{KALAH}:nodes=700")
    together = agent.act(boards, RNG).tolist()
    with threads.limited(1):
        assert [agent.act(board[None], RNG).item() for board in boards[::-1]] == together[::-1]


@pytest.mark.parametrize("spec", ["{}:nodes=20000", "{}:seconds=0.02", "master:estimator={}"])
def test_searches_play_short_endgames_perfectly(spec):
    agent, rules = make_agent(spec.format(KALAH)), Rules()
    for text in ("0,1,0,2,0,1,20/1,0,0,0,2,1,20/A", "1,0,0,3,0,1,20/0,2,0,0,0,1,20/B"):
        board = mover_view(State.parse(text))
        values = reference.action_values(rules, board, 0)
        assert values[agent.act(np.array([board]), RNG).item()] == max(values.values())


def test_master_takes_its_rules_and_its_network_from_the_file():
    file = pretrained.estimator_file_for(Rules(7, 7))
    assert make_agent(f"master:estimator={file},seconds=0.01").rules == Rules(7, 7)
    oware = pretrained.estimator_file_for(Rules.parse("oware"))
    with pytest.raises(ValueError, match="is a network for oware"):
        make_agent(f"master:estimator={oware}", "kalah")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("pretrained:nodes=100", "needs an estimator"),
        (f"{KALAH}:nodes=100,simulations=5", "give only one"),
        (f"{KALAH}:nodes=0", "nodes must be"),
    ],
)
def test_what_cannot_search_is_refused(spec, cause):
    with pytest.raises(ValueError, match=cause):
        make_agent(spec)


@pytest.mark.parametrize(
    ("agent", "rules", "is_noted"),
    [
        (KALAH, None, True),
        ("pretrained", "free_turns=false", True),
        ("pretrained:outputs=value", None, True),
        (make_agent(KALAH), None, True),
        ("pretrained", None, False),
        (f"{KALAH}:nodes=10", None, False),
    ],
)
def test_a_result_says_that_it_looks_one_move_ahead(agent, rules, is_noted):
    notes = evaluate(agent, rules=rules, games=0, sample=10).notes
    assert any("looks one move ahead" in note for note in notes) == is_noted


def test_any_value_can_play_one_move_ahead():
    boards, agent = boards_of(Rules(), 50), make_agent("pretrained")
    for board, logits in zip(
        boards, make_agent("pretrained:outputs=value").predict(boards)[0], strict=True
    ):
        for action in (state := State(Rules(), board)).legal_actions():
            after = state.play(action)
            gain = after.scores[0] - after.scores[1] - (board[6] - board[13])
            to_come = 0 if after.is_over else agent.predict(np.array([mover_view(after)]))[1].item()
            expected = gain + (to_come if after.player == 0 else -to_come)
            assert logits[action] == pytest.approx(expected, abs=1e-3)


def test_a_value_for_the_win_counts_an_ending_by_its_result(tmp_path):
    shape = Architecture(6, 8, 1, "win")
    network = Network(shape, {name: np.zeros(size) for name, size in shape.shapes().items()})
    Checkpoint(network, Rules(), {}, 0).save(tmp_path / "blank.safetensors")
    agent = make_agent(f"{tmp_path / 'blank.safetensors'}:outputs=value")
    boards = np.array([[0, 0, 0, 0, 0, 1, own, 0, 0, 0, 0, 2, 3, 42 - own] for own in (22, 23, 24)])
    assert agent.predict(boards)[0][:, 5].tolist() == [-1, 0, 1]


def test_it_can_be_proved():
    start = "0,0,0,2,2,1,21/1,0,1,0,0,1,19/A"
    result = exploit(KALAH, queries=20_000, starts=[start])
    assert result.seats[1].proof.result == "win" and not result.random


@pytest.mark.parametrize("text", ["kalah", "sow_store=false,leftovers=finisher", "oware", "awari"])
def test_its_onnx_file_holds_the_moves_and_plays_the_same(mancala, text):
    rules = Rules.parse(text)
    file, boards = pretrained.estimator_file_for(rules), boards_of(rules, 2000)
    mancala("export", file, "--rules", text, "--out", "net.onnx")
    exported, original = make_agent("net.onnx"), make_agent(file, rules)
    for count in (1, 2, len(boards)):
        np.testing.assert_equal(exported.predict(boards[:count]), original.predict(boards[:count]))
    assert "looks one move ahead" in " ".join(evaluate("net.onnx", games=0, grade=False).notes)


def test_a_relay_game_has_no_onnx_file(mancala):
    rules, weights = Rules.parse("avalanche"), make_agent(KALAH).network.weights
    network = EstimatorNetwork(weights, [rules, rules], rules)
    Checkpoint(network, rules, {}, 0).save(Path("net.safetensors"))
    refusal = mancala.refusal("export", "net.safetensors", "--out", "net.onnx")
    assert "cannot be written as a fixed graph" in refusal
