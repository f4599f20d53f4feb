"""The operations of manage_species and manage_names that read lists."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, cast

from species_mcp import limits
from species_mcp.calls import kinds
from species_mcp.calls.arguments import Arguments, CatalogueWrite, Groups, Paged, about
from species_mcp.calls.call import Call
from species_mcp.calls.kinds import FilePath, Flag, Name, Object
from species_mcp.calls.operation import always, operation
from species_mcp.errors import Invalid
from species_mcp.files.formats import FORMATS
from species_mcp.memory import building
from species_mcp.operations.exports import writable_path
from species_mcp.services.importing import reconciliation
from species_mcp.services.importing.answer_sheet import write_answers
from species_mcp.services.importing.pipeline import KINDS, ImportRequest, prepare_import, sheet_rows_of
from species_mcp.services.importing.plan import MODES
from species_mcp.services.sheets.columns import Headings
from species_mcp.services.sheets.dates import DATE_ORDERS
from species_mcp.services.sheets.row_report import Imported, Report

_MOST_MISSES = 50
_READING = ("format", "encoding", "sheet", "columns")


class Reading(Arguments):
    at_least_one: ClassVar[Groups] = (("path", "content"),)
    at_most_one: ClassVar[Groups] = (("path", "content"),)

    path: FilePath | None = about("In the data folder")
    content: Annotated[str, kinds.text(limits.PASTED_CHARACTERS, verbatim=True)] | None = about("A pasted table")
    format: Annotated[str, kinds.choice(FORMATS, md="markdown", ndjson="jsonl")] | None = None
    columns: Object | None = about("{header: field}")
    sheet: Name | None = None
    encoding: kinds.Encoding | None = None

    def source(self, call: Call) -> Path | str:
        return call.data_folder.existing(self.path) if self.path else self.content or ""


class Import(Reading, CatalogueWrite):
    kind: Annotated[str, kinds.choice(KINDS)] = "species"
    mode: Annotated[str, kinds.choice(MODES)] = "upsert"
    defaults: Object | None = about("{field: value} for rows that lack it")
    defaults_for_new: Object | None = about("As defaults, but for new species only")
    own_classes: Flag = about("Define the classes that the list uses", False)
    as_rules: Flag = about("Add no species; keep their rows as rules", False)
    date_order: Annotated[str, kinds.choice(DATE_ORDERS)] | None = None
    continue_on_error: Flag = False


@operation(
    "import",
    "load a list of species or of breeding records as it is",
    {"content": "Latin name,Class,Points\nBetta albimarginata,Anabantoids,15\nDanio rerio,,10", "preview": True},
    bulk=always,
)
def import_file(call: Call, arguments: Import) -> Imported:
    """The format, header and columns are detected, and a missing type or class comes from the rules or the taxonomy;
    `columns` also takes a column's number, and the field `ignore`. Rows find their species by canonical name, then by a
    safe `resolve`. An empty cell changes nothing, and names and links are only added. One bad row stops it all, unless
    `continue_on_error`. To mark a list as CARES, use as_rules=true and defaults={"is_cares_species": true}, which also
    remembers the species that the club lacks. A row such as "All mbuna" or "Apistogramma, all" always becomes a rule.
    kind=submissions loads breeding records, with their other columns unless `columns` ignores them. One without points
    is worth what its species is listed at; defaults={"points": "listed"} fixes that at today's value. A row of
    exported records corrects its record, unless that has changed since; clear its submission_id to add it as a new one.
    Only a connection with full rights can read a file of records."""
    options = (*_READING, "kind", "mode", "date_order", "defaults", "defaults_for_new", "own_classes", "as_rules")
    with building(lasting=False):
        request = ImportRequest(arguments.source(call), call.rights, **arguments.given(*options, "continue_on_error"))
        imported = call.write(prepare_import(call.backend, request, call.remarks, call.caller.progress))
    # Most of a world-wide list is simply not in a club's catalogue, and the likely rows come first.
    if len(missed := imported.get("not_matched", [])) > _MOST_MISSES and not call.caller.wants_everything:
        imported.update({"not_matched": missed[:_MOST_MISSES], "not_matched_count": len(missed), "truncated": True})
    return imported


class Reconcile(Reading, Paged):
    output_path: FilePath | None = about("Writes the sheet again with the answers, as .csv or .xlsx")
    force: Flag = False
    preview: Flag = False


@operation(
    "reconcile",
    "answer a member's sheet, row by row; changes nothing",
    {"content": "Latin name,Common name,Points\nDanio rerio,zebra danio,5\n,torch coral,20\nBetta hendra,,15"},
    slow=True,
)
def reconcile(call: Call, arguments: Reconcile) -> reconciliation.Reconciled:
    """Reads a file as `import` does, and both names of a row together. Each result is one of `resolve` with `details`.
    `fix` holds the `batch` items that would add the safely identified species that are missing. It and `summary` cover
    the whole sheet, whatever the page. Only a connection with full rights can read a file of breeding records."""
    path = (
        writable_path(call, "output_path", arguments.output_path, (".csv", ".xlsx"), arguments.force)
        if arguments.output_path
        else None
    )
    request, report = ImportRequest(arguments.source(call), call.rights, **arguments.given(*_READING)), Report()
    rows = sheet_rows_of(call.backend, request, Headings("species", request.columns), report, call.remarks)
    if len(rows) > limits.RECONCILED_ROWS:
        raise Invalid.field("rows", f"the sheet has more than {limits.RECONCILED_ROWS:,}", "a shorter one; split it")
    with call.reading() as reader:
        results = reconciliation.reconcile(reader, rows, call.caller.progress)
    answer = report.answer("", call.remarks)
    found: Any = {
        "summary": reconciliation.summary_of(results),
        "fix": reconciliation.missing_species(results),
        "columns": report.columns,
        **arguments.window.cut(results, lambda each: each),
    }
    if "ignored_rows" in answer:
        found["ignored_rows"] = answer["ignored_rows"]
    if path:
        found["output_path"] = str(path)
    if arguments.preview:
        found["preview"] = True
    elif path:
        write_answers(path, rows, results)
    return cast(reconciliation.Reconciled, found)
