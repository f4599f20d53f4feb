"""The catalogue as a file that `import` reads back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from species_mcp.files import writers
from species_mcp.files.paths import written_whole
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import storable
from species_mcp.services.awards.program_files import program_export_rows
from species_mcp.services.catalogue.preferred_names import chosen_names
from species_mcp.services.context import Reader
from species_mcp.services.research.insights import fields_of, insights_of
from species_mcp.services.rules import rulings
from species_mcp.services.sheets.columns import EXPORTED, LINK_LISTS, NAME, PREFERRED, RULE
from species_mcp.store import layout
from species_mcp.store.tables import Species
from species_mcp.store.values import as_text

EXTENSIONS = {"csv": (".csv",), "xlsx": (".xlsx",), "json": (".json",)}
PAGE_EXTENSIONS = {"markdown": (".md", ".markdown"), "html": (".html", ".htm")}
ExportRow = dict[str, Any]
# By title, each sheet's columns and rows.
Sheets = Mapping[str, tuple[Sequence[str], Sequence[ExportRow]]]


def export_rows(reader: Reader, entries: Sequence[Entry], file_format: str) -> list[ExportRow]:
    db = reader.db
    db.expect_slow_work()
    species = {each.group_id: each for each in db.among(Species, "group_id", [entry.group_id for entry in entries])}
    links = {field: layout.links_of(db, field, species.values()) for field in LINK_LISTS}
    insights = insights_of(reader, species) if file_format == "json" else {}
    rows, chosen = [], chosen_names(reader, species) if file_format == "json" else {}
    for entry in entries:
        row = species[entry.group_id].plain_fields() | {NAME: entry.name}
        row["synonyms"] = [name for name in entry.scientific_names if name != entry.name]
        row["common_names"] = list(entry.common_names)
        row |= {field: links[field][entry.group_id] for field in LINK_LISTS}
        rows.append({column: _writable(row[column]) for column in EXPORTED})
        if entry.group_id in chosen:
            rows[-1][PREFERRED] = storable(chosen[entry.group_id])
        if entry.group_id in insights:
            rows[-1]["insights"] = list(map(fields_of, insights.pop(entry.group_id)))
    return rows


def _writable(value: Any) -> Any:
    """Cleans a value of the characters that no file format allows, which another program may have stored."""
    if isinstance(value, list):
        return list(map(storable, value))
    return storable(as_text(value)) if isinstance(value, str | bytes) else value


def rule_rows(reader: Reader) -> list[ExportRow]:
    """Returns the club's rules and programmes as rows, which follow the species in a JSON export."""
    return [{RULE: rulings.fields_of(each)} for each in rulings.stored_rules(reader)] + program_export_rows(reader)


def export_text(sheets: Sheets, file_format: str, most_rows: int | None = None) -> str:
    """Writes the first sheet as CSV or JSON."""
    columns, rows = next(iter(sheets.values()))
    rows = rows[:most_rows]
    return writers.csv_text(columns, rows) if file_format == "csv" else writers.json_text(rows)


def write_export(path: Path, sheets: Sheets, file_format: str) -> None:
    with written_whole(path) as file:
        if file_format == "xlsx":
            writers.write_workbook(file, sheets)
        else:
            text = export_text(sheets, file_format)
            # Without the mark, Excel takes a CSV file for Windows-1252.
            file.write(text.encode("utf-8-sig" if file_format == "csv" else "utf-8"))
