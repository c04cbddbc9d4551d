from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from safetensors.numpy import load_file

from mancala_agents import load_positions
from mancala_agents.network import estimator, pretrained
from mancala_env import Rules
from mancala_env.compiled.sides import pack_side
from mancala_env.game.rules import packed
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
    sides = [
        (pack_side(row[: rules.pits]), pack_side(row[rules.pits :])) for row in counts.tolist()
    ]
    found = [estimator.estimate(packed(rules), rounded, *each) for each in sides]
    return np.array(found) / estimator.UNIT


@pytest.mark.parametrize(("name", "rules"), [("kalah", Rules()), ("7x7", Rules(7, 7))])
def test_the_integer_pass_agrees_with_plain_arithmetic(name, rules):
    weights = load_file(ROOT / f"agents/mancala_agents/weights/estimator-{name}.safetensors")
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
    value, doubt = estimates(rules, estimator.from_weights(weights, 1), counts).T
    assert np.abs(value - (4 * signals[:, 0]).clip(-counts.sum(1), counts.sum(1))).max() < 0.5
    assert np.abs(doubt - signals[:, 1].clip(0, 8)).max() < 0.2


def test_every_variant_has_one_and_so_has_every_board_with_a_network_and_no_relays():
    variants = [
        Rules(**dict(zip(OPTIONS, each, strict=True))) for each in product(*OPTIONS.values())
    ]
    boards = [each for each in pretrained.NAMES if each.game not in ("congkak", "avalanche")]
    for rules in [*boards, *(replace(each, stones=5) for each in variants)]:
        assert estimator.for_rules(rules) is not estimator.PLAIN, rules
    assert estimator.for_rules(Rules(pits=5)) is estimator.PLAIN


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
    value, _ = estimates(rules, estimator.for_rules(rules), counts).T
    assert np.abs(value - to_win).mean() < 0.75 * np.abs(to_win - np.median(to_win)).mean()
