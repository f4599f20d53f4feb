"""Applying many suggestions' fixes as one change, however they overlap."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypedDict

from species_mcp.audit.evidence import differences_between
from species_mcp.audit.suggestions import Item, Suggestion, curate
from species_mcp.errors import CatalogueError, Conflict, Duplicate, counted
from species_mcp.operations import batch
from species_mcp.operations.call import Call
from species_mcp.operations.table import CURATE
from species_mcp.services.catalogue import Editor, Written
from species_mcp.store.tables import NAME_KINDS

# Names are mended while their ids still stand, and species are merged last.
_ORDER = {"rename": 1, "merge": 2}
_SPECIES_ARGUMENTS = ("group_id", "canonical_group_id", "defunct_group_id")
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


def apply_fixes(call: Call, suggestions: Sequence[Suggestion], skipped: list[Skipped], *, were_read: bool) -> Accepted:
    unfixable = skipped + [
        Skipped(key=each["key"], reason="It has no automatic fix.") for each in suggestions if "fix" not in each
    ]
    fixable = [each for each in suggestions if "fix" in each]
    fixable.sort(key=lambda each: _ORDER.get(each["fix"][-1]["operation"], 0))

    def apply(editor: Editor) -> Accepted:
        fixes, applied = _Fixes(editor, were_read), Counter[str]()
        skipped = list(unfixable)
        for done, suggestion in enumerate(fixable):
            call.caller.progress(done, len(fixable))
            try:
                with editor.db.item(done):
                    fixes.apply(suggestion["fix"])
                applied[suggestion["check"]] += 1
            except CatalogueError as error:
                skipped.append({"key": suggestion["key"], "reason": error.message})
        editor.remarks.warnings += fixes.warnings[:_MOST_WARNINGS]
        if len(fixes.warnings) > _MOST_WARNINGS:
            editor.warn(f"{len(fixes.warnings) - _MOST_WARNINGS} more warnings like these.")
        tally = ", ".join(f"{count:,} {check}" for check, count in applied.items())
        return {
            "applied": applied.total(),
            "skipped": len(skipped),
            "applied_by_check": dict(applied),
            "skipped_suggestions": skipped,
            "merges_and_renames": fixes.restructured,
            "message": f"Applied {counted(applied.total(), 'suggestion')}{tally and ': '}{tally}.",
        }

    return call.write(apply)


class _Fixes:
    """Rewrites each item for what the earlier ones did."""

    def __init__(self, editor: Editor, were_read: bool) -> None:
        self._editor = editor
        self._were_read = were_read
        self._merged_into: dict[int, int] = {}
        self._deleted_names: set[tuple[str, int]] = set()
        self.warnings: list[str] = []
        self.restructured: list[str] = []

    def apply(self, fix: list[Item]) -> None:
        """All of one suggestion's items, or none."""
        done: list[tuple[Item, dict[str, Any]]] = []
        with self._editor.db.savepoint():
            for item in filter(None, map(self._updated, fix)):
                done.append(self._run(item))
        for item, result in done:
            if item["operation"] == "merge":
                self._merged_into[item["defunct_group_id"]] = item["canonical_group_id"]
            elif item["operation"] == "delete":
                self._deleted_names |= _name_ids(item)
            # Mending a name's letters leaves it as shared as it was, so only what a merge or a rename says is news.
            if item["operation"] in _ORDER:
                self.restructured.append(result["message"])
                self.warnings += [f"{result['message']} {warning}" for warning in result.get("warnings", ())]

    def _updated(self, item: Item) -> Item | None:
        """None if the item has nothing left to do."""
        if not self._deleted_names.isdisjoint(_name_ids(item)):
            return None
        updated = item | {name: self._survivor(item[name]) for name in _SPECIES_ARGUMENTS if name in item}
        if item["operation"] == "merge":
            pair = [updated["canonical_group_id"], updated["defunct_group_id"]]
            if pair[0] == pair[1]:
                return None
            entries = [entry for entry in map(self._editor.index.entries.get, pair) if entry]
            # Each pair was safe by itself, but a chain can join two that disagree.
            if not self._were_read and len(entries) == 2 and (differences := differences_between(*entries)):
                raise Conflict(f"After the earlier merges, {differences[0]}.")
        return updated

    def _run(self, item: Item) -> tuple[Item, dict[str, Any]]:
        try:
            result = batch.run_item(self._editor, batch.parse_item(item, CURATE.name))
        except Duplicate as clash:
            if item["operation"] == "add":
                return item, {}
            if item["operation"] == "update":
                # Two damaged names were mended into the same one.
                return self._run({"tool": item["tool"], "operation": "delete", "force": True, **dict(_name_ids(item))})
            if item["operation"] != "rename" or not self._were_read:
                raise
            # Two names that lead to the same one are one species.
            return self._run(
                curate("merge", canonical_group_id=clash.details["group_id"], defunct_group_id=item["group_id"])
            )
        return item, result

    def _survivor(self, group_id: int) -> int:
        while group_id in self._merged_into:
            group_id = self._merged_into[group_id]
        return group_id


def _name_ids(item: Item) -> set[tuple[str, int]]:
    return {(kind.id, item[kind.id]) for kind in NAME_KINDS if kind.id in item}
