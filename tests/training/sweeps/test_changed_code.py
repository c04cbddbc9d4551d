"""Runs are pooled or resumed only with the code that they were trained with."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from mancala_env.errors import InputError
from mancala_training import train
from mancala_training.config import definitions, digests
from mancala_training.config.inputs import load_inputs
from mancala_training.config_files.yaml_files import read_config
from mancala_training.sweeps import ledger, summary
from mancala_training.sweeps.plan import plan
from support import FIXTURES, ROOT, TINY, python

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.usefixtures("tiny")]
NETWORK = """
import os
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn
from torch.nn import ReLU as Act

from parts import heads

SCALES = [1.0]
SCALES.append(1.5)
squash = partial(torch.clamp, max=9)
PRIOR = torch.tensor([0.25])
BUILT = []
if True:
    GAIN = 3


@dataclass
class Options:
    shift: float = 0.125


OPTIONS = Options()
OPTIONS.shift += 4


class Net(nn.Module):
    def __init__(self, rules):
        super().__init__()
        BUILT.append(rules)
        width = int(os.environ.get("NET_WIDTH", 5))
        self.body = nn.Sequential(nn.Linear(2 * rules.pits + 2, width), Act())
        self.head = heads.make(width, rules.pits + 1)

    @staticmethod
    @torch.no_grad()
    def offset():
        return 0.75

    def forward(self, boards):
        from late import BIAS

        out = self.head(squash(self.body(boards.float()))) * SCALES[-1] * GAIN
        out = out + PRIOR + OPTIONS.shift + self.offset() + BIAS
        return out[:, :-1], out[:, -1]


if __name__ == "__main__":
    seeds = 3  # A comment.
"""
FILES = {
    "mine.py": NETWORK,
    "late.py": "BIAS = 0.5\n",
    "parts/__init__.py": "",
    "parts/sizes.py": "FACTOR = 1\n",
    "parts/heads.py": "from torch import nn\nfrom . import sizes\nmake = nn.Linear\n",
}
EDITS = [
    ("ReLU as Act", "Sigmoid as Act"),
    ("append(1.5)", "append(2.5)"),
    ("max=9", "max=8"),
    ("[0.25]", "[0.35]"),
    ("GAIN = 3", "GAIN = 2"),
    ("shift += 4", "shift += 5"),
    ("return 0.75", "return 0.85"),
    ("BIAS = 0.5", "BIAS = 0.6"),
    ("FACTOR = 1", "FACTOR = 2"),
]


def write(old="", new=""):
    Path("parts").mkdir(exist_ok=True)
    for name, text in FILES.items():
        Path(name).write_text(text.replace(old, new))


@pytest.fixture(autouse=True)
def _code(tiny, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.syspath_prepend(Path.cwd())
    write()
    yield
    for name in ("mine", "late", "parts", "parts.heads", "parts.sizes", "mancala_layers"):
        sys.modules.pop(name, None)


def inputs(place, monkeypatch, **overrides):
    if place == "__main__":  # As a script or a notebook's cell defines it.
        main = type(sys)("__main__")
        monkeypatch.setitem(sys.modules, "__main__", main)
        exec(compile(Path("mine.py").read_text(), "a cell", "exec"), vars(main))
    config = read_config(TINY, {"network.factory": f"{place}.Net"} | overrides)
    return load_inputs(config, grade=False)


@pytest.mark.parametrize("place", ["mine", "__main__"])
def test_every_edit_that_can_matter_is_noticed(place, monkeypatch):
    stored = inputs(place, monkeypatch).digests
    for edit in EDITS:
        write(*edit)
        assert f"the code behind {place}.Net" in inputs(place, monkeypatch).changed_since(stored), (
            edit
        )
    write("seeds = 3  # A comment.", "seeds = 10\n\n")
    assert inputs(place, monkeypatch).changed_since(stored) == []
    monkeypatch.setenv("NET_WIDTH", "6")
    assert inputs(place, monkeypatch).changed_since(stored) == [
        f"the network that {place}.Net builds"
    ]


def test_what_a_notebooks_code_logs_is_no_edit(monkeypatch):
    stored = inputs("__main__", monkeypatch).digests
    again = load_inputs(read_config(TINY, {"network.factory": "__main__.Net"}), grade=False)
    assert sys.modules["__main__"].BUILT and again.changed_since(stored) == []


@pytest.mark.slow
def test_a_script_has_one_digest_in_every_process():
    code = (
        NETWORK.replace("* GAIN", "* GAIN * len({'a', 'b', 'c'} & NAMES)") + "NAMES = set('abc')\n"
    )
    code += "from mancala_training.config import definitions\nprint(definitions.digest(Net))"
    first, second = (python(code, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second


def test_a_users_module_may_have_a_name_like_ours():
    file = Path("mancala_layers.py")
    file.write_text("def make(): return 1")
    scope = {"__name__": "__main__"}
    exec("from mancala_layers import make\ndef network(): return make()", scope)
    before = definitions.digest(scope["network"])
    file.write_text("def make(): return 2")
    assert definitions.digest(scope["network"]) != before


def test_a_run_and_a_sweep_refuse_other_code(tiny):
    settings = {"network.factory": "mine.Net", "steps": 1}
    tiny("out/runs/seed-0", **settings)
    assert len(ledger.unfinished(plan(TINY, Path("out"), 2, {}, settings, local=True))) == 2
    write(*EDITS[0])
    with pytest.raises(InputError, match=r"code behind mine\.Net has changed"):
        ledger.unfinished(plan(TINY, Path("out"), 2, {}, settings, local=True))
    with pytest.raises(InputError, match=r"code behind mine\.Net has changed"):
        train(resume="out/runs/seed-0", grade=False)


@pytest.mark.parametrize("spec", ["rival.py", "python:rival.Agent"])
def test_an_opponents_imports_count(spec):
    Path("rival.py").write_text("import late\nclass Agent:\n def act(self, boards, rng): pass")
    stored = digests.of_agents("key", [spec])
    write(*EDITS[-1])
    assert digests.changed(stored, digests.of_agents("key", [spec])) == []
    write("BIAS = 0.5", "BIAS = 0.6")
    assert digests.changed(stored, digests.of_agents("key", [spec]))


def test_an_edit_to_a_game_is_noticed_though_sample_games_miss_it():
    toll, found = (ROOT / "examples/toll.py").read_text(), []
    for code in (
        toll,
        toll,
        toll.replace("min(rules.toll, stones)", "min(rules.toll, stones) + (stones == 47)"),
    ):
        exec(code, {"__name__": "a_notebook"})
        found.append(digests.of_code(read_config(TINY, {"algorithm": "ppo", "rules": "toll"})))
    assert digests.changed(found[0], found[1]) == []
    assert digests.changed(found[0], found[2]) == ["the code behind the game toll"]


def test_a_sweep_of_0_2_goes_on_unless_its_own_digests_show_an_edit():
    shutil.copytree(FIXTURES / "sweep-0.2", ".", dirs_exist_ok=True)
    config, grid = "out/ppo.epochs=1/seed-0/config.yaml", {"ppo.epochs": [1]}
    assert ledger.unfinished(plan(config, Path("out"), 1, grid, {}, local=True)) == []
    (setting,) = summary.summarise(Path("out"), {"ppo.epochs=1": {}})
    assert "could miss an edit to stored_code.Net" in setting.trials[0].notes[-1]
    assert "no gain" not in " ".join(setting.trials[0].notes)
    assert train(resume="out/ppo.epochs=1/seed-0", overrides={"steps": 1024}).metrics[-1]["steps"]

    shutil.copytree(FIXTURES / "sweep-0.2", ".", dirs_exist_ok=True)
    Path("stored_code.py").write_text(
        Path("stored_code.py").read_text().replace("GAIN = 1", "GAIN = 2")
    )
    with pytest.raises(InputError, match=r"code of stored_code\.Net has changed"):
        ledger.unfinished(plan(config, Path("out"), 1, grid, {}, local=True))
