"""Where a long name may break, in a page, a chart and the terminal alike.

A break within a number makes `network.width=16` read as `network.width=1`.
"""

import re
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

# The best places come first.
_BREAKS = (
    r"(?<=[/\\:])|(?<=,)(?!\d)",  # Between folders, options or settings.
    r"(?<=[._-])(?=[^\W\d])",  # Between the words of a key.
    r"(?<=[=,])",  # Before a value.
    r"(?<=[^\W\d]{2})(?=[^\W\d]{2})",  # Between letters, but not next to the e of 1e-05.
)


def pieces(word: str, width: int, breaks: Sequence[str] = _BREAKS) -> list[str]:
    """The word, cut into pieces that each fit in this many characters."""
    if cell_len(word) <= width:
        return [word]
    if not breaks:
        return textwrap.wrap(word, width, break_on_hyphens=False)
    parts = [part for part in re.split(breaks[0], word) if part]
    return [piece for part in parts for piece in pieces(part, width, breaks[1:])]


def wrapped(text: str, width: int) -> str:
    """The text in lines of this many characters. Nothing is left out."""
    lines = [""]
    for word in text.split(" "):
        for piece in pieces(word, width):
            if lines[-1] and cell_len(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece
        lines[-1] += " "
    return "\n".join(line.rstrip(" ") for line in lines)
