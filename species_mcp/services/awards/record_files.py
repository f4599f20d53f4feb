"""Recognises a file of breeding records by its headers, to keep it from callers who may not see members."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from species_mcp.errors import Forbidden, Invalid
from species_mcp.files.formats import read_file
from species_mcp.files.sheets import Sheet, Unreadable, header_index
from species_mcp.services.sheets.columns import CLEAR, EPITHET, MARK, NAME, Headings

_TELLING_FIELDS = frozenset({"member", "member_number", "first_name", "last_name", "submission_id", MARK})
_SPECIES_FIELDS, _DATE_FIELDS = frozenset({NAME, EPITHET, "common_name"}), frozenset({"date", "approved"})
_REFUSAL = (
    "A file of breeding records names members, so only a connection with full rights can read it. "
    "Ask someone with write access, or paste your own rows as `content`."
)


def refuse_records_file(path: Path, kind: str) -> None:
    """Refuses a file that holds breeding records. It ignores the caller's options, which could hide the headers."""
    if kind == "submissions":
        raise Forbidden(_REFUSAL)
    try:
        refuse_records(read_file(path, None, None, Headings("submissions", {}).score, []))
    except Unreadable as error:
        # The cause may quote the file.
        issue = "it cannot be read as it is, and so may hold breeding records"
        raise Invalid.field("path", issue, error.expected) from None


def refuse_records(sheets: Iterable[Sheet]) -> None:
    """Raises Forbidden if any sheet has a table of breeding records or of members' totals."""
    headings = Headings("submissions", {})
    for sheet in sheets:
        top = header_index(sheet.lines, headings.score)
        if any(_heads_records(cells, headings, is_top=at == top) for at, (_, cells) in enumerate(sheet.lines)):
            raise Forbidden(_REFUSAL)


def _heads_records(cells: Sequence[Any], headings: Headings, *, is_top: bool) -> bool:
    meanings = list(filter(None, map(headings.meaning, cells)))
    fields, clear = {field for field, _ in meanings}, {field for field, strength in meanings if strength >= CLEAR}
    if clear & _TELLING_FIELDS:
        # Below the header, a lone word such as "Breeder" is only a value.
        return is_top or len(clear) > 1
    # "Name" is a member's if the row has a species and a date too.
    return bool("member" in fields and fields & _SPECIES_FIELDS and fields & _DATE_FIELDS)
