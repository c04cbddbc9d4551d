"""The process that trains a sweep's jobs, one after another. `local` is the other end.

Messages are pickles on standard input and output. The end of the input, whether the sweep was
stopped or killed, makes the run save and the process leave.
"""

import _thread
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any, NamedTuple

from mancala_env.errors import InputError

in_a_sweep = ContextVar("in_a_sweep", default=False)


class Failure(NamedTuple):
    cause: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        explained = isinstance(error, InputError) and error.__cause__ is None
        trace = "" if explained else "".join(traceback.format_exception(error))
        return cls(f"{type(error).__name__}: {error}", trace)


def main() -> None:
    inbox: SimpleQueue[Any] = SimpleQueue()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a user's code prints must not be taken for a message.

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
        _thread.interrupt_main(signal.SIGTERM)  # A run saves on this signal.
        inbox.put(None)

    def send(message: object) -> None:
        with suppress(OSError):  # The sweep has gone, and the run has yet to save.
            pickle.dump(message, replies)

    def receive() -> Any:
        if (message := inbox.get()) is None:
            inbox.put(None)
        return message

    def go_on_after(row: dict[str, float]) -> bool:
        send(row)
        return receive() is not False

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    in_a_sweep.set(True)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=listen, daemon=True).start()
        while packed := receive():
            try:
                _train(packed, go_on_after)
            except Exception as error:
                send(Failure.of(error))
            else:
                send(None)


def _train(packed: bytes, go_on_after: Callable[[dict[str, float]], bool]) -> None:
    from mancala_env.compiled import threads
    from mancala_training.run import launch
    from mancala_training.sweeps import ledger

    job = pickle.loads(packed)
    vars(sys.modules["__main__"]).update(job.definitions)
    config, stopped = ledger.config_to_train(job), False

    def callback(row: dict[str, float]) -> bool:
        nonlocal stopped
        stopped = not go_on_after(dict(row))
        return not stopped

    with threads.limited(config.threads or 1):
        result = launch.train(
            config, job.inputs, job.folder, resuming=True, quiet=True, callback=callback
        )
    ledger.write_result(job, result, ledger.Budget.of(config), stopped=stopped)
