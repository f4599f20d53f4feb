"""`species-mcp import`, `export` and `reconcile`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from species_mcp import limits
from species_mcp.cli.flags import add_flags, arguments_from, catalogue_for
from species_mcp.cli.options import file_named
from species_mcp.cli.terminal import say, show_notes, show_outcome, show_table, show_warnings
from species_mcp.errors import counted
from species_mcp.operations.exports import export_file
from species_mcp.operations.imports import import_file, reconcile
from species_mcp.services.importing.answer_sheet import answer_cells
from species_mcp.services.sheets.row_report import NOTES

_NOTES_SHOWN = 20


def import_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_flags(parser, import_file, leaving_out=["path", "content"])
    parser.add_argument("--all", action="store_true", help=f"list every note, not only {_NOTES_SHOWN} of each kind")


def run_import(options: Namespace) -> None:
    with catalogue_for(options, path := file_named(options)) as catalogue:
        report: Any = catalogue.species.import_(path=str(path), **arguments_from(options, import_file))
    unused = [(name, "(not used)") for name in report["unused_columns"]]
    show_table(["Column", "Read as"], [*report["columns"].items(), *unused])
    for name in ("problems", *NOTES):
        show_notes(name.replace("_", " ").capitalize(), report.get(name, []), None if options.all else _NOTES_SHOWN)
    say("")
    show_outcome(options, report)


def export_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_flags(parser, export_file, leaving_out=["path"])


def run_export(options: Namespace) -> None:
    with catalogue_for(options, path := file_named(options)) as catalogue:
        exported = catalogue.species.export(path=str(path), **arguments_from(options, export_file))
    nouns = {"submissions": "record", "changes": "change", "standings": "row"}
    rows = counted(exported["rows"], nouns.get(options.kind, "species"))
    say(f"{'Would write' if options.preview else 'Wrote'} {rows} to {exported['path']}.")
    show_warnings(exported)


def reconcile_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_flags(parser, reconcile, leaving_out=["path", "content"])
    parser.set_defaults(limit=limits.LARGEST_PAGE)


def run_reconcile(options: Namespace) -> None:
    with catalogue_for(options, path := file_named(options)) as catalogue:
        found: Any = catalogue.names.reconcile(path=str(path), **arguments_from(options, reconcile))
    rows = []
    for result in found["results"]:
        status, species, _, program_class, points, _, remark = answer_cells(result)
        rows.append([result["row"], result["input"], species, program_class or "", points or "", remark or status])
    show_table(["Row", "As written", "Species", "Class", "Points", "Remark"], rows)
    counts = (f"{count:,} {status.replace('_', ' ')}" for status, count in found["summary"].items() if count)
    say(f"\n{', '.join(counts)}.")
    if found["fix"]:
        say(f"{counted(len(found['fix']), 'species')} could safely be added to the catalogue.")
    if "output_path" in found:
        say(f"Wrote the answers to {found['output_path']}.")
    show_warnings(found)
