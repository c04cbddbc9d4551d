"""Printing so that names and paths stay text: no markup, and no control characters."""

from rich.console import Console
from rich.text import Text

from mancala_env.game.state import State
from mancala_env.render.text import as_text


def printable(text: object) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def console() -> Console:
    plain = Console(markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = 240  # A file or a pipe has no edge to wrap at.
    return plain


def say(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def show_board(state: State, last_bin: int = 0) -> None:
    console().print(Text.from_ansi(f"\n{as_text(state, last_bin, colour=True)}\n"), soft_wrap=True)
