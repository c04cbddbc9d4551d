"""A run's figures as TensorBoard events, written without torch."""

import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path


def tensorboard_is_installed() -> bool:
    return find_spec("tensorboard") is not None


class EventFile:
    def __init__(self, folder: Path, first_new_step: int) -> None:
        """TensorBoard hides what the folder's earlier files hold from `first_new_step` on."""
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self._writer = EventFileWriter(str(folder))
        restart = SessionLog(status=SessionLog.START)
        self._writer.add_event(
            Event(wall_time=time.time(), step=first_new_step, session_log=restart)
        )

    def add(self, row: Mapping[str, float]) -> None:
        """A row of metrics.csv, without its clocks and the ends of its intervals."""
        from tensorboard.compat.proto.event_pb2 import Event

        event = Event(wall_time=time.time(), step=int(row["steps"]))
        for name, value in row.items():
            if name not in ("steps", "minutes") and not name.startswith(("low_", "high_")):
                event.summary.value.add(tag=name, simple_value=value)
        self._writer.add_event(event)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
