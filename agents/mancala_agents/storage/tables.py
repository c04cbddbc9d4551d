"""CSV files in which users' text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from mancala_agents.storage.files import write_text


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """The columns are all the rows' keys, in the order in which they first appear."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(rows)
    # A path in a cell need not be UTF-8.
    write_text(path, text.getvalue().encode(errors="backslashreplace").decode())


def inert(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
