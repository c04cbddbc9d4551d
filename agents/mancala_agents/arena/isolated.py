"""A player in a process of its own, so that nothing that it does can stop the games."""

import math
import os
import re
import sys
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mancala_agents.arena.workers import Failure, Worker, tell
from mancala_agents.storage import cache
from mancala_agents.storage.positions import Pits, seen_by
from mancala_agents.user_code import dependencies
from mancala_env import clock
from mancala_env.agent import Agent, Mover, Turn, allowance, answers, has_memory
from mancala_env.arrays import Integers
from mancala_env.errors import Fault, InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

SECONDS_TO_LOAD = 60.0  # Also to prepare for a game.
_SECONDS_TO_CLOSE = 2.0
_LONGEST_TRACE = 4000
_OUR_FRAMES = re.compile(r"[/\\]mancala_(env|agents)[/\\]|contextlib\.py|<frozen ")


class Facts(NamedTuple):
    """What is known of a player only once it has been built."""

    has_memory: bool
    seen: frozenset[Pits]  # The positions that it was trained on or chosen by.


class RemoteTraceback(Exception):
    """The text of a traceback from the player's process."""


class _FaultReport(NamedTuple):
    """A `Fault` as plain data, which can pass between processes."""

    message: str
    kind: str
    trace: str = ""


class Isolated:
    """Stands in for a player. Its process starts on first need, and again after each fault.

    `patience` is the timeout, in seconds, of a move that has no clock. With `quiet`, what the
    player prints is dropped. Otherwise that goes to standard error. If `known_files` is set,
    `unknown_input` says what else the player has been seen to read.
    """

    def __init__(
        self,
        build: Callable[[], Agent],
        name: str,
        rules: Rules,
        *,
        patience: float = math.inf,
        quiet: bool = False,
    ) -> None:
        self.name = name
        self.rules = rules
        self.patience = patience
        self.quiet = quiet
        self._build = build
        self.facts: Facts | _FaultReport | None = None  # After a fault here, it never loads.
        self.known_files: frozenset[str] | None = None
        self.unknown_input = ""
        self._worker: Worker | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_worker": None}

    @property
    def seen(self) -> frozenset[Pits]:
        return self.facts.seen if isinstance(self.facts, Facts) else frozenset()

    def load(self) -> Facts:
        if self._worker is None and not isinstance(self.facts, _FaultReport):
            self._worker = Worker()
            weakref.finalize(self, self._worker.end)
            job = partial(_load, self._build, self.name, self.rules, self.quiet, self.known_files)
            found = self._ask(job, SECONDS_TO_LOAD)
            if isinstance(found, _FaultReport):
                found = found._replace(kind="error")  # Even if it only took too long.
            self.facts = found
        facts: Facts = raise_if_fault(self.facts)
        return facts

    def give_up(self, reason: str) -> None:
        """From now on it forfeits every game as late, without being waited for."""
        self._stop()
        self.facts = _FaultReport(reason, "late")

    def call(self, job: Callable[[], Any], seconds: float) -> Any:
        """Run a job in the player's process. There, `present()` gives it the player."""
        self.load()
        return raise_if_fault(self._ask(job, seconds))

    def prepare(self, job: Callable[[], Any]) -> Any:
        """Run a job before a game. Its timeout is long, so a player that misses it is given up."""
        try:
            return self.call(job, SECONDS_TO_LOAD)
        except Fault as fault:
            if fault.kind == "late":
                self.give_up(str(fault))
            raise

    def begin(self, start: State, seat: int) -> None:
        self.prepare(partial(_begin, start, seat))

    def choose(self, turn: Turn) -> int:
        seed = int(turn.rng.integers(2**63))
        job = partial(_choose, turn.start, turn.moves, seed, turn.seconds)
        return int(self.call(job, self.move_timeout(turn.seconds)))

    def move_timeout(self, seconds: float | None) -> float:
        """How long to wait for a move, given the time on its clock."""
        return allowance(seconds) if seconds else self.patience

    def close(self) -> None:
        if self._worker:
            self._ask(_close, _SECONDS_TO_CLOSE)
        self._stop()

    def _ask(self, job: Callable[[], Any], seconds: float) -> Any:
        """The job's result, or a `_FaultReport`. A fault ends the process."""
        assert self._worker
        deadline = clock.now() + seconds
        try:
            answer = self._worker.call(partial(guarded, job), lambda: deadline - clock.now())
        except TimeoutError:
            message = f"agent {self.name!r} gave no answer in {seconds:.3g} seconds"
            answer = _FaultReport(message, "late")
        except BaseException:  # Ctrl-C. It is still thinking, and would not hear `close`.
            self._stop()
            raise
        if self._worker.notices:
            self.unknown_input = self._worker.notices[0]
        if isinstance(answer, Failure):
            answer = _FaultReport(f"agent {self.name!r}: {answer.cause}", "error", answer.trace)
        if isinstance(answer, _FaultReport):
            self._stop()
        return answer

    def _stop(self) -> None:
        if self._worker:
            self._worker.end()
        self._worker = None


class _InBatches(NamedTuple):
    """An isolated player with no memory, as an agent with `act`."""

    player: Isolated

    def act(self, boards: Integers, rng: np.random.Generator) -> Any:
        seed = int(rng.integers(2**63))
        job = partial(_act, self.player.rules, boards, seed)
        return self.player.call(job, self.player.patience)


def in_batches(agent: Any) -> Agent | None:
    """The agent as one that takes many boards at once, unless it has memory or cannot load."""
    if isinstance(agent, Isolated):
        with suppress(Fault):
            return None if agent.load().has_memory else _InBatches(agent)
    return None if has_memory(agent) else agent


def trace_of(error: BaseException) -> str:
    """The traceback of what a player raised, without our own frames."""
    while isinstance(error, InputError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, RemoteTraceback):
        return str(error)
    summary = traceback.TracebackException.from_exception(error)
    their_frames = [frame for frame in summary.stack if not _OUR_FRAMES.search(frame.filename)]
    if isinstance(error, InputError) and not their_frames:
        return ""  # We raised it, and its message says it all.
    summary.stack[:] = their_frames
    return "".join(summary.format())[-_LONGEST_TRACE:]


def raise_if_fault(answer: Any) -> Any:
    if isinstance(answer, _FaultReport):
        cause = RemoteTraceback(answer.trace) if answer.trace else None
        raise Fault(answer.message, answer.kind) from cause
    return answer


def warm_up(rules: Rules) -> None:
    """Load the kernels that players commonly call, so that no clock runs meanwhile."""
    start = State.initial(rules)
    rules.action_masks([start.play(start.legal_actions()[0]).board])


# What follows runs in the player's process.
_present: dict[str, Any] = {}


def present() -> Mover:
    """The player that this process has loaded."""
    mover: Mover = _present["mover"]
    return mover


def guarded(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except InputError as error:
        return _FaultReport(str(error), getattr(error, "kind", "error"), trace_of(error))


def _load(
    build: Callable[[], Agent],
    name: str,
    rules: Rules,
    quiet: bool,
    known_files: frozenset[str] | None,
) -> Facts:
    if quiet:
        _silence()
    warm_up(rules)
    if known_files is not None:
        dependencies.watch(known_files, cache.folder(), tell)
    agent = build()
    _present["mover"] = Mover(agent, name)
    return Facts(has_memory(agent), seen_by(agent))


def _silence() -> None:
    """Python's streams need replacing too: that of a Windows console cannot write to a file."""
    sys.stdout = sys.stderr = Path(os.devnull).open("w", errors="replace")  # noqa: SIM115
    for descriptor in (1, 2):
        os.dup2(sys.stderr.fileno(), descriptor)


def _begin(start: State, seat: int) -> None:
    present().begin(start, seat)


def _choose(start: State, moves: tuple[int, ...], seed: int, seconds: float | None) -> int:
    return present().choose(start, moves, np.random.default_rng(seed), seconds)


def _act(rules: Rules, boards: Integers, seed: int) -> Integers:
    return answers(present().agent, present().name, rules, boards, np.random.default_rng(seed))


def _close() -> None:
    present().close()
