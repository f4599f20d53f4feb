"""SQLite, possibly on a file that the portal is using too."""

import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlalchemy.dialects.sqlite.base import SQLiteDialect

from species_mcp import limits
from species_mcp.errors import DatabaseError
from species_mcp.store.engine import LOCKED, Engine, Values, sqlite_among
from species_mcp.store.schema import Reference, Schema, TableShape

# What SQLite appends to a database's path. The database itself is last, so that it is moved last.
FILE_ENDINGS = ("-wal", "-shm", "-journal", "")
_DIALECT = SQLiteDialect(paramstyle="named")
_ORDINARY_TABLES = "m.type = 'table' AND m.name NOT LIKE 'sqlite!_%' ESCAPE '!' AND m.sql NOT LIKE 'CREATE VIRTUAL%'"
_COLUMNS = f"""SELECT lower(m.name), lower(c.name), c.pk, c.dflt_value FROM sqlite_master m, pragma_table_info(m.name) c
    WHERE {_ORDINARY_TABLES} ORDER BY 1, c.cid"""
_FOREIGN_KEYS = f"""SELECT lower(m.name), f.id, lower(f."table"), f.on_delete, lower(f."from"), lower(f."to")
    FROM sqlite_master m, pragma_foreign_key_list(m.name) f WHERE {_ORDINARY_TABLES} ORDER BY 1, f.id, f.seq"""

_DAMAGED = "The database file is damaged, or is not a SQLite database. Restore it from a backup."
_CAUSES = {
    sqlite3.SQLITE_BUSY: (LOCKED, True),
    sqlite3.SQLITE_LOCKED: (LOCKED, True),
    sqlite3.SQLITE_FULL: ("The disk that holds the database is full. Free some space and try again.", True),
    sqlite3.SQLITE_IOERR: ("The database's disk refused a read or write. It may be full or failing.", True),
    sqlite3.SQLITE_READONLY: ("The database is read-only. Check the permissions of its file and folder.", False),
    sqlite3.SQLITE_CANTOPEN: ("The database file cannot be opened. Check its path and permissions.", False),
    sqlite3.SQLITE_CORRUPT: (_DAMAGED, False),
    sqlite3.SQLITE_NOTADB: (_DAMAGED, False),
}


def _cause(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class SqliteEngine(Engine):
    dialect = _DIALECT
    url = "sqlite://"
    placeholder = "?"
    on_conflict = "OR ABORT"
    string_aggregate = "group_concat"
    error = sqlite3.Error
    integrity_error = sqlite3.IntegrityError
    path: Path

    def __init__(self, path: Path, read_only: bool) -> None:
        super().__init__(read_only)
        self.path = path
        self.label = str(path)
        self._inode: int | None = None

    def connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode={'ro' if self.read_only else 'rw'}",
            uri=True,
            timeout=limits.LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        # The unit of work follows foreign keys itself, so that every row that changes is journalled.
        connection.execute("PRAGMA foreign_keys = OFF")
        return connection

    def _follow_the_file(self) -> None:
        """If the file has been replaced or removed, the connection would go on writing where nobody can read."""
        try:
            inode = self.path.stat().st_ino
        except OSError:
            inode = None
        if inode != self._inode:
            self.close()
            self._inode = inode

    def begin_read(self) -> None:
        self._follow_the_file()
        self.connection.execute("BEGIN")

    def try_begin_write(self) -> bool:
        self._follow_the_file()
        self.connection.execute("PRAGMA busy_timeout = 0")
        try:
            self.connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if _cause(error) != sqlite3.SQLITE_BUSY:
                raise
            return False
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {int(limits.LOCK_WAIT_SECONDS * 1000)}")
        return True

    def _outside_writes(self) -> int:
        return int(self.connection.execute("PRAGMA data_version").fetchone()[0])

    def quote(self, identifier: str) -> str:
        # SQLite takes a double-quoted name for a string when no such column exists.
        return "`" + identifier.replace("`", "``") + "`"

    def reflect(self) -> Schema:
        tables = {}
        for name, found in groupby(self.connection.execute(_COLUMNS).fetchall(), lambda row: row[0]):
            described = list(found)
            columns = tuple(row[1] for row in described)
            key = tuple(row[1] for row in sorted(described, key=lambda row: row[2]) if row[2])
            defaults = {row[1]: row[3] for row in described if row[3] is not None}
            tables[name] = TableShape(name, columns if key else ("rowid", *columns), key or ("rowid",), defaults)
        references = []
        declared = self.connection.execute(_FOREIGN_KEYS).fetchall()
        for (table, _, target, on_delete), found in groupby(declared, lambda row: row[:4]):
            own, theirs = zip(*(row[4:] for row in found), strict=True)
            if target in tables:
                references.append(Reference(table, own, target, theirs if theirs[0] else tables[target].key, on_delete))
        return Schema(tables.values(), references)

    def among(self, column_sql: str, placeholder: str) -> str:
        return sqlite_among(column_sql, placeholder)

    def list_parameter(self, values: Sequence[Any]) -> str:
        return json.dumps(values)

    def insert_returning(self, shape: TableShape, columns: Sequence[str], rows: Sequence[Values]) -> list[Values]:
        table, selected = self.quote(shape.name), ", ".join(map(self.quote, shape.columns))
        (highest,) = self.connection.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()
        self.execute_many(self.insert_sql(shape.name, columns), rows)
        return list(
            self.connection.execute(f"SELECT {selected} FROM {table} WHERE rowid > ? ORDER BY rowid", [highest])
        )

    def recoverable(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def explain(self, error: Exception) -> DatabaseError:
        unknown = ("The database refused the request; its tables may have been altered. See the server's log.", False)
        message, retryable = _CAUSES.get(_cause(error), unknown)
        return DatabaseError(message, retryable=retryable, is_damage=message == _DAMAGED)

    def create_if_missing(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch()
        except OSError as error:
            raise DatabaseError(f"The database file cannot be created: {error.strerror}.") from None

    def prepare_as_ours(self) -> None:
        # Changing the journal mode does not wait for a lock by itself.
        deadline = time.monotonic() + limits.LOCK_WAIT_SECONDS
        while True:
            try:
                self.connection.execute("PRAGMA journal_mode = WAL").fetchone()
                return
            except sqlite3.OperationalError as error:
                if _cause(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def back_up_before_upgrade(self) -> None:
        self.back_up(backup_path(self.path))

    def damage(self) -> list[str]:
        return [line for (line,) in self.connection.execute("PRAGMA integrity_check(20)") if line != "ok"]

    def last_id(self, shape: TableShape) -> int:
        found = self.connection.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", [shape.name]).fetchone()
        return int(found[0]) if found else 0

    def reserve_ids(self, shape: TableShape, last: int) -> None:
        if last > self.last_id(shape):
            self.connection.execute("DELETE FROM sqlite_sequence WHERE name = ?", [shape.name])
            self.connection.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [shape.name, last])

    def back_up(self, target: Path) -> None:
        """A consistent copy that only its owner can read. It appears whole or not at all."""
        with (
            private_file(target) as partial,
            closing(self.connect()) as source,
            closing(sqlite3.connect(partial)) as copy,
        ):
            source.execute("BEGIN").execute("SELECT count(*) FROM sqlite_master").fetchone()
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE").fetchone()


def backup_path(beside: Path) -> Path:
    return beside.with_name(f"{beside.name}.{datetime.now(UTC):%Y%m%dT%H%M%S%f}.bak")


@contextmanager
def private_file(target: Path) -> Iterator[Path]:
    """A new file of mode 0600, which becomes the target if all goes well."""
    try:
        descriptor, partial = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
        os.close(descriptor)
        try:
            yield Path(partial)
            Path(partial).replace(target)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise DatabaseError(f"The backup {target} cannot be written: {error.strerror}.") from None
