"""A language model's replies, each kept as it comes, so that none is paid for twice.

See docs/formats.md.
"""

import json
import threading
import warnings
from collections import defaultdict, deque
from pathlib import Path
from typing import Any

from mancala_agents.storage import files, jsonl, records

FORMAT = "mancala-reply"
FORMAT_VERSION = 1
KIND = files.Kind("a file of replies that mancala wrote", rb'[^\n]*"format"\s*:\s*"mancala-reply"')


class ReplyFile:
    """Each reply of an earlier `run` is given out once, so a model that varies still does.

    With a `model`, only replies that were kept under that same digest are given out.
    """

    def __init__(self, path: Path, run: str, model: str | None = None) -> None:
        self.path = path
        self._run = run
        self._model = model
        self._lock = threading.Lock()
        self._earlier: dict[str, deque[str]] = defaultdict(deque)
        for entry in _entries(path):
            if entry["run"] != run and model in (None, entry["model"]):
                self._earlier[entry["prompt"]].append(entry["reply"])

    def __reduce__(self) -> tuple[Any, ...]:
        return ReplyFile, (self.path, self._run, self._model)

    def for_run(self, run: str) -> "ReplyFile":
        return ReplyFile(self.path, run, self._model)

    def earlier(self, prompt: str) -> str | None:
        with self._lock:
            replies = self._earlier.get(prompt)
            return replies.popleft() if replies else None

    def keep(self, prompt: str, reply: str) -> None:
        entry = {"format": FORMAT, "version": FORMAT_VERSION, "run": self._run}
        entry |= {"model": self._model, "prompt": prompt, "reply": reply}
        with self._lock, records.lock(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            files.append_lines(self.path, jsonl.as_line(entry))


def _entries(path: Path) -> list[dict[str, Any]]:
    """A line that a kill cut short costs only its own reply."""
    if not path.exists():
        return []
    entries = []
    damaged_lines = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        entry = _parsed(line)
        if entry:
            entries.append(entry)
        elif line.strip():
            damaged_lines.append(number)
    if damaged_lines:
        warnings.warn(
            f"{path}, line {damaged_lines[0]}: not a whole reply, so it will be asked for again",
            stacklevel=2,
        )
    return entries


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        entry: dict[str, Any] = json.loads(line)
        jsonl.check_format(entry, FORMAT, FORMAT_VERSION)
        if not all(isinstance(entry[key], str) for key in ("run", "prompt", "reply")):
            return None
    except (ValueError, KeyError, AttributeError):
        return None
    entry.setdefault("model", None)
    return entry
