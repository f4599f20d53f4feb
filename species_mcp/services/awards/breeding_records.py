"""Reading a club's breeding records, for a database of our own."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypedDict, cast

from species_mcp import limits
from species_mcp.errors import Forbidden
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import name_key, squash
from species_mcp.readers import read_flag, read_integer
from species_mcp.services.awards.record_cells import OtherCells
from species_mcp.services.context import Reader
from species_mcp.services.sheets import cells
from species_mcp.services.sheets.columns import MARK, Header
from species_mcp.services.sheets.dates import date_order, read_date
from species_mcp.services.sheets.row_report import Place, Report
from species_mcp.services.sheets.row_values import SHARED_READERS, Readers, read_values, scientific_name
from species_mcp.services.sheets.sheet_rows import SheetRow
from species_mcp.store.layout import is_ours
from species_mcp.store.tables import OTHER_COLUMNS
from species_mcp.times import timestamp

_VERDICTS = dict.fromkeys(("approved", "accepted", "awarded", "verified", "complete", "completed"), True)
_VERDICTS |= dict.fromkeys(("pending", "submitted", "denied", "rejected", "draft"), False)
APPROVED, PENDING, WITHDRAWN = "approved", "pending", "withdrawn"
# In place of a number of points, this asks for those that the species has in the catalogue.
LISTED = "listed"
_MADE_UP_NUMBERS = 2**48


class RecordValues(TypedDict, total=False):
    """The fields that a row fills. Proposals store this as JSON, so the keys must not change."""

    member: str
    member_number: str
    first_name: str
    last_name: str
    common_name: str
    species_type: str
    program_class: str
    date: str
    year: str
    month: str
    day: str
    # Whether it was approved, or the day on which it was.
    approved: bool | str
    # Whether it was approved, or `WITHDRAWN`.
    status: bool | str
    # A number, or `LISTED` until the species is known.
    points: int | str
    submission_id: str
    record_mark: str
    # The cells that hold no field, as they are stored.
    other_columns: str


class BreedingRecord(NamedTuple):
    place: Place
    member_id: int
    member: str
    latin: str
    common: str
    submitted_on: str | None
    approved_on: str | None
    values: RecordValues
    # In our own export, the stored submission that the row corrects.
    submission_id: int | None
    entry: Entry | None = None
    # None if the file has no column of marks.
    mark: str | None = None
    # Another row has the same id, so one of them is a copy.
    shares_id: bool = False


def require_our_database(reader: Reader) -> None:
    if not is_ours(reader.db):
        raise Forbidden(
            "This database belongs to a portal, which keeps its own submissions and standings. Use them there."
        )


def record_readers(records: Sequence[SheetRow], chosen_order: str | None) -> Readers:
    dated = [
        (record.place, record.cells[place])
        for record in records
        for field, place in record.header.places
        if field in ("date", "approved") and place < len(record.cells) and isinstance(record.cells[place], str)
    ]
    order = date_order(dated, chosen_order)

    def approval(cell: str) -> bool | str:
        try:
            return _status(cell)
        except ValueError:
            return read_date(cell, order)

    return {
        **SHARED_READERS,
        **dict.fromkeys(("member", "member_number", "first_name", "last_name", "common_name"), cells.text),
        **dict.fromkeys(("year", "month", "day"), cells.text),
        "date": cells.remembered(partial(read_date, order=order)),
        "approved": cells.remembered(approval),
        "status": cells.remembered(lambda cell: WITHDRAWN if cell.lower() == WITHDRAWN else _status(cell)),
        "submission_id": cells.text,
        MARK: lambda cell: cells.text(cell).lower(),
        "points": cells.remembered(lambda cell: LISTED if cell.lower() == LISTED else cells.points(cell, lowest=0)),
    }


def _status(cell: str) -> bool:
    try:
        return _VERDICTS[cell.lower()] if cell.lower() in _VERDICTS else read_flag(cell)
    except ValueError:
        raise ValueError("is not a status, such as approved, pending, rejected or withdrawn") from None


def _date_in_parts(values: RecordValues) -> str | None:
    year, month, day = values.get("year", ""), values.get("month", ""), values.get("day", "")
    written = f"{day} {month} {year}" if month.isalpha() else "-".join(filter(None, (year, month, day)))
    return read_date(written.strip(), "dmy") if year else None


def read_breeding_records(
    rows: Sequence[SheetRow], readers: Readers, defaults: Mapping[str, Any], others: OtherCells, report: Report
) -> list[BreedingRecord]:
    found, now, ids = [], timestamp(), Counter[int | None]()
    for row in rows:
        read, faults = read_values(row, readers)
        read = {**defaults, **row.section, **read} | ({OTHER_COLUMNS: kept} if (kept := others.of(row)) else {})
        latin, values = scientific_name(read), cast(RecordValues, read)
        common = values.get("common_name", "")
        name = " ".join(filter(None, (values.get("first_name"), values.get("last_name") or values.get("member"))))
        member, own_id = values.get("member_number") or name, None
        if "submission_id" in values and _is_an_export(row.header):
            try:
                own_id = read_integer(values["submission_id"], 0, limits.LARGEST_ID)
            except ValueError as error:
                faults.append(f"its submission_id {error}")
        else:
            needed = ("member", member), ("species", latin or common)
            faults += [f"it has no {what}" for what, text in needed if not text]
        ids[own_id] += 1
        try:
            dates = _dates(values, row.header, now)
        except ValueError as error:
            faults.append(f"its year, month and day: that {error}")
        if faults:
            report.reject(row.place, "; ".join(faults))
            continue
        who, mark = (member_number(member), name or member), values.get(MARK, "") if row.header.has(MARK) else None
        found.append(BreedingRecord(row.place, *who, latin, common, *dates, values, own_id, mark=mark))
    report.columns |= {label: OTHER_COLUMNS for label in report.unused_columns if label in others.labels}
    report.unused_columns = [label for label in report.unused_columns if label not in others.labels]
    return [each._replace(shares_id=each.submission_id is not None and ids[each.submission_id] > 1) for each in found]


def _dates(values: RecordValues, header: Header, now: str) -> tuple[str | None, str | None]:
    """Returns when a record was submitted and when it was approved."""
    # In a list of awards every row is approved, unless the list has a column that says which are.
    is_judged = header.has("approved") or header.has("status")
    verdict = values.get("status", True) and values.get("approved", values.get("status", not is_judged))
    verdict = values.get("status") != WITHDRAWN and verdict
    day = values.get("date") or _date_in_parts(values) or (verdict if isinstance(verdict, str) else None)
    submitted_on = day and start_of(day)
    return submitted_on, start_of(verdict) if isinstance(verdict, str) else (submitted_on or now) if verdict else None


def _is_an_export(header: Header) -> bool:
    """True if the header is that of our own export. The ids in another program's sheet are not ours."""
    return header.has(MARK) or header.spells("counts_for") or header.spells("submission_id", "member", "status")


def start_of(day: str) -> str:
    return f"{day}T00:00:00.000Z"


def identify_records(
    reader: Reader, records: Sequence[BreedingRecord], report: Report, progress: Callable[[int], None]
) -> list[BreedingRecord]:
    """Finds each record's species. A pair of names that is unmatched or inexact is reported at its first row."""
    verdicts: dict[tuple[str, str, str | None], Entry | None] = {}
    identified, resolver = [], reader.resolver
    for done, record in enumerate(records):
        key = record.latin, record.common, record.values.get("species_type")
        if key not in verdicts and (record.latin or record.common):
            progress(done)
            resolution, typed = resolver.resolve_row(*key), record.latin or record.common
            if not (entry := verdicts.setdefault(key, resolution.entry)):
                report.note("not_matched", record.place, f"{typed}: {resolution.explanation}")
            elif name_key(typed) not in map(name_key, entry.all_names):
                report.note("matched_inexactly", record.place, f"{typed} is {entry.name}")
        identified.append(_with_points(record._replace(entry=verdicts.get(key))))
    return identified


def _with_points(record: BreedingRecord) -> BreedingRecord:
    if record.values.get("points") != LISTED:
        return record
    points = record.entry.base_points if record.entry and record.approved_on else None
    others = record.values.copy()
    del others["points"]
    return record._replace(values=others | {"points": points} if type(points) is int else others)


def own_number(member_id: int | None) -> int | None:
    """Returns the number that the club gave a member, or None if their id was derived from their name."""
    return member_id if member_id is not None and member_id < _MADE_UP_NUMBERS else None


def member_number(member: str) -> int:
    """Returns a member's number, or else one derived from their name, so that no table of members is needed."""
    if member.isascii() and member.isdigit() and len(member) < 12:
        return int(member)
    last, _, first = member.partition(",")
    digest = hashlib.blake2s((squash(first + last) or member).encode(), digest_size=6).digest()
    return _MADE_UP_NUMBERS + int.from_bytes(digest)
