"""One entry of the journal: rows of one table, before and after."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from species_mcp.errors import Conflict
from species_mcp.store.engine import Values
from species_mcp.store.schema import Row

_ROWS_PER_RECORD = 5_000
# Values that JSON has no form for, as another program's tables may hold them.
_TAGGED: dict[str, tuple[type, Any, Any]] = {
    "bytes": (bytes, lambda value: b64encode(value).decode(), b64decode),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
}


@dataclass(frozen=True, slots=True)
class Step:
    """An insert has no `before` and a delete no `after`. An update holds its key and what it changed."""

    table: str
    key: tuple[str, ...]
    columns: tuple[str, ...]
    before: list[Values]
    after: list[Values]

    @property
    def action(self) -> Literal["insert", "update", "delete"]:
        return "insert" if not self.before else "delete" if not self.after else "update"

    def __len__(self) -> int:
        return len(self.before or self.after)

    def inverse(self) -> "Step":
        return replace(self, before=self.after, after=self.before)

    def named(self, rows: list[Values]) -> list[Row]:
        return [dict(zip(self.columns, values, strict=True)) for values in rows]

    def project(self, rows: list[Values], columns: tuple[str, ...]) -> list[Values]:
        places = [self.columns.index(column) for column in columns]
        return [tuple(values[place] for place in places) for values in rows]

    def encode(self) -> Iterator[str]:
        for start in range(0, len(self), _ROWS_PER_RECORD):
            part = slice(start, start + _ROWS_PER_RECORD)
            record = [self.table, self.key, self.columns, self.before[part], self.after[part]]
            yield _ENCODER.encode(record)

    @classmethod
    def decode(cls, text: str) -> "Step":
        table, key, columns, before, after = json.loads(text, object_hook=_untag)
        return cls(table, tuple(key), tuple(columns), list(map(tuple, before)), list(map(tuple, after)))


def _tag(value: object) -> dict[str, Any]:
    for tag, (kind, encode, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {"$type": tag, "value": encode(value)}
    raise Conflict(f"A row holds a value of type {type(value).__name__}, which undo could not restore.")


def _untag(value: dict[str, Any]) -> Any:
    return _TAGGED[value["$type"]][2](value["value"]) if "$type" in value else value


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_tag, check_circular=False)
