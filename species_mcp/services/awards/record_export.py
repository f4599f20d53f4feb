"""A database's breeding records as rows that `import` reads back as corrections."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlmodel import col, select

from species_mcp.nomenclature.text import storable
from species_mcp.services.awards.breeding_records import APPROVED, has_own_number, member_number
from species_mcp.services.awards.record_marks import Marks, values_of
from species_mcp.services.catalogue.submissions import species_by_submission
from species_mcp.services.context import Reader
from species_mcp.services.sheets.columns import MARK, RECORD_COLUMNS
from species_mcp.store.tables import Submission

TOTAL_COLUMNS = ("member", "approved_records", "species_count", "total_points")


def record_rows(reader: Reader, group_ids: Collection[int] | None) -> list[dict[str, Any]]:
    """Returns the export rows of these species' records, or of all if None. An import ignores `counts_for`."""
    reader.db.expect_slow_work()
    marks, species_of, rows = Marks(reader), species_by_submission(reader), []
    for each in reader.db.all(select(Submission).order_by(col(Submission.id))):
        entry = reader.index.entries.get(species_of[each.id] or 0)
        if group_ids is not None and not (entry and entry.group_id in group_ids):
            continue
        cells = values_of(each)
        cells |= {
            "submission_id": each.id,
            "member_number": each.member_id if has_own_number(each) else None,
            "approved_on": "" if cells["approved_on"] == cells["date"] else cells["approved_on"],
            "counts_for": storable(entry.name) if entry else "",
            MARK: marks.of(each),
        }
        rows.append({column: cells[column] for column in RECORD_COLUMNS})
    return rows


def member_totals(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Sums each member's approved records, with the most points first."""
    by_member = defaultdict(list)
    for row in rows:
        if row["status"] == APPROVED:
            by_member[row["member_number"] or member_number(row["member"] or "")].append(row)
    totals = []
    for own in by_member.values():
        species, points = {row["counts_for"] for row in own} - {""}, sum(row["points"] or 0 for row in own)
        totals.append((own[0]["member"], len(own), len(species), points))
    return [dict(zip(TOTAL_COLUMNS, each, strict=True)) for each in sorted(totals, key=lambda each: -each[-1])]
