"""The operations of curate_taxonomy that find what is wrong and put it right."""

from collections.abc import Collection
from typing import Annotated, ClassVar, cast

from species_mcp import limits
from species_mcp.audit import checks
from species_mcp.audit.suggestions import CERTAINTIES, Suggestion
from species_mcp.audit.survey import Survey
from species_mcp.errors import Invalid
from species_mcp.operations import kinds
from species_mcp.operations.accepting import Accepted, Skipped, apply_fixes
from species_mcp.operations.arguments import Groups, MaybeSpecies, Paged, Writing, about
from species_mcp.operations.call import Call
from species_mcp.operations.kinds import Flag, Name, SpeciesType
from species_mcp.operations.table import CURATE, always
from species_mcp.services import orphans
from species_mcp.services.catalogue import Editor
from species_mcp.services.paging import Page

_KEY = kinds.text(100, "a suggestion's key")
Checks = Annotated[list[str], kinds.list_of(kinds.choice(list(checks.CHECKS)), 50)]


class FindDuplicates(MaybeSpecies, Paged):
    species_type: SpeciesType | None = None
    min_certainty: Annotated[str, kinds.choice(CERTAINTIES)] = about("Default medium", "medium")
    brief: Flag = about("Only what judging and accept need, so more fit", False)

    def shown(self, suggestion: Suggestion) -> Suggestion:
        kept = ("key", "certainty", "names", "reasons")
        return (
            cast(Suggestion, {name: value for name, value in suggestion.items() if name in kept})
            if self.brief
            else suggestion
        )

    def suggestions(self, call: Call, names: Collection[str]) -> list[Suggestion]:
        with call.reading() as catalogue:
            survey = Survey(catalogue, self.chosen_id(catalogue), self.species_type)
            return checks.run_checks(survey, names, self.min_certainty, call.caller.progress)


@CURATE.operation(
    "find_duplicates",
    "entries that may be one species; judge each, and use brief for many",
    {"min_certainty": "low", "limit": 5},
    slow=True,
)
def find_duplicates(call: Call, arguments: FindDuplicates) -> Page[Suggestion]:
    """The likeliest pairs come first. `group_ids` is the species to keep, then the one to drop. Without a checklist
    that is no ruling on which name is current: `accept` takes `keep_other`."""
    return arguments.window.cut(arguments.suggestions(call, ["duplicate_species"]), arguments.shown)


class Audit(FindDuplicates):
    checks: Checks | None = None


@CURATE.operation("audit", "suggested fixes, with a count per check", {"min_certainty": "low", "limit": 5}, slow=True)
def audit(call: Call, arguments: Audit) -> checks.Audit:
    """`high` is safe to apply unread. `summary` counts each check's suggestions, and `high_certainty` those that
    `accept` with `checks` would apply. A `fix` is a list of `batch` items."""
    names = set(arguments.checks or checks.CHECKS)
    return checks.report(arguments.suggestions(call, names), names, arguments.window, arguments.shown)


class Accept(Writing):
    at_least_one: ClassVar[Groups] = (("keys", "checks", "keep_other"),)
    at_most_one: ClassVar[Groups] = (("keys", "checks"), ("keep_other", "checks"))

    keys: Annotated[list[str], kinds.list_of(_KEY, limits.LIST_ITEMS)] | None = about("Of suggestions")
    keep_other: Annotated[list[str], kinds.list_of(_KEY, limits.LIST_ITEMS)] | None = about(
        "Keys of merges to run the other way round"
    )
    checks: Checks | None = None
    species_type: SpeciesType | None = None


@CURATE.operation(
    "accept",
    "apply suggestions by key, or all high ones of checks",
    {"checks": ["duplicate_name", "garbled_text"]},
    bulk=always,
)
def accept(call: Call, arguments: Accept) -> Accepted:
    """All the fixes make one change. Where they overlap, each is adjusted for the earlier ones. One that has no fix,
    cannot be applied or no longer stands is skipped, with the reason."""
    keys = list(dict.fromkeys([*(arguments.keys or ()), *(arguments.keep_other or ())]))
    if not keys:
        return apply_fixes(
            call, _current(call, set(arguments.checks or ()), "high", arguments.species_type), [], were_read=False
        )
    current = {each["key"]: each for each in _current(call, checks.checks_of(keys), "low", arguments.species_type)}
    if current.keys().isdisjoint(keys):
        raise checks.unknown_keys(keys)
    current |= {key: _the_other_way_round(current[key]) for key in set(arguments.keep_other or ()) if key in current}
    stale = [Skipped(key=key, reason="No current suggestion has this key.") for key in keys if key not in current]
    return apply_fixes(call, [current[key] for key in keys if key in current], stale, were_read=True)


def _the_other_way_round(suggestion: Suggestion) -> Suggestion:
    fix = suggestion.get("fix", [])
    if [item["operation"] for item in fix] != ["merge"]:
        raise Invalid.field("keep_other", f"{suggestion['key']} is not a merge", "keys whose fix is a merge")
    turned = {"canonical_group_id": fix[0]["defunct_group_id"], "defunct_group_id": fix[0]["canonical_group_id"]}
    return {**suggestion, "fix": [fix[0] | turned]}


class Dismiss(Writing):
    keys: Annotated[list[str], kinds.list_of(_KEY, limits.LIST_ITEMS, may_be_empty=False)]


@CURATE.operation("dismiss", "never suggest these again", {"keys": ["missing_points:1"]})
def dismiss(editor: Editor, arguments: Dismiss) -> checks.Dismissed:
    """To have them suggested again, undo the change."""
    if unknown := [key for key in arguments.keys if not checks.is_key(key)]:
        raise checks.unknown_keys(unknown)
    return checks.dismiss(editor, arguments.keys)


class RemoveOrphans(Writing):
    table: Name


@CURATE.operation("remove_orphans", "delete a table's rows whose species is gone", {"table": "species_common_name"})
def remove_orphans(editor: Editor, arguments: RemoveOrphans) -> orphans.OrphansRemoved:
    """Members' records are left, and counted."""
    return orphans.remove_orphans(editor, arguments.table)


def _current(call: Call, names: Collection[str], min_certainty: str, species_type: str | None) -> list[Suggestion]:
    with call.reading() as catalogue:
        return checks.run_checks(
            Survey(catalogue, species_type=species_type),
            names,
            min_certainty,
            lambda done, total: call.caller.check_cancelled(),
        )
