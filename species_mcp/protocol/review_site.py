"""The review page on loopback, for the person at this machine."""

import hmac
import json
import secrets
import socket
from functools import partial

import anyio.to_thread
import uvicorn
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import Receive, Scope, Send

from species_mcp import limits
from species_mcp.calls.call import Caller
from species_mcp.errors import Invalid
from species_mcp.library import Catalogue
from species_mcp.logs import QUIET_UVICORN
from species_mcp.pages.renderer import review_page, review_policy

_LOOPBACK = "127.0.0.1"
_OPERATIONS = ("review", "cards", "decide", "accept", "dismiss", "history", "undo", "unmerge")


class ReviewSite:
    """Serves the review page. Each request needs a secret token, since any web page can reach loopback too."""

    def __init__(self, catalogue: Catalogue, caller: Caller, port: int) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise Invalid.field("--port", f"{port} cannot be used: {error}", "a free port, or none") from None
        port, self._token = self._socket.getsockname()[1], secrets.token_urlsafe(32)
        self._catalogue, self._caller = catalogue, caller
        self._hosts = {f"{_LOOPBACK}:{port}", f"localhost:{port}"}
        self.address = f"http://{_LOOPBACK}:{port}/?token={self._token}"
        self._headers = {
            "Content-Security-Policy": review_policy(),
            "X-Frame-Options": "DENY",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        self.server = uvicorn.Server(uvicorn.Config(self, interface="asgi3", lifespan="off", **QUIET_UVICORN))

    def serve(self) -> None:
        with self._socket:
            self.server.run([self._socket])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._respond(Request(scope, receive))
        response.headers.update(self._headers)
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        host = request.headers.get("host", "")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "This Host or Origin is not allowed.")
        if not hmac.compare_digest(request.query_params.get("token", "").encode(), self._token.encode()):
            return _refusal(403, "Open the address that species-mcp review printed. It is new at each start.")
        if request.method == "GET":
            return HTMLResponse(review_page())
        if request.method != "POST":
            return _refusal(405, "Only GET and POST are taken.")
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length[:20]) > limits.HTTP_BODY_BYTES:
            return _refusal(413, f"A request must state its length, of at most {limits.HTTP_BODY_BYTES:,} bytes.")
        try:
            arguments = json.loads(await request.body())
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict) or arguments.get("operation") not in _OPERATIONS:
            return _refusal(400, f"Send a JSON object whose operation is one of {', '.join(_OPERATIONS)}.")
        call = partial(self._catalogue.call, "curate_taxonomy", arguments, self._caller)
        return Response((await anyio.to_thread.run_sync(call)).text, media_type="application/json")


def _refusal(status: int, why: str) -> Response:
    return JSONResponse({"success": False, "error": why}, status)
