"""Borrowing an existing Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any

from mancala_agents import extras
from mancala_env.errors import InputError

_CONNECT_SECONDS = 10


@contextmanager
def client_of(address: str) -> Iterator[Any]:
    """A Dask client. Leaving it cancels its jobs, and the cluster's failures become messages."""
    extras.require("cluster")
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    if not isinstance(address, str) or not address.strip():  # Dask would start its own cluster.
        raise InputError("--cluster needs a scheduler's address, like tcp://127.0.0.1:8786")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        with client:
            yield client
    except KilledWorker:
        raise InputError(
            f"every worker at {address} that took one of the jobs died. They may have run out of "
            "memory: see their logs, and Dask's --memory-limit"
        ) from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise InputError(
            f"the scheduler at {address} cancelled the jobs, or has gone away"
        ) from None


@contextmanager
def connected(address: str | None) -> Iterator[Executor | None]:
    """Dask itself runs a job again if its worker dies, and hands over each result once."""
    if address is None:
        yield None
        return
    with client_of(address) as client:
        yield client.get_executor(pure=False)
