from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from safetensors.numpy import load_file

from mancala_agents import load_positions
from mancala_agents.network import estimator, pretrained
from mancala_agents.network.estimator_network import EstimatorArchitecture
from mancala_env import Rules
from mancala_env.compiled.sides import pack_sides
from mancala_env.game.rules import packed, side_type
from support import ROOT

OPTIONS = {
    "empty_capture": (True, False),
    "capturer_stays": (True, False),
    "leftovers": ("owner", "finisher"),
    "free_turns": (True, False),
    "sow_store": (True, False),
    "ends": ("either", "mover"),
}


def estimates(rules, rounded, counts):
    sides = [pack_sides(row, side_type(rules)) for row in counts.tolist()]
    found = [estimator.estimate(packed(rules), rounded, *each) for each in sides]
    return np.array(found) / estimator.UNIT


def shipped(name):
    return load_file(ROOT / f"agents/mancala_agents/weights/estimator-{name}.safetensors")


def random_weights(pits, width, hidden):
    rng = np.random.default_rng(width)
    shapes = EstimatorArchitecture(pits, width, hidden, (20, 40), 2).shapes()
    weights = {name: rng.normal(0.02, 0.1, shape) for name, shape in shapes.items()}
    return weights | {"stages": np.array([20, 40])}


@pytest.mark.parametrize(
    ("weights", "rules"),
    [
        (shipped("kalah"), Rules()),
        (shipped("7x7"), Rules(7, 7)),
        (random_weights(3, 5, 32), Rules(3)),
        (random_weights(6, 200, 40), Rules()),
    ],
)
def test_the_integer_pass_agrees_with_plain_arithmetic(weights, rules):
    weights = {key: each.astype(np.float64) for key, each in weights.items()}
    rng, pits = np.random.default_rng(0), 2 * rules.pits
    counts = rng.multinomial(rng.integers(12, 80, 300), [1 / pits] * pits)
    counts[0, 3] = 40
    sums = weights["rows"][np.arange(pits), counts.clip(0, 31)].sum(1) + weights["variants"][1]
    signals = np.multiply(*np.hsplit(sums.clip(0, 4), 2))
    stage = (counts.sum(1)[:, None] >= weights["stages"]).sum(1)
    for layer in range(3):
        signals = np.einsum("ni,nio->no", signals.clip(0, 32), weights[f"weights.{layer}"][stage])
        signals += weights[f"biases.{layer}"][stage, 0]
    value, doubt = estimates(rules, estimator.rounded(weights, 1), counts).T
    assert np.abs(value - (4 * signals[:, 0]).clip(-counts.sum(1), counts.sum(1))).max() < 0.5
    assert np.abs(doubt - signals[:, 1].clip(0, 8)).max() < 0.2


def test_every_variant_of_kalah_has_one_and_so_has_each_game():
    variants = [
        Rules(**dict(zip(OPTIONS, each, strict=True))) for each in product(*OPTIONS.values())
    ]
    boards = [Rules(7, 7), *map(Rules.parse, ("oware", "awari"))]
    for rules in [*boards, *(replace(each, stones=5) for each in variants)]:
        assert pretrained.estimator_for(rules) is not estimator.NO_WEIGHTS, rules
        assert pretrained.exists(rules)
    assert pretrained.estimator_for(Rules(pits=5)) is estimator.NO_WEIGHTS


@pytest.mark.parametrize(
    "text",
    [
        "",
        "empty_capture=false",
        "capturer_stays=true",
        "leftovers=finisher",
        "free_turns=false",
        "sow_store=false",
        "awari",
    ],
)
def test_its_estimates_are_near_the_exact_values(text):
    rules = Rules.parse(text)
    solved = load_positions("validation", rules)
    to_win = np.nanmax(solved.values, axis=1) - solved.boards[:, 6] + solved.boards[:, 13]
    counts = np.delete(solved.boards, [6, 13], axis=1)
    value, _ = estimates(rules, pretrained.estimator_for(rules), counts).T
    assert np.abs(value - to_win).mean() < 0.75 * np.abs(to_win - np.median(to_win)).mean()
