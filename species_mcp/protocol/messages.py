"""Mending a message that the SDK's parser would drop, so that its sender gets a refusal instead of silence."""

import json
import re

from pydantic_core import from_json

from species_mcp import limits

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|(?<![\d.])\d{40,}', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
# No argument takes this character, so whatever held the fault is refused by name.
_SPOILT = "\ufffe"


def readable(message: bytes) -> bytes:
    """Broken characters, nesting without end and endless numbers become values that are merely invalid."""
    try:
        from_json(message)
    except ValueError:
        try:
            value = json.loads(_bounded(message.decode(errors="surrogateescape")))
        except ValueError:
            return message
        return _SURROGATE.sub(_SPOILT, json.dumps(value, ensure_ascii=False)).encode()
    return message


def _bounded(text: str) -> str:
    kept, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        mark = token[0][0]
        depth += mark in "[{"
        if mark in "[{" and depth == limits.NESTING_DEPTH:
            kept += [text[start : token.start()], json.dumps(_SPOILT)]
        elif mark in "]}" and depth == limits.NESTING_DEPTH:
            start = token.end()
        elif mark.isdigit() and depth < limits.NESTING_DEPTH:
            kept.append(text[start : token.start() + 40])
            start = token.end()
        depth -= mark in "]}"
    return "".join(kept) + text[start:] * (depth < limits.NESTING_DEPTH)
