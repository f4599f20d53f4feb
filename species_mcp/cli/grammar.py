"""The command line's grammar. A command loads what it needs only when it is chosen, so that `--help` is instant."""

import argparse
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from species_mcp import __version__
from species_mcp.errors import CatalogueError
from species_mcp.memory import building

# Each command's module has the function `run_NAME`, and `NAME_flags` if the command has flags of its own.
COMMANDS = {
    "serve": ("serve_command", "Run the MCP server"),
    "call": ("call_command", "Run one operation and print its JSON"),
    "import": ("file_commands", "Load a spreadsheet of species or of breeding records"),
    "export": ("file_commands", "Write the catalogue as .csv, .xlsx, .json, or as a page in .html or .md"),
    "reconcile": ("file_commands", "Say which species each row of a member's sheet means, and what it is worth"),
    "standings": ("standings_command", "Show the members' points, levels and awards, or explain one member's"),
    "audit": ("audit_command", "Show what is wrong with the catalogue, or fix it"),
    "review": ("review_command", "Open the page on which proposals and suggestions are decided"),
    "sync": ("sync_command", "Check the whole catalogue with an online authority"),
    "backup": ("maintenance_commands", "Copy the database to a file, while it is in use"),
    "restore": ("maintenance_commands", "Replace the database with a backup, keeping what it held"),
    "check": ("maintenance_commands", "Check the database's integrity and schema"),
    "prune": ("maintenance_commands", "Drop what undo needs of older changes; they stay in the history"),
    "build-taxonomy": ("taxonomy_command", "Build the built-in taxonomy again, from the publishers' downloads"),
    "install": ("install_commands", "Add this server to Cursor, Claude or VS Code"),
    "config": ("install_commands", "Print a new entry for a client's file, for you to add"),
    "bundle": ("bundle_command", "Write a bundle that Claude Desktop installs with a double click"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Reports a usage error with any URL removed, since it may hold a password."""
        super().error(re.sub(r"[\w+]+://.*", "(a URL, which belongs after the command and --db)", message, flags=re.S))


def build_parser(chosen: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """Builds the parser for all commands, but loads the flags of only the chosen ones."""
    parser = _Parser(prog="species-mcp", description="Keep a species catalogue, over MCP or by hand.")
    parser.add_argument("--version", action="version", version=f"species-mcp {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--db", metavar="X", help="a SQLite path or postgresql:// URL (default: your own catalogue)")
        sub.add_argument("--data-dir", metavar="DIR", help="the only folder whose files may be used")
        sub.add_argument("--read-only", action="store_true", default=None, help="refuse every write to the database")
        sub.add_argument("--propose-only", action="store_true", default=None, help="turn every write into a proposal")
        if name in chosen:
            with building():
                module: Any = import_module(f"species_mcp.cli.{module_name}")
            getattr(module, f"{name}_flags".replace("-", "_"), lambda parser: None)(sub)
            sub.set_defaults(run=getattr(module, f"run_{name}".replace("-", "_")))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output may have a code page that lacks a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if argv is None else argv
    parser = build_parser(words[:1])
    options, rest = parser.parse_known_args(words)
    # argparse stops collecting positional arguments at the first flag.
    if options.command == "call" and not any(word.startswith("-") for word in rest):
        options.pairs += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    # SIGTERM unwinds as Ctrl+C does, so that nothing half written is left. A server that is up has its own handler.
    earlier = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        return int(options.run(options) or 0)
    except CatalogueError as error:
        from species_mcp.cli.terminal import show_failure

        show_failure(error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has stopped, as `head` does. Python would otherwise complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        signal.signal(signal.SIGTERM, earlier)
