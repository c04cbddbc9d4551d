"""Telling a person that the wait on a first run is for the compiler."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

NOTICE = "Compiling for this machine, which takes some seconds. Later runs reuse the result."


def announced(command: Callable[..., None]) -> Callable[..., None]:
    """The command, which says once that it compiles: on a terminal, and not with --json."""

    @wraps(command)
    def run(**given: Any) -> None:
        if given.get("json") or not sys.stderr.isatty():
            command(**given)
            return
        from numba.core import event  # Too slow for `--help`.

        class Announcer(event.Listener):  # type: ignore[misc]
            has_spoken = False

            def on_start(self, _: object) -> None:
                """Numba calls this only for what is not in its cache."""
                if not self.has_spoken:
                    self.has_spoken = True
                    print(NOTICE, file=sys.stderr, flush=True)

            def on_end(self, _: object) -> None:
                pass

        with event.install_listener("numba:compile", Announcer()):
            command(**given)

    return run
