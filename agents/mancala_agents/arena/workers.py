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
from typing import Any, NamedTuple, TypeAlias

import cloudpickle
import numpy as np

from mancala_env.errors import InputError

POLL_SECONDS = 0.2
_SECONDS_TO_SAVE = 4
_START = "import sys; sys.path[:], sys.argv[:] = {!r}, {!r}\n"
_START += f"import {__name__} as workers; workers._serve({{}})"

Job: TypeAlias = Callable[[], Any]


class Failure(NamedTuple):
    cause: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        explained = isinstance(error, InputError) and error.__cause__ is None
        trace = "" if explained else "".join(traceback.format_exception(error))
        if isinstance(error, InputError):
            return cls(str(error), trace)
        return cls(f"{type(error).__name__}: {error}", trace)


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
        lifeline = os.pipe() if sys.platform == "linux" and not saves else ()
        self._process: Any = (
            _Fork(lifeline[0])
            if _may_fork and lifeline
            else _spawn(environment, lifeline[:1], saves)
        )
        self._lifeline = _tie(*lifeline, self._process.pid) if lifeline else None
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
                return self.inbox.get(timeout=max(min(seconds_left(), POLL_SECONDS), 0))[1]
            if seconds_left() <= 0:
                self.end()
                raise TimeoutError

    def dismiss(self) -> None:
        """Its job gets SIGTERM, on which a training run saves."""
        with suppress(OSError):
            self._process.stdin.close()

    def end(self, patience: float = 0) -> None:
        self.dismiss()
        self._listener.join(patience)
        if self._listener.is_alive():
            _kill(self._process.pid)
            self._listener.join(_SECONDS_TO_SAVE)


def _spawn(environment: Mapping[str, str] | None, keep: Sequence[int], saves: bool) -> Any:
    # In a session of its own it misses the terminal's Ctrl-C, which would look like a crash.
    return subprocess.Popen(
        [sys.executable, "-c", _START.format(list(map(str, sys.path)), sys.argv, saves)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        pass_fds=keep,
        env=environment,
    )


class _Fork:
    """As `_spawn` gives, in milliseconds, since all is imported and compiled already."""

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
        os.read(from_it, 1)  # Until it leads a group, there is none to tie or to kill.
        self.stdin, self.stdout = os.fdopen(to_it, "wb"), os.fdopen(from_it, "rb")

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
    _serve(False)


def _tie(theirs: int, ours: int, leader: int) -> int:
    """Have Linux kill the group when our end closes, even if it is stuck in compiled code."""
    import fcntl

    fcntl.fcntl(theirs, fcntl.F_SETOWN, -leader)
    fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
    os.close(theirs)
    return ours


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
    waiting, unused = deque(range(len(jobs))), list(environments)
    started: dict[Worker, Mapping[str, str] | None] = {}
    busy: dict[Worker, int] = {}

    def begin(worker: Worker) -> None:
        busy[worker] = waiting.popleft()
        worker.send(jobs[busy[worker]])

    try:
        while (waiting or busy) and wanted():
            fresh = {Worker(inbox, each, saves=True): each for each in unused[: len(waiting)]}
            started, unused = started | fresh, unused[len(fresh) :]
            for worker in fresh:  # Only now, since sending a job waits for its worker to start.
                begin(worker)
            try:
                worker, message = inbox.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if worker not in busy:
                continue
            if isinstance(message, _Question):
                worker.send(answer(busy[worker], message.content))
                continue
            number = busy.pop(worker)
            if waiting and not isinstance(message, Failure):  # One that failed is not trusted.
                begin(worker)
            else:
                worker.dismiss()
                unused.append(started[worker])
            yield number, message
    finally:
        deadline = time.monotonic() + _SECONDS_TO_SAVE
        for worker in started:
            worker.dismiss()
        for worker in started:
            worker.end(max(deadline - time.monotonic(), 0))


def _kill(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
        else:
            os.killpg(leader, signal.SIGKILL)


# What follows runs in the worker.
_requests: SimpleQueue[bytes | None] = SimpleQueue()
_replies: list[Any] = []
_may_fork = False


def allow_forks(allowed: bool = True) -> None:
    """For a job that runs none of a user's code itself, so that its process is safe to copy."""
    global _may_fork
    _may_fork = allowed and in_a_worker()


def in_a_worker() -> bool:
    return bool(_replies)


def ask(question: object) -> Any:
    """From a job of `run_jobs`, to its `answer`. None once the worker has been dismissed."""
    _reply(_Question(question))
    return _next_request()


def tell(text: str) -> None:
    """From a job, to its worker's `notices`. It arrives even if the job is then killed."""
    _reply(_Notice(text))


def _reply(message: object) -> None:
    with suppress(OSError):  # Whoever asked has gone, and the job has yet to save.
        _replies[0].write(pickle.dumps(message))
        _replies[0].flush()


def _next_request() -> Any:
    if (packed := _requests.get()) is None:
        _requests.put(None)
    return packed and pickle.loads(packed)


def _serve(saves: bool) -> None:
    global _requests
    _requests = SimpleQueue()
    requests, _replies[:] = os.fdopen(os.dup(0), "rb"), [os.fdopen(os.dup(1), "wb")]
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a user's code prints must not be taken for a message.
    sys.stdout = sys.stderr  # Which can encode any text, and keeps none back from a kill.

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                _requests.put(pickle.load(requests))
        _thread.interrupt_main(signal.SIGTERM)
        _requests.put(None)
        time.sleep(_SECONDS_TO_SAVE * saves)
        _kill(os.getpid())

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=listen, daemon=True).start()
        while True:
            try:
                if (job := _next_request()) is None:
                    break
                _reply(job())
            except Exception as error:
                _reply(Failure.of(error))
