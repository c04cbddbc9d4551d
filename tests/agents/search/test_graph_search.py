import numpy as np
import pytest

import reference
from mancala_agents import make_agent
from mancala_agents.players.network_agent import NetworkAgent, guided
from mancala_agents.search.admissible import admissible
from mancala_agents.search.graph_search import GraphSearch
from mancala_env import Rules, State


def blind(boards):
    return np.zeros((len(boards), boards.shape[1] // 2 - 1)), np.zeros(len(boards))


def act(agent, boards, seed=0):
    return agent.act(np.array(boards), np.random.default_rng(seed))


def finished(rules, predict, boards, simulations, per_round=4):
    search = GraphSearch(
        rules, predict, "margin", np.array(boards), simulations=simulations, per_round=per_round
    )
    while search.advance():
        pass
    return search


@pytest.mark.parametrize("variant", reference.SOLVABLE[::3], ids=reference.variant_id)
def test_proofs_back_up_to_the_values_of_brute_force(variant):
    rules = Rules(3, 2, **variant)
    positions = reference.random_positions(rules, np.random.default_rng(0), 3)
    boards = [reference.view(rules, *position) for position in positions]
    search = finished(rules, blind, boards, 5000)
    roots = search._graphs.nodes[:, 0]
    for board, root, action in zip(boards, roots, search.preferences.argmax(1), strict=True):
        values = reference.action_values(rules, tuple(board), 0)
        assert root["low"] == root["high"] == values[action] == max(values.values())


def test_no_position_is_shown_to_the_network_twice_and_stores_are_true():
    seen = []

    def watching(boards):
        seen.extend(map(tuple, boards))
        return blind(boards)

    search = finished(Rules(), watching, [(2, 1, 4, 3, 2, 1, 9, 1, 0, 4, 3, 2, 1, 15)], 3000)
    children = search._graphs.edges["child"][0, : len(seen)]
    assert len(set(seen)) == len(seen) < (children >= 0).sum()  # Some were reached in two ways.
    assert {sum(board) for board in seen} == {48}


def test_the_endgame_table_overrules_the_network_only_when_asked_for():
    rules, rng = Rules(4, 1), np.random.default_rng(0)
    boards = [reference.view(rules, *each) for each in reference.random_positions(rules, rng, 5)]
    values = [reference.action_values(rules, tuple(board), 0) for board in boards]

    def regret(**options):
        def lie(each):
            return rng.normal(size=(len(each), 4)) * 9, np.ones(len(each))

        actions = act(guided(lie, rules, 1, **options), boards)
        return sum(max(each.values()) - each[at] for each, at in zip(values, actions, strict=True))

    assert regret(endgames=True) == 0 < regret()
    with pytest.raises(ValueError, match="needs simulations"):
        make_agent("pretrained:endgames=true")


def test_a_sure_win_is_taken_over_a_larger_promise():
    # Bin 6 stores the 25th stone. The network promises much more for anything else.
    board = [0, 0, 0, 0, 1, 3, 24, 3, 3, 3, 3, 3, 5, 0]

    def tempter(boards):
        stored = boards[:, [6, 13]]
        return blind(boards)[0], np.where(stored.max(1) > 24, 0, 30 * np.sign(stored @ [1, -1]))

    assert act(guided(tempter, simulations=2), [board]) == [5]
    bounds = np.array([[-9, -2], [-9, 9]]).T
    assert admissible(np.array([True, True]), *bounds).tolist() == [False, True]


@pytest.mark.parametrize("game", ["oware", "awari"])
def test_a_cycle_ends_a_simulation_and_proves_nothing(game):
    rules = Rules.parse(game)
    search = finished(rules, blind, [[0, 1, 1, 0, 0, 0, 3, 0, 1, 1, 0, 0, 0, 3]], 400, per_round=1)
    root = search._graphs.nodes[0, 0]
    assert root["visits"] == 400 and search._graphs.sizes[0] < 400
    assert root["low"] < root["high"]


def test_guided_search_over_predict_is_the_networks_own_search():
    agent, rng = make_agent("pretrained"), np.random.default_rng(0)
    boards = [
        reference.view(Rules(), *each) for each in reference.random_positions(Rules(), rng, 1)
    ]
    logits, values = agent.predict(np.array(boards))
    assert (logits.shape, values.shape) == ((len(boards), 6), (len(boards),))
    own = act(make_agent("pretrained:simulations=20"), boards[:20])
    assert (act(guided(agent.predict, simulations=20), boards[:20]) == own).all()


def test_temperature_samples_the_policy():
    network = guided(
        lambda each: (np.log([[1, 2, 1, 1, 1, 99]] * len(each)), blind(each)[1])
    ).network
    boards = [[4, 4, 4, 4, 4, 0, 4] * 2] * 4000
    shares = np.bincount(act(NetworkAgent(network, Rules(), temperature=0.5), boards)) / 4000
    np.testing.assert_allclose(shares, [1 / 8, 4 / 8, 1 / 8, 1 / 8, 1 / 8], atol=0.03)


@pytest.mark.parametrize(
    ("predict", "cause"),
    [
        (lambda boards: (np.zeros((len(boards), 5)), np.zeros(len(boards))), "shape"),
        (lambda boards: (blind(boards)[0], np.full(len(boards), np.nan)), "not a number"),
    ],
)
def test_bad_predictions_never_reach_a_kernel(predict, cause):
    with pytest.raises(ValueError, match=cause):
        act(guided(predict), [State.initial().board])
