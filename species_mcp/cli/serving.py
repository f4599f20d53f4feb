"""`species-mcp serve`."""

from argparse import Namespace

from species_mcp.cli.common import settings_from
from species_mcp.errors import Invalid
from species_mcp.operations.dispatch import Dispatcher
from species_mcp.protocol.access import Access
from species_mcp.protocol.app import build_server


def run_serve(options: Namespace) -> int:
    dispatcher = Dispatcher(settings_from(options))
    if options.transport == "http":
        Access(dispatcher.settings).require_safe(options.host)
        if not 0 < options.port < 65_536:
            raise Invalid.field("--port", f"{options.port} is no port", "1 to 65535")
    # Opened here so that a refusal is one plain line on stderr.
    dispatcher.open()
    address = {"host": options.host, "port": options.port} if options.transport == "http" else {}
    build_server(dispatcher).run(options.transport, show_banner=False, **address)
    return 0
