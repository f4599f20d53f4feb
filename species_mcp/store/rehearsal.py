"""A rehearsal: a write that is run on private copies of a SQLite file's tables, with a record of what it read.

Another program may write to the file meanwhile. The result still stands if all that the work read is as it was.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from hashlib import blake2b

from species_mcp.store.private_copy import PrivateCopy
from species_mcp.store.schema import Schema
from species_mcp.store.tables import CHANGES, OWN_PREFIX
from species_mcp.store.values import Values

_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_SCHEMA = "SELECT group_concat(sql) FROM main.sqlite_master"
# Comparing this much takes about 15 ms.
_QUICK_BYTES = 400_000

Query = tuple[str, Values]


class Rehearsal:
    """Records what a write reads, and copies each table before the first write to it.

    A look-up depends on the rows that have its values. Any other query is a scan, and depends on whole columns.
    """

    def __init__(self, driver: sqlite3.Connection, schema: Schema, quote: Callable[[str], str]) -> None:
        self._driver, self._schema, self._quote = driver, schema, quote
        self.copy = PrivateCopy(driver, schema, quote)
        self._definitions = driver.execute(_SCHEMA).fetchall()
        self._looked_up: dict[tuple[str, tuple[str, ...]], set[Values]] = defaultdict(set)
        self._scanned: dict[str, set[str]] = defaultdict(set)
        self._searched: set[tuple[str, str]] = set()
        # Every change adds a row to the journal, so its last id stands for all of our own tables.
        self._numbered = {CHANGES.name}
        self._is_watching = True
        self._bytes_read = 0
        self.is_comparable = False

    def begin(self) -> None:
        self._driver.execute("SAVEPOINT rehearsal")
        self._driver.set_authorizer(self._watch)

    def _watch(self, action: int, table: str | None, column: str | None, database: str | None, _: str | None) -> int:
        if action == sqlite3.SQLITE_READ and self._is_watching and table and column:
            self.note_scan(table.lower(), [column.lower()])
        is_the_file = database == "main" and not (table or "").startswith("sqlite_")
        return sqlite3.SQLITE_DENY if action in _WRITES and is_the_file else sqlite3.SQLITE_OK

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        was_watching, self._is_watching = self._is_watching, False
        try:
            yield
        finally:
            self._is_watching = was_watching

    def note_look_up(self, table: str, columns: Sequence[str], wanted: Iterable[Values]) -> None:
        self._looked_up[table, tuple(columns)].update(wanted)

    def note_search(self, table: str, condition: str) -> None:
        """Records that the work depends on the rows that meet this SQL condition."""
        self._searched.add((table, condition))

    def note_scan(self, table: str, columns: Collection[str]) -> None:
        if not table.startswith(OWN_PREFIX) and table not in self.copy.partial_copies:
            self._scanned[table].update(column for column in columns if self._schema.has(table, column))

    def note_new_ids(self, table: str) -> None:
        self._numbered.add(table)

    def end(self) -> None:
        """Rolls the work back, so that the connection shows again what the work started from."""
        self._driver.set_authorizer(None)
        self._driver.execute("ROLLBACK TO rehearsal")
        self._driver.execute("RELEASE rehearsal")

    def still_stands(self, now: sqlite3.Connection, *, is_locked: bool) -> bool:
        """Compares what the work read with the file as it is now. Call it first without the lock.

        Under the lock, the scans are left out if there is much to compare. They held a moment ago, and the look-ups
        cover every row that is written and every row that refers to one.
        """
        expected = self._look_ups | self._scans
        if is_locked and self._bytes_read > _QUICK_BYTES:
            expected = self._look_ups
        self.is_comparable = True
        return now.execute(_SCHEMA).fetchall() == self._definitions and all(
            _digest(now, query)[0] == digest for query, digest in expected.items()
        )

    @cached_property
    def _look_ups(self) -> dict[Query, bytes]:
        queries: list[Query] = []
        for table in self._numbered:
            last = "SELECT seq FROM sqlite_sequence WHERE lower(name) = ?"
            queries.append((f"SELECT printf('%d %d', max(rowid), ({last})) FROM {self._quote(table)}", (table,)))
        for (table, columns), wanted in self._looked_up.items():
            ids = {values for values in wanted if len(values) == 1 and type(values[0]) is int}
            among_ids = f"{self._quote(columns[0])} IN (SELECT value FROM json_each(?))"
            queries += [(self._rows(table, among_ids), (json.dumps([each for (each,) in ids]),))] if ids else []
            equal = " AND ".join(f"{self._quote(column)} IS ?" for column in columns)
            queries += [(self._rows(table, equal), values) for values in wanted - ids]
        return self._digests(queries)

    @cached_property
    def _scans(self) -> dict[Query, bytes]:
        queries = [self._rows(table, "1", columns) for table, columns in self._scanned.items() if columns]
        queries += [self._rows(table, condition) for table, condition in self._searched]
        return self._digests([(sql, ()) for sql in queries])

    def _digests(self, queries: Sequence[Query]) -> dict[Query, bytes]:
        found = {query: _digest(self._driver, query) for query in queries}
        self._bytes_read += sum(size for _, size in found.values())
        return {query: digest for query, (digest, _) in found.items()}

    def _rows(self, table: str, condition: str, columns: Collection[str] = ()) -> str:
        """Builds a query that gives the matching rows as one text."""
        shape, copied = self._schema.tables[table], self.copy.partial_copies.get(table)
        row = " || ',' || ".join(f"quote({self._quote(name)})" for name in columns or copied or shape.columns)
        order = ", ".join(map(self._quote, copied or shape.key))
        rows = f"SELECT {row} AS line FROM {self._quote(table)} WHERE {condition} ORDER BY {order}"
        return f"SELECT group_concat(line) FROM ({rows})"


def _digest(driver: sqlite3.Connection, query: Query) -> tuple[bytes, int]:
    """Runs a query for one value, and returns that value's hash and size."""
    ((value,),) = driver.execute(f"SELECT CAST(coalesce(({query[0]}), '') AS BLOB)", query[1]).fetchall()
    return blake2b(value).digest(), len(value)
