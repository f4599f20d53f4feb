"""What SQLAlchemy needs so that one query on the models runs on either engine and on any layout."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Dialect,
    Executable,
    Table,
    TableClause,
    TypeDecorator,
    bindparam,
)
from sqlalchemy import Engine as Connector
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

from species_mcp.store.schema import Schema

Q = TypeVar("Q", bound=Executable)

# The schema that the running query is compiled for.
_LAYOUT: ContextVar[Schema | None] = ContextVar("layout", default=None)


def follow_the_layout(connector: Connector) -> Connector:
    """Makes a query on a model read whatever this database has: a missing column is NULL, and a missing table empty."""

    class LayoutCompiler(connector.dialect.statement_compiler):  # type: ignore[name-defined,misc]
        def visit_table(self, table: TableClause, **options: Any) -> str:
            sql: str = super().visit_table(table, **options)
            schema = _LAYOUT.get()
            if schema is None or not isinstance(table, Table) or not options.get("asfrom"):
                return sql
            sources = {column: schema.column_for(table.name, column.name) for column in table.columns}
            if all(column.name == source for column, source in sources.items()):
                return sql
            fields = ", ".join(
                f"{source or f'CAST(NULL AS {column.type.compile(self.dialect)})'} AS {column.name}"
                for column, source in sources.items()
            )
            return f"(SELECT {fields} {f'FROM {sql}' if schema.has(table.name) else 'WHERE 1 = 0'}) AS {sql}"

    connector.dialect.statement_compiler = LayoutCompiler
    return connector


def on_the_driver(query: Q) -> Q:
    """Marks a constant query to bypass SQLAlchemy, which would double its time. Parameters are not converted."""
    return query.execution_options(on_the_driver=True)


def run(
    connection: Connection, schema: Schema, query: Any, parameters: Mapping[str, Any]
) -> tuple[tuple[str, ...], Sequence[Any]]:
    """Runs a query on this database's layout, and returns the result's column names and its rows."""
    layout = _LAYOUT.set(schema)
    try:
        if not query.get_execution_options().get("on_the_driver"):
            result = connection.execute(query, parameters, execution_options={"compiled_cache": schema.compiled})
            return tuple(result.keys()), result.fetchall()
        if (prepared := schema.compiled.get(query)) is None:
            compiled = query.compile(connection)
            prepared = compiled.string, compiled.params, compiled.positiontup, tuple(query.selected_columns.keys())
            schema.compiled[query] = prepared
    finally:
        _LAYOUT.reset(layout)
    sql, constants, order, columns = prepared
    values = constants | parameters
    driver: Any = connection.connection.driver_connection
    return columns, driver.execute(sql, [values[name] for name in order] if order else values).fetchall()


def among(column: Any, values: Collection[int] | Collection[str] | str) -> ColumnElement[bool]:
    """Like `column.in_(values)`, for a list of any length. A string names a parameter that will hold the list."""
    parameter = bindparam(values, type_=_List()) if isinstance(values, str) else bindparam(None, list(values), _List())
    return _Among(column, parameter)


def among_sql(dialect: Dialect, column: str, placeholder: str) -> str:
    if dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({placeholder}))"
    return f"{column} = ANY({placeholder})"


def list_parameter(dialect: Dialect, values: Any) -> Any:
    return json.dumps(values) if dialect.name == "sqlite" else values


class _List(TypeDecorator[Any]):
    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return list_parameter(dialect, value)


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True
    _is_implicitly_boolean = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    return among_sql(compiler.dialect, *(compiler.process(clause, **options) for clause in element.clauses))
