import re

import pytest
from ruamel.yaml import YAML

from mancala_env import Rules
from mancala_training.config.plain_data import dotted
from mancala_training.config.schema import NetworkConfig
from mancala_training.config_files.algorithms import LEARNERS, FullConfig
from mancala_training.config_files.mistakes import all_keys
from mancala_training.config_files.unused_keys import idle_keys
from mancala_training.config_files.yaml_files import load_config, read_config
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
        ("seed:\N{NO-BREAK SPACE}1\nminutes: 1", "Line 1 has a no-break space"),
        ("steps: many", "steps: should be a valid integer"),
        ("steps: 1.5", "steps"),
        ("steps: true", "expected a number"),
        ("minutes: .nan", "minutes"),
        ("ppo: 3", "indented keys"),
        ("- a list", "must hold lines"),
        ("algorithm: dqn", "alphazero"),
        ("alphazero: {games: 8}", "`algorithm: alphazero`"),
        ("tutored: {games: 8}", "`algorithm: tutored`"),
        ("seed: !!python/object/apply:os.getcwd []", "line 1"),
        ("evaluation: {against: [nobody]}", "unknown agent"),
        ("evaluation: {positions: none.jsonl}", "none.jsonl"),
        ("start_from: none.safetensors", "no checkpoint"),
        pytest.param("#" * 200_000, "limit", id="huge"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(mancala, tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text, encoding="utf-8")
    assert cause in mancala.refusal("train", "bad.yaml")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pop"], "'ppo'"),
        (["ppo", "--set", "minutes"], "KEY=VALUE"),
        (["ppo", "--set", "minutes.x=1"], "no keys"),
        (["ppo", "--set", "n_steps=64"], "'ppo.rollout_steps'"),
        (["ppo", "--set", "ppo.ent_coef=0"], "'ppo.entropy_weight'"),
        (["ppo", "--set", "max_grad_norm=1"], "always clipped"),
        (["ppo", "--set", "ppo.games=65536", "--set", "ppo.rollout_steps=4096"], "GB of memory"),
        (["ppo", "--set", "starts=[1]"], "list of positions"),
        (["ppo", "--set", "starts=[nonsense]"], "starts, position 1"),
        (["--resume", "nowhere"], "not a run folder"),
        (["ppo", "--set", "device=cuda"], "no GPU"),
    ],
)
def test_bad_arguments(mancala, monkeypatch, arguments, cause):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("mancala_training.config.memory._total", lambda: 16e9)
    assert cause in mancala.refusal("train", *arguments)


def test_training_without_its_extra(mancala, monkeypatch):
    monkeypatch.setattr("mancala_agents.extras.find_spec", lambda name: None)
    assert '".[train]"' in mancala.refusal("train", "ppo")


def test_a_mistake_is_blamed_on_where_it_was_written(mancala, tmp_path):
    (tmp_path / "mine.yaml").write_text("ppo: {games: 0}")
    in_file, in_flag = mancala.refusal("train", "mine.yaml", "--set", "ppo.epochs=0").splitlines()
    assert "mine.yaml: ppo.games" in in_file
    assert "(--set): ppo.epochs" in in_flag
    assert "mine.yaml" not in in_flag


@pytest.mark.parametrize(
    ("config", "overrides", "named"),
    [
        ("alphazero", {"ppo.epochs": 2}, "ppo.epochs"),
        ({"algorithm": "alphazero", "ppo": {"epochs": 4}}, {}, "ppo.epochs"),
        ("ppo", {"alphazero": {"games": 4}}, "alphazero.games"),
        ("ppo", {"learner.rate": 1}, "learner.rate"),
        ("ppo", {"ppo.scripted_share": 0.5}, "ppo.scripted_share"),
        ("ppo", {"network.factory": "a.b", "network.width": 8}, "network.width"),
        ("ppo", {"start_from": "pretrained", "network.blocks": 1}, "network.blocks"),
    ],
)
def test_a_setting_that_does_nothing_is_named(config, overrides, named):
    with pytest.warns(UserWarning, match=f"^{named} will do nothing"):
        load_config(config, overrides)


@pytest.mark.filterwarnings("error")
def test_settings_that_work_get_no_warning():
    load_config("ppo", {"start_from": "pretrained", "ppo.epochs": 4})
    load_config(load_config("ppo").resolved(), {"network.width": 8})


def test_starts_turn_off_the_random_opening_unless_it_is_asked_for():
    assert load_config("ppo").ppo.random_opening == 4
    assert load_config("ppo", {"starts": "file"}).ppo.random_opening == 0
    assert load_config("ppo", {"starts": "file", "ppo.random_opening": 4}).ppo.random_opening == 4


def test_overrides_reach_into_rules_written_as_text():
    config = load_config("ppo", {"rules": "stones=3,pits=4", "rules.stones": 5})
    assert config.rules == Rules(4, 5)


def test_shipped_configs_load_and_show_the_real_defaults():
    for path in (ROOT / "configs").glob("*.yaml"):
        written, loaded = dotted(YAML().load(path)), read_config(path.stem)
        found = dotted(loaded.resolved())
        rules = written.pop("rules", {})
        if isinstance(rules, str):
            assert loaded.rules == Rules.parse(rules)
        else:
            assert loaded.rules == Rules(**YAML().load(path).get("rules", {}))
        assert {key: found[key] for key in written} == written
        assert not idle_keys(loaded, set(written) - {"ppo.scripted_share"})
    assert load_config("ppo") == FullConfig(minutes=5, network=NetworkConfig(width=192, blocks=2))
    assert load_config("alphazero") == FullConfig(algorithm="alphazero", network={"blocks": 2})


def documented_defaults():
    """The cell with each key's default, from the tables of docs/config.md."""
    page = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    return re.findall(r"^\| `([\w.]+)` \| (.*?) \|", page, re.MULTILINE)


def test_the_manual_lists_each_key_once_and_no_other():
    leaves = [
        key
        for key in all_keys()
        if not key.startswith("rules.") and f"{key}." not in " ".join(all_keys())
    ]
    assert sorted(key for key, _ in documented_defaults()) == sorted(["rules", *leaves])


def test_the_manual_gives_each_keys_true_default():
    for key, cell in documented_defaults():
        section, _, name = key.rpartition(".")
        usual_algorithm = section if section in LEARNERS else "ppo"
        defaults = {usual_algorithm: re.match(r"`(.*?)`", cell)[1]}
        for default, other_algorithm in re.findall(r"or `(.*?)` under `(\w+)`", cell):
            defaults[other_algorithm] = default

        for algorithm, default in defaults.items():
            settings = {"algorithm": algorithm} if algorithm != "ppo" else {}
            value = YAML(typ="safe").load(default)
            stated = {section: {name: value}} if section else {name: value}
            found = FullConfig(**settings, **stated)
            expected = FullConfig(**settings)
            assert found.resolved() == expected.resolved(), key
            assert found.learner == expected.learner


def test_help_imports_nothing_heavy():
    code = "import sys, mancala_training.cli; print({'numpy', 'numba', 'torch'} & set(sys.modules))"
    assert python(code) == "set()"


def test_reading_a_config_needs_no_torch():
    code = "import sys, mancala_training.config_files.yaml_files as files; files.load_config('ppo')"
    assert python(code + "; print('torch' in sys.modules)") == "False"
