"""Running a sweep's jobs, in local processes or on a cluster."""

import json
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Generator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from pathlib import Path

from mancala_agents.storage.files import atomic_write, write_text
from mancala_env.compiled import threads
from mancala_training.run import folder as run_folder
from mancala_training.run import launch
from mancala_training.sweeps.plan import Job

RESULT, RESULT_VERSION = "result.json", 1
Files = dict[str, bytes]
Endings = Generator[tuple[Job, str | None], None, None]


def is_done(job: Job) -> bool:
    return (job.folder / RESULT).exists()


def run_locally(jobs: list[Job], workers: int | None) -> Endings:
    """Yield each job as it ends, with the cause if it failed.

    Each has a process of its own, so that even a crash takes no other job with it.
    """
    widest = max((job.config.threads or 1 for job in jobs), default=1)
    processes: list[multiprocessing.process.BaseProcess] = []

    def supervise(job: Job) -> str | None:
        context = multiprocessing.get_context("spawn")
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_in_child, args=(job, sender))
        process.start()
        processes.append(process)
        sender.close()
        with receiver, suppress(EOFError):
            cause: str | None = receiver.recv()
            process.join()
            return cause
        process.join()
        return f"its process ended with status {process.exitcode}"

    pool = ThreadPoolExecutor(workers or max(threads.count() // widest, 1))
    try:
        futures = {pool.submit(supervise, job): job for job in jobs}
        for future in as_completed(futures):
            error = future.exception()
            yield futures[future], _describe(error) if error else future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in processes:
            process.terminate()  # A run saves on this signal.
        pool.shutdown()


def run_on_cluster(jobs: list[Job], cluster: Executor) -> Endings:
    """As `run_locally`. A run's files travel with its job, so no disk need be shared."""
    futures = {cluster.submit(_on_worker, job, _read_files(job.folder)): job for job in jobs}
    for future in as_completed(futures):
        job, error = futures.pop(future), future.exception()
        if not error:
            with run_folder.exclusive(job.folder):
                _write_files(job.folder, future.result())
        yield job, _describe(error) if error else None


def _train(job: Job) -> None:
    with threads.limited(job.config.threads or 1):
        result = launch.train(job.config, job.inputs, job.folder, resuming=True, quiet=True)
    write_text(job.folder / RESULT, json.dumps({"version": RESULT_VERSION, **asdict(result)}))


def _in_child(job: Job, parent: Connection) -> None:
    def leave_with_parent() -> None:
        if process := multiprocessing.parent_process():
            process.join()
            os._exit(1)  # An orphan would keep its run locked against the next sweep.

    threading.Thread(target=leave_with_parent, daemon=True).start()
    try:
        _train(job)
        parent.send(None)
    except (Exception, KeyboardInterrupt) as error:
        parent.send(_describe(error))


def _on_worker(job: Job, files: Files) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, job.folder.name)
        folder.mkdir()
        _write_files(folder, files)
        _train(replace(job, folder=folder))
        return _read_files(folder)


def _read_files(folder: Path) -> Files:
    paths = (path for path in folder.glob("*") if path.is_file() and path.name != run_folder.LOCK)
    return {path.name: path.read_bytes() for path in paths}


def _write_files(folder: Path, files: Files) -> None:
    """In the order in which a run writes them, so that a kill leaves one that can be resumed."""
    order = {run_folder.CONFIG: 0, run_folder.RESUME: 1, RESULT: 3}
    for name in sorted(files, key=lambda name: order.get(name, 2)):
        with atomic_write(folder / Path(name).name) as file:
            file.write(files[name])


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
