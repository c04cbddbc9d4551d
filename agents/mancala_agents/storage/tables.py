"""CSV files in which users' text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from mancala_agents.storage.files import write_text


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue().encode(errors="backslashreplace").decode())


def inert(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
