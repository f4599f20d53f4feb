"""`species-mcp serve`."""

from argparse import ArgumentParser, Namespace

from species_mcp.cli.options import settings_from
from species_mcp.errors import Invalid
from species_mcp.library import Catalogue
from species_mcp.protocol.access import Access
from species_mcp.protocol.app import build_server


def serve_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--transport", choices=["stdio", "http"], default="stdio")
    parser.add_argument("--host", default="127.0.0.1", metavar="H", help="for http; beyond loopback it needs a token")
    parser.add_argument("--port", type=int, default=8000, metavar="P", help="for http (default: 8000)")


def run_serve(options: Namespace) -> None:
    catalogue = Catalogue(settings_from(options))
    if options.transport == "http":
        Access(catalogue.settings).require_safe(options.host)
        if not 0 < options.port < 65_536:
            raise Invalid.field("--port", f"{options.port} is no port", "1 to 65535")
    # Opened here so that a refusal is one plain line on stderr.
    catalogue.open()
    address = {"host": options.host, "port": options.port} if options.transport == "http" else {}
    build_server(catalogue).run(options.transport, show_banner=False, **address)
