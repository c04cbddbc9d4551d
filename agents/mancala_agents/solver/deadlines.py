"""A *deadline* is a time of `time.monotonic`, or None for no limit."""

import time


def seconds_until(deadline: float | None) -> float | None:
    return None if deadline is None else deadline - time.monotonic()
