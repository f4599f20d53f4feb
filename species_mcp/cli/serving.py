"""`species-mcp serve`."""

from argparse import Namespace

from species_mcp.cli.common import settings_from
from species_mcp.operations.dispatch import Dispatcher
from species_mcp.protocol.app import build_server


def run_serve(options: Namespace) -> int:
    dispatcher = Dispatcher(settings_from(options))
    # Opened here so that a refusal is one plain line on stderr.
    dispatcher.open()
    build_server(dispatcher).run("stdio", show_banner=False, log_level="WARNING")
    return 0
