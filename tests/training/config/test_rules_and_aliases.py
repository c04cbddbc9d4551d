from dataclasses import replace
from pathlib import Path

import pytest

from mancala_agents.network import checkpoint
from mancala_env import Rules
from mancala_env.errors import InputError
from mancala_training import sweep
from mancala_training.config_files.yaml_files import load_config, parse_assignments
from support import FIXTURES

VARIANT = Rules(3, 2, sow_store=False)


@pytest.mark.parametrize(
    ("config", "overrides", "rules"),
    [
        *((name, {}, VARIANT) for name in ("repair", "alphazero", "ppo")),
        ("ppo", {"rules.stones": 3}, replace(VARIANT, stones=3)),
        ({"rules.stones": 3}, {}, replace(VARIANT, stones=3)),
        ("ppo", {"rules": "pits=3"}, Rules(3)),
        ({"rules": {"pits": 3}}, {"rules.stones": 3}, Rules(3, 3)),
    ],
)
def test_rules_come_from_the_start_unless_stated(tmp_path, config, overrides, rules):
    replace(checkpoint.load(FIXTURES / "run-v1-ppo"), rules=VARIANT).save(tmp_path / "start")
    assert load_config(config, {"start_from": tmp_path / "start"} | overrides).rules == rules


def nested(first, level):
    more = (f"a{n}: &a{n} {level.replace('X', f'*a{n - 1}')}" for n in range(1, 40))
    return "{" + ", ".join([f"a0: &a0 {first}", *more]) + "}"


@pytest.mark.parametrize(
    "text",
    [nested("[1]", "[X, X]"), nested("{k: 1}", "{<<: [X, X]}"), "&loop [*loop]"],
    ids=["lists", "merges", "loop"],
)
def test_aliases_that_stand_for_too_much(tmp_path, text):
    (tmp_path / "config.yaml").write_text(f"learner: {text}")
    with pytest.raises(InputError, match="aliases"):
        load_config(tmp_path / "config.yaml")
    for lists in (False, True):
        with pytest.raises(InputError, match="aliases"):
            parse_assignments([f"learner={text}"], "--set", lists=lists)


def test_a_mapping_that_stands_for_too_much(tmp_path):
    huge = [1]
    for _ in range(40):
        huge = [huge, huge]
    for arguments in ({"overrides": {"learner.a": huge}}, {"grid": {"learner.a": [huge]}}):
        with pytest.raises(InputError, match="aliases"):
            sweep("ppo", tmp_path, **arguments)
    with pytest.raises(InputError, match="aliases"):
        load_config({"learner": {"a": huge}})


def test_ordinary_aliases(tmp_path):
    text = "evaluation: {against: &both [random, greedy]}\nppo: {scripted_opponents: *both}"
    Path(tmp_path, "config.yaml").write_text(text)
    assert load_config(tmp_path / "config.yaml").ppo.scripted_opponents == ["random", "greedy"]
