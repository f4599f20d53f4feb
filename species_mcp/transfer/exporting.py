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
from species_mcp.services.catalogue import Catalogue
from species_mcp.services.classes import Classes
from species_mcp.services.insights import insight_of, insight_rows
from species_mcp.store import layout
from species_mcp.store.tables import SPECIES, SPECIES_TYPES
from species_mcp.store.values import as_text
from species_mcp.transfer.columns import EXPORTED, LINK_LISTS, NAME

EXTENSIONS = {"csv": (".csv",), "xlsx": (".xlsx",), "json": (".json",), "markdown": (".md", ".markdown")}
Record = dict[str, Any]


def species_records(catalogue: Catalogue, entries: Sequence[Entry], file_format: str) -> list[Record]:
    db, classes = catalogue.db, Classes(catalogue)
    db.expect_slow_work()
    rows = {row["group_id"]: row for row in db.rows_among(SPECIES.name, ["group_id"], [entry[:1] for entry in entries])}
    links = {field: layout.links_of(db, field, rows.values()) for field in LINK_LISTS}
    insights = insight_rows(catalogue, rows) if file_format == "json" else {}
    records = []
    # The portal may have deleted a species since the index was read.
    for entry in (entry for entry in entries if entry.group_id in rows):
        record = layout.fields_of(db.schema, rows[entry.group_id]) | {NAME: entry.name}
        record["synonyms"] = [name for name in entry.scientific_names if name != entry.name]
        record["common_names"] = list(entry.common_names)
        record |= {field: links[field][entry.group_id] for field in LINK_LISTS}
        if file_format == "markdown":
            record["program_class"] = classes.spelling(entry.species_type, entry.program_class) or "No class"
        records.append({column: _writable(record[column]) for column in EXPORTED})
        if entry.group_id in insights:
            records[-1]["insights"] = list(map(insight_of, insights.pop(entry.group_id)))
    return records


def _writable(value: Any) -> Any:
    """Another program may have stored characters that no file format allows."""
    if isinstance(value, list):
        return list(map(storable, value))
    return storable(as_text(value)) if isinstance(value, str | bytes) else value


def export_text(records: Sequence[Record], file_format: str) -> str:
    if file_format == "csv":
        return writing.csv_text(EXPORTED, records)
    return writing.json_text(records) if file_format == "json" else _points_list(records)


def write_export(path: Path, records: Sequence[Record], file_format: str) -> None:
    with written_whole(path) as file:
        if file_format == "xlsx":
            writing.write_workbook(file, "Species", EXPORTED, records)
        else:
            # Without the mark, Excel takes a CSV file for Windows-1252.
            file.write(export_text(records, file_format).encode("utf-8-sig" if file_format == "csv" else "utf-8"))


def _points_list(records: Sequence[Record]) -> str:
    def section(record: Record) -> tuple[int, str, str]:
        species_type = record["species_type"]
        rank = SPECIES_TYPES.index(species_type) if species_type in SPECIES_TYPES else len(SPECIES_TYPES)
        return rank, species_type or "No type", record["program_class"]

    parts = ["# Points list", f"{counted(len(records), 'species')}, as of {date.today().isoformat()}."]
    for species_type, of_type in groupby(sorted(records, key=section), lambda record: section(record)[1]):
        parts.append(f"## {markdown_text(species_type)}")
        for program_class, members in groupby(of_type, lambda record: record["program_class"]):
            table = writing.markdown_table(
                ["Scientific name", "Common name", "Points", "CARES"],
                ["---", "---", "---:", ":-:"],
                map(_line, members),
            )
            parts += [f"### {markdown_text(program_class)}", table]
    return "\n\n".join(parts) + "\n"


def _line(record: Record) -> list[str]:
    # The shortest name that is no scientific one is seldom a shop's title or a strain.
    genus = record[NAME].partition(" ")[0].lower()
    names = [name for name in record["common_names"] if not name_key(name).startswith(name_key(record[NAME]))]
    everyday = sorted(names, key=lambda name: (name.lower().startswith(f"{genus} "), len(name.split())))
    points = "" if record["base_points"] is None else record["base_points"]
    cells = map(markdown_text, (everyday[0] if everyday else "", points, "yes" * record["is_cares_species"]))
    return [f"*{markdown_text(record[NAME])}*", *cells]
