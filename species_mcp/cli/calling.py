"""`species-mcp call`."""

import json
import sys
from argparse import Namespace
from contextlib import closing

from species_mcp.cli.common import person, read_pairs, settings_from
from species_mcp.errors import CatalogueError
from species_mcp.operations.call import Caller
from species_mcp.operations.dispatch import Dispatcher
from species_mcp.operations.parsing import find_tool


def run_call(options: Namespace) -> int:
    try:
        tool, arguments = find_tool(options.tool), read_pairs(options.pairs) | {"operation": options.operation}
        with closing(Dispatcher(settings_from(options))) as dispatcher:
            body = dispatcher.call(tool.name, arguments, Caller(person())).body
    except CatalogueError as error:
        body = error.envelope()
    # ASCII only, so that no stored name can steer a terminal.
    print(json.dumps(body, indent=2 if sys.stdout.isatty() else None, default=str))
    return 0 if body["success"] else 1
