"""One import, from a file to a change: all that is slow happens before the write lock is taken."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from species_mcp.errors import Invalid, quoted
from species_mcp.files.formats import read_file, read_text
from species_mcp.files.sheets import Sheet, Unreadable
from species_mcp.services.awards import breeding_records as breeding
from species_mcp.services.awards.record_corrections import Corrector
from species_mcp.services.awards.record_files import refuse_records, refuse_records_file
from species_mcp.services.awards.record_store import RecordStore
from species_mcp.services.context import Backend, Editor, Reader, Remarks
from species_mcp.services.importing.plan import Options, Plan, Planner
from species_mcp.services.importing.plan_writes import apply_plan
from species_mcp.services.importing.row_items import keep_records, keep_species_rows
from species_mcp.services.importing.species_rows import read_species_rows, species_readers
from species_mcp.services.research.fields import fields_of_type
from species_mcp.services.sheets.columns import VAGUE, Headings
from species_mcp.services.sheets.row_report import Imported, Report
from species_mcp.services.sheets.row_values import read_defaults
from species_mcp.services.sheets.sheet_rows import RowFinder, SheetRow
from species_mcp.services.sheets.short_genera import GeneraAbove
from species_mcp.settings import Rights

KINDS = ("species", "submissions")
P = TypeVar("P")


@dataclass(frozen=True)
class ImportRequest:
    source: Path | str
    rights: Rights = Rights.READ
    kind: str = "species"
    mode: str = "upsert"
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    date_order: str | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    columns: Mapping[str, Any] = field(default_factory=dict)
    continue_on_error: bool = False
    defaults_for_new: Mapping[str, Any] = field(default_factory=dict)
    own_classes: bool = False
    as_rules: bool = False


def prepare_import(
    backend: Backend, request: ImportRequest, remarks: Remarks, progress: Callable[[int, int | None], None]
) -> Callable[[Editor], Imported]:
    """Reads and matches the file, and returns the write that is left to do."""
    if request.kind == "submissions":
        with backend.reading() as reader:
            breeding.require_our_database(reader)
    report, headings = Report(), Headings(request.kind, request.columns)
    progress(0, None)
    sheet_rows = sheet_rows_of(backend, request, headings, report, remarks)
    total = len(sheet_rows)
    report.items = {sheet_row.place: number for number, sheet_row in enumerate(sheet_rows)}

    def matched(done: int) -> None:
        progress(done + 1, 2 * total + 1)

    prepared: _Prepared[Any]
    if request.kind == "species":
        _refuse_breeding_records(sheet_rows, request)
        fields = fields_of_type(backend.settings.research_fields, None)
        defaults = read_defaults(request.defaults, headings, species_readers(fields))
        for_new = read_defaults(request.defaults_for_new, headings, species_readers(fields), "defaults_for_new")
        options = Options(request.mode, defaults, for_new, request.own_classes, request.as_rules)
        rows = read_species_rows(sheet_rows, fields, GeneraAbove(backend.taxonomy), report)
        for header in report.unused_columns if not request.own_classes else ():
            if (headings.meaning(header) or ("",))[0] == "program_class":
                remarks.hints.append(f"If the column {quoted(header)} holds the club's classes, give own_classes=true.")

        def plan(reader: Reader, report: Report) -> Plan:
            planned = Planner(reader, options, report).plan(rows, matched)
            _stop_at_problems(request, report)
            return planned

        prepared = _Prepared(request, report, plan, _write_species)
    else:
        if misplaced := [name for name in ("defaults_for_new", "own_classes", "as_rules") if getattr(request, name)]:
            raise Invalid.field(misplaced[0], "is only for a list of species", "it to be left out")
        if request.mode == "update_only":
            raise Invalid.field("mode", "update_only would load no submissions", "it to be left out")
        readers = breeding.record_readers(sheet_rows, request.date_order)
        read = breeding.read_breeding_records(
            sheet_rows, readers, read_defaults(request.defaults, headings, readers), report
        )
        prepared = _Prepared(
            request,
            report,
            lambda c, r: breeding.identify_records(c, read, r, matched),
            partial(_write_records, request),
        )
    with backend.reading() as reader:
        prepared.plan(reader)

    def write(editor: Editor) -> Imported:
        answer = prepared.write(editor)
        progress(2 * total + 1, 2 * total + 1)
        return answer

    return write


class _Prepared(Generic[P]):
    def __init__(
        self,
        request: ImportRequest,
        read: Report,
        plan: Callable[[Reader, Report], P],
        store: Callable[[Editor, P, Report], object],
    ) -> None:
        self._request, self._read, self._plan, self._store = request, read, plan, store

    def plan(self, reader: Reader) -> None:
        reader.db.expect_slow_work()
        self._report, self._revision = self._read.copy(), reader.index.revision
        self._planned = self._plan(reader, self._report)

    def write(self, editor: Editor) -> Imported:
        if editor.index.revision != self._revision:
            self.plan(editor)
        # The write may be run again, so what it counts goes into a copy.
        report = self._report.copy()
        self._store(editor, self._planned, report)
        source = self._request.source
        origin = source.name if isinstance(source, Path) else "pasted text"
        # A file of records may be named after a member, and this message is published in reports of changes.
        return report.answer(
            f"species from {origin}" if self._request.kind == "species" else "submissions", editor.remarks
        )


def _stop_at_problems(request: ImportRequest, report: Report) -> None:
    if not request.continue_on_error:
        report.stop_at_problems()


def _write_species(editor: Editor, plan: Plan, report: Report) -> None:
    if editor.items is not None:
        keep_species_rows(editor, plan, report)
    apply_plan(editor, plan, report)


def _write_records(
    request: ImportRequest, editor: Editor, records: list[breeding.BreedingRecord], report: Report
) -> None:
    """Rows are compared with the stored records only here, where those cannot change any more."""
    store = RecordStore(editor, only_adds=request.mode == "add_only")
    corrections = Corrector(editor, store.stored).corrections(records, report)
    _stop_at_problems(request, report)
    others = [record for record in records if record.submission_id is None]
    if editor.items is not None:
        keep_records(editor, [*corrections, *others], report, only_adds=store.only_adds)
    for correction in corrections:
        store.correct(correction, report)
    store.add(others, report)


def _refuse_breeding_records(sheet_rows: list[SheetRow], request: ImportRequest) -> None:
    """Read as a points list, each member's award would overwrite its species' points."""
    records = Headings("submissions", {})
    for header in {row.header for row in sheet_rows[:1]} if not request.columns else ():
        unused = (text for place, text in enumerate(header.headers) if all(place != own for _, own in header.places))
        fields = {meaning[0] for meaning in map(records.meaning, unused) if meaning and meaning[1] > VAGUE}
        if fields & {"member", "member_number", "last_name"} and fields & {"date", "year", "approved"}:
            issue = "is species, but this sheet has members and dates, so it holds breeding records"
            raise Invalid.field("kind", issue, "submissions; or give `columns` to read it as a list of species anyway")


def _sheets_of_file(path: Path, request: ImportRequest, headings: Headings, remarks: Remarks) -> list[Sheet]:
    read = partial(read_file, path, request.format, request.encoding, headings.score, remarks.warnings)
    if request.rights == Rights.WRITE:
        return read()
    refuse_records_file(path, request.kind)
    # A `format` or an `encoding` may also bring headers to light.
    refuse_records(sheets := read())
    return sheets


def sheet_rows_of(
    backend: Backend, request: ImportRequest, headings: Headings, report: Report, remarks: Remarks
) -> list[SheetRow]:
    source = request.source
    try:
        if isinstance(source, Path):
            sheets = _sheets_of_file(source, request, headings, remarks)
        else:
            sheets = read_text(source, request.format, headings.score)
    except Unreadable as error:
        raise error.as_invalid("path" if isinstance(source, Path) else "content") from None
    with backend.reading() as reader:
        reader.db.expect_slow_work()
        return RowFinder(reader, headings, report, own_classes=request.own_classes).sheet_rows(sheets, request.sheet)
