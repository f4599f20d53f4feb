"""Importing breeding records, at once or as the items of a proposal."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from species_mcp.errors import quoted
from species_mcp.nomenclature.text import name_key
from species_mcp.services.awards.breeding_records import WITHDRAWN, BreedingRecord, identify_records
from species_mcp.services.awards.record_corrections import Correction, Corrector
from species_mcp.services.awards.record_store import RecordStore
from species_mcp.services.awards.scores import Score
from species_mcp.services.awards.similar_members import note_similar_members
from species_mcp.services.awards.standings import WAITING_URI, Standings
from species_mcp.services.catalogue import other_columns
from species_mcp.services.context import Editor, Item, Reader
from species_mcp.services.sheets.row_report import Place, Report


@dataclass
class RecordImport:
    """Finds the species of a file's breeding records, and then stores the records."""

    records: Sequence[BreedingRecord]
    only_adds: bool
    continue_on_error: bool

    def plan(self, reader: Reader, report: Report, progress: Callable[[int], None]) -> None:
        self._identified = identify_records(reader, self.records, report, progress)

    def write(self, editor: Editor, report: Report) -> None:
        """Stores new records and corrections. Rows meet the stored records only here, under the write lock."""
        store = RecordStore(editor, only_adds=self.only_adds)
        corrections = Corrector(editor, store.stored).corrections(self._identified, report)
        if not self.continue_on_error:
            report.stop_at_problems()
        others = [record for record in self._identified if record.submission_id is None]
        if editor.items is not None:
            self._keep_as_items(editor, [*corrections, *others], report)
        for correction in corrections:
            store.correct(correction, report)
        store.add(others, report)
        note_similar_members(store.stored.values(), others, report)
        if store.added:
            with editor.db.unwatched():
                _note_what_earns_nothing(Standings(editor), store.added, report)

    def _keep_as_items(self, editor: Editor, rows: Sequence[Correction | BreedingRecord], report: Report) -> None:
        reasons = report.reasons()
        for row in rows:
            fields = row._asdict() | {"place": None, "entry": row.entry and row.entry.group_id}
            request = {"correction" if isinstance(row, Correction) else "record": fields, "only_adds": self.only_adds}
            editor.keep_item(report.items[row.place], Item("record", [request], reasons(row.place)))


def _note_what_earns_nothing(standings: Standings, added: Mapping[int, Place], report: Report) -> None:
    """Warns of the new records that are repeats, that wait for points, or whose cell for a bonus says no plain yes."""
    scores: dict[int, list[Score]] = defaultdict(list)
    for score in (score for table in standings.tables for score in table if score.record.id in added):
        scores[score.record.id].append(score)
    columns = {name_key(each.column) for program in standings.programs for each in program.bonuses if each.column}
    for record in (each for each in standings.records if each.id in added):
        own, row = scores[record.id], str(added[record.id])
        if not own:
            report.caution("No programme covers their type of species, so these earn nothing", row)
        elif all(each.repeats for each in own):
            report.caution("The member already has the credit for the species, so these repeats earn nothing", row)
        elif own[0].entry and any(each.is_waiting for each in own):
            report.caution(f"Their species has no points, so these wait (see {WAITING_URI})", row)
        for header, text in other_columns.decode(record.other_columns).items() if columns else ():
            if name_key(header) in columns and other_columns.yes_or_no(text) is None:
                report.caution(f"Only a yes under {quoted(header)} earns its bonus, and these say something else", row)


def run_record_item(editor: Editor, store: RecordStore, fields: dict[str, Any], report: Report) -> None:
    """Stores the record or the correction that one item of a proposal holds."""
    if "columns" in fields:
        store.correct(Correction(**fields), report)
    elif (record := BreedingRecord(**fields)).submission_id is None:
        store.add([record], report)
    else:
        # An older proposal holds the row itself. Its seal shows a later change, so it may still withdraw a record.
        if record.values.get("status") == WITHDRAWN and (held := store.stored.get(record.submission_id)):
            record = record._replace(mark=store.marks.of(held))
        store.correct(Corrector(editor, store.stored).correction(record, report), report)
