"""Printing so that names and paths stay text: no markup, and no control characters."""

import re
import shlex
import sys

from rich.console import Console
from rich.text import Text

from mancala_env.game.state import State
from mancala_env.render.text import as_text


def printable(text: object) -> str:
    """With each control character as its escape sequence."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def command_line(*words: object, platform: str = sys.platform) -> str:
    """A command as it would be typed in this platform's shells."""
    quote = _quoted_for_windows if platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _quoted_for_windows(word: str) -> str:
    """cmd knows no single quotes, and PowerShell splits a bare word at its commas."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Backslashes count as escapes only in front of a quote, the closing one included.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '\\"')
    return f'"{escaped}"'


def console() -> Console:
    plain = Console(markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = 240  # A file or a pipe has no edge to wrap at.
    return plain


def say(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def show_board(state: State, last_bin: int = 0, *, star_means: str = "last move") -> None:
    board = as_text(state, last_bin, colour=True, star_means=star_means)
    console().print(Text.from_ansi(f"\n{board}\n"), soft_wrap=True)
