from pathlib import Path

import numpy as np
import pytest

import reference
from mancala_agents import evaluate, exploit, load_positions, make_agent
from mancala_agents.network import checkpoint
from mancala_agents.reports import goals
from mancala_env import Rules, State
from mancala_env.errors import InputError
from mancala_training import train
from mancala_training.learners.repair.config import RepairConfig
from mancala_training.learners.repair.holes import merged
from support import weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
RULES = Rules(3, 3)
ESTIMATOR = {"kind": "estimator", "width": 32}
QUICK = {"threads": 1, "evaluation": {"every": 1, "games": 2, "against": "random"}}


@pytest.fixture
def repair(tiny):
    """Repairs an untrained network."""

    def run(out, rules=RULES, network=None, callback=None, **overrides):
        network = network or {"width": 32, "blocks": 1}
        if not Path("start").exists():
            tiny("start", lambda row: False, rules=rules, network=network)
        start = "start" + spec_suffix(network)
        config = {"algorithm": "repair", "start_from": start, "steps": 100_000, **QUICK}
        return train(config, out, overrides=overrides, callback=callback, grade=False, quiet=True)

    return run


def spec_suffix(network):
    return f":network={network['factory']}" if "factory" in network else ""


def worst_result(agent, state, seat, known=None):
    """To the end of every game."""
    known = {} if known is None else known
    if state.is_over:
        return np.sign(state.scores[seat] - state.scores[1 - seat])
    if state not in known:
        half, moves = len(state.board) // 2, state.legal_actions()
        if state.player == seat:
            moves = agent.act(np.roll([state.board], half * seat, axis=1), None).tolist()
        known[state] = min(worst_result(agent, state.play(a), seat, known) for a in moves)
    return known[state]


@pytest.mark.parametrize(
    "network",
    [{}, {"factory": "own_code.Awkward"}, ESTIMATOR],
    ids=["residual", "own", "estimator"],
)
def test_repair_ends_when_the_network_wins_every_game(repair, network):
    run, start = repair("run", network=network), State.initial(RULES)
    suffix = spec_suffix(network)
    assert max(reference.action_values(RULES, start.board, 0).values()) > 0
    assert worst_result(make_agent(f"start{suffix}"), start, 0) == -1
    assert worst_result(make_agent(f"run{suffix}"), start, 0) == 1
    assert [row.get("proved") for row in run.metrics].index(1) == len(run.metrics) - 1
    assert run.metrics[-1]["moves"] > run.metrics[-1]["steps"]  # It plays games beside its walks.
    assert exploit(f"run{suffix}", queries=50_000).seats[1].proof.result == "win"


def test_both_seats_are_repaired_where_the_game_is_a_draw(repair):
    rules = Rules(3, 1)
    repair("run", rules, **{"repair.float16": True, "repair.layers": ["input", "policy"]})
    for seat in (0, 1):
        assert worst_result(make_agent("run"), State.initial(rules), seat) == 0
    before, after = weights("start/last.safetensors"), weights("run/best.safetensors")
    changed = {name for name in before if before[name] != after[name]}
    assert {name.partition(".")[0] for name in changed} == {"input", "policy"}
    assert all(np.float16(after[name]).tolist() == after[name] for name in changed)


@pytest.mark.slow
def test_chosen_layers_of_an_estimator_are_repaired_in_float16(repair):
    repair("run", network=ESTIMATOR, **{"repair.float16": True, "repair.layers": "rows"})
    assert worst_result(make_agent("run"), State.initial(RULES), 0) == 1
    before, after = weights("start/last.safetensors"), weights("run/best.safetensors")
    assert [name for name in before if before[name] != after[name]] == ["rows"]
    assert np.float16(after["rows"]).tolist() == after["rows"]
    with pytest.raises(InputError, match=r"It has rows, variants, weights\.0, "):
        repair("other", network=ESTIMATOR, **{"repair.layers": "policy"})


def test_labels_can_all_be_learned_without_seeing_the_stores():
    ahead, level, behind = (bytes([1, 1, 1, 2 + lead, 1, 1, 1, 2 - lead]) for lead in (1, 0, -1))
    elsewhere = bytes([2, 0, 1, 2, 1, 1, 1, 2])
    first, either, last = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1]], bool)
    labels = merged({ahead: first, elsewhere: first}, {level: either})
    assert set(labels) == {ahead, level, elsewhere}
    assert set(merged(labels, {behind: last})) == {behind, elsewhere}


@pytest.mark.slow
def test_a_game_that_can_cycle_is_repaired(repair):
    run = repair("run", Rules.parse("awari,pits=3,stones=2"))
    assert run.metrics[-1]["proved"]
    for found in exploit("run", seconds=600).seats:
        assert np.sign(found.margin) == np.sign(found.value)


def test_it_resumes_exactly_and_is_not_graded_on_its_labels(repair):
    whole = repair("whole")
    part = repair("part", callback=lambda row: not row["steps"])
    assert not part.metrics[-1]["proved"]
    assert any("is not proved" in note for note in part.evaluation.notes)
    assert goals.read(part.folder, algorithm=None) == RepairConfig.GOAL
    (part.folder / goals.FILE).unlink()  # As in a run of 0.2.
    old = evaluate("part", games=0, grade=False, report="old.html")
    assert any("is not proved" in note for note in old.notes)
    assert "The repair stopped before it was proved." in Path("old.html").read_text()
    train(resume="part", grade=False, quiet=True)
    assert weights(part.best) == weights(whole.best)

    seen, tests = checkpoint.header(part.best).seen, load_positions("test", RULES)
    assert seen == checkpoint.header(whole.best).seen
    fair = [pits for pits in tests.arrangements if pits not in seen]
    assert 0 < len(fair) == evaluate("part", []).grade.overall.positions < len(tests.positions)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start_from": None}, "start_from=RUN"),
        ({"repair.layers": "inner.7"}, "no layer 'inner.7'"),
    ],
)
def test_mistakes_are_named(repair, change, cause):
    with pytest.raises(InputError, match=cause):
        repair("run", **change)
