import random
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from mancala_agents import evaluate
from mancala_agents.network import checkpoint, pretrained
from mancala_env import Rules
from mancala_env.errors import InputError
from mancala_env.game.boards import pack
from mancala_training.config_files.algorithms import FullConfig
from mancala_training.config_files.yaml_files import read_config
from support import FIXTURES, ROOT

SAVED = FIXTURES / "run-v1-alphazero" / "best.safetensors"
BOARDS = np.array([[2, 2, 2, 0, 2, 2, 2, 0], [0, 19, 1, 3, 4, 0, 7, 5]])
VERSION_1_OUTPUTS = [[0.10827, -0.15689, 0.20501, -0.86408], [0.09913, -0.15101, 0.20599, -0.89195]]


def test_a_checkpoint_supplies_its_rules_and_leaves_global_generators_alone(mancala):
    assert mancala.json("evaluate", SAVED, "--games", 4)["rules"] == "pits=3,stones=2"
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    evaluate(SAVED, games=4)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_other_rules(mancala):
    assert "3 pits" in mancala.refusal("evaluate", SAVED, "--rules", "pits=4")
    mancala("evaluate", SAVED, "--rules", "pits=3,stones=2,free_turns=no", "--games", 4)
    assert "warning" in mancala.err
    assert "trained for pits=3,stones=2," in mancala.err


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_cut_off_checkpoint(mancala, tmp_path, kept):
    (tmp_path / "cut.safetensors").write_bytes(SAVED.read_bytes()[:kept])
    assert "cut off" in mancala.refusal("evaluate", "cut.safetensors")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "pt"}, "not a checkpoint"),
        ({"version": "5"}, "upgrade"),
        ({"version": "3"}, "damaged"),
        ({"architecture": '{"pits": 3, "width": 9, "blocks": 1}'}, "do not fit"),
        ({"architecture": '{"pits": 3, "width": 8, "blocks": 1, "stages": [4]}'}, "do not fit"),
        ({"rules": "pits=6"}, "do not fit"),
        ({"config": "{"}, "damaged"),
    ],
)
def test_a_foreign_checkpoint(mancala, change, cause):
    with safe_open(SAVED, "numpy") as file:
        save_file(load_file(SAVED), "other.safetensors", file.metadata() | change)
    assert cause in mancala.refusal("evaluate", "other.safetensors")


@pytest.mark.parametrize(
    "rules", [*pretrained.RESIDUAL, Rules(7, 7), Rules(sow_store=False)], ids=str
)
def test_pretrained_networks_beat_a_search(rules):
    assert pretrained.load(rules).trained_for(rules)
    (match,) = evaluate("pretrained", ["alphabeta:depth=4"], rules=rules, grade=False).matches
    assert match.score.low > 0.55


@pytest.mark.parametrize(("rules", "least"), [("congkak", 0.45), ("avalanche", 0.55)])
def test_pretrained_networks_hold_a_search_where_the_opening_decides_much(rules, least):
    result = evaluate("pretrained", ["alphabeta:depth=4"], rules=rules, games=300, grade=False)
    assert result.matches[0].score.value > least


def test_search_improves_on_the_network():
    alone, searching = (
        evaluate(spec, []).grade.overall for spec in ("pretrained", "pretrained:simulations=16")
    )
    assert searching.regret.high < alone.regret.low
    assert alone.outcome_kept.value > 0.9


def test_the_shipped_weights_are_small_and_each_has_its_recipe():
    files = sorted((ROOT / "agents/mancala_agents/weights").iterdir())
    assert 0 < sum(file.stat().st_size for file in files) < 15_000_000
    for file in files:
        made_by = FullConfig.model_validate(checkpoint.header(file).config)
        name = f"{file.stem}-repair" if made_by.algorithm == "repair" else file.stem
        recipe = read_config(ROOT / "recipes" / f"{name}.yaml")
        assert (recipe.rules, recipe.settings) == (made_by.rules, made_by.settings)


def test_version_1_checkpoints_still_give_the_same_outputs():
    outputs = checkpoint.load(SAVED.with_name("last.safetensors")).network(pack(BOARDS, Rules(3)))
    np.testing.assert_allclose(outputs, VERSION_1_OUTPUTS, atol=1e-4)


def test_predict_takes_boards():
    network = checkpoint.load(SAVED.with_name("last.safetensors")).network
    logits, value = network.predict(BOARDS.astype(np.float32))
    assert (network.reward, logits.dtype, value.dtype) == ("margin", np.float32, np.float32)
    np.testing.assert_allclose(np.column_stack([logits, value]), VERSION_1_OUTPUTS, atol=1e-4)


def test_half_precision_is_read_as_float32(tmp_path):
    import safetensors.torch

    saved = checkpoint.load(SAVED)
    saved.save(tmp_path / "float16", half=True)
    assert {array.dtype.name for array in load_file(tmp_path / "float16").values()} == {"float16"}
    halved = {name: each.bfloat16() for name, each in safetensors.torch.load_file(SAVED).items()}
    with safe_open(SAVED, "numpy") as file:
        safetensors.torch.save_file(halved, tmp_path / "bfloat16", file.metadata())
    float16, bfloat16 = (checkpoint.load(tmp_path / name) for name in ("float16", "bfloat16"))
    for name, array in saved.network.weights.items():
        np.testing.assert_equal(float16.network.weights[name], array.astype("f2").astype("f4"))
        np.testing.assert_equal(bfloat16.network.weights[name], halved[name].float().numpy())


def test_a_checkpoint_knows_what_it_has_seen(tmp_path):
    saved = checkpoint.load(SAVED)
    assert saved.seen == checkpoint.header(SAVED).seen == frozenset()
    trained_on = frozenset({(0, 255, 0, 0, 0, 0), (1, 2, 3, 4, 5, 6)})
    seen = trained_on | {(0, 0, 1, 1, 0, 0)}
    replace(saved, seen=seen, trained_on=trained_on).save(tmp_path / "new", half=True)
    for about in (checkpoint.load(tmp_path / "new"), checkpoint.header(tmp_path / "new")):
        assert (about.seen, about.trained_on) == (seen, trained_on)
    assert load_file(tmp_path / "new").keys() == saved.network.weights.keys()


def test_a_change_to_any_byte_is_refused(tmp_path):
    checkpoint.load(SAVED).save(file := tmp_path / "new")
    whole = file.read_bytes()
    version = whole.index(b'"version":"4"') + len('"version":"')
    for at in (version, *range(0, len(whole), 7)):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(InputError):
            checkpoint.load(file)
