"""`species-mcp sync`."""

from argparse import ArgumentParser, Namespace

from species_mcp import limits
from species_mcp.cli.flags import add_flags, arguments_from, catalogue_for
from species_mcp.cli.terminal import say, show_outcome, show_table
from species_mcp.operations.sources import sync


def sync_flags(parser: ArgumentParser) -> None:
    add_flags(parser, sync, leaving_out=["limit"])
    parser.add_argument("--limit", default=limits.SYNC_SPECIES, metavar="N", help="stop after so many species")


def run_sync(options: Namespace) -> None:
    with catalogue_for(options) as catalogue:
        synced = catalogue.taxonomy.sync(**arguments_from(options, sync))
    defaults = {"canonical_name": "", "status": "due", "iucn_redlist_category": "", "detail": ""}
    rows = ([each.get(field, default) for field, default in defaults.items()] for each in synced["results"])
    show_table(["Species", "Outcome", "Red List", "Detail"], rows)
    show_outcome(options, synced)
    say(f"Still due: {synced['remaining']:,}.")
