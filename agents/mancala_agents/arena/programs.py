"""Another program as a player. It runs under an `Isolated`, which keeps all the deadlines."""

import os
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from mancala_agents.arena.isolated import Isolated, RemoteTraceback, present
from mancala_env.errors import Fault, InputError, shown
from mancala_env.game.rules import Rules

PATIENCE_SECONDS = 60.0  # For a move with no clock, beyond the time that the program was given.
_SECONDS_TO_END = 0.5
_LONGEST_LINE = 1 << 16
_ERROR_BYTES_KEPT = 2000
# A whole word in single quotes, or else a run of other characters and of double-quoted parts.
_WINDOWS_WORD = re.compile(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)""")


class Program(Isolated):
    """`seconds` is the time that the program is told to think for."""

    def __init__(
        self, build: Callable[[], Any], name: str, rules: Rules, seconds: float = 0
    ) -> None:
        super().__init__(build, name, rules, patience=PATIENCE_SECONDS + seconds)


class WholeGameProgram(Program):
    """One that plays only from the start, under the swap rule. Its first answer has no clock."""

    def first_move(self) -> int:
        return int(self.prepare(partial(_first_answer, "first_move")))

    def swaps(self, first_move: int) -> bool:
        return bool(self.prepare(partial(_first_answer, "swaps", first_move)))


def _first_answer(question: str, *arguments: int) -> Any:
    return getattr(present().agent, question)(*arguments)


def cannot(name: str, what: str) -> str:
    """The message for when a `WholeGameProgram` is asked to do anything else."""
    return f"{name} cannot {what}: its protocol plays only whole games, from the start"


def words_of(command: str) -> list[str]:
    """Split as a shell would. A command that is just the path of a file needs no quotes."""
    whole = os.path.expanduser(command.strip())  # noqa: PTH111
    if os.path.isfile(whole):  # noqa: PTH113  (Path's raises for an overlong name)
        return [whole]
    try:
        words = _windows_words(command) if sys.platform == "win32" else shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot read the command {shown(command)}: {error}") from None
    if not words:
        raise InputError("a program needs its command, as in uci:./engine or manchester:./bot")
    return list(map(os.path.expanduser, words))


def _windows_words(command: str) -> list[str]:
    """A backslash is part of a path, and so is an apostrophe, unless two enclose a whole word."""
    if _WINDOWS_WORD.sub("", command).strip():
        raise ValueError("No closing quotation")
    return [quoted or word.replace('"', "") for quoted, word in _WINDOWS_WORD.findall(command)]


class Process:
    """Lines to and from a program. Any call may wait for ever."""

    def __init__(self, command: str) -> None:
        self._name = f"the program {shown(command)}"
        self._errors = b""  # The end of its standard error.
        try:
            self._process: Any = subprocess.Popen(
                words_of(command),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise Fault(f"{self._name} cannot start: {error.strerror}") from None
        self._drain = threading.Thread(target=self._keep_last_errors, daemon=True)
        self._drain.start()

    def _keep_last_errors(self) -> None:
        with self._process.stderr as errors:
            while chunk := errors.read1():
                self._errors = (self._errors + chunk)[-_ERROR_BYTES_KEPT:]

    def say(self, *lines: str) -> None:
        with suppress(OSError):  # It has ended, which `hear` reports.
            self._process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            self._process.stdin.flush()

    def hear(self) -> str:
        """Its next line that is not blank."""
        while line := self._process.stdout.readline(_LONGEST_LINE):
            if text := str(line.decode(errors="replace").strip()):
                return text
        self._drain.join(_SECONDS_TO_END)
        with suppress(subprocess.TimeoutExpired):
            self.blame(f"ended with status {self._process.wait(_SECONDS_TO_END)}")
        self.blame("closed its output")

    def blame(self, what: str, kind: str = "error") -> NoReturn:
        """Raise a fault, with the end of its standard error in the place of a traceback."""
        errors = self._errors.decode(errors="replace").strip()
        cause = RemoteTraceback(errors) if errors else None
        raise Fault(f"{self._name} {what}", kind) from cause

    def end(self, farewell: str) -> None:
        """Ask it to quit, and then kill it. Its own children end with the worker that we are in."""
        self.say(farewell)
        with suppress(OSError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
