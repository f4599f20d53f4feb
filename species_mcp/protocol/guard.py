"""The checks of host, origin, token and size that every HTTP request passes before it reaches the MCP server."""

import json
import re
from collections.abc import Callable

import anyio.to_thread
from mcp.types import JSONRPCMessage
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from species_mcp import limits
from species_mcp.logs import log_event
from species_mcp.protocol.access import IDENTITY, Access
from species_mcp.protocol.refusals import refusal_of, refusal_of_unreadable

_HEALTH = "/health"
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")


class Guard:
    def __init__(self, app: ASGIApp, access: Access, is_healthy: Callable[[], bool]) -> None:
        self._app, self._access, self._is_healthy = app, access, is_healthy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            admitted = await self._admit(request)
        except ClientDisconnect:
            return
        if isinstance(admitted, Response):
            await admitted(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": admitted}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)

    async def _admit(self, request: Request) -> Response | bytes:
        """Checks a request, and returns its body if it may go on, or else the response to send."""
        headers = request.headers
        if not self._access.allows_host(headers.get("host", "")):
            return _refusal(403, "This Host is not allowed. SPECIES_MCP_ALLOWED_HOSTS can name it.")
        if "origin" in headers and not self._access.allows_origin(headers["origin"]):
            return _refusal(403, "This Origin is not allowed.")
        if request.scope["path"] == _HEALTH and request.method in ("GET", "HEAD"):
            is_healthy = await anyio.to_thread.run_sync(self._is_healthy)
            return JSONResponse({"status": "ok" if is_healthy else "unavailable"}, 200 if is_healthy else 503)
        identity = self._access.identify(headers.get("authorization", ""))
        if identity is None:
            return _refusal(401, "Send a valid token as Authorization: Bearer TOKEN.", **{"WWW-Authenticate": "Bearer"})
        request.scope[IDENTITY] = identity
        if request.method != "POST":
            return JSONResponse({"error": "This server is stateless, and takes only POST."}, 405, {"Allow": "POST"})
        declared, body = headers.get("content-length", ""), bytearray()
        if not (declared.isdigit() and int(declared[:20]) > limits.HTTP_BODY_BYTES):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limits.HTTP_BODY_BYTES:
                    break
            else:
                return _screened(bytes(body))
        return _refusal(413, f"A request may have at most {limits.HTTP_BODY_BYTES:,} bytes.")


def _screened(body: bytes) -> Response | bytes:
    """Returns the body if the SDK can read it, and otherwise a refusal, since the SDK would answer with 500."""
    try:
        refusal = refusal_of(_message_in(body))
    except ValueError:
        return Response(json.dumps(refusal_of_unreadable(body)), 400, media_type="application/json")
    # A client reads an answer to its request only from a successful response.
    return JSONResponse(refusal, 400 if refusal["id"] is None else 200) if refusal else body


def _message_in(body: bytes) -> JSONRPCMessage:
    try:
        return JSONRPCMessage.model_validate_json(body)
    except ValueError:
        # Half of an emoji in an argument is left to the operation, whose refusal names the argument.
        return JSONRPCMessage.model_validate_json(_SURROGATE.sub(rb"\\ufffd", body))


def _refusal(status: int, why: str, **headers: str) -> Response:
    log_event("refused", status=status)
    return JSONResponse({"error": why}, status, headers)
