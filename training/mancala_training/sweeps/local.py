"""Running jobs on this machine, in child processes, so that a crash takes no other job with it.

`multiprocessing` would import the user's script again in each child, and so need a guard in it.
"""

import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from mancala_env.compiled import threads
from mancala_training.config import gpus
from mancala_training.config.inputs import pick_device
from mancala_training.sweeps.child import Failure
from mancala_training.sweeps.plan import Job

POLL_SECONDS = 0.2
_SECONDS_TO_SAVE = 4
_START = "import sys; sys.path[:] = {path!r}; sys.argv[:] = {argv!r}\n" + (
    "import mancala_training.sweeps.child; mancala_training.sweeps.child.main()"
)
OnRow = Callable[[Job, dict[str, float]], bool]
"""Takes a row of a job's metrics, and says whether the job is to go on."""
Endings = Generator[tuple[Job, Failure | None], None, None]


class _Child:
    job: Job

    def __init__(self, messages: "SimpleQueue[tuple[_Child, Any]]", gpu: int | None) -> None:
        self.gpu = gpu
        start = _START.format(path=list(map(str, sys.path)), argv=sys.argv)
        # In a session of its own it misses the terminal's Ctrl-C, which would look like a crash.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            env=None if gpu is None else gpus.environment_with_only(gpu),
        )
        threading.Thread(target=self._listen, args=(messages,), daemon=True).start()

    def _listen(self, messages: "SimpleQueue[tuple[_Child, Any]]") -> None:
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                messages.put((self, pickle.load(replies)))
        messages.put((self, Failure(f"its process ended with status {self._process.wait()}")))

    def begin(self, job: Job) -> None:
        self.job = job
        self.send(cloudpickle.dumps(job))

    def send(self, message: object) -> None:
        with suppress(OSError):  # It has died, which `_listen` reports.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def dismiss(self) -> None:
        with suppress(OSError):
            self._process.stdin.close()

    def wait(self, deadline: float) -> None:
        """A run that is too slow to save goes on later from its last save."""
        try:
            self._process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def run_locally(
    jobs: Sequence[Job],
    workers: int | None,
    on_row: OnRow,
    wanted: Callable[[], bool] = lambda: True,
) -> Endings:
    """Yield each job as it ends. Closing this, or `wanted` turning false, stops them all."""
    widest = max((job.config.threads or 1 for job in jobs), default=1)
    on_gpus = len(jobs) > 1 and any(pick_device(job.config) == "cuda" for job in jobs)
    usable, room = gpus.usable() if on_gpus else [], max(threads.count() // widest, 1)
    workers = workers or min(room, len(usable) or room)
    messages: SimpleQueue[tuple[_Child, Any]] = SimpleQueue()
    waiting, children = deque(jobs), []
    busy: set[_Child] = set()
    try:
        while (waiting or busy) and wanted():
            fresh = []
            for _ in range(min(workers - len(busy), len(waiting))):
                taken = [each.gpu for each in busy]
                child = _Child(messages, min(usable, key=taken.count, default=None))
                fresh.append(child)
                children.append(child)
                busy.add(child)
            for child in fresh:  # Only now, since sending a job waits for its child to start.
                child.begin(waiting.popleft())
            try:
                child, message = messages.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if child not in busy:
                continue
            if isinstance(message, dict):
                child.send(on_row(child.job, message))
                continue
            ended = child.job
            if waiting and message is None:  # After a failure, its process is not to be trusted.
                child.begin(waiting.popleft())
            else:
                busy.remove(child)
                child.dismiss()
            yield ended, message
    finally:
        deadline = time.monotonic() + _SECONDS_TO_SAVE
        for child in children:
            child.dismiss()
        for child in children:
            child.wait(deadline)
