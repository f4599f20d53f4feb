"""`species-mcp backup`, `restore`, `check` and `prune`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from species_mcp.cli.options import file_named, settings_from
from species_mcp.cli.terminal import say
from species_mcp.errors import Forbidden, Invalid, counted, quoted
from species_mcp.services.changes.retention import prune
from species_mcp.settings import Rights
from species_mcp.store import maintenance
from species_mcp.store.database import open_database
from species_mcp.times import read_time


def backup_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--force", action="store_true", help="overwrite the file")


def run_backup(options: Namespace) -> None:
    target = file_named(options)
    maintenance.back_up(settings_from(options).location, target, force=options.force)
    say(f"Backed up to {target}.")


def restore_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")


def run_restore(options: Namespace) -> None:
    backup = file_named(options)
    kept = maintenance.restore(_writable(options), backup)
    say(f"Restored {backup}." + (f" What it replaced is kept in {kept}." if kept else ""))


def run_check(options: Namespace) -> int:
    faults, problems, notes = maintenance.check(settings_from(options).location)
    for line in (*(f"Fault: {fault}" for fault in (*faults, *problems)), *notes):
        say(line)
    if faults or not problems:
        say("The database is damaged. Restore it from a backup." if faults else "The database is sound.")
    return int(bool(faults or problems))


def prune_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--before", required=True, metavar="DATE", help="such as 2026-01-31")
    parser.add_argument("--preview", action="store_true", help="count the changes, and drop nothing")


def run_prune(options: Namespace) -> None:
    try:
        before = read_time(options.before)
    except ValueError as error:
        raise Invalid.field("--before", f"{quoted(options.before)} {error}", "one such as 2026-01-31") from None
    with closing(open_database(_writable(options))) as database:
        changes = counted(prune(database, before, preview=options.preview), "change")
    say(f"Would prune {changes}." if options.preview else f"Pruned {changes}. They can no longer be undone.")


def _writable(options: Namespace) -> str:
    settings = settings_from(options)
    if settings.rights < Rights.WRITE:
        flag = "--read-only" if settings.read_only else "--propose-only"
        raise Forbidden(f"{options.command} writes to the database, which {flag} and its variable forbid.")
    return settings.location
