"""Rows whose species is gone, which a portal that runs without foreign keys leaves behind."""

from typing import NamedTuple

from species_mcp.errors import Invalid, counted, quoted
from species_mcp.nomenclature.text import did_you_mean
from species_mcp.services.catalogue import Catalogue, Editor, Written
from species_mcp.store.references import delete_with_dependents
from species_mcp.store.schema import Row
from species_mcp.store.tables import SPECIES


class Orphans(NamedTuple):
    removable: list[Row]
    members_records: list[Row]


class OrphansRemoved(Written):
    removed: int
    members_records_left: int


def orphans_by_table(catalogue: Catalogue) -> dict[str, Orphans]:
    return {table: _orphans_in(catalogue, table) for table in _tables(catalogue)}


def remove_orphans(editor: Editor, table: str) -> OrphansRemoved:
    tables = _tables(editor)
    if table.lower() not in tables:
        issue = f"{quoted(table)} is no table that refers to species" + did_you_mean(table, tables)
        raise Invalid.field("table", issue, f"one of {', '.join(tables)}")
    removable, members = _orphans_in(editor, table.lower())
    delete_with_dependents(editor.db, table.lower(), removable)
    if members:
        editor.warn(f"Left {counted(len(members), 'record')} of members; only the portal should change those.")
    message = f"Removed {counted(len(removable), 'orphaned row')} from {table.lower()}."
    return {"removed": len(removable), "members_records_left": len(members), "message": message}


def _tables(catalogue: Catalogue) -> list[str]:
    return sorted({reference.table for reference in catalogue.db.schema.incoming[SPECIES.name]} - {SPECIES.name})


def _orphans_in(catalogue: Catalogue, table: str) -> Orphans:
    shape = catalogue.db.schema.tables[table]
    rows = catalogue.db.rows_without_parent(table, SPECIES.name)
    return Orphans(*([row for row in rows if shape.is_members_record(row) == wanted] for wanted in (False, True)))
