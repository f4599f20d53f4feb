"""Deciding what a row with a `submission_id` may change in the stored record."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from species_mcp.errors import Conflict
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import squash
from species_mcp.services.awards.breeding_records import (
    APPROVED,
    PENDING,
    WITHDRAWN,
    BreedingRecord,
    member_number,
    own_number,
    start_of,
)
from species_mcp.services.awards.record_marks import Marks, values_of
from species_mcp.services.catalogue import other_columns
from species_mcp.services.catalogue.submissions import species_by_submission
from species_mcp.services.context import Reader
from species_mcp.services.sheets.columns import MARK, NAME
from species_mcp.services.sheets.row_report import Place, Report
from species_mcp.store.tables import OTHER_COLUMNS, MergedSpecies, Submission
from species_mcp.store.transfers import Withdrawal, withdrawals
from species_mcp.store.values import as_text
from species_mcp.times import timestamp

_NAMES = (NAME, "common_name")
_COLUMN_OF = {
    "member": "member_name",
    NAME: "species_latin_name",
    "common_name": "species_common_name",
    "points": "points",
    OTHER_COLUMNS: OTHER_COLUMNS,
}
_AS_NEW = "to add the row as a new record, clear its submission_id"
_AS_ALL_NEW = f'{_AS_NEW} (columns={{"submission_id": "ignore"}} does so for every row)'
_UNKNOWN = f"this catalogue has no record {{id}}; {_AS_ALL_NEW}"
_FOREIGN = f"its {MARK} is missing, or is not from this catalogue's record {{id}}; {_AS_ALL_NEW}"
_COPIED = f"another row has the submission_id {{id}} too; {_AS_NEW}"
_UNLIKE = (
    f"it agrees with record {{id}} in fewer than two of member, date and species; correct one at a time, or {_AS_NEW}"
)
_OUTDATED = "record {id} has changed since the file was exported; export the records again, and correct it there"


class Correction(NamedTuple):
    place: Place
    submission_id: int
    # The record's mark when this was decided.
    mark: str
    # The new values of its columns. There are none if the row leaves the record alone.
    columns: Mapping[str, Any]
    # Whether it is to count for `entry` from now on, which may be no species.
    relinks: bool = False
    entry: Entry | None = None


class Corrector:
    def __init__(self, reader: Reader, stored: Mapping[int, Submission]) -> None:
        self._reader, self._stored = reader, stored
        self._marks, self._species_of = Marks(reader), species_by_submission(reader)
        self._answered: set[int] = set()

    def corrections(self, records: Sequence[BreedingRecord], report: Report) -> list[Correction]:
        """Returns a correction for each row that has an id, and reports the rows that cannot be one."""
        found = []
        for record in (each for each in records if each.submission_id is not None):
            try:
                found.append(self.correction(record, report))
            except Conflict as problem:
                report.reject(record.place, problem.message)
        return found

    def correction(self, record: BreedingRecord, report: Report) -> Correction:
        held = self._stored.get(record.submission_id or 0)
        if held is None:
            raise _problem(_UNKNOWN, record)
        edits = self._edits(record, held, report)
        if held.id in self._answered or (edits and record.shares_id):
            raise _problem(_COPIED, record)
        self._answered.add(held.id)
        if record.mark is None and held.approved_on and edits.pop("status", None):
            what = f"A file without a {MARK} takes no approval away, so these stay approved (use a new export)"
            report.caution(what, str(record.place))
        correction = Correction(record.place, held.id, self._marks.of(held), _columns(record, held, edits))
        if edits.get("status") == WITHDRAWN:
            return correction._replace(relinks=True)
        if "status" in edits if held.withdrawn_on else not _has_same_names(edits, values_of(held)):
            entry = self._entry(record, held, edits)
            return correction._replace(relinks=(entry and entry.group_id) != self._species_of[held.id], entry=entry)
        return correction

    def _edits(self, record: BreedingRecord, held: Submission, report: Report) -> dict[str, Any]:
        """Returns the values that the row changes, by column. Refuses a row that is outdated or of another record."""
        given, present = _given(record), values_of(held)
        wanted = given | {OTHER_COLUMNS: other_columns.overlaid(held.other_columns, given.get(OTHER_COLUMNS))}
        edits = {column: value for column, value in wanted.items() if value != present[column]}
        if (record.mark or edits) and record.mark is not None and self._marks.is_foreign(record.mark, held):
            raise _problem(_FOREIGN, record)
        if not edits or record.mark is None or self._marks.is_current(record.mark, held):
            if self._agreement(record, held) < 2:
                raise _problem(_UNLIKE, record)
            return edits
        if not self._marks.edited(record.mark, held, given).isdisjoint(edits):
            raise _problem(_COPIED if record.shares_id else _OUTDATED, record)
        report.caution("Records that have changed since the export were left as they are", str(record.place))
        return {}

    def _agreement(self, record: BreedingRecord, held: Submission) -> int:
        """Counts how many of member, date and species the row shares with the stored record."""
        given, present, is_marked = _given(record), values_of(held), record.mark is not None
        # Two clubs may share a member's number or the lack of a date, so those count only beside a mark.
        is_namesake = member_number(given.get("member", present["member"])) == member_number(present["member"])
        same_member = bool(record.member) and _member_id(given, held) == held.member_id and (is_marked or is_namesake)
        same_date = given.get("date", "") == present["date"] and (is_marked or "date" in given)
        same_species = bool(record.latin or record.common) and (
            _has_same_names(given, present)
            or (record.entry is not None and record.entry.group_id == self._species_of[held.id])
        )
        return same_member + same_date + same_species

    def _entry(self, record: BreedingRecord, held: Submission, edits: Mapping[str, Any]) -> Entry | None:
        """Returns the species that a corrected record counts for.

        It keeps its own unless the new names surely mean another.
        """
        resolve = partial(self._reader.resolver.resolve_row, species_type=record.values.get("species_type"))
        (linked, earlier), present = self._last_link(held), values_of(held)
        latin, common = (edits.get(column, present[column]) for column in _NAMES)
        now = resolve(latin, common)
        if linked is None:
            return now.entry
        old_latin, old_common = (as_text(earlier.get(_COLUMN_OF[column], present[column])) for column in _NAMES)
        before, has_same_latin = resolve(old_latin, old_common), bool(latin) and squash(latin) == squash(old_latin)
        if now.entry:
            was_offered = has_same_latin and now.entry in [each.entry for each in before.candidates[:1]]
            return linked if now.entry is before.entry or was_offered else now.entry
        is_another = now.missing and not (before.missing and before.missing.taxon == now.missing.taxon)
        return None if is_another else linked

    def _last_link(self, held: Submission) -> tuple[Entry | None, Mapping[str, Any]]:
        """The species that a record counts for, or did until it was withdrawn, and the values that it had then."""
        group_id, entries = self._species_of[held.id], self._reader.index.entries
        earlier: Mapping[str, Any] = {}
        if held.withdrawn_on and group_id is None and held.id in self._withdrawals:
            group_id, earlier = self._withdrawals[held.id]
        if group_id is not None and group_id not in entries:
            marks = self._reader.db.among(MergedSpecies, "defunct_group_id", [group_id])
            group_id = marks[-1].group_id if marks else None
        return entries.get(group_id or 0), earlier

    @cached_property
    def _withdrawals(self) -> dict[int, Withdrawal]:
        return withdrawals(self._reader.db)


def _problem(issue: str, record: BreedingRecord) -> Conflict:
    return Conflict(issue.replace("{id}", str(record.submission_id)))


def _given(record: BreedingRecord) -> dict[str, Any]:
    """The row's filled cells, in the form of `values_of`."""
    values = record.values
    status = WITHDRAWN if values.get("status") == WITHDRAWN else APPROVED if record.approved_on else PENDING
    cells = {
        "member": record.member if values.keys() & {"member", "first_name", "last_name"} else None,
        "member_number": record.member_id if "member_number" in values else None,
        NAME: record.latin,
        "common_name": record.common,
        "date": values.get("date"),
        "status": status if values.keys() & {"status", "approved"} else None,
        "approved_on": values["approved"] if status == APPROVED and isinstance(values.get("approved"), str) else None,
        "points": values.get("points"),
        OTHER_COLUMNS: values.get("other_columns"),
    }
    return {column: value for column, value in cells.items() if value not in (None, "")}


def _has_same_names(given: Mapping[str, Any], present: Mapping[str, Any]) -> bool:
    return all(squash(given[column]) == squash(present[column]) for column in _NAMES if column in given)


def _member_id(given: Mapping[str, Any], held: Submission) -> int | None:
    """Returns the member's id after a correction. For a member without a number, it follows their name."""
    if "member_number" in given:
        return int(given["member_number"])
    by_name = member_number(given["member"]) if "member" in given else None
    is_another = by_name not in (None, member_number(values_of(held)["member"]))
    return by_name if is_another and own_number(held.member_id) is None else held.member_id


def _columns(record: BreedingRecord, held: Submission, edits: Mapping[str, Any]) -> dict[str, Any]:
    present = values_of(held)
    wanted = present | dict(edits)
    columns = {_COLUMN_OF[column]: value for column, value in edits.items() if column in _COLUMN_OF}
    columns["member_id"] = _member_id(edits, held)
    if "date" in edits:
        columns["submitted_on"] = start_of(edits["date"])
    if "status" in edits:
        columns["withdrawn_on"] = timestamp() if edits["status"] == WITHDRAWN else None
        columns["approved_on"] = None
    # An approval without a day of its own has that of the record, and follows it.
    follows = "date" in edits and present["approved_on"] == present["date"] and "approved_on" not in _given(record)
    if wanted["status"] == APPROVED and (follows or edits.keys() & {"status", "approved_on"}):
        day = edits.get("approved_on", wanted["date"])
        columns["approved_on"] = start_of(day) if day else record.approved_on
    return {column: value for column, value in columns.items() if value != getattr(held, column)}
