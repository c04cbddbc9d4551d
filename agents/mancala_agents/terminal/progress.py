"""Progress bars on standard error."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Protocol

_one_bar = Lock()


class Show(Protocol):
    """Moves a bar on to `done` of its total."""

    def __call__(self, done: float, note: str = "", /) -> None: ...


@contextmanager
def progress_bar(title: str, total: float) -> Iterator[Show]:
    """Only a terminal gets a bar, and only the outermost task."""
    if not (sys.stderr.isatty() and _one_bar.acquire(blocking=False)):
        yield lambda done, note="": None
        return
    state = random.getstate()  # The first import of rich draws from the user's generator.
    from rich import progress
    from rich.console import Console

    random.setstate(state)
    try:
        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[note]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        ) as bar:
            task = bar.add_task(title, total=total, note="")
            yield lambda done, note="": bar.update(task, completed=done, note=note)
    finally:
        _one_bar.release()
