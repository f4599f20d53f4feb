"""`species-mcp import` and `species-mcp export`."""

from argparse import Namespace
from collections.abc import Callable

from species_mcp.cli.common import file_named, read_pairs, settings_from
from species_mcp.cli.grammar import EXPORT_FILTERS
from species_mcp.cli.terminal import Run, for_a_person, say, show_notes, show_outcome, show_table, show_warnings
from species_mcp.errors import counted
from species_mcp.transfer.report import NOTES

_IMPORT_OPTIONS = (
    "kind",
    "mode",
    "format",
    "sheet",
    "encoding",
    "date_order",
    "continue_on_error",
    "preview",
    "reason",
)
_NOTES_SHOWN = 20


def run_import(options: Namespace) -> int:
    def command(run: Run, path: str) -> None:
        chosen = {name: getattr(options, name) for name in _IMPORT_OPTIONS}
        mappings = {"defaults": read_pairs(options.default), "columns": read_pairs(options.column)}
        report = run("manage_species", "import", path=path, **mappings, **chosen)
        show_table(
            ["Column", "Read as"],
            [*report["columns"].items(), *((name, "(not used)") for name in report["unused_columns"])],
        )
        for name in ("problems", *NOTES):
            show_notes(name.replace("_", " ").capitalize(), report.get(name, []), None if options.all else _NOTES_SHOWN)
        say("")
        show_outcome(options, report)

    return _with_file(options, command)


def run_export(options: Namespace) -> int:
    def command(run: Run, path: str) -> None:
        chosen = {name: getattr(options, name) for name in (*EXPORT_FILTERS, "format", "force", "preview")}
        exported = run("manage_species", "export", path=path, **chosen)
        done = "Would write" if options.preview else "Wrote"
        say(f"{done} {counted(exported['rows'], 'species')} to {exported['path']}.")
        show_warnings(exported)

    return _with_file(options, command)


def _with_file(options: Namespace, command: Callable[[Run, str], None]) -> int:
    path = file_named(options)
    folder = settings_from(options).data_dir or path.parent
    return for_a_person(options, lambda run: command(run, str(path)), data_dir=folder)
