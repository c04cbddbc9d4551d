import importlib
import json
import os
import signal
import sys

import pytest

from mancala_training.cli import main
from support import ROOT

# Test workers share the cores, and idle OpenMP threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell's background jobs ignore Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _own_endgame_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MANCALA_CACHE", str(tmp_path_factory.mktemp("endgames")))
        yield


@pytest.fixture
def example(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [str(ROOT / "examples"), *sys.path])
    return importlib.import_module


class Command:
    """Runs `mancala` in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        self.out, self.err = self._capsys.readouterr()
        assert stop.value.code == status, self.out + self.err
        return self.out

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status))

    def refusal(self, *arguments):
        assert self(*arguments, status=2) == ""
        return self.err


@pytest.fixture
def mancala(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture(autouse=True)
def _only_our_games():
    """Forget the games that a test registers."""
    yield
    if catalogue := sys.modules.get("mancala_env.game.catalogue"):
        for name in [name for name in catalogue._editions if not catalogue.is_built_in(name)]:
            del catalogue._editions[name]
    if rules := sys.modules.get("mancala_env.game.rules"):
        rules._from_text.cache_clear()
