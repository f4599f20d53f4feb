"""Applying many suggestions' fixes as one change, however they overlap."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from species_mcp.errors import CatalogueError, Conflict, Duplicate, Invalid, counted
from species_mcp.services.audit.evidence import differences_between
from species_mcp.services.audit.suggestions import Request, Suggestion, curate
from species_mcp.services.context import Editor, Item
from species_mcp.services.results import Written
from species_mcp.store.tables import NAME_KINDS

# A new entry takes its source's corrected class, names are mended while their ids stand, and species go last.
_TURNS = {"manage_species update": -2, "curate_taxonomy split": -1, "curate_taxonomy rename": 1}
_TURNS |= {"curate_taxonomy merge": 2, "manage_species delete": 3}
_RESTRUCTURING = ("merge", "split", "rename")
_COUNTED = {"merge": "merge", "rename": "rename", "split": "split", "create": "new species", "delete": "deletion"}
_SPECIES_ARGUMENTS = ("group_id", "to_group_id", "canonical_group_id", "defunct_group_id")
_MOST_WARNINGS = 30


class Skipped(TypedDict):
    key: str
    reason: str


class Accepted(Written):
    applied: int
    skipped: int
    applied_by_check: dict[str, int]
    skipped_suggestions: list[Skipped]
    merges_and_renames: list[str]
    deletions: list[str]
    # The merges of entries whose points, class or CARES status differed.
    merges_that_differ: list[str]


def the_other_way_round(suggestion: Suggestion) -> Suggestion:
    fix = suggestion.get("fix", [])
    if [item["operation"] for item in fix] != ["merge"]:
        raise Invalid.field("keep_other", f"{suggestion['key']} is not a merge", "keys whose fix is a merge")
    turned = {"canonical_group_id": fix[0]["defunct_group_id"], "defunct_group_id": fix[0]["canonical_group_id"]}
    return {**suggestion, "fix": [curate("merge", **turned)]}


class Acceptance:
    """Adjusts each fix for what the earlier ones did. `reviewed` says that the caller chose more than safe ones."""

    def __init__(self, editor: Editor, run_item: Callable[[Request], dict[str, Any]], *, reviewed: bool) -> None:
        self._editor, self._run_item, self._reviewed = editor, run_item, reviewed
        self._merged_into: dict[int, int] = {}
        self._deleted_names: set[tuple[str, int]] = set()
        self._warnings: list[str] = []
        # What was done to whole species, by operation.
        self._done: dict[str, list[str]] = defaultdict(list)
        self._differing: list[str] = []

    def apply(
        self, suggestions: Sequence[Suggestion], stale_keys: Sequence[str], progress: Callable[[int, int], None]
    ) -> Accepted:
        skipped = [Skipped(key=key, reason="No current suggestion has this key.") for key in stale_keys]
        skipped += [
            Skipped(key=each["key"], reason="It has no automatic fix.") for each in suggestions if "fix" not in each
        ]
        fixable, applied = [each for each in suggestions if "fix" in each], Counter[str]()
        fixable.sort(key=lambda each: _TURNS.get("{tool} {operation}".format_map(each["fix"][0]), 0))
        for number, suggestion in enumerate(fixable):
            progress(number, len(fixable))
            try:
                self._apply_whole(applied.total(), suggestion)
                applied[suggestion["check"]] += 1
            except CatalogueError as error:
                skipped.append({"key": suggestion["key"], "reason": error.message})
        if self._differing:
            merges = counted(len(self._differing), "merge")
            self._editor.warn(f"What a species is worth, or its class, changes in {merges} (see merges_that_differ).")
        self._editor.remarks.warnings += self._warnings[:_MOST_WARNINGS]
        if len(self._warnings) > _MOST_WARNINGS:
            self._editor.warn(f"{len(self._warnings) - _MOST_WARNINGS} more warnings like these.")
        tally = ", ".join(f"{count:,} {check}" for check, count in applied.items())
        made = ", ".join(counted(len(self._done[name]), noun) for name, noun in _COUNTED.items() if self._done[name])
        message = f"Applied {counted(applied.total(), 'suggestion')}{f': {tally}' if tally else ''}."
        return {
            "applied": applied.total(),
            "skipped": len(skipped),
            "applied_by_check": dict(applied),
            "skipped_suggestions": skipped,
            # An answer that is cut keeps the start.
            "merges_and_renames": [message for name in _RESTRUCTURING for message in self._done[name]],
            "deletions": self._done["delete"],
            "merges_that_differ": self._differing,
            "message": f"{message} That made {made}." if made else message,
        }

    def _apply_whole(self, number: int, suggestion: Suggestion) -> None:
        with self._editor.db.item(number), self._editor.db.savepoint():
            done = [self._run(item) for item in filter(None, map(self._adjusted, suggestion["fix"]))]
        requests = [item for item, result in done if result]
        self._editor.keep_item(number, Item(suggestion["check"], requests, suggestion["reasons"]))
        for item, result in done:
            if result and item["tool"] != "manage_names":
                self._done[item["operation"]].append(result["message"])
            if result.get("at_stake"):
                self._differing.append(f"{result['message'].rstrip('.')}: {'; '.join(result['at_stake'])}.")
            if item["operation"] == "merge":
                self._merged_into[item["defunct_group_id"]] = item["canonical_group_id"]
            elif item["operation"] == "delete":
                self._deleted_names |= _name_ids(item)
            # Mending a name's letters is not reported, since it would only repeat who else has that name.
            if item["operation"] in _RESTRUCTURING:
                self._warnings += [f"{result['message']} {warning}" for warning in result.get("warnings", ())]

    def _adjusted(self, item: Request) -> Request | None:
        """Returns None if the item has nothing left to do."""
        if not self._deleted_names.isdisjoint(_name_ids(item)):
            return None
        adjusted = item | {name: self._survivor(item[name]) for name in _SPECIES_ARGUMENTS if name in item}
        # A species that was merged has the name of its survivor now, and that has a suggestion of its own.
        if item["operation"] == "rename" and adjusted["group_id"] != item["group_id"]:
            return None
        if item["operation"] == "merge":
            if adjusted["canonical_group_id"] == adjusted["defunct_group_id"]:
                return None
            # Each pair was safe by itself, but a chain of merges can join two species that disagree.
            if not self._reviewed and (differences := self._differences(adjusted)):
                raise Conflict(f"After the earlier merges, {differences[0]}.")
        return adjusted

    def _run(self, item: Request) -> tuple[Request, dict[str, Any]]:
        try:
            differences = self._differences(item)
            result = self._run_item(item)
            return item, result | {"at_stake": differences}
        except Duplicate as clash:
            if item["operation"] in ("add", "create"):
                return item, {}
            if item["operation"] == "update":
                # Two damaged names were mended into the same one.
                return self._run({"tool": item["tool"], "operation": "delete", "force": True, **dict(_name_ids(item))})
            if item["operation"] == "split":
                existing = {"scientific_name": None, "to_group_id": clash.details["group_id"]}
                return self._run(item | existing)
            if item["operation"] != "rename" or not self._reviewed:
                raise
            # Two species that are renamed to the same name are one species.
            holder = clash.details["group_id"]
            options = {name: item[name] for name in item.keys() & {"preserve_old_as_synonym"}}
            return self._run(curate("merge", canonical_group_id=holder, defunct_group_id=item["group_id"], **options))

    def _differences(self, item: Request) -> list[str]:
        pair = [item[role] for role in ("canonical_group_id", "defunct_group_id") if role in item]
        entries = [entry for each in pair if (entry := self._editor.index.entries.get(each))]
        return differences_between(*entries) if len(entries) == 2 else []

    def _survivor(self, group_id: int) -> int:
        while group_id in self._merged_into:
            group_id = self._merged_into[group_id]
        return group_id


def _name_ids(item: Request) -> set[tuple[str, int]]:
    return {(kind.id, item[kind.id]) for kind in NAME_KINDS if kind.id in item}
