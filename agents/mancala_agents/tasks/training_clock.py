"""The time that counts against a run's `minutes`."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from numba.core import event

from mancala_env import clock


class TrainingClock:
    """Seconds of training. It stands still while compiling, suspended or `paused`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # Any thread may compile.
        self._pauses = 0  # Those under way.
        self._counted = 0.0  # Up to the latest pause.
        self._running_since = clock.now()

    def now(self) -> float:
        with self._lock:
            if self._pauses:
                return self._counted
            return self._counted + clock.now() - self._running_since

    def pause(self, _cause: object = None) -> None:
        with self._lock:
            if self._pauses == 0:
                self._counted += clock.now() - self._running_since
            self._pauses += 1

    def resume(self, _cause: object = None) -> None:
        with self._lock:
            if self._pauses == 1:
                self._running_since = clock.now()
            # Another thread may have begun to compile before we listened.
            self._pauses = max(self._pauses - 1, 0)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.pause()
        try:
            yield
        finally:
            self.resume()

    @contextmanager
    def pausing_for_compilers(self) -> Iterator[None]:
        """Numba's, and that of `torch.compile` if anything has been given to it by now."""
        with ExitStack() as stack:
            stack.enter_context(event.install_listener("numba:compiler_lock", _NumbaListener(self)))
            if "torch._dynamo" in sys.modules:  # Importing it takes a second.
                stack.enter_context(self._pausing_for_torch())
            yield

    @contextmanager
    def _pausing_for_torch(self) -> Iterator[None]:
        from torch._dynamo.callback import callback_handler

        callback_handler.register_start_callback(self.pause)
        callback_handler.register_end_callback(self.resume)
        try:
            yield
        finally:
            with suppress(ValueError):  # `torch.compiler.reset` has removed them already.
                callback_handler.remove_start_callback(self.pause)
                callback_handler.remove_end_callback(self.resume)


class _NumbaListener(event.Listener):  # type: ignore[misc]
    def __init__(self, training: TrainingClock) -> None:
        self._training = training

    def on_start(self, _event: object) -> None:
        self._training.pause()

    def on_end(self, _event: object) -> None:
        self._training.resume()
