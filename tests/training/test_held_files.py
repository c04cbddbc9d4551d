"""Windows refuses to replace a file that another program has open. Here that is simulated."""

import csv
import os
import warnings
from collections import Counter
from pathlib import Path

import pytest

from mancala_agents.network import checkpoint
from mancala_agents.storage import files
from mancala_training import sweep, train
from support import TINY, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing|nothing is left)")


@pytest.fixture
def held(monkeypatch):
    """By name, how many more times each file refuses to be replaced."""
    refusals, replace = Counter(), os.replace

    def refusing(source, target, **options):
        if refusals[Path(target).name] > 0 and Path(target).exists():
            refusals[Path(target).name] -= 1
            raise PermissionError(13, "in use")
        replace(source, target, **options)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(files, "_WAITS_SECONDS", (0, 0, 0))
    return refusals


def test_a_scanner_is_waited_for(held, tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    held["a.csv"] = 3
    with warnings.catch_warnings(action="error"):
        files.write_text(path, "new")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"a.csv": "new"}


def test_what_cannot_be_put_in_place_is_kept_beside_it(held, tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    for text in ("first", "second"):  # The second time, the spare has been opened too.
        held[files.newest(path).name] = 10**6
        with pytest.warns(UserWarning, match="open in another program"):
            files.write_text(path, text)
        assert (path.read_text(), files.newest(path).read_text()) == ("old", text)
    held.clear()
    files.write_text(path, "last")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"a.csv": "last"}


def test_a_run_whose_every_file_is_held_goes_on_and_is_mended(tiny, held):
    whole = tiny("whole", steps=3072)
    names = {path.name for path in tiny("run", steps=1024).folder.iterdir()}
    held.update(dict.fromkeys(names, 10**6))
    with pytest.warns(UserWarning, match="open in another program"):
        run = train(resume="run", overrides={"steps": 2048}, grade=False)
    assert [row["steps"] for row in run.metrics] == [0, 1024, 2048]
    assert run.evaluation.origin.steps == checkpoint.header(files.newest(run.best)).steps

    held.clear()
    train(resume="run", overrides={"steps": 3072}, grade=False)
    assert (weights(run.best), weights(run.last)) == (weights(whole.best), weights(whole.last))
    assert not list(run.folder.glob("*mancala-new*"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:cannot replace")
def test_a_sweep_whose_tables_are_held_gives_its_results(held, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    Path("out/sweep.json").write_text('{"format": "mancala-sweep", "version": 1}')
    for name in ("results.csv", "runs.csv", "report.html"):
        Path("out", name).write_text("old")
    held.update({path.name: 10**6 for path in Path("out").iterdir()})
    with pytest.warns(UserWarning, match="results.mancala-new.csv"):
        result = sweep(TINY, "out", seeds=1, overrides={"steps": 1})
    (row,) = csv.DictReader(Path("out/results.mancala-new.csv").read_text().splitlines())
    assert float(row["regret"]) == result.runs[0].figures["regret"]
