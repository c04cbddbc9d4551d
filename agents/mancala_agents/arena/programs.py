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

from mancala_agents.arena.isolated import Isolated, ItsTraceback, present
from mancala_env.errors import Fault, InputError, shown
from mancala_env.game.rules import Rules

PATIENCE_SECONDS = 60.0  # For a move with no clock, beyond the time that the program was given.
_SECONDS_TO_END = 0.5
_LONGEST_LINE, _ERRORS_KEPT = 1 << 16, 2000
_WINDOWS_WORD = re.compile(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)""")


class Program(Isolated):
    def __init__(
        self, build: Callable[[], Any], name: str, rules: Rules, seconds: float = 0
    ) -> None:
        super().__init__(build, name, rules, patience=PATIENCE_SECONDS + seconds)


class OpensItself(Program):
    """One that plays only from the start, under the swap rule. Its first answer has no clock."""

    def first_move(self) -> int:
        return int(self.prepare(partial(_first_answer, "first_move")))

    def swaps(self, first_move: int) -> bool:
        return bool(self.prepare(partial(_first_answer, "swaps", first_move)))


def _first_answer(question: str, *arguments: int) -> Any:
    return getattr(present().agent, question)(*arguments)


def cannot(name: str, what: str) -> str:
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
        self._name, self._errors, pipe = f"the program {shown(command)}", b"", subprocess.PIPE
        try:
            self._process: Any = subprocess.Popen(
                words_of(command), stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise Fault(f"{self._name} cannot start: {error.strerror}") from None
        self._drain = threading.Thread(target=self._keep_last_errors, daemon=True)
        self._drain.start()

    def _keep_last_errors(self) -> None:
        with self._process.stderr as errors:
            while chunk := errors.read1():
                self._errors = (self._errors + chunk)[-_ERRORS_KEPT:]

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
        raise Fault(f"{self._name} {what}", kind) from (ItsTraceback(errors) if errors else None)

    def end(self, farewell: str) -> None:
        """Anything that it leaves running ends with the process that we are in."""
        self.say(farewell)
        with suppress(OSError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
