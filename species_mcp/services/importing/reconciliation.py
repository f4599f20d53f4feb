"""Answering a member's sheet: which species each row means, and what it is worth."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NotRequired, cast

from species_mcp import limits
from species_mcp.files.sheets import cell_text
from species_mcp.nomenclature.text import storable
from species_mcp.services.catalogue.resolved_names import Answers, ResolvedName, add_details
from species_mcp.services.context import Reader
from species_mcp.services.results import Page
from species_mcp.services.rules.rulings import POINTS
from species_mcp.services.sheets import cells
from species_mcp.services.sheets.column_detection import COMMON, without_points
from species_mcp.services.sheets.columns import TYPE
from species_mcp.services.sheets.row_report import RowNote
from species_mcp.services.sheets.row_values import read_values, scientific_name
from species_mcp.services.sheets.sheet_rows import SheetRow
from species_mcp.services.sheets.short_genera import GeneraAbove


class ReconciledRow(ResolvedName):
    row: int
    sheet: NotRequired[str]
    sheet_points: NotRequired[int]


class Reconciled(Page[ReconciledRow]):
    summary: dict[str, int]
    # The `batch` items that would add the safely identified species that are missing.
    fix: list[dict[str, Any]]
    columns: dict[str, str]
    ignored_rows: NotRequired[list[RowNote]]
    output_path: NotRequired[str]


def reconcile(reader: Reader, rows: Sequence[SheetRow], progress: Callable[[int, int], None]) -> list[ReconciledRow]:
    reader.db.expect_slow_work()
    resolve, answers = cache(reader.resolver.resolve_row), Answers(reader)
    genera, results = GeneraAbove(reader.authority.taxonomy), []
    for done, row in enumerate(rows):
        if not done % 100:
            progress(done, len(rows))
        latin, common, species_type, points = _typed(row)
        resolution = resolve(genera.spelt_out(latin), common, species_type)
        answer = answers.of(" / ".join(filter(None, (latin, common))), resolution, species_type)
        result = cast(ReconciledRow, {"row": row.place.row, **answer})
        result |= {"sheet": row.place.sheet} if row.place.sheet else {}
        result |= {"sheet_points": points} if points else {}
        results.append(result)
    add_details(reader, results)
    return results


def _typed(row: SheetRow) -> tuple[str, str, str | None, int | None]:
    """Reads a row's scientific name, common name, type and points, and passes over unreadable cells."""
    readers: dict[str, Callable[[Any], Any]] = defaultdict(lambda: cell_text)
    readers |= {TYPE: cells.species_type, POINTS: cells.points, COMMON: partial(cells.names, bars_only=False)}
    values = {**row.section, **read_values(row, readers)[0]}
    latin, written_points = without_points(" ".join(scientific_name(values).split()))
    with suppress(ValueError):
        values.setdefault(POINTS, cells.points(written_points or ""))
    common = next(iter(values.get(COMMON, ())), "")
    return storable(latin)[: limits.NAME_CHARACTERS], common, values.get(TYPE), values.get(POINTS)


def missing_species(results: Sequence[ReconciledRow]) -> list[dict[str, Any]]:
    """Returns `batch` items that create the surely identified species that the catalogue lacks."""
    missing = (each["reference"] for each in results if each.get("not_listed"))
    names = {each["accepted_name"]: each for each in missing if each.get("program_class")}
    return [
        {"tool": "manage_species", "operation": "create", "scientific_name": name, "species_type": each["species_type"]}
        for name, each in list(names.items())[: limits.LIST_ITEMS]
    ]
