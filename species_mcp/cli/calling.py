"""`species-mcp call`."""

import json
import sys
from argparse import Namespace
from contextlib import closing
from typing import Any

from species_mcp.cli.common import person, settings_from
from species_mcp.errors import CatalogueError, Invalid, quoted
from species_mcp.operations.call import Caller
from species_mcp.operations.dispatch import Dispatcher
from species_mcp.operations.parsing import find_tool


def run_call(options: Namespace) -> int:
    try:
        tool, arguments = find_tool(options.tool), _arguments(options.pairs) | {"operation": options.operation}
        with closing(Dispatcher(settings_from(options))) as dispatcher:
            body = dispatcher.call(tool.name, arguments, Caller(person())).body
    except CatalogueError as error:
        body = error.envelope()
    # ASCII only, so that no stored name can steer a terminal.
    print(json.dumps(body, indent=2 if sys.stdout.isatty() else None, default=str))
    return 0 if body["success"] else 1


def _arguments(pairs: list[str]) -> dict[str, Any]:
    """Values stay text: every kind of argument reads its own text form."""
    arguments = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key in arguments:
            raise Invalid.field("arguments", f"{quoted(pair)} {'repeats a key' if equals else 'has no ='}", "key=value")
        arguments[key] = value
    return arguments
