"""Reading inside one transaction."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Dialect
from sqlalchemy.sql.util import find_tables

from species_mcp.store.engine import Engine, Values
from species_mcp.store.schema import Row, Schema


@lru_cache(maxsize=512)
def _compile(statement: ClauseElement, dialect: Dialect) -> tuple[str, Mapping[str, Any], frozenset[str]]:
    compiled = statement.compile(dialect=dialect)
    tables = frozenset(table.name for table in find_tables(statement, include_crud=True))
    return str(compiled), compiled.params, tables


class Session:
    """Runs prebuilt statements straight on the driver, which costs a fraction of an ORM round trip."""

    def __init__(self, engine: Engine, schema: Schema, outside_version: object, written: set[int]) -> None:
        self.engine = engine
        self.schema = schema
        self.outside_version = outside_version
        # Species whose own row or names we have written or rolled back. Whoever caches them empties this.
        self.written = written

    def release(self) -> None:
        """Give up the snapshot before long work: an open read keeps the portal from committing."""
        self.engine.end(commit=False)

    def all(self, statement: ClauseElement, **values: Any) -> list[Values]:
        cursor = self._execute(statement, values)
        return [] if cursor is None else list(cursor.fetchall())

    def one(self, statement: ClauseElement, **values: Any) -> Values | None:
        return next(iter(self.all(statement, **values)), None)

    def column(self, statement: ClauseElement, **values: Any) -> list[Any]:
        return [row[0] for row in self.all(statement, **values)]

    def count(self, statement: ClauseElement, **values: Any) -> int:
        row = self.one(statement, **values)
        return int(row[0] or 0) if row else 0

    def _execute(self, statement: ClauseElement, values: dict[str, Any]) -> Any:
        sql, constants, tables = _compile(statement, self.engine.dialect)
        # A database opened read-only may never have been given our tables. They read as empty.
        if not tables <= self.schema.tables.keys():
            return None
        for name, value in values.items():
            if isinstance(value, list):
                values[name] = self.engine.list_parameter(value)
        return self.engine.connection.execute(sql, {**constants, **values})

    def rows(self, table: str, where: Mapping[str, Any]) -> list[Row]:
        """Whole rows of any table, in key order."""
        conditions = [f"{self.engine.quote(column)} = {self.engine.placeholder}" for column in where]
        return self._select(table, " AND ".join(conditions) or "1 = 1", list(where.values()))

    def row(self, table: str, where: Mapping[str, Any]) -> Row | None:
        return next(iter(self.rows(table, where)), None)

    def rows_among(self, table: str, columns: Sequence[str], wanted: Collection[Values]) -> list[Row]:
        """Whole rows whose columns hold one of these combinations of values."""
        if len(columns) == 1 and len(wanted) > 1 and all(type(values[0]) is int for values in wanted):
            condition = self.engine.among(self.engine.quote(columns[0]), self.engine.placeholder)
            return self._select(table, condition, [self.engine.list_parameter([values[0] for values in wanted])])
        return [row for values in wanted for row in self.rows(table, dict(zip(columns, values, strict=True)))]

    def filled(self, table: str, key: str, column: str) -> list[Values]:
        """The key and the value of each row that has one in this column."""
        table, key, column = map(self.engine.quote, (table, key, column))
        return list(self.engine.connection.execute(f"SELECT {key}, {column} FROM {table} WHERE {column} IS NOT NULL"))

    def rows_without_parent(self, table: str, parent: str) -> list[Row]:
        """Whole rows that refer to a row of the parent table that is not there."""
        quote, conditions = self.engine.quote, []
        for reference in self.schema.outgoing[table]:
            if reference.target == parent:
                own = [f"{quote(table)}.{quote(column)}" for column in reference.columns]
                pairs = zip(own, map(quote, reference.target_columns), strict=True)
                matching = " AND ".join(f"parent.{theirs} = {ours}" for ours, theirs in pairs)
                missing = f"NOT EXISTS (SELECT 1 FROM {quote(parent)} parent WHERE {matching})"
                conditions.append(" AND ".join([*(f"{column} IS NOT NULL" for column in own), missing]))
        return self._select(table, " OR ".join(conditions), []) if conditions else []

    def _select(self, table: str, condition: str, values: list[Any]) -> list[Row]:
        shape = self.schema.tables.get(table)
        if shape is None:
            return []
        sql = _select_sql(self.engine, table, shape.columns, shape.key, condition)
        return [dict(zip(shape.columns, row, strict=True)) for row in self.engine.connection.execute(sql, values)]


@lru_cache(maxsize=512)
def _select_sql(engine: Engine, table: str, columns: tuple[str, ...], key: tuple[str, ...], condition: str) -> str:
    selected, order = (", ".join(map(engine.quote, names)) for names in (columns, key or columns[:1]))
    return f"SELECT {selected} FROM {engine.quote(table)} WHERE {condition} ORDER BY {order}"
