"""Taking a record's other columns from a sheet, and giving them headers under which they come back from an export."""

import json
from collections.abc import Iterable
from functools import cache

from species_mcp import limits
from species_mcp.nomenclature.text import name_key, squash, storable, tidy
from species_mcp.services.catalogue import other_columns
from species_mcp.services.sheets.cells import BLANKS
from species_mcp.services.sheets.columns import IGNORE, RECORD_COLUMNS, Header, Headings, position_of
from species_mcp.services.sheets.sheet_rows import SheetRow

# An export puts this before a header that an import would otherwise take for one of a record's own fields.
_PREFIX = "other: "
_EXPORTED = frozenset(map(squash, RECORD_COLUMNS))


class OtherCells:
    """Reads the cells that hold no field. A column that the caller's `columns` ignores is not kept."""

    def __init__(self, headings: Headings) -> None:
        self._headings, self._columns = headings, cache(self._find_columns)
        # The labels of the columns that are kept, as the file has them.
        self.labels: set[str] = set()

    def of(self, row: SheetRow) -> str | None:
        cells = {header: row.cells[place] for place, header in self._columns(row.header) if place < len(row.cells)}
        texts = {header: cell if isinstance(cell, str) else json.dumps(cell) for header, cell in cells.items() if cell}
        kept = {header: tidy(storable(text))[: limits.CELL_CHARACTERS] for header, text in texts.items()}
        return other_columns.encode({header: text for header, text in kept.items() if text and text not in BLANKS})

    def _find_columns(self, header: Header) -> list[tuple[int, str]]:
        chosen = self._headings.chosen
        taken = {place for _, place in header.places} | {position_of(each) for each in chosen}
        columns: dict[str, tuple[int, str]] = {}
        for place in (place for place in range(header.width) if place not in taken):
            label = header.label(place)[: limits.CLASS_CHARACTERS]
            if squash(label) not in _EXPORTED and (self._headings.meaning(label) or ("",))[0] != IGNORE:
                name = tidy(storable(label)).removeprefix(_PREFIX)
                name = f"{name} (column {place + 1})" if name_key(name) in columns else name
                columns[name_key(name)] = place, name
                self.labels.add(label)
        return list(columns.values())


def exported_headers(headers: Iterable[str]) -> dict[str, str]:
    """Maps each stored header to its column in an export. Those that differ only in case share one."""
    headings, columns, found = Headings("submissions", {}), dict[str, str](), {}
    for header in headers:
        is_taken = headings.meaning(header) or squash(header) in _EXPORTED or header.startswith(_PREFIX)
        found[header] = columns.setdefault(name_key(header), _PREFIX + header if is_taken else header)
    return found
