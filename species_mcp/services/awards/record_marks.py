"""The checksum on each exported record, which shows an import which cells were edited since."""

import hashlib
from collections.abc import Mapping
from typing import Any

from sqlmodel import col, select

from species_mcp.nomenclature.text import storable, tidy
from species_mcp.services.awards.breeding_records import APPROVED, PENDING, WITHDRAWN
from species_mcp.services.context import Reader
from species_mcp.services.sheets.columns import NAME
from species_mcp.store.tables import COMMON, OTHER_COLUMNS, SCIENTIFIC, Change, Submission

# No spreadsheet takes a run of consonants for a number, a date or a formula.
_LETTERS = "bcdfghjklmnpqrstvwxz"
_LETTERS_PER_PART = 4


def values_of(submission: Submission) -> dict[str, Any]:
    """Returns a record's values that a file can correct. Exported marks depend on these and on their order."""
    return {
        "member": tidy(storable(submission.member_name or "")),
        "member_number": submission.member_id,
        NAME: tidy(storable(submission.typed(SCIENTIFIC))),
        "common_name": tidy(storable(submission.typed(COMMON))),
        "date": (submission.submitted_on or "")[:10],
        "status": WITHDRAWN if submission.withdrawn_on else APPROVED if submission.approved_on else PENDING,
        "approved_on": (submission.approved_on or "")[:10],
        "points": submission.points,
        OTHER_COLUMNS: submission.other_columns,
    }


class Marks:
    """Makes and checks marks. A mark has one checksum for the catalogue, and then one for each value.

    The species that a record counts for has none, so a merge or a rename leaves the mark as it is.
    """

    def __init__(self, reader: Reader) -> None:
        # The time of its first change tells this catalogue from others. Pruning keeps it.
        self._origin = reader.db.first(select(Change.at).order_by(col(Change.change_id)).limit(1))

    def of(self, submission: Submission) -> str:
        return "".join(_part(submission, value) for value in (self._origin, *values_of(submission).values()))

    def is_current(self, mark: str, submission: Submission) -> bool:
        return mark == self.of(submission)

    def is_foreign(self, mark: str, submission: Submission) -> bool:
        """True if the mark is malformed, or comes from another record or another catalogue."""
        return len(mark) != len(self.of(submission)) or not mark.startswith(_part(submission, self._origin))

    def edited(self, mark: str, submission: Submission, given: Mapping[str, Any]) -> set[str]:
        """The columns in which a row differs from what was exported."""
        parts = [mark[start : start + _LETTERS_PER_PART] for start in range(0, len(mark), _LETTERS_PER_PART)]
        exported = dict(zip(values_of(submission), parts[1:], strict=True))
        return {column for column, value in given.items() if _part(submission, value) != exported[column]}


def _part(submission: Submission, value: object) -> str:
    digest = hashlib.blake2s(f"{submission.id} {value}".encode(), digest_size=_LETTERS_PER_PART).digest()
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest)
