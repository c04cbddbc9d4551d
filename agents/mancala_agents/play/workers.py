"""Agents in processes of their own, so that a search which nobody waits for can be ended."""

import math
import sys
import time
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from queue import Empty, LifoQueue
from threading import Event
from typing import TypeVar

import numpy as np

from mancala_agents.arena.workers import Failure, Worker
from mancala_agents.players.specs import make_agent
from mancala_env.agent import Agent, checked_act
from mancala_env.arrays import Integers
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_PATIENCE_SECONDS = 0.5  # An answer that is nearly ready is cheaper than a new process.
_Result = TypeVar("_Result")


class Abandoned(Exception):
    """Whoever asked has stopped waiting."""


class Workers:
    """A question goes to an idle process, or to a new one, so it never waits for another."""

    def __init__(self) -> None:
        self._idle: LifoQueue[Worker] = LifoQueue()

    def warnings_of(self, spec: str, rules: Rules, abandoned: Event) -> list[str]:
        return self._ask(spec, partial(_warnings_of, spec, rules), abandoned)

    def action_of(
        self, spec: str, rules: Rules, board: Integers, rng: np.random.Generator, abandoned: Event
    ) -> int:
        return self._ask(spec, partial(_action_of, spec, rules, board, rng), abandoned)

    def _ask(self, spec: str, job: Callable[[], _Result], abandoned: Event) -> _Result:
        try:
            worker = self._idle.get_nowait()
        except Empty:
            worker = Worker()
        patient_until = time.monotonic() + _PATIENCE_SECONDS
        try:
            answer: _Result | Failure = worker.call(
                job, lambda: patient_until - time.monotonic() if abandoned.is_set() else math.inf
            )
        except TimeoutError:
            raise Abandoned from None
        if isinstance(answer, Failure):
            worker.end()
            print(answer.trace, end="", file=sys.stderr)  # For whoever wrote the agent.
            raise InputError(f"{spec}: {answer.cause}")
        self._idle.put(worker)
        return answer


@lru_cache(maxsize=16)
def _load(spec: str, rules: Rules) -> tuple[Agent, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        return make_agent(spec, rules), [str(each.message) for each in caught]


def _warnings_of(spec: str, rules: Rules) -> list[str]:
    return _load(spec, rules)[1]


def _action_of(spec: str, rules: Rules, board: Integers, rng: np.random.Generator) -> int:
    return int(checked_act(_load(spec, rules)[0], spec, rules, board, rng)[0])
