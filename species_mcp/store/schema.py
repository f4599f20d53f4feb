"""What a database says about itself: its tables, their keys, and what refers to what."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from species_mcp.store.tables import NAME_KINDS, SPECIES, SUBMISSIONS

Row = dict[str, Any]


@dataclass(frozen=True)
class TableShape:
    name: str
    columns: tuple[str, ...]
    key: tuple[str, ...]
    defaults: Mapping[str, str] = field(default_factory=dict)

    def is_members_record(self, row: Row) -> bool:
        return self.name == SUBMISSIONS.name or row.get("member_id") is not None

    def describe(self, row: Row) -> Row:
        """Names a row without showing its contents, or whose it is."""
        return {"table": self.name, "key": {column: row[column] for column in self.key if column != "member_id"}}


@dataclass(frozen=True)
class Reference:
    """A foreign key."""

    table: str
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]
    on_delete: str

    def pointing_at(self, target_row: Row) -> Row:
        return {own: target_row[theirs] for own, theirs in zip(self.columns, self.target_columns, strict=True)}


# The catalogue depends on these even where a database does not declare them.
_IMPLIED = [
    *(
        Reference(table, ("group_id",), SPECIES.name, ("group_id",), "CASCADE")
        for table in (*(kind.table.name for kind in NAME_KINDS), "species_external_references", "species_images")
    ),
    *(Reference(SUBMISSIONS.name, (kind.id,), kind.table.name, (kind.id,), "SET NULL") for kind in NAME_KINDS),
]


class Schema:
    def __init__(self, tables: Iterable[TableShape], declared: Iterable[Reference]) -> None:
        self.tables = {table.name: table for table in tables}
        self.incoming: dict[str, list[Reference]] = defaultdict(list)
        self.outgoing: dict[str, list[Reference]] = defaultdict(list)
        seen = set()
        for reference in (*declared, *_IMPLIED):
            identity = (reference.table, reference.columns, reference.target)
            if identity not in seen and self._can_follow(reference):
                seen.add(identity)
                self.incoming[reference.target].append(reference)
                self.outgoing[reference.table].append(reference)

    def has(self, table: str, *columns: str) -> bool:
        return table in self.tables and all(column in self.tables[table].columns for column in columns)

    def species_columns(self, table: str) -> list[str]:
        """The columns of a table that hold a species' id."""
        if table == SPECIES.name:
            return ["group_id"]
        return [
            reference.columns[0]
            for reference in self.outgoing[table]
            if (reference.target, reference.target_columns) == (SPECIES.name, ("group_id",))
        ]

    def _can_follow(self, reference: Reference) -> bool:
        return (
            len(reference.columns) == len(reference.target_columns)
            and self.has(reference.table, *reference.columns)
            and self.has(reference.target, *reference.target_columns)
        )
