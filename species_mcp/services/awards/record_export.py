"""A database's breeding records as rows that `import` reads back as corrections."""

from collections.abc import Collection
from typing import Any

from sqlmodel import col, select

from species_mcp.nomenclature.text import storable
from species_mcp.services.awards.breeding_records import own_number
from species_mcp.services.awards.record_cells import exported_headers
from species_mcp.services.awards.record_marks import Marks, values_of
from species_mcp.services.catalogue import other_columns
from species_mcp.services.catalogue.submissions import species_by_submission
from species_mcp.services.context import Reader
from species_mcp.services.sheets.columns import MARK, RECORD_COLUMNS
from species_mcp.store.tables import Submission


def record_table(reader: Reader, group_ids: Collection[int] | None) -> tuple[list[str], list[dict[str, Any]]]:
    """Returns the columns and rows of these species' records, or of all if None. An import ignores `counts_for`."""
    reader.db.expect_slow_work()
    marks, species_of, rows, others = Marks(reader), species_by_submission(reader), [], []
    for each in reader.db.all(select(Submission).order_by(col(Submission.id))):
        entry = reader.index.entries.get(species_of[each.id] or 0)
        if group_ids is not None and not (entry and entry.group_id in group_ids):
            continue
        cells = values_of(each)
        cells |= {
            "submission_id": each.id,
            "member_number": own_number(each.member_id),
            "approved_on": "" if cells["approved_on"] == cells["date"] else cells["approved_on"],
            "counts_for": storable(entry.name) if entry else "",
            MARK: marks.of(each),
        }
        rows.append({column: cells[column] for column in RECORD_COLUMNS})
        others.append(other_columns.decode(each.other_columns))
    headers = exported_headers(dict.fromkeys(header for cells in others for header in cells))
    blank = dict.fromkeys(headers.values(), "")
    for row, cells in zip(rows, others, strict=True):
        row |= blank | {headers[header]: text for header, text in cells.items()}
    return [*RECORD_COLUMNS, *blank], rows
