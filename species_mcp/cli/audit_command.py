"""`species-mcp audit`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from species_mcp.cli.flags import add_flags, arguments_from, catalogue_for
from species_mcp.cli.terminal import say, show_outcome, show_table
from species_mcp.errors import Invalid
from species_mcp.operations.audits import accept, audit
from species_mcp.services.audit.checks import ALL_AT_ONCE, CHECKS


def audit_flags(parser: ArgumentParser) -> None:
    add_flags(parser, audit, leaving_out=["brief"])
    add_flags(parser, accept, leaving_out=["keys", "keep_other", *audit.parameters])
    parser.add_argument("--accept", nargs="*", metavar="KEY", help="apply these suggestions, or else all high ones")
    parser.set_defaults(limit=30)


def run_audit(options: Namespace) -> None:
    if options.accept is not None:
        return _accept(options)
    with catalogue_for(options) as catalogue:
        found = catalogue.taxonomy.audit(**arguments_from(options, audit))
    # Unless they were asked for, these would fill the screen with one sentence.
    folded = {} if options.checks else ALL_AT_ONCE
    shown = [each for each in found["results"] if each["check"] not in folded]
    if not found["total_count"]:
        return say("Nothing to suggest.")
    rows = (
        [
            each["certainty"],
            "\n".join(each["names"]),
            "\n".join(each["reasons"] + ([f"[{each['key']}]"] if "fix" in each else [])),
        ]
        for each in shown
    )
    show_table(["Certainty", "Species", "Why, and the [key] of its fix"], rows)
    say(f"\nShown: {len(shown):,} of {found['total_count']:,}.\n")
    counts = [[name, count, found["high_certainty"].get(name, 0)] for name, count in found["summary"].items() if count]
    show_table(["Check", "Suggestions", "High"], counts)
    for name in filter(found["summary"].get, folded):
        say(f"\n{name}: {folded[name]}.")
    return say("\n--accept applies the high ones, of all checks or of --checks; --accept KEY ... applies those named.")


def _accept(options: Namespace) -> None:
    if options.group_id or options.species:
        raise Invalid.field("--accept", "cannot be narrowed to one species", "the keys of that species' suggestions")
    chosen: dict[str, Any] = (
        {"keys": options.accept, "checks": None} if options.accept else {"checks": options.checks or list(CHECKS)}
    )
    with catalogue_for(options) as catalogue:
        accepted = catalogue.taxonomy.accept(**arguments_from(options, accept) | chosen)
    show_table(["Skipped", "Why"], ([each["key"], each["reason"]] for each in accepted["skipped_suggestions"]))
    show_table(["Merges and renames"], ([each] for each in accepted["merges_and_renames"]))
    show_outcome(options, accepted)
