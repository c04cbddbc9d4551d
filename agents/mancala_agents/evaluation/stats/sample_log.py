"""A run's `samples.jsonl`: the regrets and scores behind each row of its metrics.

See docs/formats.md.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.storage import files, jsonl
from mancala_env.errors import InputError

FILE = "samples.jsonl"
FORMAT = "mancala-samples"
VERSION = 1


class SampleLog:
    """Each validation's line is kept as text, since a report reads only a few of them."""

    def __init__(self) -> None:
        self._lines: dict[int, str] = {}

    @classmethod
    def read(cls, folder: Path) -> "SampleLog":
        """A missing file or a damaged line only leaves validations without their samples."""
        log = cls()
        path = files.newest(folder / FILE)
        try:
            lines = path.read_text("utf-8-sig", errors="replace").splitlines()
        except OSError:
            return log
        for line in lines:
            try:
                entry = json.loads(line)
                jsonl.check_format(entry, FORMAT, VERSION)
                log._lines[entry["steps"]] = line + "\n"
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            except (ValueError, KeyError, TypeError, AttributeError):
                continue
        return log

    def add(self, steps: int, samples: Mapping[str, Samples]) -> None:
        figures = {name: vars(each) for name, each in samples.items()}
        entry = {"format": FORMAT, "version": VERSION, "steps": steps, "figures": figures}
        self._lines[steps] = jsonl.as_line(entry)

    def keep_only(self, steps: Iterable[int]) -> None:
        self._lines = {each: self._lines[each] for each in steps if each in self._lines}

    def of_row(self, row: Mapping[str, float]) -> dict[str, Samples]:
        """By figure. Samples whose mean is not the row's figure are left out."""
        found = {}
        with suppress(KeyError, TypeError, AttributeError, ZeroDivisionError):
            figures: dict[str, Any] = json.loads(self._lines[int(row["steps"])])["figures"]
            for name, entry in figures.items():
                samples = Samples(**entry)
                if name not in row:
                    continue
                mean = sum(samples.values) / len(samples.values)
                if abs(mean - row[name]) < 1e-6:
                    found[name] = samples
        return found

    def save(self, folder: Path) -> None:
        files.write_text(folder / FILE, "".join(self._lines.values()))
