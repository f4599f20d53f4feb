"""Detecting that a row's key has been given to a different row.

Without AUTOINCREMENT, SQLite may give a deleted row's id to a new row. VACUUM may renumber a table without a key, and
so may a migration that rebuilds a table.
"""

import re
import zlib
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import count
from typing import Any, NamedTuple

from sqlmodel import col, func, select

from species_mcp.store.queries import among
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.tables import (
    CHANGED_SPECIES,
    LINK_TABLES,
    NAME_KINDS,
    OWN_PREFIX,
    REGISTRATIONS,
    SPECIES,
    ChangedSpecies,
    ScientificName,
    Species,
)
from species_mcp.store.values import Row, Values

# These tables say nothing of any member, so the journal may keep their values.
_PUBLIC_TABLES = {*(kind.table.name for kind in NAME_KINDS), *(table for table, _ in LINK_TABLES.values())}
# A member has one registration for a species, so these tell the row whatever else the member edits. The date tells
# it from one that the member made anew.
_IDENTIFYING_COLUMNS = {REGISTRATIONS: ("member_id", "species_group_id", "registered_at")}
# A trigger may set such a column at every write, ours included.
_TIME_OF_EDIT = re.compile("updated|modified")
_SIMILAR_EPITHETS = 0.75
PORTRAIT_COLUMNS = ("canonical_genus", "canonical_species_name", "species_type", "program_class", "base_points")
# SQLite takes the other columns from the row that has the maximum.
_LATEST_PORTRAITS = (
    select(
        ChangedSpecies.group_id,
        ChangedSpecies.canonical_name,
        ChangedSpecies.traits,
        func.max(ChangedSpecies.change_id),
    )
    .where(among(ChangedSpecies.group_id, "ids"), ChangedSpecies.id_was_reused == 0)
    .group_by(col(ChangedSpecies.group_id))
)


class Portrait(NamedTuple):
    """A species' name, and its type, class and points as one text, by which it can be recognised later."""

    name: str
    traits: str


def witness_columns(schema: Schema, table: str, changed: Collection[str]) -> tuple[str, ...]:
    """Chooses the witness columns: unchanged ones that an update records, so that undo can recognise the row."""
    is_ours = table.startswith(OWN_PREFIX) or table == SPECIES.name
    columns = schema.species_columns(table) if is_ours else schema.tables[table].columns
    columns = _IDENTIFYING_COLUMNS.get(table, columns)
    unsteady = {*changed, *schema.tables[table].set_by_triggers}
    return tuple(column for column in columns if column not in unsteady and not _TIME_OF_EDIT.search(column))


def witness_of(table: str, row: Row, columns: Collection[str]) -> Values:
    """Returns the row's values in these columns, with a checksum for anything that a member may have written."""
    values = (row.get(column) for column in columns)
    return tuple(values if table in _PUBLIC_TABLES else map(_checksum, values))


def _checksum(value: Any) -> int | None:
    return value if value is None or type(value) is int else zlib.crc32(ascii(value).encode())


def portrait_of(genus: Any, epithet: Any, *traits: Any) -> Portrait:
    return Portrait(f"{genus} {epithet}", "|".join(["" if trait is None else str(trait) for trait in traits]))


def portraits(session: Session, group_ids: Collection[int]) -> dict[int, Portrait]:
    """Reads the current name and traits of these species, leaving out any that do not exist."""
    wanted = [(each,) for each in group_ids]
    rows = session.rows_among(SPECIES.name, ["group_id"], wanted, only=("group_id", *PORTRAIT_COLUMNS))
    return {row.pop("group_id"): portrait_of(*row.values()) for row in rows}


def reused_ids(session: Session, group_ids: Collection[int]) -> set[int]:
    """Finds the ids that now belong to another species than the one that the journal last saw under them.

    This can happen only in a table that reuses ids. There, a species that the portal has renamed is taken to be the
    same one if its epithet is similar, or if two of these are as they were: its genus, its traits, and having the old
    name among its scientific names.
    """
    if not (group_ids and session.schema.tables[SPECIES.name].reuses_keys):
        return set()
    latest = session.all(_LATEST_PORTRAITS, ids=list(group_ids))
    seen = {group_id: Portrait(name, traits) for group_id, name, traits, _ in latest if name}
    return {
        group_id
        for group_id, now in portraits(session, seen).items()
        if now.name != seen[group_id].name and not _is_renamed(session, group_id, seen[group_id], now)
    }


def _is_renamed(session: Session, group_id: int, then: Portrait, now: Portrait) -> bool:
    (old_genus, _, old_epithet), (genus, _, epithet) = (each.name.lower().partition(" ") for each in (then, now))
    if SequenceMatcher(None, old_epithet, epithet).ratio() >= _SIMILAR_EPITHETS:
        return True
    names = session.all(select(ScientificName.scientific_name).where(ScientificName.group_id == group_id))
    return sum([genus == old_genus, now.traits == then.traits, then.name in names]) >= 2


def unused_species_ids(session: Session) -> Iterator[int]:
    """Yields ids for new species, skipping any that orphaned rows or the journal hold, which SQLite would reuse."""
    schema, quote = session.schema, session.engine.quote
    last = max(
        session.engine.last_id(session.transaction.link, schema.tables[SPECIES.name]),
        session.first(select(func.max(Species.group_id))) or 0,
    )
    holders = [(table, column) for table in schema.tables for column in schema.species_columns(table)]
    queries = (
        f"SELECT {quote(column)} FROM {quote(table)} WHERE {quote(column)} > ?1"
        for table, column in (*holders, (CHANGED_SPECIES.name, "group_id"))
    )
    # Only a species that exists gets new rows, and a rehearsal notices a new species anyway.
    with session.unwatched():
        held = {group_id for (group_id,) in session.driver.execute(" UNION ".join(queries), [last])}
    return (group_id for group_id in count(last + 1) if group_id not in held)
