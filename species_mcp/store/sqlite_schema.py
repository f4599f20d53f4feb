"""Reading a SQLite database's tables and keys. SQLAlchemy's reflection takes seventy times as long."""

import re
import sqlite3
from itertools import groupby

from species_mcp.store.schema import ForeignKey, Schema, TableShape

# Litestream, which copies a database to other storage, keeps two tables of its own in it.
_ORDINARY_TABLES = """m.type = 'table' AND m.sql NOT LIKE 'CREATE VIRTUAL%'
    AND m.name NOT GLOB 'sqlite_*' AND m.name NOT GLOB '_litestream_*'"""
_COLUMNS = f"""SELECT lower(m.name), m.sql, lower(c.name), upper(c.type), c.pk, c.dflt_value
    FROM sqlite_master m, pragma_table_info(m.name) c WHERE {_ORDINARY_TABLES} ORDER BY 1, c.cid"""
_FOREIGN_KEYS = f"""SELECT lower(m.name), f.id, lower(f."table"), f.on_delete, lower(f."from"), lower(f."to")
    FROM sqlite_master m, pragma_foreign_key_list(m.name) f WHERE {_ORDINARY_TABLES} ORDER BY 1, f.id, f.seq"""
_TRIGGERS = "SELECT lower(sql) FROM sqlite_master WHERE type = 'trigger'"
_CONFLICT_CLAUSE = re.compile(r"\bON\s+CONFLICT\b", re.IGNORECASE)
_NAME = r"""["`\[]?(\w+)["`\]]?"""
_INSERT = re.compile(rf"\binto\s+{_NAME}")
_UPDATE = re.compile(rf"\bupdate\s+(?:or\s+\w+\s+)?{_NAME}\s+(set\s[^;]*)")
_ASSIGNMENT = re.compile(rf"(?:^set\s|,)\s*{_NAME}\s*=")


def words_in(sql: str) -> set[str]:
    return set(re.findall(r"\w+", sql.lower()))


def reflect(driver: sqlite3.Connection) -> Schema:
    tables, triggers = {}, " ".join(sql for (sql,) in driver.execute(_TRIGGERS))
    filled, updates = set(_INSERT.findall(triggers)), _UPDATE.findall(triggers)
    for (name, sql), found in groupby(driver.execute(_COLUMNS).fetchall(), lambda row: row[:2]):
        columns, types, key_places, defaults = zip(*(row[2:] for row in found), strict=True)
        key = tuple(column for place, column in sorted(zip(key_places, columns, strict=True)) if place)
        is_numbered = not key or (len(key) == 1 and types[columns.index(key[0])] == "INTEGER")
        tables[name] = TableShape(
            name,
            columns if key else ("rowid", *columns),
            key or ("rowid",),
            {column: default for column, default in zip(columns, defaults, strict=True) if default is not None},
            reuses_keys=is_numbered and "AUTOINCREMENT" not in sql.upper(),
            has_conflict_clause=_CONFLICT_CLAUSE.search(sql) is not None,
            set_by_triggers=frozenset(
                column for table, clause in updates if table == name for column in _ASSIGNMENT.findall(clause)
            ),
            is_filled_by_triggers=name in filled,
        )
    keys = []
    for (table, _, target, on_delete), found in groupby(driver.execute(_FOREIGN_KEYS).fetchall(), lambda row: row[:4]):
        own, theirs = zip(*(row[4:] for row in found), strict=True)
        if target in tables:
            keys.append(ForeignKey(table, own, target, theirs if theirs[0] else tables[target].key, on_delete))
    return Schema(tables.values(), keys)
