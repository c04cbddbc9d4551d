import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from mancala_agents import evaluate, make_agent
from mancala_agents.players import specs
from mancala_agents.players.scripted import RandomAgent
from mancala_env import Rules, State
from support import FIXTURES

RUN = FIXTURES / "run-v1-alphazero"


class Keeper(RandomAgent):
    def __init__(self, rules, **arguments):
        super().__init__(rules)
        self.arguments, self.boards = arguments, []

    def act(self, boards, rng):
        self.boards.append(boards)
        return super().act(boards, rng)


def test_python_specs_take_typed_arguments(monkeypatch):
    monkeypatch.setitem(sys.modules, "keeping", sys.modules[__name__])
    text = "a=1,b=x,c=3e-4,d=yes,e=None,f='7',g=mcts:simulations=9,h=-2,i=nan"
    found = make_agent(f"python:keeping.Keeper:{text}").arguments
    expected = {"a": 1, "b": "x", "c": 3e-4, "d": True, "e": None, "f": "7"}
    assert repr(found) == repr(expected | {"g": "mcts:simulations=9", "h": -2, "i": "nan"})
    with pytest.raises(ValueError, match="Did you mean 'Keeper'"):
        make_agent("python:keeping.Keepr")


def test_agents_get_only_real_boards_as_int64():
    rules, agent = Rules(2, 2), Keeper(Rules(2, 2))
    reachable, level = set(), {State.initial(rules)}
    while level:
        reachable |= {
            each.board[3 * each.player :] + each.board[: 3 * each.player] for each in level
        }
        level = {each.play(action) for each in level for action in each.legal_actions()}
    evaluate(agent, "random", rules=rules, games=4, grade=False, exploit=True)
    assert {each.dtype for each in agent.boards} == {np.dtype(np.int64)}
    assert {tuple(board) for each in agent.boards for board in each.tolist()} <= reachable


def test_a_new_agent_is_one_entry(monkeypatch):
    entry = specs.Entry(
        lambda spec, rules: Keeper(rules, n=spec.whole("n", default=1, low=1, high=9)), ("n",)
    )
    monkeypatch.setitem(specs.AGENTS, "keeper", entry)
    assert make_agent("keeper:n=3").arguments == {"n": 3}
    with pytest.raises(ValueError, match="unknown option 'm'"):
        make_agent("keeper:m=3")


def test_temperature_samples_from_the_policy():
    agent, boards = make_agent(f"{RUN}:temperature=0.5"), np.array([[2, 2, 2, 0] * 2] * 4000)
    odds = np.exp(agent.predict(boards[:1])[0][0] / 0.5)
    counts = np.bincount(agent.act(boards, np.random.default_rng(0)), minlength=3)
    assert counts / 4000 == pytest.approx(odds / odds.sum(), abs=0.03)


@pytest.mark.parametrize("name", ["pretrained-1", "pretrained", "random", "a=1", "-x"])
def test_a_run_folder_is_never_taken_for_a_built_in(mancala, name):
    shutil.copytree(RUN, name)
    spec = specs.spec_for(Path(name))
    assert specs.built_in_name(spec) is None
    assert specs.read(f"{spec}:simulations=2").checkpoint.run == Path(name)
    result = evaluate(Path(name), [], games=2, grade=False)
    assert (result.agent, result.origin.run, result.origin.rules) == (spec, name, str(Rules(3, 2)))
    assert result.origin.file == str(Path(name, "best.safetensors"))


def test_a_built_in_name_that_hides_a_run_says_so(mancala):
    shutil.copytree(RUN, "greedy")
    with pytest.warns(UserWarning, match=r"the run in this folder is \./greedy"):
        make_agent("greedy")


def test_a_path_may_hold_colons_and_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(RUN, tmp_path / "mcts:simulations=9")
    spec = "~/mcts:simulations=9:temperature=1"
    assert specs.read(spec).checkpoint.run == tmp_path / "mcts:simulations=9"
    assert specs.read(spec).options == {"temperature": "1"}
