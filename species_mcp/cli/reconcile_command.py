"""`species-mcp reconcile`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from species_mcp import limits
from species_mcp.cli.flags import add_flags, arguments_from, catalogue_for
from species_mcp.cli.options import file_named
from species_mcp.cli.terminal import say, show_table, show_warnings
from species_mcp.errors import counted
from species_mcp.operations.imports import reconcile
from species_mcp.services.importing.answer_sheet import answer_cells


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
    say(
        "\n"
        + ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in found["summary"].items() if count)
        + "."
    )
    if found["fix"]:
        say(f"{counted(len(found['fix']), 'species')} could safely be added to the catalogue.")
    if "output_path" in found:
        say(f"Wrote the answers to {found['output_path']}.")
    show_warnings(found)
