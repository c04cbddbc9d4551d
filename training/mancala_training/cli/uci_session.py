"""Our side of a UCI conversation. See docs/engines.md.

A host waits only seconds for a handshake. So this file imports nothing heavy, and the agent loads
and thinks on another thread.
"""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mancala_agents.protocols.uci_thinker import Thinker

PATIENCE_SECONDS = 5.0  # Aualé gives up on any answer after 8.
_SECONDS_TO_CLOSE = 2.0
_IGNORED_COMMANDS = {"setoption", "debug", "register"}
_COMMANDS = {"uci", "isready", "ucinewgame", "position", "go", "stop", "ponderhit", "quit"}
_NUMBER = re.compile(r"-?[0-9]{1,15}")


def serve(spec: str, seed: int | None, lines: Iterable[str], say: Callable[[str], None]) -> None:
    """Until `quit` or the end of the lines. A fault of the agent is raised."""
    _Session(spec, seed, say).run(lines)


@dataclass
class _Go:
    """A `go` command that has not had its answer."""

    position: Sequence[str]
    limits: dict[str, int]
    is_endless: bool  # Whether its answer waits for `stop`.
    answer: "Future[list[str]] | None" = None  # None while it ponders.


class _Session:
    def __init__(self, spec: str, seed: int | None, say: Callable[[str], None]) -> None:
        self._spec = spec
        self._seed = seed
        self._say = say
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        self._position: Sequence[str] = ["startpos"]
        self._go: _Go | None = None
        self._loaded: Future[Thinker] = self._later(self._load)

    def run(self, lines: Iterable[str]) -> None:
        threading.Thread(target=self._listen, args=[lines], daemon=True).start()
        threading.Thread(target=self._work, daemon=True).start()
        try:
            while (line := self._lines.get()) is not None:
                if not self._obey(line.split()):
                    self._stop()
                    break
                if self._loaded.done():
                    self._loaded.result()  # Raises whatever loading did.
                go = self._go
                if go and go.answer and go.answer.done() and not go.is_endless:
                    self._finish()
            else:  # The input has ended, with no `quit`.
                self._finish()
                self._loaded.result()
        finally:
            if self._loaded.done():
                wait([self._later(lambda: self._loaded.result().close())], _SECONDS_TO_CLOSE)

    def _obey(self, words: list[str]) -> bool:
        """Returns False for `quit`. The protocol says to skip unknown words before a command."""
        known = _COMMANDS | _IGNORED_COMMANDS
        match list(dropwhile(lambda word: word not in known, words)):
            case ["uci", *_]:
                self._say(f"id name mancala-env {self._spec}")
                self._say("id author mancala-env")
                self._say("uciok")
            case ["isready", *_]:
                if wait([self._loaded], PATIENCE_SECONDS).done:
                    self._loaded.result()
                else:
                    self._say("info string still loading")
                self._say("readyok")
            case ["ucinewgame", *_]:
                self._later(lambda: self._loaded.result().new_game())
            case ["position", *rest]:
                self._position = rest
            case ["go", *rest]:
                self._finish()
                limits = {name: int(n) for name, n in pairwise(rest) if _NUMBER.fullmatch(n)}
                self._go = _Go(self._position, limits, is_endless="infinite" in rest)
                if "ponder" not in rest:  # No agent is shown a position that may never come.
                    self._think()
            case ["ponderhit", *_]:
                self._think()
            case ["stop", *_]:
                self._stop()
            case ["quit", *_]:
                return False
        return True

    def _think(self) -> None:
        go = self._go
        if go and not go.answer:
            go.answer = self._later(lambda: self._loaded.result().best_move(go.position, go.limits))

    def _finish(self) -> None:
        """Give the answer that is owed, however long the agent takes."""
        if self._go and self._go.answer:
            wait([self._go.answer])
        self._stop()

    def _stop(self) -> None:
        """Give the answer that is owed, or any legal move if the agent has none in time."""
        go = self._go
        if go is None:
            return
        self._go = None
        if go.answer and wait([go.answer], PATIENCE_SECONDS).done:
            for line in go.answer.result():
                self._say(line)
            return
        from mancala_agents.protocols.uci_thinker import any_move

        if go.answer:
            go.answer.cancel()
        self._say("info string stopped before the agent chose, so this is just a legal move")
        self._say(any_move(go.position))

    def _load(self) -> "Thinker":
        from mancala_agents.protocols.uci_thinker import Thinker

        return Thinker(self._spec, self._seed)

    def _later(self, job: Callable[[], Any]) -> "Future[Any]":
        """Queue a job for the agent's thread."""
        result: Future[Any] = Future()
        result.add_done_callback(lambda _: self._lines.put(""))  # It wakes `run`.
        self._jobs.put((result, job))
        return result

    def _work(self) -> None:
        """An executor would do, if its thread did not keep the process alive after `quit`."""
        while True:
            result, job = self._jobs.get()
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(job())
                except BaseException as error:
                    result.set_exception(error)

    def _listen(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                self._lines.put(line)
        finally:
            self._lines.put(None)
