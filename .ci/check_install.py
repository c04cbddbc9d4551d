"""Install the wheel, and then the Git repository, and use each as a user would.

The project's dependencies come from the environment that runs this, to save installing them twice.
"""

import json
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OWN_AGENT = """
class Mine:
    def __init__(self, rules):
        self.pits = rules.pits

    def act(self, boards, rng):
        return boards[:, : self.pits].argmax(axis=1)
"""
FILES_ARE_THERE = """
import importlib.metadata, re, sys, pathlib, mancala_env, mancala_agents, mancala_training
for package in (mancala_env, mancala_agents, mancala_training):
    folder = pathlib.Path(package.__file__).parent
    assert folder.is_relative_to(sys.prefix), folder
    assert (folder / "py.typed").exists()
assert (folder.parent / "mancala_agents/play/static/index.html").exists()
description = importlib.metadata.metadata("mancala-env")["Description"]
assert "docs/tutorial.md" in description
assert not re.search(r"<img|]\\((?!https:)", description), "a package index cannot follow this"
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def check(source, home, *, train):
    venv.create(home / "venv")
    python, mancala = home / "venv/bin/python", home / "venv/bin/mancala"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source, cwd=home)
    (packages,) = home.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (home / "agents").mkdir()
    (home / "agents/__init__.py").write_text(OWN_AGENT)

    run(python, "-c", FILES_ARE_THERE, cwd=home)
    against = "--against", "python:agents.Mine", "--report", "report.html", "--json"
    result = json.loads(run(mancala, "evaluate", "pretrained", *against, cwd=home))
    assert result["matches"][0]["score"]["value"] > 0.8
    assert result["grade"]["overall"]["positions"] >= 2000
    if train:
        run(mancala, "train", "ppo", "--set", "steps=1", cwd=home)
        assert (home / "runs/ppo-1/best.safetensors").exists()
    print(f"works: {source}")


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch).resolve()
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT, cwd=folder)
    check(next(folder.glob("*.whl")), folder / "from-wheel", train=True)
    check(f"git+{ROOT.as_uri()}", folder / "from-git", train=False)
