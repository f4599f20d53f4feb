"""`species-mcp sync`."""

from argparse import Namespace

from species_mcp import limits
from species_mcp.cli.terminal import Run, for_a_person, say, show_outcome, show_table


def run_sync(options: Namespace) -> int:
    def command(run: Run) -> None:
        chosen = {name: getattr(options, name) for name in ("source", "stale_days", "preview", "reason")}
        synced = run("curate_taxonomy", "sync", limit=options.limit or limits.SYNC_SPECIES, **chosen)
        rows = (
            [
                each["canonical_name"],
                each.get("status", "due"),
                each.get("iucn_redlist_category", ""),
                each.get("detail", ""),
            ]
            for each in synced["results"]
        )
        show_table(["Species", "Outcome", "Red List", "Detail"], rows)
        show_outcome(options, synced)
        say(f"Still due: {synced['remaining']:,}.")

    return for_a_person(options, command)
