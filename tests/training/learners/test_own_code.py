"""Users' own networks and learners."""

from pathlib import Path

import numpy as np
import pytest
import torch

from mancala_agents import evaluate, make_agent
from mancala_agents.network import checkpoint
from mancala_env.errors import InputError
from mancala_training import train
from support import ROOT, TINY, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
BOARDS = np.random.default_rng(0).integers(1, 3, (9, 8))
Q_LEARNING = {"algorithm": "python:q_learning.QLearning", "learner.games": 16}


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_a_checkpoint_holds_the_whole_of_an_awkward_network(tiny, algorithm):
    import own_code

    run = tiny("run", algorithm=algorithm, **{"network.factory": own_code.Awkward})
    saved = {name: torch.tensor(each) for name, each in weights(run.last).items()}
    assert saved["norm.num_batches_tracked"] > 0
    assert saved["norm.running_mean"].abs().min() > 0
    module = own_code.Awkward(checkpoint.header(run.last).rules)
    module.load_state_dict(saved)
    expected = module.eval()(torch.tensor(BOARDS).float())

    network = make_agent(f"{run.last}:network=own_code.Awkward").network
    together, alone = network.predict(BOARDS), network.predict(BOARDS[:1])
    for ours, single, theirs in zip(together, alone, expected, strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)
        np.testing.assert_allclose(single, ours[:1], atol=1e-5)
    searching = evaluate("run:network=own_code.Awkward,simulations=32", ["random"], grade=False)
    assert searching.matches[0].score.value > run.evaluation.matches[0].score.value

    with pytest.raises(InputError, match=r"run:network=own_code\.Awkward"):
        make_agent("run")
    with pytest.raises(InputError, match=r"extra\.bias"):
        make_agent("run:network=own_code.Larger")
    again = tiny(
        "again", lambda row: False, start_from=run.last, network={"factory": module.__class__}
    )
    by_spec = tiny("by-spec", lambda row: False, start_from=f"{run.last}:network=own_code.Awkward")
    assert weights(again.last) == weights(by_spec.last) == weights(run.last)


@pytest.mark.slow
def test_a_compiled_network_trains_as_the_plain_one_does(tiny):
    plain, compiled = (
        tiny(name, **{"network.factory": f"own_code.{name}"}) for name in ("Awkward", "compiled")
    )
    assert weights(plain.last) == weights(compiled.last)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("network.factory=own_code.ValueInAColumn", "returned ((5, 3), (5, 1))"),
        ("network.factory=own_code.Raises", "return 1 / 0"),
        ("network.factory=own_code.Awkwrd", "'Awkward'"),
        ("network.factory=builtins.str", "must return a torch module"),
        ("algorithm=python:own_code.NoSnapshot", "has no snapshot, restore"),
        ("algorithm=python:nowhere.Mine", "no module 'nowhere'"),
    ],
)
def test_mistakes_show_before_training(tiny, mancala, setting, cause):
    assert cause in mancala.refusal("train", TINY, "--out", "run", "--set", setting)
    assert not Path("run/config.yaml").exists()


def test_a_learners_exception_shows_its_traceback(tiny, mancala):
    errors = mancala.refusal("train", TINY, "--set", "algorithm=python:own_code.Breaks")
    assert 'raise OSError("my own mistake")' in errors


def test_a_misspelt_setting_of_a_learner(tiny):
    with pytest.raises(InputError, match="Did you mean 'exploration'"):
        tiny("run", **Q_LEARNING, **{"learner.explore": 0.1})


@pytest.mark.parametrize("factory", [None, "own_code.Awkward"])
def test_the_example_learner_resumes_exactly(tiny, factory):
    settings = Q_LEARNING | {"network.factory": factory}
    whole, half = tiny("whole", **settings), weights(tiny("parts", steps=1024, **settings).last)
    parts = train(resume="parts", overrides={"steps": 2048}, grade=False)
    assert half != weights(parts.last) == weights(whole.last)
    assert parts.metrics[-1]["loss"] == whole.metrics[-1]["loss"]
    assert parts.metrics[-1]["moves"] == parts.metrics[-1]["simulated_moves"] == 2048


def test_a_learner_may_count_its_own_moves(tiny, monkeypatch):
    def move_counts(learner):
        return 2 * learner.steps, 5 * learner.steps

    monkeypatch.setattr("q_learning.QLearning.move_counts", move_counts, raising=False)
    last = tiny("run", **Q_LEARNING).metrics[-1]
    assert (last["steps"], last["moves"], last["simulated_moves"]) == (2048, 4096, 10_240)


@pytest.mark.slow
def test_the_example_learner_beats_greedy(tiny):
    assert len((ROOT / "examples/q_learning.py").read_text().splitlines()) <= 120
    run = train(ROOT / "examples/q_learning.yaml")
    assert evaluate(run.best, ["greedy"], grade=False).matches[0].score.low > 0.5
