"""`species-mcp audit`."""

from argparse import Namespace
from functools import partial

from species_mcp.audit.checks import CHECKS
from species_mcp.cli.terminal import Run, for_a_person, say, show_outcome, show_table


def run_audit(options: Namespace) -> int:
    return for_a_person(options, partial(_accept if options.accept is not None else _report, options))


def _report(options: Namespace, run: Run) -> None:
    filters = {name: getattr(options, name) for name in ("checks", "species_type", "min_certainty", "limit", "offset")}
    audit = run("curate_taxonomy", "audit", **filters)
    if not audit["total_count"]:
        say("Nothing to suggest.")
        return
    rows = (
        [
            each["certainty"],
            "\n".join(each["names"]),
            "\n".join([*each["reasons"], f"[{each['key']}]" * ("fix" in each)]).strip(),
        ]
        for each in audit["results"]
    )
    show_table(["Certainty", "Species", "Why, and the [key] of its fix"], rows)
    say(f"\nShown: {audit['returned_count']:,} of {audit['total_count']:,}.\n")
    counts = [[name, count, audit["high_certainty"].get(name, 0)] for name, count in audit["summary"].items() if count]
    show_table(["Check", "Suggestions", "High"], counts)
    say("\n--accept applies the high ones, of all checks or of --checks; --accept KEY ... applies those named.")


def _accept(options: Namespace, run: Run) -> None:
    if options.accept:
        chosen = {"keys": options.accept}
    else:
        chosen = {"checks": options.checks or list(CHECKS), "species_type": options.species_type}
    accepted = run("curate_taxonomy", "accept", **chosen, preview=options.preview, reason=options.reason)
    show_table(["Skipped", "Why"], ([each["key"], each["reason"]] for each in accepted["skipped_suggestions"]))
    show_table(["Merges and renames"], ([each] for each in accepted["merges_and_renames"]))
    show_outcome(options, accepted)
