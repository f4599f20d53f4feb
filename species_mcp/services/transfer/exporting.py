"""The catalogue as a file that `import` reads back, or as a points list to print."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Any

from species_mcp.errors import counted
from species_mcp.files import writing
from species_mcp.files.paths import written_whole
from species_mcp.files.writing import markdown_text
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import name_key, storable
from species_mcp.services.catalogue.classes import Classes
from species_mcp.services.context import Reader
from species_mcp.services.research.insights import fields_of, insights_of
from species_mcp.services.transfer.columns import EXPORTED, LINK_LISTS, NAME
from species_mcp.store import layout
from species_mcp.store.tables import SPECIES_TYPES, Species
from species_mcp.store.values import as_text

EXTENSIONS = {"csv": (".csv",), "xlsx": (".xlsx",), "json": (".json",), "markdown": (".md", ".markdown")}
ExportRow = dict[str, Any]


def export_rows(reader: Reader, entries: Sequence[Entry], file_format: str) -> list[ExportRow]:
    db, classes = reader.db, Classes(reader)
    db.expect_slow_work()
    species = {each.group_id: each for each in db.among(Species, "group_id", [entry.group_id for entry in entries])}
    links = {field: layout.links_of(db, field, species.values()) for field in LINK_LISTS}
    insights = insights_of(reader, species) if file_format == "json" else {}
    rows = []
    for entry in entries:
        row = species[entry.group_id].plain_fields() | {NAME: entry.name}
        row["synonyms"] = [name for name in entry.scientific_names if name != entry.name]
        row["common_names"] = list(entry.common_names)
        row |= {field: links[field][entry.group_id] for field in LINK_LISTS}
        if file_format == "markdown":
            row["program_class"] = classes.spelling(entry.species_type, entry.program_class) or "No class"
        rows.append({column: _writable(row[column]) for column in EXPORTED})
        if entry.group_id in insights:
            rows[-1]["insights"] = list(map(fields_of, insights.pop(entry.group_id)))
    return rows


def _writable(value: Any) -> Any:
    """Another program may have stored characters that no file format allows."""
    if isinstance(value, list):
        return list(map(storable, value))
    return storable(as_text(value)) if isinstance(value, str | bytes) else value


def export_text(rows: Sequence[ExportRow], file_format: str) -> str:
    if file_format == "csv":
        return writing.csv_text(EXPORTED, rows)
    return writing.json_text(rows) if file_format == "json" else _points_list(rows)


def write_export(path: Path, rows: Sequence[ExportRow], file_format: str) -> None:
    with written_whole(path) as file:
        if file_format == "xlsx":
            writing.write_workbook(file, "Species", EXPORTED, rows)
        else:
            # Without the mark, Excel takes a CSV file for Windows-1252.
            file.write(export_text(rows, file_format).encode("utf-8-sig" if file_format == "csv" else "utf-8"))


def _points_list(rows: Sequence[ExportRow]) -> str:
    def section(row: ExportRow) -> tuple[int, str, str]:
        species_type = row["species_type"]
        rank = SPECIES_TYPES.index(species_type) if species_type in SPECIES_TYPES else len(SPECIES_TYPES)
        return rank, species_type or "No type", row["program_class"]

    parts = ["# Points list", f"{counted(len(rows), 'species')}, as of {date.today().isoformat()}."]
    for species_type, of_type in groupby(sorted(rows, key=section), lambda row: section(row)[1]):
        parts.append(f"## {markdown_text(species_type)}")
        for program_class, members in groupby(of_type, lambda row: row["program_class"]):
            table = writing.markdown_table(
                ["Scientific name", "Common name", "Points", "CARES"],
                ["---", "---", "---:", ":-:"],
                map(_line, members),
            )
            parts += [f"### {markdown_text(program_class)}", table]
    return "\n\n".join(parts) + "\n"


def _line(row: ExportRow) -> list[str]:
    # The shortest common name is shown, since that is seldom a shop's title or a strain.
    genus = row[NAME].partition(" ")[0].lower()
    names = [name for name in row["common_names"] if not name_key(name).startswith(name_key(row[NAME]))]
    everyday = sorted(names, key=lambda name: (name.lower().startswith(f"{genus} "), len(name.split())))
    points = "" if row["base_points"] is None else row["base_points"]
    cells = map(markdown_text, (everyday[0] if everyday else "", points, "yes" if row["is_cares_species"] else ""))
    return [f"*{markdown_text(row[NAME])}*", *cells]
