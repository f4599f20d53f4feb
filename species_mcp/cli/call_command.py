"""`species-mcp call`."""

import json
import sys
from argparse import ArgumentParser, Namespace

from species_mcp.calls.call import Caller
from species_mcp.cli.options import person, read_pairs, settings_from
from species_mcp.errors import CatalogueError
from species_mcp.library import Catalogue


def call_flags(parser: ArgumentParser) -> None:
    parser.add_argument("tool", metavar="TOOL", help="manage_species, manage_names or curate_taxonomy")
    parser.add_argument("operation", metavar="OPERATION", help="`help` lists them")
    parser.add_argument("pairs", metavar="key=value", nargs="*", help="lists and objects as JSON")


def run_call(options: Namespace) -> int:
    try:
        arguments = read_pairs(options.pairs) | {"operation": options.operation}
        with Catalogue(settings_from(options)) as catalogue:
            body = catalogue.call(options.tool, arguments, Caller(person())).body
    except CatalogueError as error:
        body = error.envelope()
    # ASCII only, so that no stored name can steer a terminal.
    print(json.dumps(body, indent=2 if sys.stdout.isatty() else None))
    return 0 if body["success"] else 1
