"""The command line's grammar. Each command imports what it needs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from species_mcp import __version__
from species_mcp.errors import CatalogueError
from species_mcp.memory import building

CLIENTS = ("cursor", "claude-desktop", "claude-code")
EXPORT_FILTERS = (
    "query",
    "genus",
    "species_type",
    "program_class",
    "has_base_points",
    "is_cares_species",
    "iucn_category",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="species-mcp", description="Keep a species catalogue, over MCP or by hand.")
    parser.add_argument("--version", action="version", version=f"species-mcp {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--db", metavar="X", help="a SQLite path or postgresql:// URL (default: your own catalogue)")
        sub.add_argument("--data-dir", metavar="DIR", help="the only folder whose files operations may use")
        sub.add_argument("--read-only", action="store_true", default=None, help="refuse every write to the database")
        sub.set_defaults(module=module)
        return sub

    serve = command("serve", "serving", "Run the MCP server")
    serve.add_argument("--transport", choices=["stdio", "http"], default="stdio")
    serve.add_argument("--host", default="127.0.0.1", metavar="H", help="for http; beyond loopback it needs a token")
    serve.add_argument("--port", type=int, default=8000, metavar="P", help="for http (default: 8000)")

    call = command("call", "calling", "Run one operation and print its JSON")
    call.add_argument("tool", metavar="TOOL", help="manage_species, manage_names or curate_taxonomy")
    call.add_argument("operation", metavar="OPERATION", help="`help` lists them")
    call.add_argument("pairs", metavar="key=value", nargs="*", help="lists and objects as JSON")

    def writes(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--preview", action="store_true", help="show what would happen, and store nothing")
        sub.add_argument("--reason", help="why, for the history")

    load = command("import", "transferring", "Load a spreadsheet of species or of breeding records")
    load.add_argument("file", metavar="FILE")
    load.add_argument("--kind", help="species (the default) or submissions")
    load.add_argument("--mode", help="upsert (the default), add_only or update_only")
    load.add_argument("--default", action="append", default=[], metavar="FIELD=VALUE", help="for rows that lack it")
    load.add_argument("--column", action="append", default=[], metavar="HEADER=FIELD", help="what a column holds")
    load.add_argument("--sheet", metavar="NAME", help="a sheet's name or number, or * for all")
    load.add_argument("--encoding", help="such as cp1250")
    load.add_argument("--date-order", metavar="ORDER", help="dmy or mdy")
    load.add_argument("--continue-on-error", action="store_true", help="take the good rows")
    load.add_argument("--all", action="store_true", help="list every note, not only the first 20 of each kind")
    writes(load)

    export = command("export", "transferring", "Write the catalogue as .csv, .xlsx, .json, or a points list as .md")
    export.add_argument("file", metavar="FILE")
    for name in EXPORT_FILTERS:
        export.add_argument(f"--{name.replace('_', '-')}", metavar="VALUE", help="a filter, as for search")
    export.add_argument("--force", action="store_true", help="overwrite the file")
    export.add_argument("--preview", action="store_true", help="count the rows, and write nothing")
    for sub in (load, export):
        sub.add_argument("--format", help="if it cannot be told from the file")

    audit = command("audit", "auditing", "Show what is wrong with the catalogue, or fix it")
    audit.add_argument("--checks", metavar="A,B", help="only these checks")
    audit.add_argument("--species-type", metavar="TYPE")
    audit.add_argument("--min-certainty", metavar="LEVEL", help="high, medium (the default) or low")
    audit.add_argument("--limit", default=30, metavar="N")
    audit.add_argument("--offset", metavar="N")
    audit.add_argument("--accept", nargs="*", metavar="KEY", help="apply these suggestions, or else all high ones")
    writes(audit)

    sync = command("sync", "syncing", "Check the whole catalogue with an online authority")
    sync.add_argument("source", choices=["iucn", "gbif", "worms"])
    sync.add_argument("--stale-days", metavar="N", help="leave out species checked within so many days (default: 30)")
    sync.add_argument("--limit", metavar="N", help="stop after so many species")
    writes(sync)

    backup = command("backup", "maintaining", "Copy the database to a file, while it is in use")
    backup.add_argument("file", metavar="FILE")
    backup.add_argument("--force", action="store_true", help="overwrite the file")
    restore = command("restore", "maintaining", "Replace the database with a backup, keeping what it held")
    restore.add_argument("file", metavar="FILE")
    command("check", "maintaining", "Check the database's integrity and schema")
    prune = command("prune", "maintaining", "Drop what undo needs of older changes; they stay in the history")
    prune.add_argument("--before", required=True, metavar="DATE", help="such as 2026-01-31")
    prune.add_argument("--preview", action="store_true", help="count the changes, and drop nothing")

    config = command("config", "clients", "Print a client's configuration")
    config.add_argument("client", choices=CLIENTS)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    options, rest = parser.parse_known_args(argv)
    # argparse stops collecting positional arguments at the first flag.
    if options.command == "call" and not any(word.startswith("-") for word in rest):
        options.pairs += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    with building():
        module = import_module(f"species_mcp.cli.{options.module}")
    try:
        return int(getattr(module, f"run_{options.command}")(options))
    except CatalogueError as error:
        print(f"species-mcp: {error.message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
