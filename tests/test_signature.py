"""Fixed seeds and budgets give fixed moves and node counts, so a refactoring must not move these.

They say nothing of being right. Learners' weights are left out, since processors round differently.
So are the shipped networks, which may be trained again.
"""

import zlib

import numpy as np
import pytest

import reference
from mancala_agents import evaluate, exploit, guided, make_agent
from mancala_agents.network import estimator
from mancala_agents.network.estimator_network import EstimatorArchitecture
from mancala_agents.search import selective
from mancala_agents.search.graph_search import GraphSearch
from mancala_agents.search.selective_state import new_shared_state, stack_for
from mancala_agents.solver import endgame, horizon, proof
from mancala_agents.solver.solution import Solution
from mancala_agents.solver.tables import new_tables
from mancala_agents.storage import records
from mancala_env import BatchEnv, Rules, State
from mancala_env.compiled import threads
from mancala_env.game.boards import boards_of, positions_of
from mancala_env.game.state import mover_view, sides
from mancala_training.learners.alphazero import gumbel


def digest(numbers):
    return zlib.crc32(repr(np.asarray(numbers).tolist()).encode())


def boards(rules):
    return BatchEnv(32, rules=rules, random_opening=12).reset(seed=0).observation.astype(np.int64)


def by_rows(boards):
    """Whole numbers only, which every processor adds alike."""
    return boards[:, :6] % 3, boards[:, :6].sum(axis=1) - boards[:, 7:13].sum(axis=1)


def moves(spec, rules):
    agent = guided(by_rows, rules, 40) if spec == "guided" else make_agent(spec, rules)
    return digest(agent.act(boards(rules), np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("spec", "kalah", "oware"),
    [
        ("heuristic", 2651404100, 2842744120),
        ("alphabeta:depth=6", 948717970, 1288907549),
        ("mcts:simulations=200", 852015515, 1518785971),
        ("guided", 3224250096, 3665957292),
    ],
)
def test_moves(spec, kalah, oware):
    assert (moves(spec, "kalah"), moves(spec, "oware")) == (kalah, oware)


def graph_nodes():
    search = GraphSearch(Rules(), by_rows, "margin", boards("kalah"), simulations=100, per_round=4)
    while search.advance():
        pass
    return int(search._graphs.sizes.sum())


def test_the_graph_search():
    assert graph_nodes() == 3181


def seeded_estimator(pits):
    """Random weights. The estimates and their errors vary by a few stones, as real ones do."""
    rng = np.random.RandomState(0)  # Unlike a `Generator`, it is the same in every NumPy.
    shapes = EstimatorArchitecture(pits, width=16, hidden=16, stages=(12,)).shapes()
    weights = {name: rng.randint(-16, 17, shapes[name]) / 64 for name in sorted(shapes)}
    weights["stages"] = np.array([12])
    weights["variants"] += 1
    weights["biases.2"][..., 1] += 1
    return estimator.rounded(weights)


def states_of_a_game(rules, every):
    """From a game of random moves. Each state knows the positions that it could repeat."""
    rng, state, states = np.random.RandomState(0), State.initial(rules), []
    while not state.is_over:
        states.append(state)
        state = state.play(int(rng.choice(state.legal_actions())))
    return states[::every]


@pytest.mark.parametrize(
    ("rules", "endgame_stones", "choices", "nodes"),
    [
        ("kalah", 0, 3862085709, 185220),
        ("kalah", 6, 3921442129, 181951),
        ("oware", 0, 2501884295, 360181),
        ("sow_store=false", 4, 3844647787, 523762),
    ],
)
def test_the_search_of_master(rules, endgame_stones, choices, nodes):
    """The tables are small and are kept from move to move, so entries are replaced and reused."""
    rules = Rules.parse(rules)
    weights = seeded_estimator(rules.pits)
    shared = new_shared_state(rules, weights, endgame_stones=endgame_stones, table_bits=12)
    found, visited = [], 0
    for state in states_of_a_game(rules, every=2):
        stack, root = stack_for(state)
        depth, value, action = selective.deepen(
            shared, stack, root, 2 * selective.ONE_PLY, 10_000, threads.new_flag()
        )
        found.append((depth, value, action))
        visited += int(stack.visited[0])
    assert (digest(found), visited) == (choices, nodes)


@pytest.mark.parametrize(
    ("rules", "for_the_win", "actions", "leaves"),
    [
        ("kalah", False, 3615571156, 459937709),
        ("kalah", True, 2920740864, 2444516806),
        ("oware", False, 3238458116, 2790812425),
    ],
)
def test_the_gumbel_search(rules, for_the_win, actions, leaves):
    rules, evaluated = Rules.parse(rules), []

    def network(positions):
        asked = boards_of(positions, rules.pits).astype(np.int64)
        evaluated.extend(asked.tolist())
        logits, values = by_rows(asked)
        # No two moves are alike, so no choice rests on how a processor rounds a tie.
        return np.column_stack([logits + np.arange(6) / 7, values / 16]).astype(np.float32)

    roots = positions_of([mover_view(state) for state in states_of_a_game(rules, 3)], rules)
    noise = np.random.RandomState(0).gumbel(size=(len(roots), rules.pits)).astype(np.float32)
    searched = gumbel.search(
        rules, network, roots, 24, noise, for_the_win=for_the_win, whole_batch=True
    )
    assert (digest(searched.action), digest(evaluated)) == (actions, leaves)


@pytest.mark.parametrize(
    ("with_estimator", "goal", "bound", "nodes"),
    [
        (False, 17, 17, 45870),
        (False, 18, 17, 104523),
        (True, 17, 17, 103292),
        (True, 18, 17, 127647),
    ],
)
def test_the_solver_beyond_its_table(with_estimator, goal, bound, nodes):
    rules = Rules(4, 4)
    weights = seeded_estimator(rules.pits) if with_estimator else estimator.NO_WEIGHTS
    tables = new_tables(
        rules, endgame.load(rules, 8), transposition_bytes=1 << 20, estimator=weights
    )
    question = *sides(State.initial(rules)), goal
    found = proof.prove(tables, *question, proof.new_stack(), 10**9, threads.new_flag())
    assert found == (bound, nodes)


@pytest.mark.parametrize(
    ("rules", "values", "nodes"),
    [
        ("awari,pits=3,stones=2", [-2, 3, 0], 28634),
        ("sow_store=false,pits=3,stones=2", [-6, -2, -6], 58855),
    ],
)
def test_the_solver_beyond_its_table_where_play_can_cycle(rules, values, nodes):
    rules = Rules.parse(rules)
    search = horizon.HorizonSearch(new_tables(rules, endgame.load(rules, 8)))
    moves = list(Solution.of(State.initial(rules)).actions.values())
    search.narrow(moves, deadline=None)
    visited = horizon.UNTIMED_NODES - search._nodes_left
    assert all(move.exact for move in moves)
    assert ([move.low for move in moves], visited) == (values, nodes)


class FullestPit:
    def __init__(self, rules, slips=0.0):
        self.rules, self.slips = rules, slips

    def act(self, boards, rng):
        scores = boards[:, : self.rules.pits].astype(float)
        if self.slips:
            scores += 100 * (rng.random(scores.shape) < self.slips)
        return np.where(self.rules.action_masks(boards), scores, -1).argmax(axis=1)


class TakesTurns:
    """A player with memory."""

    def begin(self, start, seat):
        self.moves = 0

    def choose(self, turn):
        self.moves += 1
        actions = turn.state.legal_actions()
        return actions[self.moves % len(actions)]


class Unbeatable:
    def __init__(self, rules):
        self.rules = rules

    def act(self, boards, rng):
        values = [reference.action_values(self.rules, tuple(board), 0) for board in boards.tolist()]
        return np.array([max(each, key=each.get) for each in values])


EXPLOITED = {
    "steady": FullestPit,
    "varying": lambda rules: FullestPit(rules, slips=0.1),
    "with memory": lambda rules: TakesTurns(),
    "unbeatable": Unbeatable,
}


@pytest.mark.parametrize(
    ("agent", "rules", "queries", "asked", "found"),
    [
        ("steady", "pits=4,stones=3", 3000, 771, 1125400911),
        ("steady", "oware", 3000, 2935, 950996939),
        ("varying", "pits=4,stones=3", 20_000, 16706, 1974621941),
        ("with memory", "pits=4,stones=3", 300, 262, 3185292152),
        ("unbeatable", "pits=3,stones=2", 3000, 310, 799672187),
    ],
)
def test_the_exploit(agent, rules, queries, asked, found):
    rules = Rules.parse(rules)
    result = exploit(EXPLOITED[agent](rules), rules=rules, queries=queries)
    numbers = []
    for seat in result.seats:
        numbers += [round(seat.margin * seat.games), seat.games, seat.exact, *seat.moves]
        numbers += [mistake.cost for mistake in seat.mistakes]
        numbers.append(seat.proof.positions if seat.proof else 0)
    assert (result.asked, digest(numbers)) == (asked, found)


def games(path):
    evaluate("greedy", "random", games=20, grade=False, record=path)
    return digest([move for game in records.read(path) for move in game.moves])


def test_the_games_of_a_match(tmp_path):
    assert games(tmp_path / "games.jsonl") == 3227233675
