"""JSON and JSON Lines as sheets. Items are numbered from 1; in JSON Lines, by their line."""

import json
from collections.abc import Iterator
from typing import Any

from species_mcp.files.sheets import Line, Sheet, Unreadable, cell_text, filled_lines

_EXPECTED = "an array of objects, or one object a line"
_MOST_KEYS = 1_000


def read_json(text: str) -> list[Sheet]:
    items = list(_values(text))
    if len(items) != 1:
        return [_sheet("", items)]
    value = items[0][1]
    tables = list(_tables_in(value, "", depth=3))
    if isinstance(value, dict) and not tables:
        is_keyed_by_name = all(isinstance(item, dict) for item in value.values())
        tables = [("", [{"name": name, **item} for name, item in value.items()] if is_keyed_by_name else [value])]
    return [_sheet(name, list(enumerate(table, 1))) for name, table in tables]


def _values(text: str) -> Iterator[tuple[int, Any]]:
    decoder, place, line = json.JSONDecoder(strict=False, object_pairs_hook=_object), 0, 1
    while (start := json.decoder.WHITESPACE.match(text, place).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", place, start)
        try:
            value, place = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise Unreadable(f"is not valid JSON at line {error.lineno}: {error.msg}", _EXPECTED) from None
        except (RecursionError, ValueError):
            raise Unreadable(f"is nested too deeply, or has a huge number, from line {line}", _EXPECTED) from None
        yield line, value
        line += text.count("\n", start, place)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (twice := [key for key, value in pairs if found[key] != value]):
        raise Unreadable(f"has an object with two values for {twice[0][:80]!r}", "each key once")
    return found


def _tables_in(value: Any, name: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and (not name or any(isinstance(item, dict | list) for item in value)):
        yield name, value
    elif isinstance(value, dict) and depth and not {"scientific_name", "canonical_genus"} & value.keys():
        for key, item in value.items():
            yield from _tables_in(item, key or "?", depth - 1)


def _sheet(name: str, items: list[tuple[int, Any]]) -> Sheet:
    keys = list(dict.fromkeys(key for _, item in items if isinstance(item, dict) for key in item))
    if len(keys) > _MOST_KEYS:
        raise Unreadable(f"has objects with more than {_MOST_KEYS:,} different keys", _EXPECTED)

    def lines() -> Iterator[Line]:
        yield 0, list(keys)
        for number, item in items:
            values = map(item.get, keys) if isinstance(item, dict) else item if isinstance(item, list) else [item]
            yield number, [value if isinstance(value, list | dict) else cell_text(value) for value in values]

    return Sheet(name, filled_lines(lines()), is_all_records=bool(keys))
