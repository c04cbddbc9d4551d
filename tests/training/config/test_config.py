import pytest

from mancala_env import Rules
from mancala_training.config.schema import Config, NetworkConfig
from mancala_training.config.yaml_files import all_keys, load_config
from support import ROOT, python


def test_a_config_as_people_save_it(tmp_path):
    lines = [
        "algorithm: PPO",
        "device: CPU",
        "steps: 1e6",
        "seed: '7'",
        "rules:",
        "  free_turns: no",
        "  capturer_stays: yes",
        '  stones: "3"',
        "network:",
        "evaluation: {every: 1_000_000, against: greedy}",
        "ppo:",
        "  learning_rate: 3e-4",
        "  snapshot_every: '1e5'",
    ]
    path = tmp_path / "mine.yaml"
    path.write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode())
    config = load_config(path)
    assert (config.steps, config.minutes, config.seed, config.evaluation.every) == (
        10**6,
        None,
        7,
        10**6,
    )
    assert type(config.steps) is int
    assert (config.algorithm, config.device) == ("ppo", "cpu")
    assert (config.ppo.learning_rate, config.ppo.snapshot_every) == (0.0003, 100_000)
    assert config.rules == Rules(stones=3, free_turns=False, capturer_stays=True)
    assert config.evaluation.against == ["greedy"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("minuts: 3", "'minutes'"),
        ("ppo: {lerning_rate: 1}", "'ppo.learning_rate'"),
        ("epochs: 3", "'ppo.epochs'"),
        ("rules: {stone: 3}", "'stones'"),
        ("seed: 1\nminutes: 1\nseed: 2", 'line 3: found duplicate key "seed"'),
        ("seed: 1\nppo: [1\nminutes: 2", "line 2"),
        ("ppo:\n\tepochs: 2", "tab"),
        ("steps: many", "steps: should be a valid integer"),
        ("steps: 1.5", "steps"),
        ("steps: true", "expected a number"),
        ("minutes: .nan", "minutes"),
        ("ppo: 3", "indented keys"),
        ("- a list", "must hold lines"),
        ("algorithm: dqn", "alphazero"),
        ("alphazero: {games: 8}", "`algorithm: alphazero`"),
        ("seed: !!python/object/apply:os.getcwd []", "line 1"),
        ("evaluation: {against: [nobody]}", "unknown agent"),
        ("evaluation: {positions: none.jsonl}", "none.jsonl"),
        ("start_from: none.safetensors", "no checkpoint"),
        pytest.param("#" * 200_000, "limit", id="huge"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(mancala, tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    assert cause in mancala.refusal("train", "bad.yaml")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pop"], "'ppo'"),
        (["ppo", "--set", "minutes"], "KEY=VALUE"),
        (["ppo", "--set", "minutes.x=1"], "no keys"),
        (["--resume", "nowhere"], "not a run folder"),
        (["ppo", "--set", "device=cuda"], "no GPU"),
    ],
)
def test_bad_arguments(mancala, monkeypatch, arguments, cause):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert cause in mancala.refusal("train", *arguments)


def test_training_without_its_extra(mancala, monkeypatch):
    monkeypatch.setattr("mancala_agents.extras.find_spec", lambda name: None)
    assert '".[train]"' in mancala.refusal("train", "ppo")


def test_overrides_reach_into_rules_written_as_text():
    config = load_config("ppo", {"rules": "stones=3,pits=4", "rules.stones": 5})
    assert config.rules == Rules(4, 5)


def test_shipped_configs_load_and_show_the_real_defaults():
    for path in (ROOT / "configs").iterdir():
        assert load_config(path.stem) == load_config(path)
    assert load_config("ppo") == Config(minutes=5, network=NetworkConfig(width=192, blocks=2))
    assert load_config("alphazero") == Config(algorithm="alphazero")


def test_every_key_is_documented():
    page = (ROOT / "docs" / "training.md").read_text()
    leaves = [
        key
        for key in all_keys()
        if not key.startswith("rules.") and f"{key}." not in " ".join(all_keys())
    ]
    assert [key for key in leaves if f"| `{key}` |" not in page] == []


def test_help_imports_nothing_heavy():
    code = "import sys, mancala_training.cli; print({'numpy', 'numba', 'torch'} & set(sys.modules))"
    assert python(code) == "set()"
