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
from typing import NamedTuple, TypeVar

import numpy as np

from mancala_agents.arena.workers import Failure, Worker
from mancala_agents.players.isolation import loaded
from mancala_env.agent import Mover, has_memory
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

_PATIENCE_SECONDS = 0.5  # An answer that is nearly ready is cheaper than a new process.
_SECONDS_TO_CLOSE = 2.0
_MOST_PLAYERS = 16  # That one process keeps loaded.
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

        def seconds_left() -> float:
            return patient_until - time.monotonic() if abandoned.is_set() else math.inf

        try:
            answer: _Result | Failure = worker.call(job, seconds_left)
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


class _Player(NamedTuple):
    mover: Mover
    warnings: list[str]  # Those that loading it gave.


# By spec, rules and seat. The one that was used last comes last.
_players: dict[tuple[str, Rules, int], _Player] = {}


def _player_for(spec: str, rules: Rules, seat: int) -> _Player:
    """Both seats share a player, unless it has memory."""
    player = _players.pop((spec, rules, seat), None)
    if player is None:
        other = _players.get((spec, rules, 1 - seat))
        player = other if other and not has_memory(other.mover.agent) else _load(spec, rules)
    _players[spec, rules, seat] = player
    _close_players(keep=_MOST_PLAYERS)
    return player


def _load(spec: str, rules: Rules) -> _Player:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        mover = loaded(spec, rules)
    return _Player(mover, [str(warning.message) for warning in caught])


def _close_players(keep: int = 0) -> None:
    while len(_players) > keep:
        least_recent = next(iter(_players))
        _players.pop(least_recent).mover.close()


def _warnings_of(spec: str, rules: Rules) -> list[str]:
    return _player_for(spec, rules, 0).warnings


def _action_of(spec: str, start: State, moves: Sequence[int], rng: np.random.Generator) -> int:
    seat = reduce(State.play, moves, start).player
    return _player_for(spec, start.rules, seat).mover.choose(start, moves, rng)
