"""JSON-RPC errors for the messages that the SDK would drop, or would refuse under the wrong code."""

import json
from typing import Any, get_args

from mcp import types

_METHODS = {get_args(each.model_fields["method"].annotation)[0] for each in get_args(types.ClientRequestType)}


def refusal_of(message: types.JSONRPCMessage) -> dict[str, Any] | None:
    body = message.root
    if isinstance(body, types.JSONRPCRequest) and body.method not in _METHODS:
        return _error(body.id, types.METHOD_NOT_FOUND, "Method not found.")
    # The SDK takes a request whose id it cannot use for a notification, and so never answers it.
    if isinstance(body, types.JSONRPCNotification) and "id" in (body.model_extra or {}):
        return _error(None, types.INVALID_REQUEST, "A request's id must be a string or an integer.")
    return None


def refusal_of_unreadable(sent: bytes) -> dict[str, Any]:
    """Builds the error for a message that the SDK cannot parse, with its id if Python's parser can find one."""
    try:
        body = json.loads(sent.decode(errors="replace"))
    except (ValueError, RecursionError):
        return _error(None, types.PARSE_ERROR, "The message is not JSON.")
    request_id = body.get("id") if isinstance(body, dict) else None
    return _error(request_id, types.INVALID_REQUEST, "The message is not JSON-RPC in valid Unicode.")


def _error(request_id: object, code: int, message: str) -> dict[str, Any]:
    known_id = request_id if type(request_id) in (int, str) else None
    return {"jsonrpc": "2.0", "id": known_id, "error": {"code": code, "message": message}}
