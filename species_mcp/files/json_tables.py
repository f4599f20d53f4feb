"""JSON and JSON Lines as sheets. Items are numbered from 1; in JSON Lines, by their line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from species_mcp import limits
from species_mcp.files.sheets import HeaderScore, Line, Sheet, Unreadable, cell_text, filled_lines, over_limit

_EXPECTED = "an array of objects, or one object a line"
_WHOLE_VALUE = re.compile(r"\s*(?:\{.*\}|\[.*\])\s*")
_MOST_KEYS = 1_000
_SCIENTIFIC = re.compile(r"scientific|latin|binomial|canonical_genus", re.IGNORECASE)
_MEMBERS = re.compile(r"items|entries|children|species|fish(?:es)?|plants|(?:sub)?groups|genera", re.IGNORECASE)
_SHARED = re.compile(r"group|class|type|category|points|genus|family", re.IGNORECASE)


def read_json(text: str, score: HeaderScore) -> list[Sheet]:
    if text.count("{") + text.count("[") > limits.JSON_VALUES:
        raise over_limit("has", limits.JSON_VALUES, "objects and arrays")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and _WHOLE_VALUE.fullmatch(lines[0][1]) and lines[1][1].lstrip().startswith(("{", "[")):
        return [_sheet("", [(number, _parsed(line, number)) for number, line in lines])]
    value = _parsed(text, 1)
    tables = list(_tables_in(value, "", depth=3))
    if isinstance(value, dict) and not tables:
        is_keyed_by_name = all(isinstance(item, dict) for item in value.values())
        tables = [("", [{"name": name, **item} for name, item in value.items()] if is_keyed_by_name else [value])]
    # The key above a file's only list is a wrapper, and says nothing of each row: "fish" may hold shrimp too.
    tables = [("", tables[0][1])] if len(tables) == 1 else tables
    return [_sheet(name, list(enumerate(_ungrouped(table, score, 4), 1))) for name, table in tables]


def _ungrouped(items: list[Any], score: HeaderScore, depth: int) -> Iterator[Any]:
    """Puts each group's members in its place. They take its name as their `group`, and such values as its points."""
    for item in items:
        may_be_group = depth and isinstance(item, dict) and not any(map(_SCIENTIFIC.match, item))
        if keys := [key for key in item if _lists_members(key, item[key], score)] if may_be_group else []:
            shared = {"group": name} if (name := item.get("name") or item.get("title")) else {}
            shared |= {key: value for key, value in item.items() if _SHARED.fullmatch(key)}
            members = (each if isinstance(each, dict) else {"name": each} for key in keys for each in item[key])
            yield from (shared | each for each in _ungrouped(list(members), score, depth - 1))
        else:
            yield item


def _lists_members(key: str, value: Any, score: HeaderScore) -> bool:
    """Tells a group's list of members from a species' own lists, such as its synonyms or its images."""
    first = value[0] if isinstance(value, list) and value else None
    if not isinstance(first, dict):
        return isinstance(first, str) and key.lower() in ("species", "items")
    return bool(_MEMBERS.fullmatch(key)) or (any(map(_SCIENTIFIC.match, first)) and not score([key]))


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise Unreadable(f"is not valid JSON at line {first_line + error.lineno - 1}: {error.msg}", _EXPECTED) from None
    except (RecursionError, ValueError):
        raise Unreadable(f"is nested too deeply, or has a huge number, from line {first_line}", _EXPECTED) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > limits.FILE_ROWS:
        raise over_limit("has an object with", limits.FILE_ROWS, "keys")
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
    if len(keys) * len(items) > limits.SHEET_CELLS:
        raise over_limit("has keys and items that make", limits.SHEET_CELLS, "cells")

    def lines() -> Iterator[Line]:
        yield 0, list(keys)
        for number, item in items:
            values = map(item.get, keys) if isinstance(item, dict) else item if isinstance(item, list) else [item]
            yield number, [value if isinstance(value, list | dict) else cell_text(value) for value in values]

    return Sheet(name, filled_lines(lines()), is_all_records=bool(keys))
