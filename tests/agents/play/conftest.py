import socket
from pathlib import Path
from threading import Thread

import httpx
import numpy as np
import pytest

from mancala_agents.play.api import Api
from mancala_agents.play.web import make_server
from mancala_env import State
from support import FIXTURES, wait_for


class Server:
    """The board's server on a thread, which spares it a second start and compilation."""

    SLOW = "python:troublesome_agents.Slow"
    BROKEN = "python:troublesome_agents.Broken"
    CHECKPOINT = str(FIXTURES / "run-v1-ppo")
    SPECS = ("greedy", "perfect", SLOW, BROKEN, CHECKPOINT)

    def __init__(self, record):
        self.record, self.port = record, 0
        self.start()

    def start(self, specs=SPECS):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        start, rng = State.initial("pits=4,stones=2"), np.random.default_rng(0)
        self._server = make_server(Api(start, specs, [True, False], rng, self.record), self.port)
        self._thread = Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        wait_for(lambda: self._server.started)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def post(self, call, request, timeout=120, **headers):
        url = f"{self.url}/api/{call}"
        return httpx.post(url, json=request, headers=headers, timeout=timeout, trust_env=False)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent)
        server = Server(tmp_path_factory.mktemp("web") / "games.jsonl")
        yield server
        server.stop()


@pytest.fixture
def server(shared_server, capfd):
    """With no games recorded yet. The test fails if the server prints a traceback."""
    shared_server.record.unlink(missing_ok=True)
    yield shared_server
    assert "Traceback" not in capfd.readouterr().err
