"""Rows whose species is gone, which a portal that runs without foreign keys leaves behind."""

from typing import NamedTuple

from species_mcp.errors import Invalid, counted, quoted
from species_mcp.nomenclature.text import did_you_mean
from species_mcp.services.context import Editor, Reader
from species_mcp.services.results import Written
from species_mcp.store.foreign_keys import delete_with_dependents
from species_mcp.store.tables import NAME_KINDS, SPECIES
from species_mcp.store.values import Row


class Orphans(NamedTuple):
    removable: list[Row]
    members_records: list[Row]
    # Names that the portal still shows on a member's entry or submission.
    labels: list[Row]


class OrphansRemoved(Written):
    removed: int
    members_records_left: int


def orphans_by_table(reader: Reader) -> dict[str, Orphans]:
    schema, found = reader.db.schema, {}
    tables = sorted({key.table for key in schema.incoming[SPECIES.name]} - {SPECIES.name})
    for table in tables:
        rows, is_members = reader.db.rows_without_parent(table, SPECIES.name), schema.tables[table].is_members_record
        found[table] = Orphans([row for row in rows if not is_members(row)], list(filter(is_members, rows)), [])
    kept_by_members = {
        row[column]
        for table in tables
        for row in found[table].members_records
        for column in schema.species_columns(table)
    }
    for table in (kind.table.name for kind in NAME_KINDS):
        names, found[table] = found[table].removable, Orphans([], found[table].members_records, [])
        for name in names:
            is_label = name["group_id"] in kept_by_members or _is_used_by_a_member(reader, table, name)
            (found[table].labels if is_label else found[table].removable).append(name)
    return found


def remove_orphans(editor: Editor, table: str) -> OrphansRemoved:
    orphans, name = orphans_by_table(editor), table.lower()
    if name not in orphans:
        issue = f"{quoted(table)} is no table that refers to species" + did_you_mean(table, orphans)
        raise Invalid.field("table", issue, f"one of {', '.join(orphans)}")
    removable, members, labels = orphans[name]
    delete_with_dependents(editor.db, name, removable)
    if members:
        editor.warn(f"Left {counted(len(members), 'record')} of members; only the portal should change those.")
    if labels:
        editor.warn(f"Left {counted(len(labels), 'name')} that the portal still shows on a member's record.")
    message = f"Removed {counted(len(removable), 'orphaned row')} from {name}."
    return {"removed": len(removable), "members_records_left": len(members), "message": message}


def _is_used_by_a_member(reader: Reader, table: str, name: Row) -> bool:
    schema = reader.db.schema
    return any(
        schema.tables[key.table].is_members_record(row)
        for key in schema.incoming[table]
        for row in reader.db.dependents(key, [name])
    )
