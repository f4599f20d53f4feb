"""`species-mcp review`."""

import sys
import threading
import webbrowser
from argparse import ArgumentParser, Namespace

from species_mcp.calls.call import Caller
from species_mcp.cli.options import person, settings_from
from species_mcp.library import Catalogue
from species_mcp.protocol.review_site import ReviewSite


def review_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, metavar="P", help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run_review(options: Namespace) -> None:
    with Catalogue(settings_from(options)) as catalogue:
        catalogue.open()
        site = ReviewSite(catalogue, Caller(person(), wants_everything=True), options.port)
        print(site.address, flush=True)
        print("Open this address in a browser, and keep it to yourself. Ctrl+C stops the page.", file=sys.stderr)
        if sys.stdout.isatty() and not options.no_browser:
            # A browser that runs in the terminal would wait for the page, so this must not.
            threading.Thread(target=webbrowser.open, args=[site.address], daemon=True).start()
        site.serve()
