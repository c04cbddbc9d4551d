"""Agents in processes of their own, so that a search which nobody waits for can be ended."""

import multiprocessing
import os
import signal
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from multiprocessing.connection import Connection
from queue import Empty, LifoQueue
from threading import Event, Thread
from typing import TypeVar

import numpy as np

from mancala_agents.players.specs import make_agent
from mancala_env.agent import Agent, checked_act
from mancala_env.arrays import Integers
from mancala_env.errors import AgentError, InputError
from mancala_env.game.rules import Rules

_PATIENCE_SECONDS = 0.5  # An answer that is nearly ready is cheaper than a new process.
_Result = TypeVar("_Result")


class Abandoned(Exception):
    """Whoever asked has stopped waiting."""


class Workers:
    """A question goes to an idle process, or to a new one, so it never waits for another."""

    def __init__(self) -> None:
        self._idle: LifoQueue[_Worker] = LifoQueue()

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
            worker = _Worker()
        try:
            worker.pipe.send(job)
            while not worker.pipe.poll(_PATIENCE_SECONDS):
                if abandoned.is_set():
                    worker.end()
                    raise Abandoned
            answer: _Result | InputError = worker.pipe.recv()
        except (EOFError, OSError):
            worker.end()
            raise InputError(f"the process of the agent {spec!r} ended unexpectedly") from None
        self._idle.put(worker)
        if isinstance(answer, InputError):
            raise answer
        return answer


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends us.
    Thread(target=_end_with_the_server, daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            job = pipe.recv()
            try:
                pipe.send(job())
            except InputError as error:
                if isinstance(error, AgentError) and error.__cause__:
                    traceback.print_exception(error.__cause__)  # For whoever wrote the agent.
                pipe.send(InputError(str(error)))


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


@lru_cache(maxsize=16)
def _load(spec: str, rules: Rules) -> tuple[Agent, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        return make_agent(spec, rules), [str(each.message) for each in caught]


def _warnings_of(spec: str, rules: Rules) -> list[str]:
    return _load(spec, rules)[1]


def _action_of(spec: str, rules: Rules, board: Integers, rng: np.random.Generator) -> int:
    return int(checked_act(_load(spec, rules)[0], spec, rules, board, rng)[0])
