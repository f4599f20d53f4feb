"""PostgreSQL, possibly shared with other replicas of this server."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg import sql
from sqlalchemy.dialects.postgresql.base import PGDialect

from species_mcp import limits
from species_mcp.errors import DatabaseError
from species_mcp.store.engine import LOCKED, Engine, Values, postgres_among
from species_mcp.store.schema import Reference, Schema, TableShape

_DIALECT = PGDialect(paramstyle="pyformat")  # type: ignore[no-untyped-call]
_WRITE_LOCK = int.from_bytes(b"species")
_PASSWORD = re.compile(r"(?<=:)[^/].*(?=@)|(?<=password=)[^&]*")
_ON_DELETE = {"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}


def _names(numbers: str, table: str) -> str:
    return f"""ARRAY(SELECT a.attname::text FROM unnest({numbers}) WITH ORDINALITY n(number, place)
        JOIN pg_attribute a ON a.attrelid = {table} AND a.attnum = n.number ORDER BY n.place)"""


_TABLES = f"""SELECT t.relname::text,
    ARRAY(SELECT attname::text FROM pg_attribute
        WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
    (SELECT {_names("k.conkey", "t.oid")} FROM pg_constraint k WHERE k.conrelid = t.oid AND k.contype = 'p'),
    (SELECT json_object_agg(a.attname, pg_get_expr(d.adbin, d.adrelid)) FROM pg_attrdef d
        JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum WHERE d.adrelid = t.oid)
    FROM pg_class t WHERE t.relkind IN ('r', 'p') AND t.relnamespace = to_regnamespace(current_schema())"""
_FOREIGN_KEYS = f"""SELECT own.relname::text, {_names("k.conkey", "own.oid")},
    theirs.relname::text, {_names("k.confkey", "theirs.oid")}, k.confdeltype::text
    FROM pg_constraint k JOIN pg_class own ON own.oid = k.conrelid JOIN pg_class theirs ON theirs.oid = k.confrelid
    WHERE k.contype = 'f' AND k.connamespace = to_regnamespace(current_schema()) ORDER BY 1, 2"""
_FINISHED_TRANSACTIONS = """SELECT pg_snapshot_xmax(s)::text::bigint - (SELECT count(*) FROM pg_snapshot_xip(s))
    FROM pg_current_snapshot() s"""

# By the start of the SQLSTATE.
_CAUSES = {
    "55P03": (LOCKED, True),
    "40": (LOCKED, True),
    "53": ("The database server is out of disk space, memory or connections. Try again once that is mended.", True),
    "25006": ("The database is read-only. Connect to the primary, with a role that may write.", False),
    "42501": ("The database role lacks a permission that this needs.", False),
    "XX": ("The database is damaged. Restore it from a backup.", False),
}


class PostgresEngine(Engine):
    dialect = _DIALECT
    url = "postgresql+psycopg://"
    placeholder = "%s"
    string_aggregate = "string_agg"
    error = psycopg.Error
    integrity_error = psycopg.IntegrityError
    label = "The PostgreSQL database"

    def __init__(self, address: str, read_only: bool) -> None:
        super().__init__(read_only)
        self._address = address
        self._own_transactions = self._seen_on_locking = 0
        self._writing = False

    def connect(self, **overrides: Any) -> psycopg.Connection[Any]:
        connection = psycopg.connect(
            self._address,
            autocommit=True,
            connect_timeout=limits.LOCK_WAIT_SECONDS,
            client_encoding="utf8",
            **overrides,
        )
        connection.execute(f"SET lock_timeout = {int(limits.LOCK_WAIT_SECONDS * 1000)}")
        return connection

    def _begin(self, statement: str) -> None:
        self._writing = False
        try:
            self.connection.execute(statement)
        except psycopg.OperationalError:
            # The server may have restarted since the last call, and nothing has been sent that could be repeated.
            self.close()
            self.connection.execute(statement)

    def begin_read(self) -> None:
        self._begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def try_begin_write(self) -> bool:
        self._begin("BEGIN ISOLATION LEVEL READ COMMITTED")
        if not self.connection.execute(f"SELECT pg_try_advisory_xact_lock({_WRITE_LOCK})").fetchone()[0]:
            self.connection.execute("ROLLBACK")
            return False
        # Counted first: once it has an id, a transaction may find itself among the finished ones.
        self._seen_on_locking = self._outside_writes()
        # Taking an id now means that this counts as exactly one finished transaction, however it ends.
        self.connection.execute("SELECT pg_current_xact_id()")
        self._writing = True
        return True

    def end(self, *, commit: bool) -> None:
        super().end(commit=commit)
        self._own_transactions += self._writing
        self._writing = False

    def _outside_writes(self) -> int:
        if self._writing:
            return self._seen_on_locking
        return int(self.connection.execute(_FINISHED_TRANSACTIONS).fetchone()[0]) - self._own_transactions

    def reflect(self) -> Schema:
        tables = [
            TableShape(name, tuple(columns), tuple(key or ()), defaults or {})
            for name, columns, key, defaults in self.connection.execute(_TABLES)
        ]
        references = [
            Reference(table, tuple(own), target, tuple(theirs), _ON_DELETE[action])
            for table, own, target, theirs, action in self.connection.execute(_FOREIGN_KEYS)
        ]
        return Schema(tables, references)

    def among(self, column_sql: str, placeholder: str) -> str:
        return postgres_among(column_sql, placeholder)

    def list_parameter(self, values: Sequence[Any]) -> list[Any]:
        return list(values)

    def insert_returning(self, shape: TableShape, columns: Sequence[str], rows: Sequence[Values]) -> list[Values]:
        cursor = self.connection.cursor()
        returning = ", ".join(map(self.quote, shape.columns))
        cursor.executemany(f"{self.insert_sql(shape.name, columns)} RETURNING {returning}", rows, returning=True)
        inserted = [cursor.fetchone()]
        while cursor.nextset():
            inserted.append(cursor.fetchone())
        return inserted

    @contextmanager
    def recoverable(self) -> Iterator[None]:
        self.connection.execute("SAVEPOINT statement")
        try:
            yield
        except psycopg.IntegrityError:
            self.connection.execute("ROLLBACK TO statement; RELEASE statement")
            raise
        self.connection.execute("RELEASE statement")

    def explain(self, error: Exception) -> DatabaseError:
        state = getattr(error, "sqlstate", None) or ""
        for prefix, (message, retryable) in _CAUSES.items():
            if state.startswith(prefix):
                return DatabaseError(message, retryable=retryable)
        if isinstance(error, psycopg.OperationalError):
            return DatabaseError(
                "The database server cannot be reached, or refused the sign-in. Check it and its URL, then try again.",
                retryable=True,
            )
        return DatabaseError("The database refused the request; its URL or tables may be wrong. See the server's log.")

    def redact(self, message: str) -> str:
        for password in filter(None, _PASSWORD.findall(self._address)):
            message = message.replace(password, "***").replace(unquote(password), "***")
        return message.replace(self._address, "the URL")

    def create_if_missing(self) -> None:
        try:
            self.connect().close()
        except psycopg.OperationalError:
            name = psycopg.conninfo.conninfo_to_dict(self._address).get("dbname")
            if not name:
                raise
            with self.connect(dbname="postgres") as server:
                server.execute(f"SELECT pg_advisory_lock({_WRITE_LOCK})")
                if server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone() is None:
                    server.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(str(name))))

    def stream(self, sql: str) -> Iterator[Sequence[Values]]:
        with self.connection.cursor("stream") as cursor:
            cursor.execute(sql)
            while rows := cursor.fetchmany(5_000):
                yield rows

    def last_id(self, shape: TableShape) -> int:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
        return int(self.connection.execute(query, [shape.name, shape.key[0]]).fetchone()[0] or 0)

    def reserve_ids(self, shape: TableShape, last: int) -> None:
        if shape.defaults.get(key := shape.key[0], "").startswith("nextval"):
            held = self.connection.execute(f"SELECT max({self.quote(key)}) FROM {self.quote(shape.name)}").fetchone()[0]
            if (last := max(last, held or 0)) > self.last_id(shape):
                self.connection.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [shape.name, key, last])

    def prepare_as_ours(self) -> None:
        """PostgreSQL needs none."""

    def back_up_before_upgrade(self) -> None:
        """There is no file to put one beside: that is pg_dump's job, and a failed upgrade rolls back whole."""
