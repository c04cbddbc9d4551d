"""A figure is of the rules, the openings and the positions that its result names."""

from dataclasses import replace

import gymnasium
import pytest

from mancala_agents import evaluate, exploit, guided, load_positions, make_agent, tournament
from mancala_agents.network import checkpoint
from mancala_agents.storage import records
from mancala_agents.tasks.export import export
from mancala_env import Rules, State
from support import FIXTURES

pytestmark = pytest.mark.usefixtures("mancala")
RUN = FIXTURES / "run-v1-alphazero"


def test_an_object_plays_under_its_own_rules():
    rules = Rules(sow_store=False)
    agent, match = make_agent("pretrained", rules), {"games": 20, "grade": False}
    by_object = evaluate(agent, "alphabeta:depth=4", **match)
    by_spec = evaluate("pretrained", "alphabeta:depth=4", rules=rules, **match)
    assert (by_object.rules, by_object.matches[0].score) == (str(rules), by_spec.matches[0].score)
    assert tournament(["greedy", guided(agent.predict, simulations=2)], **match).rules == str(rules)
    assert exploit(make_agent("greedy", "pits=2"), seconds=0.1).rules == str(Rules(2))
    assert gymnasium.make("mancala_env:Mancala-v0", opponent=RUN).action_space.n == 3


def test_stated_rules_win_and_the_result_says_so():
    agent = make_agent("pretrained", "stones=3")
    result = evaluate(agent, [], rules="stones=4", grade=False)
    assert result.rules == str(Rules())
    assert "other rules, pits=6,stones=3" in result.notes[-1]
    with pytest.raises(ValueError, match="cannot play"):
        evaluate(agent, rules="oware")


def test_games_from_the_start_all_begin_there(tmp_path):
    result = evaluate("mcts:simulations=9", "greedy", games=20, opening_moves=0, record="g.jsonl")
    assert [game.start for game in records.read(tmp_path / "g.jsonl")] == [State.initial()] * 20
    assert (result.openings, result.notes) == ("the start", [])


def test_repeats_are_named_and_counted_once():
    starts = [State.initial().play(action) for action in (0, 1)]
    few, many = (
        evaluate("pretrained", "pretrained:simulations=2", games=games, starts=starts)
        for games in (4, 40)
    )
    assert many.matches[0].games == 40
    assert (many.matches[0].score, many.matches[0].margin) == (
        few.matches[0].score,
        few.matches[0].margin,
    )
    assert (few.notes, "40 games are repeats of 4" in many.notes[0]) == ([], True)


def test_openings_are_described_as_they_were_played():
    def described(**options):
        return evaluate("random", "random", grade=False, **options).openings

    assert described(games=12, opening_moves=1) == "1 random move from the start"
    assert described(rules="pits=4") == "3 to 4 random moves from the start"
    starts = [State.initial().play(action) for action in range(5)]
    assert described(games=4, starts=starts) == "the given positions (2 of 5)"


@pytest.mark.parametrize("share", [0.25, 1])
def test_a_grade_leaves_out_what_the_network_has_seen(tmp_path, share):
    test = load_positions("test", Rules(3, 2)).arrangements
    seen = frozenset(test[: int(share * len(test))])
    replace(checkpoint.load(RUN), seen=seen).save(path := tmp_path / "a.safetensors")
    ranking = tournament([path, "greedy"], games=2, grade=True)
    export(str(path), "a.onnx")
    results = [evaluate(agent, []) for agent in (path, make_agent(path), "a.onnx")]
    for graded in (*ranking.standings, *results):
        assert (graded.grade.overall.positions if graded.grade else 0) == len(test) - len(seen)
    for result in (ranking, *results):
        assert f"{len(seen)} " in result.notes[0] and "left out" in result.notes[0]


def test_ctrl_c_keeps_the_matches_so_far(tmp_path):
    class Interrupted:
        def act(self, boards, rng):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate("greedy", ["random", Interrupted()], games=6, record="g.jsonl", grade=False)
    assert len(records.read(tmp_path / "g.jsonl")) == 6
