"""Proofs, budgets of queries, starts, and players that cannot be asked about a board."""

import random
import zlib
from dataclasses import asdict
from functools import cache

import numpy as np
import pytest

import reference
from mancala_agents import evaluate, exploit, guided, make_agent, text_agent
from mancala_agents.evaluation.exploit import oracle, tree
from mancala_agents.evaluation.exploit.lines import Lines
from mancala_agents.reports import exploits
from mancala_env import Rules, State
from mancala_env.errors import InputError
from mancala_env.game.state import mover_view

SMALL = Rules(3, 2)


@cache
def values(rules, view):
    return reference.action_values(rules, view, 0)


class Flawless:
    """Brute force, with ties to the lowest pit."""

    def __init__(self, rules):
        self.rules, self.asked = rules, []

    def choice(self, view):
        return max(values(self.rules, view), key=values(self.rules, view).get)

    def act(self, boards, rng):
        self.asked += map(tuple, boards.tolist())
        return np.array([self.choice(tuple(view)) for view in boards.tolist()])


class Hashed(Flawless):
    def choice(self, view):
        legal = State(self.rules, view).legal_actions()
        return legal[zlib.crc32(bytes(view)) % len(legal)]


def slow_walk(agent, start, seat):
    """The agent's worst result, and the undecided positions, one game at a time."""
    met = set()

    def worst(state):
        lead = state.scores[seat] - state.scores[1 - seat]
        if state.is_over or abs(lead) > sum(state.board) - sum(state.scores):
            return np.sign(lead)
        met.add((state.board, state.player))
        moves = [agent.choice(mover_view(state))] if state.player == seat else state.legal_actions()
        return min(worst(state.play(action)) for action in moves)

    return worst(start), len(met)


@pytest.mark.parametrize(
    "text",
    [
        "pits=3,stones=3",
        "pits=4,stones=2,leftovers=finisher",
        "pits=3,stones=2,ends=mover",
        pytest.param("awari,pits=3,stones=1", marks=pytest.mark.slow),
    ],
)
def test_a_tree_holds_what_a_slow_walk_meets(text):
    rules = Rules.parse(text)
    agent, start = Hashed(rules), State.initial(rules)

    def ask(boards):
        return tree.PossibleMoves(agent.act(boards, None)[:, None] == np.arange(rules.pits), np.inf)

    for seat in (0, 1):
        walked = tree.Tree(Lines.start([start], 1 - seat))
        walked.walk(ask, to_loss=False)
        assert walked.complete
        assert (walked.worst()[walked.roots[0]], len(walked)) == slow_walk(agent, start, seat)


@pytest.mark.parametrize("rules", [SMALL, Rules(3, 1), Rules(2, 2)], ids=str)
def test_flawless_play_is_proved_wherever_it_cannot_lose(rules):
    agent = Flawless(rules)
    result = exploit(agent, rules=rules, queries=100_000)
    assert (result.exploitability, result.exact) == (0, True)
    for found in result.seats:
        worst, positions = slow_walk(agent, State.initial(rules), 1 - found.seat)
        proof = found.proof and (found.proof.result, found.proof.positions)
        assert proof == {1: ("win", positions), 0: ("draw", positions), -1: None}[worst]
    said = " ".join(exploits.verdicts(result))
    assert ("it wins every game" if result.seats[0].margin else "it never loses") in said


def network(gap):
    """It prefers a flawless move by `gap`."""

    def predict(boards):
        logits = np.zeros((len(boards), SMALL.pits))
        logits[np.arange(len(boards)), Flawless(SMALL).act(boards.astype(int), None)] = gap
        return logits, np.zeros(len(boards))

    return guided(predict, SMALL, simulations=0)


def test_a_near_tie_counts_as_both_moves():
    clear, close = (exploit(network(gap), queries=100_000) for gap in (0.25, 1e-5))
    assert (clear.seats[1].proof.smallest_gap, clear.seats[1].proof.near_ties) == (0.25, 0)
    assert (close.seats[1].proof, close.seats[1].margin) == (None, clear.seats[1].margin)
    assert "near ties" in close.notes[0]


def test_a_tree_beyond_the_memory_cap_is_no_proof(monkeypatch):
    monkeypatch.setattr(tree, "MOST_POSITIONS", 12)
    result = exploit(Flawless(SMALL), rules=SMALL, queries=100_000)
    assert result.seats[1].proof is None
    assert "did not fit" in result.notes[0]


@pytest.mark.parametrize("spec", ["hashed", "greedy"])
def test_queries_give_one_result_whatever_the_clock_does(monkeypatch, spec):
    rules = Rules()
    agent = Hashed(rules) if spec == "hashed" else spec
    first = exploit(agent, rules=rules, queries=4000)
    assert not first.exact
    assert 2000 < first.asked <= 4400
    assert spec != "hashed" or len(agent.asked) == first.asked <= 4000
    monkeypatch.setattr(oracle, "clock", None)
    monkeypatch.setenv("MANCALA_THREADS", "1")
    assert asdict(exploit(agent, rules=rules, queries=4000)) == asdict(first)


@pytest.mark.parametrize(
    "budget", [{"queries": 0}, {"queries": 1.5}, {"queries": 9, "seconds": 1}], ids=str
)
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(InputError, match="queries"):
        exploit("greedy", **budget)


def test_each_start_is_exploited_from_both_seats(mancala, tmp_path):
    starts = ["1,0,3,2/2,1,1,2/B", "3,1,0,1/0,2,2,3/A"]
    agent = Flawless(SMALL)
    result = exploit(agent, rules=SMALL, starts=starts, seconds=600)
    assert [(each.start, each.seat) for each in result.seats] == [
        (start, seat) for start in starts for seat in (0, 1)
    ]
    assert (result.exploitability, result.exact) == (0, True)
    for found in result.seats:
        state = State.parse(found.start, SMALL)
        movers = max(values(SMALL, mover_view(state)).values())
        assert found.margin == found.value == (movers if found.seat == state.player else -movers)
    assert State.initial(SMALL).board not in agent.asked

    (tmp_path / "starts.txt").write_text("\n".join(starts))
    options = "--rules", SMALL, "--starts", "starts.txt", "--queries", 2000
    assert starts[0] in mancala("exploit", "greedy", *options, "--record", "games.jsonl")
    assert (tmp_path / "games.jsonl").read_text().count(starts[1]) == 2


class Remembers:
    """Its move depends on how long the game has been."""

    games = 0

    def begin(self, start, seat):
        self.games, self.seat, self.known = self.games + 1, seat, ()
        assert start == State.initial(SMALL)

    def choose(self, turn):
        assert (turn.state.player, turn.moves[: len(self.known)]) == (self.seat, self.known)
        self.known, legal = turn.moves, turn.state.legal_actions()
        return legal[len(turn.moves) % len(legal)]

    def act(self, boards, rng):
        raise AssertionError("it was taken for a function of the board")


def test_a_player_with_memory_only_gets_whole_games():
    result = exploit(player := Remembers(), rules=SMALL, queries=400)
    assert result.random
    assert player.games > sum(found.games for found in result.seats) > 20
    for found in result.seats:
        assert (found.proof, found.exact, found.mean.value) == (None, False, found.margin)
        assert found.margin >= found.value


def test_master_is_never_proved():
    result = exploit(make_agent("master:seconds=0.01", SMALL), rules=SMALL, queries=8)
    assert not any(found.proof or found.exact for found in result.seats)


def claims(result):
    return [each for each in result.seats if each.proof or each.exact]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_network_that_samples_is_never_proved(seed):
    """It errs so seldom from this endgame that asking twice shows nothing."""
    starts = ["0,0,0,0,2,1,22/1,1,0,0,1,2,18/A"]
    result = exploit("pretrained:temperature=1", starts=starts, queries=2000, seed=seed)
    assert (claims(result), result.random) == ([], True)


class SeldomErrs(Flawless):
    def __init__(self, source):
        super().__init__(SMALL)
        self.source, self.own = source, random.Random(0)

    def act(self, boards, rng):
        source = {"given": rng, "own": self.own, "python": random, "numpy": np.random}[self.source]
        if source.random() < 1e-9:
            return SMALL.action_masks(boards).argmax(axis=1)
        return super().act(boards, rng)


@pytest.mark.parametrize("source", ["given", "own", "python", "numpy"])
def test_an_agent_that_draws_random_numbers_is_never_proved(source):
    assert claims(exploit(SeldomErrs(source), rules=SMALL, queries=2000)) == []


def test_the_same_holds_in_a_process_of_its_own():
    options = {"rules": SMALL, "games": 0, "grade": False, "exploit": 0.5, "move_seconds": 9}
    assert claims(evaluate(SeldomErrs("given"), **options).exploit) == []


def test_a_language_model_is_never_proved():
    def model(prompt):
        return r"\boxed{1}"

    assert claims(exploit(text_agent(model), rules="pits=1,stones=1", queries=50)) == []


def test_a_proof_of_other_code_says_what_it_rests_on():
    theirs = exploit(Flawless(SMALL), rules=SMALL, queries=100_000)
    ours = exploit("pretrained", starts=["0,0,0,0,0,2,23/0,0,1,0,2,0,20/A"], queries=1000)
    for result, assumed in ((theirs, True), (ours, False)):
        assert {each.proof.assumed for each in result.seats if each.proof} == {assumed}
        assert ("if it never varies" in exploits.findings(result)[0]) == assumed
        assert ("rest on" in " ".join(result.notes)) == assumed
