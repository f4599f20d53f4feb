"""Private copies of a SQLite file's tables, on which slow reads and rehearsed writes hold up nobody.

A copy is a temporary table with the name, constraints and triggers of the real one. SQLite looks among the temporary
tables first, so the same SQL works on the copy, and writing there takes no lock on the file.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable

from species_mcp.store.schema import Schema
from species_mcp.store.sqlite_schema import words_in
from species_mcp.store.tables import CATALOGUE_TABLES, OWN_PREFIX, SUBMISSIONS

_CREATE = re.compile(r"CREATE (?:UNIQUE )?\w+ ", re.IGNORECASE)
_DEFINITIONS = "SELECT type, lower(name), lower(tbl_name), sql FROM main.sqlite_master WHERE sql IS NOT NULL"


class PrivateCopy:
    """Copies tables into temporary ones. Use it inside a transaction that has fixed its snapshot of the file."""

    def __init__(self, driver: sqlite3.Connection, schema: Schema, quote: Callable[[str], str]) -> None:
        self._driver, self._schema, self._quote = driver, schema, quote
        self._definitions: dict[tuple[str, str], list[str]] = defaultdict(list)
        # Views and virtual tables cannot be copied.
        self._uncopyable: set[str] = set()
        for kind, name, table, sql in driver.execute(_DEFINITIONS).fetchall():
            self._definitions[table, kind].append(sql)
            if kind in ("table", "view") and name not in schema.tables:
                self._uncopyable.add(name)
        self._copied: set[str] = set()
        # The tables of which only the columns that others refer to were copied.
        self.partial_copies: dict[str, list[str]] = {}

    def take(self, tables: Iterable[str]) -> None:
        """Copies the tables that have no copy yet, and those that their triggers use."""
        for table in tables:
            if table not in self._copied:
                self._copied.add(table)
                triggers = [sql for sql in self._definitions[table, "trigger"] if not words_in(sql) & self._uncopyable]
                self._create(self._definitions[table, "table"])
                self._fill(table, self._schema.tables[table].columns)
                self._create([*self._definitions[table, "index"], *triggers])
                self.take(name for sql in triggers for name in words_in(sql) & self._schema.tables.keys())

    def take_the_catalogue(self) -> None:
        """Copies every table that a call may need, so that the file can be unlocked. Of members, it copies only ids."""
        schema = self._schema
        wanted = [name for name in schema.tables if name.startswith(OWN_PREFIX) or name in CATALOGUE_TABLES]
        for table in wanted:
            wanted += {key.table for key in schema.incoming[table]} - {*wanted, SUBMISSIONS.name}
        self.take([*wanted, *schema.tables.keys() & {SUBMISSIONS.name}])
        for table in {key.target for name in self._copied for key in schema.outgoing[name]} - self._copied:
            columns = sorted({column for key in schema.incoming[table] for column in key.target_columns})
            everything = ", ".join(map(self._quote, schema.tables[table].columns))
            self._driver.execute(f"CREATE TEMP TABLE {self._quote(table)} ({everything})")
            self._fill(table, columns)
            self.partial_copies[table] = columns

    def take_again(self) -> None:
        """Makes again the copies that a rollback to a savepoint has dropped."""
        left = {name for (name,) in self._driver.execute("SELECT lower(name) FROM temp.sqlite_master")}
        dropped = self._copied - left
        self._copied -= dropped
        self.take(dropped)

    def _create(self, definitions: Iterable[str]) -> None:
        for sql in definitions:
            self._driver.execute(_CREATE.sub(r"\g<0>temp.", sql, count=1))

    def _fill(self, table: str, columns: Iterable[str]) -> None:
        driver, name, listed = self._driver, self._quote(table), ", ".join(map(self._quote, columns))
        # A stored row may break a check that was added later, or that was switched off when it was written.
        driver.execute("PRAGMA ignore_check_constraints = ON")
        driver.execute(f"INSERT INTO temp.{name} ({listed}) SELECT {listed} FROM main.{name}")
        driver.execute("PRAGMA ignore_check_constraints = OFF")
        if driver.execute("SELECT 1 FROM temp.sqlite_master WHERE name = 'sqlite_sequence'").fetchall():
            driver.execute("DELETE FROM temp.sqlite_sequence WHERE lower(name) = ?", [table])
            driver.execute(
                "INSERT INTO temp.sqlite_sequence SELECT * FROM main.sqlite_sequence "
                "WHERE name NOT IN (SELECT name FROM temp.sqlite_sequence)"
            )
