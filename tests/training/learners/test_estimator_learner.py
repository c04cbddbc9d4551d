import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import reference
from mancala_agents import evaluate, make_agent
from mancala_agents.network import checkpoint, pretrained
from mancala_agents.network.estimator_network import EstimatorArchitecture, EstimatorNetwork
from mancala_agents.network.user_network import load_weights
from mancala_agents.reports import history
from mancala_env import Rules
from mancala_env.compiled.sides import NARROW, pack_side, unpack_side
from mancala_training import train
from mancala_training.config.inputs import load_inputs
from mancala_training.config_files.yaml_files import load_config, read_config
from mancala_training.learners.estimator import games, gradients
from mancala_training.learners.estimator.first_weights import first_weights
from mancala_training.learners.estimator.optimiser import USUAL_COUNT, Optimiser
from mancala_training.learners.estimator.self_play import SelfPlay
from mancala_training.learners.estimator_module import EstimatorModule
from support import FIXTURES, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
RULES = Rules(3, 3)
SMALL = {
    "algorithm": "estimator",
    "rules": RULES,
    "network": {"width": 32},
    "evaluation": {"games": 2, "against": "random"},
    "estimator": {"batch_size": 1024},
}
RELEASED_FACTORY = "mancala_training.learners.estimator.model.Model"


def trained(out, config=SMALL, **overrides):
    return train(config, out, overrides=overrides, grade=False, quiet=True)


def random_boards(rules, games):
    positions = reference.random_positions(rules, np.random.default_rng(0), games)
    return np.array([reference.view(rules, *each) for each in positions])


def a_round(**overrides):
    config = read_config({"algorithm": "estimator"}, overrides)
    inputs, rng = load_inputs(config, grade=False), np.random.default_rng(0)
    return inputs, *SelfPlay(config, inputs).play(first_weights(config.architecture, rng), rng)


def test_it_learns_the_exact_values_of_a_small_game_and_resumes_exactly(tiny):
    whole = trained("whole", steps=400_000)
    trained("parts", steps=100_000)
    parts = train(resume="parts", overrides={"steps": 400_000}, grade=False, quiet=True)
    assert weights(whole.last) == weights(parts.last)

    boards = random_boards(RULES, 20)
    exact = [
        max(reference.action_values(RULES, tuple(each), 0).values()) for each in boards.tolist()
    ]
    to_win = exact - (boards[:, 3] - boards[:, -1])
    _, values = make_agent(whole.last).predict(boards)
    assert np.abs(values - to_win).mean() < np.abs(to_win).mean() / 5


@pytest.mark.slow
def test_it_learns_from_a_deeper_search_and_the_endgame_table():
    _, counts, steps = a_round(**{"estimator.endgames": True, "estimator.depth": 2})
    in_play = [
        sum(unpack_side(own, 6) + unpack_side(other, 6)) for own, other, *_ in steps.tolist()
    ]
    assert counts.moves > 60_000 and min(in_play) == 7  # Six stones have 18,564 positions.
    assert counts.simulated_moves > 7 * counts.moves  # More than looking one move ahead can try.


def test_its_simulated_moves_are_those_played_and_each_legal_one():
    _, counts, steps = a_round(rules="pits=5,stones=2")  # No position is held out here.
    legal_moves = sum(np.count_nonzero(unpack_side(own, 5)) for own in steps["own"].tolist())
    assert counts == (len(steps), len(steps) + legal_moves)


def test_its_gradient_is_that_of_autograd():
    shape, rng = EstimatorArchitecture(3, 24, 32, (8, 12)), np.random.default_rng(0)
    start = first_weights(shape, rng)
    start["weights.1"] += rng.normal(0, 0.1, start["weights.1"].shape).astype(np.float32)
    counts = np.delete(random_boards(RULES, 30), [3, 7], axis=1)
    steps = games.new_steps(Rules(3), len(counts))
    steps["own"] = [pack_side(each[:3], NARROW) for each in counts.tolist()]
    steps["other"] = [pack_side(each[3:], NARROW) for each in counts.tolist()]
    steps["target"] = rng.normal(0, 5, len(steps))
    steps["stage"] = np.searchsorted(shape.stages, counts.sum(axis=1), "right")
    ours = {name: np.zeros_like(each) for name, each in start.items()}
    gradients.add_gradient(start, steps, ours)

    module = EstimatorModule(shape, RULES)
    with torch.no_grad():
        load_weights(module, start)
    value, likely_error = module.outputs(torch.tensor(counts)).T
    error = 4 * value - torch.tensor(steps["target"].copy())
    value_loss = (error**2 + gradients.HUBER_STONES**2).sqrt()
    error_loss = ((likely_error - error.detach().abs()) ** 2 + 1).sqrt()
    (value_loss + gradients.ERROR_WEIGHT * error_loss).sum().backward()
    for name, parameter in module.named_parameters():
        np.testing.assert_allclose(ours[name], parameter.grad, rtol=1e-3, atol=1e-3, err_msg=name)


def test_its_optimiser_is_adam_on_own_and_shared_parts():
    rng = np.random.default_rng(0)
    shapes = {"rows": (2, 32, 300), "weights.0": (3, 4, 5), "biases.0": (3, 1, 5)}
    ours = Optimiser({name: np.zeros(shape, np.float32) for name, shape in shapes.items()}, 2)
    own = {name: torch.zeros(shape, requires_grad=True) for name, shape in shapes.items()}
    differences = torch.zeros(shapes["rows"], requires_grad=True)
    base = torch.zeros(4, 5, requires_grad=True)
    adam = torch.optim.Adam([*own.values(), differences, base], 0.01, (0.9, 0.99))

    def summed():
        risen = differences.cumsum(1)
        rows = own["rows"] + (risen - risen[:, [USUAL_COUNT]]) / 2
        return own | {"rows": rows, "weights.0": own["weights.0"] + base}

    for _ in range(3):
        adam.zero_grad()
        for name, each in summed().items():
            for shard in ours.gradients:
                shard[name] += rng.integers(50, 99, each.shape) * rng.choice([-1.1, 1], each.shape)
            total = sum(shard[name] for shard in ours.gradients)
            each.backward(torch.tensor(total))
        differences.grad[:, 0] = 0  # It moves nothing, and has only rounding errors.
        adam.step()
        ours.step(0.01, averaging=0.5)
    for name, each in summed().items():
        assert np.isclose(ours.weights[name], each.detach(), atol=1e-4).mean() > 0.99


def test_the_torch_module_gives_what_the_network_does():
    network = pretrained.load(Rules.parse("oware")).network
    module, boards = EstimatorModule(network.architecture, network.rules), random_boards(Rules(), 3)
    with torch.no_grad():
        load_weights(module, network.weights)
        outputs = module(torch.tensor(boards, dtype=torch.float32))
    for found, expected in zip(outputs, network.predict(boards), strict=True):
        assert np.abs(found.numpy() - expected).mean() < 0.1


def test_the_torch_module_too_expects_no_more_than_the_stones_in_play():
    shape, boards = EstimatorArchitecture(3, 8, 32, (8,)), random_boards(RULES, 3)
    boastful = first_weights(shape, np.random.default_rng(0))
    boastful["biases.2"][:] = 10
    module = EstimatorModule(shape, RULES)
    with torch.no_grad():
        load_weights(module, boastful)
        logits, _ = module(torch.tensor(boards, dtype=torch.float32))
    expected, _ = EstimatorNetwork(boastful, [RULES], RULES).predict(boards)
    np.testing.assert_allclose(logits, expected, atol=1e-3)


def test_graded_positions_are_never_learned_from():
    inputs, (played, _), steps = a_round(**{"estimator.variants": "empty_capture=false"})
    held_out = {
        (pack_side(pits[:6], NARROW), pack_side(pits[6:], NARROW)) for pits in inputs.held_out
    }
    assert len(steps) < played and set(steps["variant"]) == {0, 1}
    assert held_out.isdisjoint(steps[["own", "other"]].tolist())


def test_its_games_begin_from_the_starts():
    _, _, steps = a_round(starts=["0,0,0,1,2,3,20/1,0,0,2,0,1,18/B"])
    assert steps[0][["own", "other"]].item() == (
        pack_side([1, 0, 0, 2, 0, 1], NARROW),
        0x030201000000,
    )
    assert set(steps["stage"]) == {0}


@pytest.mark.parametrize(
    ("rules", "stages"),
    [("kalah", [14, 20, 26, 32, 38]), ("congkak", [29, 41, 53, 66, 78]), ("pits=1,stones=1", [2])],
)
def test_its_stages_follow_the_board(rules, stages):
    assert load_config("quickstart", {"rules": rules}).network.stages == stages


@pytest.mark.parametrize(
    "algorithm",
    ["alphazero", "ppo", "lookahead", "tutored", "repair", "python:q_learning.QLearning"],
)
def test_any_learner_goes_on_from_an_estimator(tiny, algorithm):
    start = trained("start", steps=1, rules="pits=3,stones=2")
    changes = {"algorithm": algorithm, "start_from": "start", "steps": 500}
    changes |= {"lookahead.games": 32, "tutored.games": 32, "learner.games": 8}
    before, after = (
        checkpoint.load(each).network for each in (start.best, tiny("on", **changes).last)
    )
    assert isinstance(after, EstimatorNetwork) and after.architecture == before.architecture
    assert np.abs(after.weights["rows"] - before.weights["rows"]).max() < 0.1
    if algorithm != "repair":  # That may find nothing to change.
        assert (after.weights["rows"] != before.weights["rows"]).any()


def test_a_released_run_plays_the_same_and_goes_on(tiny):
    shutil.unpack_archive(FIXTURES / "run-v4-estimator.tar.xz")
    last = Path("run-v4-estimator/last.safetensors")
    boards = [[3, 3, 0, 3, 3, 0], [1, 4, 1, 0, 2, 4], [0, 2, 5, 1, 1, 3], [5, 0, 2, 2, 1, 2]]
    from_the_release = [[3.90625, 1.1875], [5.4375, 1.8125], [-1000, -2], [4.6875, -1000]]
    for spec in (last, f"{last}:network={RELEASED_FACTORY}"):
        assert make_agent(spec).predict(np.array(boards))[0].tolist() == from_the_release

    start = load_config("quickstart", {"start_from": f"{last}:network={RELEASED_FACTORY}"})
    assert (start.network.kind, start.network.factory) == ("estimator", None)

    stored = weights(last)
    with pytest.warns(match="nothing is left to train"):
        train(resume=last.parent, grade=False, quiet=True)
    np.testing.assert_allclose(weights(last)["rows"], stored["rows"], atol=1e-5)
    assert make_agent(last).predict(np.array(boards))[0].tolist() == from_the_release
    run = train(resume=last.parent, overrides={"steps": 250_000}, grade=False, quiet=True)
    assert run.metrics[-1]["steps"] > 250_000
    assert run.metrics[-1]["value_loss"] < run.metrics[1]["value_loss"] / 2


def test_a_stored_run_plays_the_same_and_goes_on(tiny):
    last = shutil.copytree(FIXTURES / "run-v5-estimator", Path("run")) / "last.safetensors"
    boards = np.array([[3, 3, 0, 3, 3, 0], [1, 4, 1, 0, 2, 4], [0, 2, 5, 1, 1, 3]])
    as_stored = [[1.53125, 0.46875], [0.46875, -1.78125], [-1000, -2]]
    assert make_agent(last).predict(boards)[0].tolist() == as_stored
    last.unlink()  # So that it is written again, from the resume file.
    with pytest.warns(match="nothing is left to train"):
        train(resume="run", grade=False, quiet=True)
    assert make_agent(last).predict(boards)[0].tolist() == as_stored
    run = train(resume="run", overrides={"steps": 200_000}, grade=False, quiet=True)
    assert run.metrics[-1]["value_loss"] < run.metrics[2]["value_loss"]


def test_pages_say_which_networks_look_one_move_ahead(tmp_path):
    estimator, residual = (
        history.of_origin(evaluate(FIXTURES / name, games=0, grade=False).origin)
        for name in ("run-v5-estimator", "run-v5-ppo")
    )
    both = {"small": [estimator], "large": [residual]}
    assert history.way_of_playing(both).startswith("In small, the network looks one move ahead.")
    assert history.way_of_playing({"large": [residual]}) == "The network plays without search."

    page = tmp_path / "page.html"
    evaluate(FIXTURES / "run-v5-estimator", "random", games=2, grade=False, report=page)
    assert "The network looks one move ahead." in page.read_text()
    assert "without search" not in page.read_text()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("estimator.variants=pits=4", "keep the game and its pits"),
        ("reward=win", "learns only the margin"),
        ("network.kind=residual", "only its own kind of network"),
        ("network.width=2000", "at most 1024"),
        (f"start_from={FIXTURES / 'run-v4-ppo'}", "this run needs the kind estimator"),
    ],
)
def test_what_it_cannot_learn_is_refused(mancala, setting, cause):
    assert cause in mancala.refusal("train", "--set", setting)
