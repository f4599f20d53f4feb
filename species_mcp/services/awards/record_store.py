"""Storing breeding records: new ones, those that are there already, and corrections."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlmodel import col, select

from species_mcp.errors import Conflict, quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import squash
from species_mcp.services.awards.breeding_records import WITHDRAWN, BreedingRecord
from species_mcp.services.awards.record_corrections import Correction
from species_mcp.services.awards.record_marks import Marks, values_of
from species_mcp.services.catalogue import other_columns
from species_mcp.services.catalogue.submissions import links_to, species_by_submission
from species_mcp.services.context import Editor
from species_mcp.services.sheets.row_report import Place, Report
from species_mcp.store.tables import COMMON, OTHER_COLUMNS, SCIENTIFIC, SUBMISSIONS, WAS_CARES, Species, Submission
from species_mcp.store.values import Row
from species_mcp.times import timestamp

_COLUMNS = (
    *("member_id", "member_name", "species_type", "species_class", "species_latin_name", "species_common_name"),
    *("submitted_on", "approved_on", "points", "withdrawn_on", OTHER_COLUMNS),
)
# An answer never shows who a member is.
_PRIVATE = ("member", "member_number")


class RecordStore:
    """Adds and corrects breeding records, and recognises the rows that are stored already.

    Corrections must come first, so that no row without an id is taken for a copy of a corrected record.
    """

    def __init__(self, editor: Editor, *, only_adds: bool) -> None:
        self._editor, self.only_adds, self.marks = editor, only_adds, Marks(editor)
        self.stored = {each.id: each for each in editor.db.all(select(Submission).order_by(col(Submission.id)))}
        # The row that each new record came from, by the record's id.
        self.added: dict[int, Place] = {}
        # By member and day, those that no row of the file has matched yet.
        self._unclaimed: dict[tuple[int | None, str | None], list[Submission]] = defaultdict(list)
        for submission in self.stored.values():
            self._unclaimed[submission.member_id, submission.submitted_on].append(submission)

    def correct(self, correction: Correction, report: Report) -> None:
        held, columns, entry = self.stored.get(correction.submission_id), dict(correction.columns), correction.entry
        if columns and (held is None or not self.marks.is_current(correction.mark, held)):
            raise Conflict(f"Record {correction.submission_id} has changed since this was proposed.")
        if held is None:
            return
        self._claim(held)
        with self._editor.db.item(report.items[correction.place]):
            if correction.relinks and not self.only_adds:
                latin = columns.get("species_latin_name", held.typed(SCIENTIFIC))
                common = columns.get("species_common_name", held.typed(COMMON))
                columns |= self._links(entry, latin, common)
                columns |= {"species_type": entry.species_type, "species_class": entry.program_class} if entry else {}
            before = self._shown(held, with_species=correction.relinks)
            if self._change(held, columns, correction.place, report):
                after = self._shown(held, with_species=correction.relinks)
                report.note("changed", correction.place, f"submission {held.id}: {_differences(before, after)}")

    def add(self, records: Sequence[BreedingRecord], report: Report) -> None:
        """Stores rows without an id, unless they are there already."""
        editor, species_of = self._editor, species_by_submission(self._editor)
        links = cache(self._links)
        new, places, unlinked = [], [], 0
        for record in records:
            entry, points, cells = record.entry, record.values.get("points"), record.values.get("other_columns")
            held = self._unclaimed[record.member_id, record.submitted_on]
            twins = [each for each in held if _has_same_names(each, record)] or [
                each for each in held if entry and entry.group_id == species_of[each.id]
            ]
            with editor.db.item(report.items[record.place]):
                if twins:
                    # Each stored submission matches one row of the file, so two spawnings on one day stay two.
                    self._claim(
                        twin := min(twins, key=lambda each: (each.points != points, each.other_columns != cells))
                    )
                    news = _news(twin, record, report) | _new_cells(twin, record, report)
                    self._change(twin, news, record.place, report)
                    continue
                is_withdrawn = record.values.get("status") == WITHDRAWN
                linked = links(None if is_withdrawn else entry, record.latin, record.common)
            report.counts["created"] += 1
            unlinked += not (entry or is_withdrawn)
            given = record.values.get("species_type"), record.values.get("program_class")
            filed = (entry.species_type, entry.program_class) if entry else given
            member, names = (record.member_id, record.member), (record.latin, record.common)
            dates, withdrawn_on = (record.submitted_on, record.approved_on), timestamp() if is_withdrawn else None
            new.append((*member, *filed, *names, *dates, points, withdrawn_on, cells, *linked.values()))
            places.append(record.place)
        items = [report.items[place] for place in places]
        rows = editor.db.insert_rows(SUBMISSIONS.name, (*_COLUMNS, *links(None, "", "")), new, items)
        self.added |= {row[0]: place for row, place in zip(rows, places, strict=True)}
        if unlinked:
            editor.hint(
                f"New records that count for no species, and so earn nothing yet: {unlinked:,}. audit with "
                "checks=unlinked_submission offers to link them, and to add the species that are missing."
            )

    def _shown(self, submission: Submission, *, with_species: bool) -> dict[str, Any]:
        db = self._editor.db
        species = db.get(Species, db.owners_of_submissions([submission.id])[submission.id][0]) if with_species else None
        return values_of(submission) | {"counts_for": species.name if species else None}

    def _links(self, entry: Entry | None, latin: str, common: str) -> Row:
        self._editor.db.identify_species({entry.group_id} if entry else set())
        links = links_to(self._editor, entry, {SCIENTIFIC: latin, COMMON: common})
        return links | {WAS_CARES: int(entry.is_cares_species) if entry else None}

    def _claim(self, submission: Submission) -> None:
        held = self._unclaimed[submission.member_id, submission.submitted_on]
        held[:] = [each for each in held if each is not submission]

    def _change(self, submission: Submission, columns: Mapping[str, Any], place: Place, report: Report) -> bool:
        """Updates a stored record, counts the row's outcome, and returns whether the record changed."""
        if columns and self.only_adds:
            report.counts["skipped"] += 1
            report.caution("add_only changes no stored record, so these were skipped", str(place))
            return False
        is_changed = bool(columns) and self._editor.db.change(submission, **columns)
        report.counts["updated" if is_changed else "unchanged"] += 1
        return is_changed


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    def shown(value: object) -> str:
        return "empty" if value in (None, "") else quoted(value)

    old_cells, new_cells = other_columns.shown_differences(before[OTHER_COLUMNS], after[OTHER_COLUMNS])
    before, after = {**before, OTHER_COLUMNS: old_cells}, {**after, OTHER_COLUMNS: new_cells}
    differences = (
        "member (not shown)" if column in _PRIVATE else f"{column} {shown(old)} to {shown(after[column])}"
        for column, old in before.items()
        if old != after[column]
    )
    return ", ".join(dict.fromkeys(differences))


def _has_same_names(submission: Submission, record: BreedingRecord) -> bool:
    latin, common = submission.typed(SCIENTIFIC), submission.typed(COMMON)
    return squash(latin) == squash(record.latin) and squash(common) == squash(record.common)


def _new_cells(submission: Submission, record: BreedingRecord, report: Report) -> dict[str, Any]:
    """Returns the other columns that a row without an id fills in the record that it repeats. It replaces none."""
    stored, given = submission.other_columns, record.values.get("other_columns")
    if given in (None, stored):
        return {}
    wanted = other_columns.overlaid(stored, given)
    filled = other_columns.overlaid(wanted, stored)
    if filled != wanted:
        what = "A record's filled cells change only through an exported file, so these were not taken"
        report.caution(what, str(record.place))
    return {OTHER_COLUMNS: filled} if filled != stored else {}


def _news(submission: Submission, record: BreedingRecord, report: Report) -> dict[str, Any]:
    """Returns what a row without an id may change in the record that it repeats: an approval, or its first points."""
    points = record.values.get("points")
    if record.approved_on and not (submission.approved_on or submission.withdrawn_on):
        return {"approved_on": record.approved_on, "points": submission.points if points is None else points}
    if submission.points is None and points is not None:
        return {"points": points}
    if points not in (None, submission.points):
        what = "Awarded points change only through an exported file, so these were not taken"
        report.caution(what, f"{quoted(points)} in {record.place}")
    return {}
