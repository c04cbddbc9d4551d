"""Borrowing an existing Dask cluster as a standard executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from mancala_env.errors import InputError
from mancala_training import extras

_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str | None) -> Iterator[Executor | None]:
    """Dask itself runs a job again if its worker dies, and hands over each result once."""
    if address is None:
        yield None
        return
    extras.require("cluster")
    from distributed import Client

    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("--cluster needs a scheduler's address, like tcp://127.0.0.1:8786")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
