"""Players that know their game, wherever an agent is taken."""

import copy
import sys
import threading
from functools import reduce

import gymnasium
import numpy as np
import pytest

from mancala_agents import evaluate, load_positions
from mancala_agents.storage import records
from mancala_env import State
from mancala_env.agent import Mover
from mancala_env.game.state import mover_view


class Diarist:
    """Checks that each turn goes on from its own last one, and writes down what it is told."""

    closed = 0

    def __init__(self, rules=None):
        self.games, self.turns = [], []

    def begin(self, start, seat):
        self.games.append((start, seat))
        self.moves = ()

    def choose(self, turn):
        assert (turn.start, turn.state.player) == self.games[-1]
        assert turn.moves[: len(self.moves)] == self.moves
        replayed = reduce(State.play, turn.moves, turn.start)
        assert (replayed, replayed._earlier) == (turn.state, turn.state._earlier)
        self.turns.append(turn.state)
        action = turn.rng.choice(turn.state.legal_actions())
        self.moves = (*turn.moves, action)
        return action

    def close(self):
        Diarist.closed += 1


@pytest.fixture
def spec(monkeypatch):
    monkeypatch.setitem(sys.modules, "diary", sys.modules[__name__])
    monkeypatch.setattr(Diarist, "closed", 0)
    return "python:diary.Diarist"


@pytest.mark.parametrize("against", ["random", "itself"])
def test_it_is_shown_its_own_games_and_nothing_else(tmp_path, against):
    player, path = Diarist(), tmp_path / "g.jsonl"
    opponent = player if against == "itself" else against
    evaluate(player, opponent, rules="oware", games=6, record=path, grade=False)
    games = [(game, game.players.index("Diarist")) for game in records.read(path)]
    assert player.games == [(game.start, seat) for game, seat in games]
    assert player.turns == [
        s for game, seat in games for s in game.states()[:-1] if s.player == seat
    ]


def test_each_graded_position_is_a_new_game():
    player, rules = Diarist(), "pits=3,stones=2"
    evaluate(player, [], rules=rules)
    shown = [list(mover_view(start)) for start, seat in player.games if start.player == seat]
    assert shown == load_positions("test", rules).boards.tolist()


def test_a_data_set_seats_two_and_closes_both(mancala, spec):
    made = mancala.json(
        "dataset", "--out", "d.npz", "--agent", spec, "--games", 3, "--rules", "oware"
    )
    assert (made["games"], Diarist.closed) == (3, 2)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_game_of_an_environment_has_its_own_opponent(spec, mode):
    options = {"rules": "oware,pits=3,stones=2", "autoreset_mode": mode, "random_opening": 1}
    envs = gymnasium.make_vec("mancala_env:Mancala-v0", 3, opponent=spec, **options)
    _, infos = envs.reset(seed=0)
    for step in range(80):
        if step == 40:
            envs.set_attr("opponent", ["greedy", Diarist(), spec])
        infos = envs.step(envs.action_space.sample(infos["action_mask"]))[-1]
        for row, (start, moves) in envs._opponents.memories.games.items():
            assert reduce(State.play, moves, start) == envs.call("game")[row]
    envs.close()
    assert Diarist.closed == 4


def play_on(env, steps):
    for _ in range(steps):
        if any(env.step(env.unwrapped.action_masks().argmax())[2:4]):
            env.reset()


def test_single_environments_that_are_given_one_object_each_get_their_own():
    player = Diarist()
    envs = gymnasium.make_vec("mancala_env:Mancala-v0", 4, "sync", opponent=player)
    _, infos = envs.reset(seed=0)
    begun = 4
    for _ in range(100):
        *_, terminated, _, infos = envs.step(envs.action_space.sample(infos["action_mask"]))
        begun += terminated.sum()
    agents = [env.unwrapped._opponents.memories.movers[0].agent for env in envs.envs]
    assert agents[0] is player and len(set(map(id, agents))) == 4
    inherited = 3  # Each copy has the first game in its diary.
    assert sum(len(each.games) for each in agents) == begun - terminated.sum() + inherited


def test_an_object_that_is_between_games_is_not_copied():
    player = Diarist()
    first, second = (gymnasium.make("mancala_env:Mancala-v0", opponent=player) for _ in range(2))
    first.reset(seed=0)
    while not first.step(first.unwrapped.action_masks().argmax())[2]:
        pass
    second.reset(seed=0)
    assert len(player.games) == 2


def test_an_object_that_was_taken_for_another_game_is_told_of_its_own_again():
    player = Diarist()
    player.lock = threading.Lock()  # So it cannot be copied.
    envs = [gymnasium.make("mancala_env:Mancala-v0", opponent=player, seat=each) for each in (0, 1)]
    for env in envs:
        env.reset(seed=0)
    for _ in range(5):
        for env in envs:
            play_on(env, 3)
        evaluate(player, "random", games=2, grade=False)
    assert {turn.player for turn in player.turns} == {0, 1}


def test_a_copy_of_an_environment_goes_on_alike():
    env = gymnasium.make("mancala_env:Mancala-v0", opponent=Diarist(), seat=1)
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    twin = copy.deepcopy(env)
    np.testing.assert_equal(env.step(action), twin.step(action))


def test_an_undo_begins_the_game_again():
    mover, start, rng = Mover(Diarist(), "d"), State.initial("oware"), np.random.default_rng(0)
    first = mover.choose(start, [0], rng)
    mover.choose(start, [0, first, 1], rng)
    assert len(mover.agent.games) == 1
    mover.choose(start, [0], rng)
    assert mover.agent.games == [(start, 1)] * 2
