"""The files of a tracked run, and going on from those that are there. See docs/formats.md."""

import warnings
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from mancala_agents.evaluation.stats import sample_log
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.reports.history import METRICS, REPORT, rows_by_steps
from mancala_agents.storage import events, files, tracked_runs
from mancala_agents.storage.events import EventFile
from mancala_agents.storage.tables import write_csv
from mancala_agents.storage.tracked_runs import TrackedRun
from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_agents.tasks.validation import Row
from mancala_env.errors import InputError

_WHOLE_NUMBERS = ("steps", *MoveCounts._fields)


class TrackedFolder:
    """Until `close`, no other process can track into it."""

    def __init__(self, path: Path) -> None:
        if path.is_file():
            raise InputError(f"{path} is a file, and a tracked run needs a folder")
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._events: EventFile | None = None
        with ExitStack() as stack:
            stack.enter_context(files.sole_writer(path / METRICS))
            self.about = tracked_runs.read(path)
            if self.about is None:
                _require_none_of_our_files(path)
            self.rows = _stored_rows(path)
            self._samples = SampleLog.read(path)
            self._to_close = stack.pop_all()

    def row_at(self, steps: float) -> Row | None:
        return next((row for row in self.rows if row["steps"] == steps), None)

    def go_back_to(self, steps: int) -> None:
        """Drop the rows from these steps on. A copy of the whole run is kept first."""
        numbered = (self.path / f"earlier-{number}" for number in count(1))
        copy = next(path for path in numbered if not path.exists())
        copy.mkdir()
        self._write(copy)
        warnings.warn(
            f"{self.path} had reached step {self.rows[-1]['steps']:,}, and now goes on from an "
            f"earlier point. The run as it was is kept in {copy}",
            stacklevel=1,
        )
        self.rows = [row for row in self.rows if row["steps"] < steps]
        self._samples.keep_only(int(row["steps"]) for row in self.rows)

    def add(self, row: Row, samples: dict[str, Samples], about: TrackedRun) -> None:
        """It takes the place of any row with the same steps."""
        steps = int(row["steps"])
        self.about = about
        self.rows = [*(each for each in self.rows if each["steps"] != steps), row]
        self._samples.add(steps, samples)
        self._write(self.path)
        if self._events is None and events.tensorboard_is_installed():
            self._events = EventFile(self.path, first_new_step=steps)
            self._to_close.callback(self._events.close)
        if self._events:
            self._events.add(row)

    def _write(self, folder: Path) -> None:
        """The rows go last, so that a kill leaves none without its rules and its samples."""
        assert self.about
        self.about.save(folder)
        self._samples.save(folder)
        write_csv(folder / METRICS, self.rows)

    def close(self) -> None:
        self._to_close.close()


def _require_none_of_our_files(folder: Path) -> None:
    """Anything else may be there, such as the user's own checkpoints."""
    for name in (METRICS, sample_log.FILE, REPORT):
        if (folder / name).exists():
            raise InputError(
                f"{folder} holds {name}, and is not a tracked run; choose another folder"
            )


def _stored_rows(folder: Path) -> list[Row]:
    if not files.newest(folder / METRICS).exists():
        return []
    rows = rows_by_steps(folder)
    for row in rows:
        row |= {name: int(row[name]) for name in _WHOLE_NUMBERS if name in row}
    return rows
