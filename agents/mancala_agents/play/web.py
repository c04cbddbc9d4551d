"""The browser board's server, for this machine only."""

import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mancala_agents.play.api import Api, Json
from mancala_env.errors import InputError

_HOST = "127.0.0.1"
_MOST_BYTES = 16_384
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


def serve(api: Api, port: int) -> None:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(f"cannot use port {port} ({error.strerror}); try --port 0") from None
    with listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        print(f"Open http://{_HOST}:{port} to play. Ctrl-C stops the server.", flush=True)
        uvicorn.Server(uvicorn.Config(make_app(api, port), log_level="warning")).run([listener])


def make_app(api: Api, port: int) -> Starlette:
    ours = {f"{name}:{port}".removesuffix(":80") for name in (_HOST, "localhost")}

    async def guard(request: Request, answer: RequestResponseEndpoint) -> Response:
        """Keep out other sites' pages, whether they call us directly or by rebinding their DNS."""
        host = request.headers.get("host")
        if host not in ours or request.headers.get("origin") not in (None, f"http://{host}"):
            return _refusal(403, "this server answers only its own page")
        response = await answer(request)
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["Cache-Control"] = "no-cache"
        return response

    calls = api.setup, api.start, api.move, api.analyse, api.record
    routes = [Route(f"/api/{call.__name__}", _endpoint(call), methods=["POST"]) for call in calls]
    page = Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return Starlette(routes=[*routes, page], middleware=[Middleware(BaseHTTPMiddleware, guard)])


def _endpoint(call: Callable[[Json], Json]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MOST_BYTES:
                return _refusal(413, f"a request holds at most {_MOST_BYTES} bytes")
        try:
            return JSONResponse(await run_in_threadpool(call, json.loads(body)))
        except InputError as error:
            return _refusal(400, str(error))
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            return _refusal(400, f"malformed request: {type(error).__name__}: {error}")

    return endpoint


def _refusal(status: int, cause: str) -> Response:
    return JSONResponse({"error": cause}, status)
