"""`track.json`: what a tracked run says of itself. See docs/formats.md."""

import json
from dataclasses import dataclass
from pathlib import Path

from mancala_agents.storage import files, jsonl
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, as_rules
from mancala_env.text_files import read_text

FILE = "track.json"
FORMAT = "mancala-track"
VERSION = 1
_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class TrackedRun:
    rules: Rules
    agent: str  # The name of the latest that was validated, which is usually that of its class.
    notes: list[str]  # What qualifies its figures.

    def save(self, folder: Path) -> None:
        entry = {
            "format": FORMAT,
            "version": VERSION,
            "rules": str(self.rules),
            "agent": self.agent,
            "notes": self.notes,
        }
        files.write_text(folder / FILE, json.dumps(entry, indent=1))


def read(folder: Path) -> TrackedRun | None:
    """None if the folder holds no tracked run."""
    path = files.newest(folder / FILE)
    if not path.exists():
        return None
    text = read_text(path, _MOST_BYTES)
    try:
        entry = json.loads(text)
        jsonl.check_format(entry, FORMAT, VERSION)
        return TrackedRun(as_rules(entry["rules"]), entry["agent"], list(entry["notes"]))
    except KeyError as error:
        raise InputError(f"{path} is damaged: it has no {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: {error}") from None
