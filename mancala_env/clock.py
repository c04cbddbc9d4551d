"""A clock that stands still while the process is suspended, as by Ctrl-Z or a job scheduler.

A process is not told that it was stopped. So a thread reads the clock many times a second, and a
long gap between two readings, in which the process used no CPU, was a suspension.
"""

import os
import threading
import time

_TICK_SECONDS = 0.05
_LONGEST_USUAL_GAP = 3 * _TICK_SECONDS


def _time_suspended(gap: float, cpu_used: float) -> float:
    """A long call that holds the GIL also makes a gap between two readings, but it uses the CPU."""
    if gap <= _LONGEST_USUAL_GAP:
        return 0.0
    return max(gap - max(cpu_used, _TICK_SECONDS), 0.0)


class _Clock:
    def __init__(self) -> None:
        self._suspended = 0.0
        self.reset_thread()

    def reset_thread(self) -> None:
        """A forked process has none of its parent's threads."""
        self._lock = threading.Lock()
        self._last: tuple[float, float] | None = None  # The wall and CPU times of the last reading.

    def now(self) -> float:
        with self._lock:
            wall = time.perf_counter()
            cpu = time.process_time()
            if self._last is None:
                threading.Thread(target=self._keep_reading, name="clock", daemon=True).start()
            else:
                last_wall, last_cpu = self._last
                self._suspended += _time_suspended(wall - last_wall, cpu - last_cpu)
            self._last = wall, cpu
            return wall - self._suspended

    def _keep_reading(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self.now()


_clock = _Clock()
if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_clock.reset_thread)


def now() -> float:
    """Seconds, as `time.perf_counter` gives them, less those for which we were suspended."""
    return _clock.now()
