"""Running jobs on a Dask cluster. A run's files travel with its job, so no disk need be shared."""

import pickle
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import cloudpickle

from mancala_agents.arena.workers import POLL_SECONDS, Failure
from mancala_agents.storage.files import atomic_write
from mancala_training.run import folder as run_folder
from mancala_training.sweeps.ledger import RESULT
from mancala_training.sweeps.local import Answer, Endings, OnRow, run_locally
from mancala_training.sweeps.plan import Job

Files = dict[str, bytes]


def run_on_cluster(jobs: Sequence[Job], client: Any, on_row: OnRow | None) -> Endings:
    """As `run_locally`. With `on_row`, a run waits at each row for the answer to it."""
    from distributed import Queue

    channel = f"mancala-{uuid4().hex}" if on_row else None
    rows = Queue(channel, client) if channel else None
    running = {}  # The job of each future.
    for number, job in enumerate(jobs):
        pickled, files = cloudpickle.dumps(job), _read_files(job.folder)
        running[client.submit(_on_worker, pickled, files, channel, number, pure=False)] = job
    try:
        while running:
            time.sleep(POLL_SECONDS)
            while on_row and rows is not None and rows.qsize():
                number, row, answers = rows.get()
                Queue(answers, client).put(on_row(jobs[number], row))
            for future in [each for each in running if each.done()]:
                job = running.pop(future)
                yield job, _bring_home(job, future)
    finally:
        if client.status == "running":
            client.cancel(list(running))


def _bring_home(job: Job, future: Any) -> Failure | None:
    try:
        files, failure = future.result()
        with run_folder.exclusive(job.folder):
            _write_files(job.folder, files)
    except Exception as error:  # Such as Dask's own: the job was cancelled, or its workers died.
        return Failure(Failure.of(error).cause)
    ending: Failure | None = failure
    return ending


def _on_worker(
    pickled: bytes, files: Files, channel: str | None, number: int
) -> tuple[Files, Failure | None]:
    from distributed import Queue, get_worker

    job = pickle.loads(pickled)
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    answers = f"{channel}-{uuid4().hex}"

    def wanted() -> bool:
        """Dask marks a running task as cancelled, and leaves it to the task to stop."""
        return bool(task.state != "cancelled")

    def ask(_job: Job, row: dict[str, float]) -> Answer:
        if channel is None:
            return True, {}
        Queue(channel).put([number, row, answers])
        while wanted():
            with suppress(TimeoutError):
                go_on, added = Queue(answers).get(timeout=1)
                return go_on, added
        return True, {}

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, job.folder.name)
        folder.mkdir()
        _write_files(folder, files)
        endings = run_locally([replace(job, folder=folder)], workers=1, on_row=ask, wanted=wanted)
        with closing(endings):
            _, failure = next(endings, (job, Failure("it was cancelled")))
        return _read_files(folder), failure


def _read_files(folder: Path) -> Files:
    paths = [*folder.glob("*"), *folder.glob(f"{run_folder.KEPT}/*")]
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and path.name != run_folder.LOCK
    }


def _write_files(folder: Path, files: Files) -> None:
    """In the order in which a run writes them, so that a kill leaves one that can be resumed."""
    first = [run_folder.CONFIG, run_folder.STARTS, run_folder.RESUME]
    others = [name for name in files if name not in (*first, RESULT)]
    for name in (*first, *others, RESULT):
        if name not in files:
            continue
        place = folder / run_folder.KEPT if name.startswith(f"{run_folder.KEPT}/") else folder
        place.mkdir(exist_ok=True)
        with atomic_write(place / Path(name).name) as file:
            file.write(files[name])
