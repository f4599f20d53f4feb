"""What a database says about itself: its tables, their keys, and what refers to what."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from species_mcp.errors import Invalid
from species_mcp.store.tables import LINK_TABLES, NAME_KINDS, PORTAL_COLUMNS, SPECIES, SPECIES_ID, SUBMISSIONS
from species_mcp.store.values import Row


@dataclass(frozen=True)
class TableShape:
    name: str
    columns: tuple[str, ...]
    key: tuple[str, ...]
    # Each default is an SQL expression.
    defaults: Mapping[str, str] = field(default_factory=dict)
    # True if the database may give the key of a deleted row to a new one.
    reuses_keys: bool = False
    # True if its definition has a conflict clause, which could replace or skip a row unseen.
    has_conflict_clause: bool = False
    # The columns that triggers set, and whether triggers add rows to it.
    set_by_triggers: frozenset[str] = frozenset()
    is_filled_by_triggers: bool = False

    def is_members_record(self, row: Row) -> bool:
        return self.name == SUBMISSIONS.name or row.get("member_id") is not None

    def describe(self, row: Row, issue: str) -> Row:
        """Names a row in a refusal, without showing its contents or whose it is."""
        key = {column: row[column] for column in self.key if column != "member_id"}
        return {"table": self.name, "key": key, "issue": issue}


@dataclass(frozen=True)
class ForeignKey:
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
        ForeignKey(table, ("group_id",), SPECIES.name, ("group_id",), "CASCADE")
        for table in (*(kind.table.name for kind in NAME_KINDS), *(table for table, _ in LINK_TABLES.values()))
    ),
    *(ForeignKey(SUBMISSIONS.name, (kind.id,), kind.table.name, (kind.id,), "SET NULL") for kind in NAME_KINDS),
    ForeignKey(SUBMISSIONS.name, (SPECIES_ID,), SPECIES.name, ("group_id",), "RESTRICT"),
]


class Schema:
    def __init__(self, tables: Iterable[TableShape], declared: Iterable[ForeignKey]) -> None:
        self.tables = {table.name: table for table in tables}
        self.incoming: dict[str, list[ForeignKey]] = defaultdict(list)
        self.outgoing: dict[str, list[ForeignKey]] = defaultdict(list)
        # SQLAlchemy's cache of compiled queries. It is kept here because their SQL depends on the layout.
        self.compiled: dict[Any, Any] = {}
        for key in declared:
            self._follow(key)
        for key in _IMPLIED:
            if all(own.columns != key.columns for own in self.outgoing[key.table]):
                self._follow(key)
        # True for a portal whose submissions hold their species' id.
        self.is_bound = SPECIES_ID in self.species_columns(SUBMISSIONS.name)

    def has(self, table: str, *columns: str) -> bool:
        return table in self.tables and all(column in self.tables[table].columns for column in columns)

    def column_for(self, table: str, model_field: str) -> str | None:
        """Returns the column that holds a model's field in this database, if there is one."""
        names = (PORTAL_COLUMNS.get(model_field, model_field), model_field)
        return next((name for name in names if self.has(table, name)), None)

    def columns_for(self, table: str, fields: Mapping[str, Any]) -> Row:
        """Renames a model's fields to this database's columns, and refuses a value that has no column."""
        columns = {}
        for name, value in fields.items():
            if (column := self.column_for(table, name)) is not None:
                columns[column] = int(value) if isinstance(value, bool) else value
            elif value is not None:
                raise Invalid.field(name, "this database has no column for it", "it to be left out")
        return columns

    def species_columns(self, table: str) -> list[str]:
        """Lists the columns of a table that hold a species' id."""
        if table == SPECIES.name:
            return ["group_id"]
        return [
            key.columns[0]
            for key in self.outgoing[table]
            if (key.target, key.target_columns) == (SPECIES.name, ("group_id",))
        ]

    def _follow(self, key: ForeignKey) -> None:
        is_known = any((own.columns, own.target) == (key.columns, key.target) for own in self.outgoing[key.table])
        is_whole = self.has(key.table, *key.columns) and self.has(key.target, *key.target_columns)
        if is_whole and len(key.columns) == len(key.target_columns) and not is_known:
            self.incoming[key.target].append(key)
            self.outgoing[key.table].append(key)
