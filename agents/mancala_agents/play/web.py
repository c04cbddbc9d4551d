"""The browser board's server, for this machine only."""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mancala_agents.play.api import Api, Json, Question
from mancala_agents.play.workers import Abandoned
from mancala_env.errors import InputError, shortened

_HOST = "127.0.0.1"
_MOST_BYTES = 65_536
_MOST_BYTES_OF = {"read_ogn": 8 << 20}  # It takes a whole file.
_SECONDS_BETWEEN_LOOKS = 0.1
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
# Not from `mimetypes`: on Windows that reads the registry, which may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

_Endpoint = Callable[[Request], Awaitable[Response]]


def serve(api: Api, port: int) -> None:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(f"cannot use port {port} ({error.strerror}); try --port 0") from None
    with listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        print(f"Open http://{_HOST}:{port} to play. Ctrl-C stops the server.", flush=True)
        make_server(api, port).run([listener])


def make_server(api: Api, port: int) -> uvicorn.Server:
    def is_closing() -> bool:
        return server.should_exit

    calls = (
        api.setup,
        api.start,
        api.seat,
        api.open,
        api.move,
        api.analyse,
        api.record,
        api.read_ogn,
        api.write_ogn,
    )
    routes = []
    for call in calls:
        endpoint = _guarded(_endpoint(call, is_closing), port)
        routes.append(Route(f"/api/{call.__name__}", endpoint, methods=["POST"]))
    routes.append(Route("/{name:path}", _guarded(_file, port)))
    app = Starlette(routes=routes)
    server: uvicorn.Server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    return server


def _guarded(endpoint: _Endpoint, port: int) -> _Endpoint:
    """Keep out other sites' pages, whether they call us directly or by rebinding their DNS."""
    # A browser leaves out the port if it is 80.
    ours = {f"{name}:{port}".removesuffix(":80") for name in (_HOST, "localhost")}

    async def guarded(request: Request) -> Response:
        host = request.headers.get("host")
        if host not in ours or request.headers.get("origin") not in (None, f"http://{host}"):
            return _refusal(403, "this server answers only its own page")
        response = await endpoint(request)
        response.headers.update(_HEADERS)
        return response

    return guarded


async def _file(request: Request) -> Response:
    path = _FILES.get(request.path_params["name"] or "index.html")
    if path is None or path.suffix not in _TYPES:
        return _refusal(404, "there is no such page")
    return Response(path.read_bytes(), media_type=_TYPES[path.suffix])


def _endpoint(call: Callable[[Question], Json], is_closing: Callable[[], bool]) -> _Endpoint:
    """Run `call` on a thread, and tell it if the page stops waiting or the server closes."""
    most_bytes = _MOST_BYTES_OF.get(call.__name__, _MOST_BYTES)

    async def endpoint(request: Request) -> Response:
        try:
            body = b""
            async for chunk in request.stream():
                body += chunk
                if len(body) > most_bytes:
                    return _refusal(413, f"a request holds at most {most_bytes} bytes")
            question = Question(json.loads(body))
            answer = asyncio.ensure_future(run_in_threadpool(call, question))
            while not answer.done():
                await asyncio.wait([answer], timeout=_SECONDS_BETWEEN_LOOKS)
                if is_closing() or await request.is_disconnected():
                    question.abandoned.set()
            return JSONResponse(answer.result())
        except (Abandoned, ClientDisconnect):
            return _refusal(503, "the server was stopped before it could answer")
        except InputError as error:
            return _refusal(400, str(error))
        except KeyError as error:
            return _refusal(400, f"malformed request: {error} is missing")
        except (TypeError, ValueError, RecursionError) as error:
            return _refusal(400, f"malformed request: {type(error).__name__}: {error}")

    return endpoint


def _refusal(status: int, cause: str) -> Response:
    return JSONResponse({"error": shortened(cause)}, status)
