"""Storing breeding records: new ones, those that are there already, and corrections."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sqlmodel import col, select

from species_mcp.errors import quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import squash, storable
from species_mcp.services.catalogue.name_rows import ensure_name, equal_names
from species_mcp.services.context import Editor
from species_mcp.services.transfer.breeding_records import WITHDRAWN, BreedingRecord
from species_mcp.services.transfer.report import Place, Report
from species_mcp.store.tables import COMMON, NAME_KINDS, SCIENTIFIC, SUBMISSIONS, Submission
from species_mcp.times import timestamp

_COLUMNS = (
    *("member_id", "member_name", "species_type", "species_class", "species_latin_name", "species_common_name"),
    *("submitted_on", "approved_on", "points", SCIENTIFIC.id, COMMON.id, "withdrawn_on"),
)


class RecordStore:
    """Knows the submissions that were stored before the file. Its rows may come all at once, or one by one."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._by_id = {each.id: each for each in editor.db.all(select(Submission).order_by(col(Submission.id)))}
        # By member and day, those that no row has answered for yet.
        self._unclaimed: dict[tuple[int | None, str | None], list[Submission]] = defaultdict(list)
        for submission in self._by_id.values():
            self._unclaimed[submission.member_id, submission.submitted_on].append(submission)

    def corrections(self, records: Sequence[BreedingRecord]) -> dict[int, Place]:
        """For each stored submission, the row that corrects it. A row copied to make a new record is not that."""
        rows: dict[int, tuple[int, Place]] = {}
        for record in records:
            if held := self._by_id.get(record.submission_id or 0):
                same_day, same_member = held.submitted_on == record.submitted_on, held.member_id == record.member_id
                agreement = same_day + same_member + _has_same_names(held, record)
                # With nothing in common, the id is one of another database.
                if agreement > rows.get(held.id, (0,))[0]:
                    rows[held.id] = agreement, record.place
        return {submission_id: place for submission_id, (_, place) in rows.items()}

    def store(self, records: Sequence[BreedingRecord], report: Report) -> None:
        editor, by_id, stored = self._editor, self._by_id, self._unclaimed
        corrected = self.corrections(records)
        for submission in map(by_id.__getitem__, corrected):
            held = stored[submission.member_id, submission.submitted_on]
            held[:] = [each for each in held if each is not submission]
        owner_of = cache(lambda kind, name_id: (name := editor.db.get(kind.model, name_id)) and name.group_id)

        @cache
        def links(entry: Entry, latin: str, common: str) -> tuple[int, int | None]:
            scientific = equal_names(editor, SCIENTIFIC, entry.group_id, latin)
            everyday = equal_names(editor, COMMON, entry.group_id, common)
            name = scientific[0] if scientific else ensure_name(editor, SCIENTIFIC, entry.group_id, entry.name)
            editor.db.identify_species({entry.group_id})
            return name.name_id, everyday[0].name_id if everyday else None

        new, items = [], []
        for record in records:
            held, entry, points = (
                stored[record.member_id, record.submitted_on],
                record.entry,
                record.values.get("points"),
            )
            twins = [each for each in held if _has_same_names(each, record)] or [
                each
                for each in held
                if entry and entry.group_id in (owner_of(kind, getattr(each, kind.id)) for kind in NAME_KINDS)
            ]
            with editor.db.item(item := report.items[record.place]):
                if corrected.get(record.submission_id or 0) == record.place:
                    _correct(editor, by_id[record.submission_id or 0], record, links, report)
                    continue
                if twins:
                    # Each stored submission answers for one row of the file, so two spawnings on one day stay two.
                    twin = min(twins, key=lambda each: each.points != points)
                    held[:] = [each for each in held if each is not twin]
                    _update(editor, twin, record, report)
                    continue
                is_withdrawn = record.values.get("status") == WITHDRAWN
                linked = links(entry, record.latin, record.common) if entry and not is_withdrawn else (None, None)
            report.counts["created"] += 1
            filed = [
                getattr(entry, field) if entry else record.values.get(field)
                for field in ("species_type", "program_class")
            ]
            dates = record.submitted_on, record.approved_on
            new.append(
                (
                    record.member_id,
                    record.member,
                    *filed,
                    record.latin,
                    record.common,
                    *dates,
                    points,
                    *linked,
                    timestamp() if is_withdrawn else None,
                )
            )
            items.append(item)
        editor.db.insert_rows(SUBMISSIONS.name, _COLUMNS, new, items)
        if unlinked := sum(row[_COLUMNS.index(SCIENTIFIC.id)] is None and not row[-1] for row in new):
            editor.hint(
                f"{unlinked:,} new records count for no species. audit with checks=unlinked_submission offers to link "
                "them, and to add the species that are missing."
            )


def _correct(
    editor: Editor,
    held: Submission,
    record: BreedingRecord,
    links: Callable[[Entry, str, str], tuple[int, int | None]],
    report: Report,
) -> None:
    is_withdrawn = record.values.get("status") == WITHDRAWN
    wanted: dict[str, Any] = {"member_id": record.member_id, "member_name": record.member}
    wanted |= {
        "submitted_on": record.submitted_on or held.submitted_on,
        "points": record.values.get("points", held.points),
    }
    wanted["withdrawn_on"] = (held.withdrawn_on or timestamp()) if is_withdrawn else None
    # The file has only the day of an approval.
    if (record.approved_on or "")[:10] != (held.approved_on or "")[:10]:
        wanted["approved_on"] = record.approved_on
    if is_renamed := (storable(held.typed(SCIENTIFIC)), storable(held.typed(COMMON))) != (record.latin, record.common):
        wanted |= {"species_latin_name": record.latin, "species_common_name": record.common}
    if is_withdrawn or held.withdrawn_on or (is_renamed and not _has_same_names(held, record)):
        entry = None if is_withdrawn else record.entry
        wanted |= zip(
            (SCIENTIFIC.id, COMMON.id),
            links(entry, record.latin, record.common) if entry else (None, None),
            strict=True,
        )
        wanted |= {"species_type": entry.species_type, "species_class": entry.program_class} if entry else {}
    changed = [field for field, value in wanted.items() if getattr(held, field) != value and not field.endswith("_id")]
    is_changed = editor.db.change(held, **wanted)
    report.counts["updated" if is_changed else "unchanged"] += 1
    if is_changed:
        report.note("changed", record.place, f"submission {held.id}: {', '.join(changed) or 'member'}")


def _has_same_names(submission: Submission, record: BreedingRecord) -> bool:
    return [squash(submission.typed(kind)) for kind in (SCIENTIFIC, COMMON)] == [
        squash(record.latin),
        squash(record.common),
    ]


def _update(editor: Editor, submission: Submission, record: BreedingRecord, report: Report) -> None:
    """Without its id, a stored submission changes only by being approved, or by getting points for the first time."""
    points, news = record.values.get("points"), {}
    if record.approved_on and not (submission.approved_on or submission.withdrawn_on):
        news = {"approved_on": record.approved_on, "points": submission.points if points is None else points}
    elif submission.points is None and points is not None:
        news = {"points": points}
    report.counts["updated" if news else "unchanged"] += 1
    if news:
        editor.db.change(submission, **news)
    elif points not in (None, submission.points):
        report.caution(
            "Awarded points change only through an exported file, so these were not taken",
            f"{quoted(points)} in {record.place}",
        )
