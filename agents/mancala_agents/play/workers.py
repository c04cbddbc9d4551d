"""Agents in processes of their own, so that a search which nobody waits for can be ended."""

import math
import sys
import time
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from queue import Empty, LifoQueue
from threading import Event
from typing import TypeVar

import numpy as np

from mancala_agents.arena.workers import Failure, Worker
from mancala_agents.players.isolation import loaded
from mancala_env.agent import Mover, has_memory
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

_PATIENCE_SECONDS = 0.5  # An answer that is nearly ready is cheaper than a new process.
_SECONDS_TO_CLOSE, _MOST_PLAYERS = 2.0, 16
_Result = TypeVar("_Result")


class Abandoned(Exception):
    """Whoever asked has stopped waiting."""


class Workers:
    """A question goes to an idle process, or to a new one, so it never waits for another."""

    def __init__(self) -> None:
        self._idle: LifoQueue[Worker] = LifoQueue()
        weakref.finalize(self, _close_all, self._idle)

    def warnings_of(self, spec: str, rules: Rules, abandoned: Event) -> list[str]:
        return self._ask(spec, partial(_warnings_of, spec, rules), abandoned)

    def action_of(
        self,
        spec: str,
        start: State,
        moves: Sequence[int],
        rng: np.random.Generator,
        abandoned: Event,
    ) -> int:
        return self._ask(spec, partial(_action_of, spec, start, moves, rng), abandoned)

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


def _close_all(idle: "LifoQueue[Worker]") -> None:
    deadline = time.monotonic() + _SECONDS_TO_CLOSE
    while not idle.empty():
        worker = idle.get()
        with suppress(TimeoutError):
            worker.call(_close_players, lambda: deadline - time.monotonic())
        worker.end()


# What follows runs in a worker.
_players: dict[tuple[str, Rules, int], tuple[Mover, list[str]]] = {}  # The latest comes last.


def _load(spec: str, rules: Rules, seat: int) -> tuple[Mover, list[str]]:
    """A player with memory is made once for each seat."""
    key = spec, rules, seat
    other = _players.get((spec, rules, 1 - seat))
    found = _players.pop(key, None) or (None if not other or has_memory(other[0].agent) else other)
    if not found:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            found = loaded(spec, rules), [str(each.message) for each in caught]
    _players[key] = found
    _close_players(keep=_MOST_PLAYERS)
    return found


def _close_players(keep: int = 0) -> None:
    while len(_players) > keep:
        _players.pop(next(iter(_players)))[0].close()


def _warnings_of(spec: str, rules: Rules) -> list[str]:
    return _load(spec, rules, 0)[1]


def _action_of(spec: str, start: State, moves: Sequence[int], rng: np.random.Generator) -> int:
    seat = reduce(State.play, moves, start).player
    return _load(spec, start.rules, seat)[0].choose(start, moves, rng)
