"""What differs between SQLite and PostgreSQL. Nothing above `store` knows which it is on."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from sqlalchemy import Boolean, ColumnElement, Dialect, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from species_mcp.errors import DatabaseError
from species_mcp.store.schema import Schema, TableShape

Values = tuple[Any, ...]

LOCKED = "Another program holds the database's lock. Try again in a moment."


class Engine(ABC):
    """One connection, in autocommit mode, on which transactions are begun and ended by hand."""

    dialect: Dialect
    url: str
    placeholder: str
    # Follows INSERT and UPDATE, so that no table's own conflict clause can drop a row unseen.
    on_conflict = ""
    string_aggregate: str
    error: type[Exception]
    integrity_error: type[Exception]
    path: Path | None = None
    label: str

    def __init__(self, read_only: bool) -> None:
        self.read_only = read_only
        self._connection: Any = None
        self._connections_made = 0

    @property
    def connection(self) -> Any:
        if self._connection is None:
            self._connection = self.connect()
            self._connections_made += 1
        return self._connection

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    def quote(self, identifier: str) -> str:
        return self.dialect.identifier_preparer.quote_identifier(identifier)

    def insert_sql(self, table: str, columns: Sequence[str]) -> str:
        names, marks = ", ".join(map(self.quote, columns)), ", ".join([self.placeholder] * len(columns))
        return f"INSERT {self.on_conflict} INTO {self.quote(table)} ({names}) VALUES ({marks})"

    def outside_version(self) -> tuple[int, int]:
        """Changes whenever another connection may have written. Our own writes leave it alone."""
        return self._outside_writes(), self._connections_made

    def end(self, *, commit: bool) -> None:
        if commit:
            self.connection.commit()
        elif self._connection is not None:
            self._connection.rollback()

    def execute_many(self, sql: str, rows: Sequence[Values]) -> None:
        self.connection.cursor().executemany(sql, rows)

    def redact(self, message: str) -> str:
        """The driver's message without any secret of the connection."""
        return message

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def begin_read(self) -> None: ...

    @abstractmethod
    def try_begin_write(self) -> bool:
        """Take the write lock if it is free."""

    @abstractmethod
    def _outside_writes(self) -> int: ...

    @abstractmethod
    def reflect(self) -> Schema: ...

    @abstractmethod
    def among(self, column_sql: str, placeholder: str) -> str:
        """SQL for "the column is in this list", with the whole list as one parameter."""

    @abstractmethod
    def list_parameter(self, values: Sequence[Any]) -> Any: ...

    @abstractmethod
    def insert_returning(self, shape: TableShape, columns: Sequence[str], rows: Sequence[Values]) -> list[Values]:
        """Insert rows that the database gives ids to, and return them whole, in order."""

    @abstractmethod
    def recoverable(self) -> AbstractContextManager[Any]:
        """Inside this, one failed statement leaves the transaction usable."""

    @abstractmethod
    def explain(self, error: Exception) -> DatabaseError: ...

    @abstractmethod
    def create_if_missing(self) -> None: ...

    @abstractmethod
    def prepare_as_ours(self) -> None:
        """Settings for a database that we are about to create the tables of."""

    @abstractmethod
    def back_up_before_upgrade(self) -> None: ...

    def damage(self) -> list[str]:
        """What the engine's own check of its storage finds, if it has one."""
        return []

    def stream(self, sql: str) -> Iterator[Sequence[Values]]:
        """A large result, some rows at a time."""
        cursor = self.connection.execute(sql)
        while rows := cursor.fetchmany(5_000):
            yield rows

    @abstractmethod
    def last_id(self, shape: TableShape) -> int:
        """The highest id that the table has ever given out."""

    @abstractmethod
    def reserve_ids(self, shape: TableShape, last: int) -> None:
        """Make sure that the table gives out no id up to this one, nor any that it holds."""


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True
    _is_implicitly_boolean = True


def among(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`column IN :parameter` for a list of any length, in a statement that is compiled once."""
    return _Among(column, bindparam(parameter))


def sqlite_among(column_sql: str, placeholder: str) -> str:
    return f"{column_sql} IN (SELECT value FROM json_each({placeholder}))"


def postgres_among(column_sql: str, placeholder: str) -> str:
    return f"{column_sql} = ANY({placeholder})"


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    render = sqlite_among if compiler.dialect.name == "sqlite" else postgres_among
    return render(*(compiler.process(clause, **options) for clause in element.clauses))


def engine_for(location: str, *, read_only: bool = False) -> Engine:
    scheme, separator, rest = location.partition("://")
    if separator and scheme.partition("+")[0] in ("postgresql", "postgres"):
        try:
            from species_mcp.store.postgres import PostgresEngine
        except ImportError:
            raise DatabaseError("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'.") from None
        return PostgresEngine(f"postgresql://{rest}", read_only)
    if separator and scheme != "sqlite":
        raise DatabaseError("The database must be a SQLite file's path or a postgresql:// URL.")

    from species_mcp.store.sqlite import SqliteEngine

    return SqliteEngine(Path(location.removeprefix("sqlite:///")).expanduser().resolve(), read_only)
