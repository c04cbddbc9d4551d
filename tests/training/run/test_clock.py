"""What counts against `minutes`. The clock is a fake one, which slow things move by an hour."""

import time
from types import SimpleNamespace

import numba
import pytest
import torch
from numba.extending import overload

from mancala_training.learners.alphazero.learner import AlphaZero

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")


@pytest.fixture
def hours(monkeypatch):
    passed = []
    clock = SimpleNamespace(now=lambda: time.monotonic() + 3600 * len(passed))
    # Only there, since others need the real one.
    monkeypatch.setattr("mancala_agents.tasks.training_clock.clock", clock)
    return passed


def before_each_round(monkeypatch, work):
    advance = AlphaZero.advance

    def slower(learner):
        work()
        return advance(learner)

    monkeypatch.setattr(AlphaZero, "advance", slower)


def assert_not_counted(run, hours):
    last = run.metrics[-1]
    assert hours and last["steps"] == 2048
    assert last["minutes"] < 30


def test_learning_counts(tiny, hours, monkeypatch):
    before_each_round(monkeypatch, lambda: hours.append(1))
    last = tiny("run", minutes=30).metrics[-1]
    assert last["steps"] < 2048 and last["minutes"] > 60


def test_a_callback_does_not_count(tiny, hours):
    assert_not_counted(tiny("run", callback=hours.append, minutes=30), hours)


def test_compiling_by_numba_does_not_count(tiny, hours, monkeypatch):
    def slow_to_compile():
        pass

    @overload(slow_to_compile)
    def _typing():
        hours.append(1)
        return lambda: 0

    before_each_round(monkeypatch, numba.njit(lambda: slow_to_compile()))
    assert_not_counted(tiny("run", minutes=30), hours)


def test_compiling_by_torch_does_not_count(tiny, hours, monkeypatch):
    def backend(graph, _inputs):
        hours.append(1)
        return graph.forward

    double = torch.compile(lambda x: 2 * x, backend=backend)
    before_each_round(monkeypatch, lambda: double(torch.ones(1)))
    assert_not_counted(tiny("run", minutes=30), hours)
