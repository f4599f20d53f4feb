"""`species-mcp backup`, `restore` and `check`."""

from argparse import Namespace
from pathlib import Path

from species_mcp.cli.common import settings_from
from species_mcp.cli.terminal import say
from species_mcp.store import maintenance


def run_backup(options: Namespace) -> int:
    target = Path(options.file).expanduser().resolve()
    maintenance.back_up(settings_from(options).location, target, force=options.force)
    say(f"Backed up to {target}.")
    return 0


def run_restore(options: Namespace) -> int:
    backup = Path(options.file).expanduser().resolve()
    kept = maintenance.restore(settings_from(options).location, backup)
    say(f"Restored {backup}." + (f" What it replaced is kept in {kept}." if kept else ""))
    return 0


def run_check(options: Namespace) -> int:
    faults, notes = maintenance.check(settings_from(options).location)
    for line in (*(f"Fault: {fault}" for fault in faults), *notes):
        say(line)
    say("The database is damaged. Restore it from a backup." if faults else "The database is sound.")
    return int(bool(faults))
