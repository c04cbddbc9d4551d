import os
import shutil
import socket
from pathlib import Path
from threading import Thread

import httpx
import numpy as np
import pytest
from playwright.sync_api import Error, expect, sync_playwright

from mancala_agents.play.api import Api
from mancala_agents.play.web import make_server
from mancala_env import State
from support import FIXTURES, wait_for

# Without a GPU, painting the wood, the shadows and the gradients is slow.
PLAIN_LOOK = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { background-image: none !important; box-shadow: none !important }");
    document.adoptedStyleSheets = [sheet];
}"""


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


def on_path(*names):
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request):
    """Each asks for reduced motion, which spares the tests the animations."""
    if request.param == "firefox":
        if not (path := on_path("firefox-esr", "firefox")):
            pytest.skip("Firefox is not on PATH")
        # This channel drives an ordinary Firefox, through WebDriver BiDi.
        options = {"channel": "moz-firefox", "firefox_user_prefs": {"ui.prefersReducedMotion": 1}}
    else:
        path = on_path("chromium", "chromium-browser", "google-chrome")
        if not path and not os.environ.get("CI"):
            pytest.skip("Chromium is not on PATH")
        options = {}
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        launched = getattr(playwright, request.param).launch(executable_path=path, **options)
        try:
            launched.new_context().close()
        except Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip("this Playwright is too new for this Firefox; Playwright 1.64 drives 153")
        yield launched
        launched.close()


@pytest.fixture
def open_tab(browser, server):
    calm = {"reduced_motion": "reduce"} if browser.browser_type.name == "chromium" else {}
    context = browser.new_context(has_touch=bool(calm), **calm)
    problems = []
    context.set_default_timeout(60_000)
    context.add_init_script(PLAIN_LOOK)
    ours = (server.url, "data:", "blob:")
    context.on("request", lambda sent: sent.url.startswith(ours) or problems.append(sent.url))
    context.on("weberror", lambda error: problems.append(error.error))

    def open_one():
        page = context.new_page()
        page.goto(server.url)
        expect(page.locator("#status")).to_have_text("A to move: your turn")
        return page

    yield open_one
    context.close()
    assert problems == []


@pytest.fixture
def page(open_tab):
    return open_tab()


@pytest.fixture
def intercepting(page):
    """For tests that route requests. A page's first route can miss a request sent just after it."""
    page.route("**/never-asked-for", lambda route: route.abort())
    page.reload()
    expect(page.locator("#status")).to_have_text("A to move: your turn")
