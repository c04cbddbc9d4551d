"""What a run is for, where that is not simply to play better. See `goal.json` in docs/formats.md.

A learner states its goal, and its runs keep a copy. So a report knows no learner by name.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mancala_agents.reports.tables import MetricRows
from mancala_agents.storage import files, jsonl
from mancala_env.errors import InputError
from mancala_env.text_files import read_text

FILE = "goal.json"
FORMAT = "mancala-goal"
VERSION = 1
_MOST_BYTES = 1 << 16


@dataclass(frozen=True)
class Goal:
    """A report judges the run by this, and not by whether its regret or its scores improved."""

    column: str  # Of metrics.csv: 1 once the goal is reached, and 0 until then.
    figure: str  # The figure of validation whose curve opens the report.
    reached: str  # The report's first sentence, if it was reached.
    missed: str  # The same, if it was not.
    caution: str  # Then this too follows the agent's name, in the notes of every result.

    def is_logged(self, rows: MetricRows) -> bool:
        """False for a run that stopped before its learner had logged anything."""
        return bool(rows) and self.column in rows[-1]

    def is_missed(self, rows: MetricRows) -> bool:
        return self.is_logged(rows) and not rows[-1][self.column]

    def save(self, folder: Path) -> None:
        entry = {"format": FORMAT, "version": VERSION, **asdict(self)}
        files.write_text(folder / FILE, json.dumps(entry, indent=1))


def read(folder: Path, algorithm: str | None) -> Goal | None:
    """The goal of the run in this folder, if it has one."""
    path = files.newest(folder / FILE)
    if not path.exists():
        return _GOALS_OF_0_2.get(algorithm or "")
    try:
        entry = json.loads(read_text(path, _MOST_BYTES))
        jsonl.check_format(entry, FORMAT, VERSION)
        del entry["format"], entry["version"]
        return Goal(**entry)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: {error}") from None


# The runs of release 0.2 have no such file. This is what they would have written, by algorithm.
_GOALS_OF_0_2 = {
    "repair": Goal(
        column="proved",
        figure="exploitability",
        reached="The repair is proved: its last walk found no hole.",
        missed="The repair stopped before it was proved.",
        caution="is not proved: its repair stopped first.",
    )
}
