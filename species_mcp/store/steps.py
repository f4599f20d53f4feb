"""One entry of the journal: rows of one table, before and after."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from itertools import product
from operator import itemgetter
from typing import Any, Literal, NamedTuple
from uuid import UUID

from species_mcp.errors import Conflict
from species_mcp.store.engine import Statement
from species_mcp.store.schema import Schema
from species_mcp.store.values import Row, Undecodable, Values, has_undecodable

_ROWS_PER_RECORD = 5_000
# Values that JSON has no form for, as another program's tables may hold them.
_TAGGED: dict[str, tuple[type, Any, Any]] = {
    "bytes": (bytes, lambda value: b64encode(value).decode(), b64decode),
    "undecodable": (Undecodable, lambda text: b64encode(text.raw).decode(), lambda text: Undecodable(b64decode(text))),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
}


class Transfer(NamedTuple):
    """A submission that went from one species to another. None stands for no species."""

    submission_id: int
    old: int | None
    new: int | None
    typed_name: str
    approved_on: str | None


@dataclass(frozen=True, slots=True)
class Step:
    """One insert, update or delete on a table. An update holds the key, and then the columns that it changed."""

    table: str
    key: tuple[str, ...]
    columns: tuple[str, ...]
    before: Sequence[Values]
    after: Sequence[Values]
    # For an update, what each row held in other columns, by which undo knows it again. See `identity.witness_of`.
    witness_columns: tuple[str, ...] = ()
    witnesses: Sequence[Values] = ()
    # For each row, the number of the item that it belongs to: a batch's item, a suggestion, or a row of a file.
    items: Sequence[int | None] = ()
    # For a step of a merge, the id of that merge's first mark in `MergedSpecies`. Up to format 0009 it is always 0.
    merge: int = 0
    # The submissions that this step gave to another species. Up to format 0009 that was not recorded, and this is None.
    transfers: Sequence[Transfer] | None = ()
    # For each row, what else it takes to describe it. Up to format 0009 this too is None.
    notes: Sequence[Row] | None = ()

    @property
    def action(self) -> Literal["insert", "update", "delete"]:
        return "insert" if not self.before else "delete" if not self.after else "update"

    @property
    def changed_columns(self) -> tuple[str, ...]:
        if self.action != "update" or self.project(self.before, self.key) != self.project(self.after, self.key):
            return self.columns
        return self.columns[len(self.key) :]

    def __len__(self) -> int:
        return len(self.before or self.after)

    def inverse(self) -> "Step":
        return replace(self, before=self.after, after=self.before)

    def pieces(self, *, by_column: bool) -> Iterator["Step"]:
        """Splits the step into one for each row, and with `by_column` for each column that an update changes."""
        for place in range(len(self)):
            row = slice(place, place + 1)
            one = replace(self, before=self.before[row], after=self.after[row], witnesses=self.witnesses[row], items=())
            if not by_column or self.action != "update":
                yield one
                continue
            for columns in ((*self.key, column) for column in self.changed_columns):
                yield replace(
                    one, columns=columns, before=one.project(one.before, columns), after=one.project(one.after, columns)
                )

    def named(self, rows: Sequence[Values]) -> list[Row]:
        """Turns the rows of `before` or `after` into dictionaries, with their witness columns."""
        names = (*self.columns, *self.witness_columns)
        witnesses = self.witnesses or [()] * len(rows)
        return [dict(zip(names, row + witness, strict=True)) for row, witness in zip(rows, witnesses, strict=False)]

    def project(self, rows: Sequence[Values], columns: Sequence[str]) -> list[Values]:
        pick = itemgetter(*map(self.columns.index, columns))
        return list(map(pick, rows) if len(columns) > 1 else zip(map(pick, rows), strict=True))

    def species(self, schema: Schema) -> set[int]:
        """Returns the ids of all species that the rows refer to, before or after."""
        return {group_id for values in self._species_ids(schema) for group_id in set(values) if type(group_id) is int}

    def species_by_row(self, schema: Schema) -> list[Any]:
        """Returns, for each row, the id of the species that it belongs to afterwards, or None."""
        return next((values[-len(self) :] for values in self._species_ids(schema)), [None] * len(self))

    def _species_ids(self, schema: Schema) -> Iterator[list[Any]]:
        """Yields the values of each column that holds species' ids: those before, and then those after."""
        recorded = (self.columns, (self.before, self.after)), (self.witness_columns, (self.witnesses,))
        for column, (columns, parts) in product(schema.species_columns(self.table), recorded):
            if column in columns:
                place = columns.index(column)
                yield [row[place] for rows in parts for row in rows]

    def as_write(self) -> tuple[Statement, Sequence[Values]]:
        if self.action == "insert":
            return Statement("insert", self.table, self.columns), self.after
        keys = self.project(self.before, self.key)
        if self.action == "delete":
            return Statement("delete", self.table, (), self.key), keys
        columns = self.changed_columns
        values = [new + key for new, key in zip(self.project(self.after, columns), keys, strict=True)]
        return Statement("update", self.table, columns, self.key), values

    def encode(self) -> Iterator[str]:
        for start in range(0, len(self), _ROWS_PER_RECORD):
            part = slice(start, start + _ROWS_PER_RECORD)
            before, after, witnesses = (
                _tag_undecodable(rows[part]) for rows in (self.before, self.after, self.witnesses)
            )
            fields: list[Any] = [self.table, self.key, self.columns, before, after, self.witness_columns, witnesses]
            fields += [self.items[part], self.merge, () if start else self.transfers, (self.notes or ())[part]]
            yield _ENCODER.encode(fields)

    @classmethod
    def decode(cls, text: str) -> "Step":
        """Reads a step from JSON. Format 0005 has only the first five fields, and those up to 0009 the first eight."""
        fields = json.loads(text, object_hook=_untag)
        fields += [[], [], [], 0, None, None][len(fields) - 5 :]
        table, key, columns, before, after, witness_columns, witnesses, items, merge, transfers, notes = fields
        before, after, witnesses = (list(map(tuple, rows)) for rows in (before, after, witnesses))
        transfers = transfers and [Transfer(*each) for each in transfers]
        described = tuple(witness_columns), witnesses, items, merge, transfers, notes
        return cls(table, tuple(key), tuple(columns), before, after, *described)


def _tag_undecodable(rows: Sequence[Values]) -> Sequence[Values]:
    """Tags text that is not valid UTF-8, so that JSON keeps its original bytes."""
    if not has_undecodable(rows):
        return rows
    return [tuple(_tag(value) if type(value) is Undecodable else value for value in row) for row in rows]


def _tag(value: object) -> dict[str, Any]:
    for tag, (kind, encode, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {"$type": tag, "value": encode(value)}
    raise Conflict(f"A row holds a value of type {type(value).__name__}, which undo could not restore.")


def _untag(value: dict[str, Any]) -> Any:
    return _TAGGED[value["$type"]][2](value["value"]) if "$type" in value else value


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_tag, check_circular=False)
