"""A process that runs jobs and can be ended at any time, with all that it has started.

Messages are pickles on its standard input and output. The end of its input, whether we stopped or
were killed, ends it. Process pools would not do: they cannot ask a question in mid-job, or let one
job save before it is killed, and Dask's workers may not start them.
"""

import _thread
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import cloudpickle
import numpy as np

from mancala_env.errors import InputError

POLL_SECONDS = 0.2
_SECONDS_TO_SAVE = 4
_WORKER_PROGRAM = """
import sys
sys.path[:] = {path!r}
sys.argv[:] = {argv!r}
import {module} as workers
workers._serve(saves={saves})
"""

Job: TypeAlias = Callable[[], Any]


class Failure(NamedTuple):
    """In the place of a job's result: it raised an exception, or its process ended."""

    cause: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        trace = "".join(traceback.format_exception(error))
        if not isinstance(error, InputError):
            return cls(f"{type(error).__name__}: {error}", trace)
        # Bad input needs no traceback, unless the user's own code raised.
        return cls(str(error), "" if error.__cause__ is None else trace)


class _Question(NamedTuple):
    content: Any


class _Notice(NamedTuple):
    text: str


class Worker:
    """A job's result, its `Failure` and its questions arrive in `inbox`, which may be shared."""

    def __init__(
        self,
        inbox: "SimpleQueue[tuple[Worker, Any]] | None" = None,
        environment: Mapping[str, str] | None = None,
        *,
        saves: bool = False,
    ) -> None:
        """A worker that `saves` gets a few seconds when we go. Any other is killed at once."""
        self.inbox = inbox or SimpleQueue()
        self.notices: list[str] = []  # What its jobs have given to `tell`.
        self._process: Any
        self._lifeline: int | None = None  # Our end of a pipe. The worker dies when it closes.
        if sys.platform == "linux" and not saves:
            their_end, self._lifeline = os.pipe()
            if _may_fork:
                self._process = _Fork(their_end)
            else:
                self._process = _spawn(environment, keep=[their_end], saves=False)
            _kill_when_closed(their_end, self._process.pid)
        else:
            self._process = _spawn(environment, keep=[], saves=saves)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                message = pickle.load(replies)
                if isinstance(message, _Notice):
                    self.notices.append(message.text)
                else:
                    self.inbox.put((self, message))
        status = self._process.wait()
        _kill(self._process.pid)  # Whatever it has left running.
        if self._lifeline is not None:
            os.close(self._lifeline)
        self.inbox.put((self, Failure(f"its process ended with status {status}")))

    def send(self, message: object) -> None:
        """A job, or the answer to a question."""
        with suppress(OSError):  # It has died, which `_listen` reports.
            pickle.dump(cloudpickle.dumps(message), self._process.stdin)
            self._process.stdin.flush()

    def call(self, job: Job, seconds_left: Callable[[], float]) -> Any:
        """The job's result or `Failure`. With no time left, kill it and raise `TimeoutError`."""
        self.send(job)
        while True:
            with suppress(Empty):
                _, result = self.inbox.get(timeout=max(min(seconds_left(), POLL_SECONDS), 0))
                return result
            if seconds_left() <= 0:
                self.end()
                raise TimeoutError

    def dismiss(self) -> None:
        """Ask it to end. Its job gets SIGTERM, on which a training run saves."""
        with suppress(OSError):
            self._process.stdin.close()

    def end(self, grace_seconds: float = 0) -> None:
        """Dismiss it, and kill it if it has not ended in so many seconds."""
        self.dismiss()
        self._listener.join(grace_seconds)
        if self._listener.is_alive():
            _kill(self._process.pid)
            self._listener.join(_SECONDS_TO_SAVE)


def _spawn(environment: Mapping[str, str] | None, keep: Sequence[int], saves: bool) -> Any:
    """Start a new Python. It inherits the file descriptors `keep`."""
    program = _WORKER_PROGRAM.format(
        path=list(map(str, sys.path)), argv=sys.argv, module=__name__, saves=saves
    )
    # In a session of its own it misses the terminal's Ctrl-C, which would look like a crash.
    return subprocess.Popen(
        [sys.executable, "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        pass_fds=keep,
        env=environment,
    )


class _Fork:
    """Like the `Popen` of `_spawn`, but it starts in milliseconds, with all imported already."""

    def __init__(self, keep: int) -> None:
        its_input, to_it = os.pipe()
        from_it, its_output = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                _become_a_worker(its_input, its_output, keep)
            finally:
                os._exit(1)
        os.close(its_input)
        os.close(its_output)
        os.read(from_it, 1)  # Wait until it has a process group, which is what we kill.
        self.stdin = os.fdopen(to_it, "wb")
        self.stdout = os.fdopen(from_it, "rb")

    def wait(self) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def _become_a_worker(its_input: int, its_output: int, keep: int) -> None:
    """In a forked process."""
    os.setsid()
    os.write(its_output, b".")
    os.dup2(its_input, 0)
    os.dup2(its_output, 1)
    null = os.open(os.devnull, os.O_RDWR)
    inherited = {int(path.name) for path in Path("/proc/self/fd").iterdir()}
    for each in inherited - {0, 1, 2, keep, null}:
        os.dup2(null, each)  # Its copy of another's pipe would hide that pipe's end.
    np.random.seed()  # noqa: NPY002
    allow_forks(False)
    _serve(saves=False)


def _kill_when_closed(their_end: int, leader: int) -> None:
    """Have Linux kill the process group when our end of this pipe closes.

    The kernel sends the signal, so it works even if the worker is stuck in compiled code.
    """
    import fcntl

    fcntl.fcntl(their_end, fcntl.F_SETOWN, -leader)
    fcntl.fcntl(their_end, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(their_end, fcntl.F_SETFL, os.O_ASYNC)
    os.close(their_end)


def run_jobs(
    jobs: Sequence[Job],
    environments: Sequence[Mapping[str, str] | None],
    answer: Callable[[int, Any], object],
    wanted: Callable[[], bool] = lambda: True,
) -> Generator[tuple[int, Any], None, None]:
    """Yield each job's number with its result or `Failure`, from a worker for each environment.

    `answer` gets a job's number and its question. Closing this, or `wanted` turning false, stops
    them all, with a few seconds in which to save.
    """
    inbox: SimpleQueue[tuple[Worker, Any]] = SimpleQueue()
    waiting = deque(range(len(jobs)))
    free_environments = deque(environments)
    environment_of: dict[Worker, Mapping[str, str] | None] = {}  # Of every worker so far.
    job_of: dict[Worker, int] = {}  # Of those that are busy.

    def give_next_job(worker: Worker) -> None:
        job_of[worker] = waiting.popleft()
        worker.send(jobs[job_of[worker]])

    def start_workers() -> None:
        new_workers = []
        for _ in range(min(len(waiting), len(free_environments))):
            environment = free_environments.popleft()
            worker = Worker(inbox, environment, saves=True)
            environment_of[worker] = environment
            new_workers.append(worker)
        for worker in new_workers:  # Only now, since sending a job waits for its worker to start.
            give_next_job(worker)

    try:
        while (waiting or job_of) and wanted():
            start_workers()
            try:
                worker, message = inbox.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if worker not in job_of:  # A dismissed worker has ended.
                continue
            if isinstance(message, _Question):
                worker.send(answer(job_of[worker], message.content))
                continue
            number = job_of.pop(worker)
            if waiting and not isinstance(message, Failure):  # One that failed is replaced.
                give_next_job(worker)
            else:
                worker.dismiss()
                free_environments.append(environment_of[worker])
            yield number, message
    finally:
        deadline = time.monotonic() + _SECONDS_TO_SAVE
        for worker in environment_of:
            worker.dismiss()
        for worker in environment_of:
            worker.end(max(deadline - time.monotonic(), 0))


def _kill(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
        else:
            os.killpg(leader, signal.SIGKILL)


# What follows runs in the worker.
_requests: SimpleQueue[bytes | None] = SimpleQueue()  # Pickles, and None after the last.
_replies: BinaryIO | None = None  # The pipe to the parent. None in a process that is no worker.
_may_fork = False


def allow_forks(allowed: bool = True) -> None:
    """Let this worker fork its own workers. That is safe only if it has run no user's code."""
    global _may_fork
    _may_fork = allowed and in_a_worker()


def in_a_worker() -> bool:
    return _replies is not None


def ask(question: object) -> Any:
    """In a job of `run_jobs`, get the reply of its `answer`. None once the worker is dismissed."""
    _reply(_Question(question))
    return _next_request()


def tell(text: str) -> None:
    """In a job, add to its `Worker.notices`. The text arrives even if the job is then killed."""
    _reply(_Notice(text))


def _reply(message: object) -> None:
    assert _replies
    with suppress(OSError):  # The parent has gone, but the job may have yet to save.
        _replies.write(pickle.dumps(message))
        _replies.flush()


def _next_request() -> Any:
    """None once the parent has closed our input."""
    pickled = _requests.get()
    if pickled is None:
        _requests.put(None)  # For the next caller.
        return None
    return pickle.loads(pickled)


def _serve(*, saves: bool) -> None:
    """The worker's main loop."""
    global _requests, _replies
    _requests = SimpleQueue()  # A fork has a copy of its parent's.
    # Move the two pipes away from the standard streams, where a user's code would disturb them.
    from_parent = os.fdopen(os.dup(0), "rb")
    _replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # That can encode any text, and buffers none for a kill to lose.

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                _requests.put(pickle.load(from_parent))
        _thread.interrupt_main(signal.SIGTERM)
        _requests.put(None)
        time.sleep(_SECONDS_TO_SAVE if saves else 0)
        _kill(os.getpid())

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=listen, daemon=True).start()
        while True:
            try:
                job = _next_request()
                if job is None:
                    break
                _reply(job())
            except Exception as error:
                _reply(Failure.of(error))
