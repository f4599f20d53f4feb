"""Applying many suggestions as one change. Each does what it showed, or is skipped with the reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypedDict

from species_mcp.errors import CatalogueError, Conflict, Invalid, counted
from species_mcp.nomenclature.parser import key_of
from species_mcp.pages.words import label, value_in_words
from species_mcp.services.audit.dismissals import Dismissals
from species_mcp.services.audit.evidence import differences_between
from species_mcp.services.audit.fixes import AddName, DeleteName, EditName, Merge, Rename, Split
from species_mcp.services.audit.name_checks import scientific_as_common
from species_mcp.services.audit.suggestions import Suggestion
from species_mcp.services.audit.survey import Survey
from species_mcp.services.changes.facts import MERGED_INTO, NAME, Fact
from species_mcp.services.changes.runner import Done, Runner
from species_mcp.services.context import Item, Request
from species_mcp.services.results import Written
from species_mcp.store.tables import WORTH

_RESTRUCTURING = ("merge", "split", "rename")
_COUNTED = {"merge": "merge", "rename": "rename", "split": "split", "create": "new species", "delete": "deletion"}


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
    match suggestion.fix:
        case [Merge(keep, drop)]:
            return suggestion._replace(fix=[Merge(drop, keep)])
    raise Invalid.field("keep_other", f"{suggestion.key} is not a merge", "keys whose fix is a merge")


class Acceptance:
    """Applies chosen suggestions in one write. `offered` has all that the audit showed, chosen or not."""

    def __init__(self, runner: Runner, offered: Sequence[Suggestion]) -> None:
        self._runner, self._editor, self._entries = runner, runner.editor, runner.editor.committed_entries
        self._offered = {frozenset(pair) for each in offered for pair in each.merges}
        self._skipped: list[Skipped] = []
        self._merged_into: dict[int, int] = {}
        # The values that the applied suggestions showed as their result, by species and field.
        self._promised: dict[tuple[int | None, str], Any] = {}
        # The species that have been given another's names or submissions.
        self._receivers: set[int | None] = set()
        self._differing: dict[Merge, list[str]] = {}

    def apply(self, chosen: Sequence[Suggestion], unknown_keys: Sequence[str], *, tidies: bool) -> Accepted:
        """Applies the suggestions. `tidies` also deletes the common names that they turn into mere repeats."""
        self._skipped += [Skipped(key=key, reason="No current suggestion has this key.") for key in unknown_keys]
        self._skipped += [Skipped(key=each.key, reason="It has no automatic fix.") for each in chosen if not each.fix]
        ordered = self._in_order([each for each in chosen if each.fix])
        shown, applied = self._shown_of_overlapping_merges(ordered), list[Done]()
        for place, suggestion in enumerate(self._with_tidying(ordered) if tidies else ordered):
            self._runner.progress(min(place, len(ordered)), len(ordered))
            item = Item(suggestion.check, self._requests(suggestion), suggestion.reasons)
            try:
                applied.append(
                    self._runner.run(len(applied), item, partial(self._verify, shown.get(suggestion.key, ())))
                )
            except CatalogueError as error:
                self._skipped.append({"key": suggestion.key, "reason": error.message})
        return self._answer(applied)

    def _with_tidying(self, ordered: Sequence[Suggestion]) -> Iterator[Suggestion]:
        """Yields the suggestions and, once they have run, one for each repeat of a scientific name that they made."""
        naming = (each for each in ordered if each.check != scientific_as_common.__name__ and _changes_names(each))
        species = sorted({group_id for each in naming for group_id in each.species})
        earlier = {each.key for each in self._repeats_in(species)}
        yield from ordered
        dismissals = Dismissals(self._editor)
        yield from [each for each in self._repeats_in(species) if each.key not in earlier and not dismissals.hide(each)]

    def _repeats_in(self, species: Sequence[int]) -> Iterator[Suggestion]:
        for group_id in species:
            yield from (
                each for each in scientific_as_common(Survey(self._editor, group_id)) if each.certainty == "high"
            )

    def _in_order(self, chosen: Sequence[Suggestion]) -> list[Suggestion]:
        """Sorts suggestions into the order in which they run, and skips merges that join a pair nobody was shown."""
        into: dict[int, int] = {}
        sources: dict[int, list[int]] = defaultdict(list)
        kept = []
        for suggestion in chosen:
            for keep, drop in (pair for pair in suggestion.merges if pair[1] not in into):
                onward, moving = _path(into, keep), [drop, *sources[drop]]
                if drop in onward or any(frozenset((onward[-1], each)) not in self._offered for each in moving):
                    middle = self._entries[keep if keep in into else drop].name
                    reason = f"{middle} would stay by one of these suggestions, and be merged away by another."
                    self._skipped.append({"key": suggestion.key, "reason": reason})
                    break
                into[drop] = keep
                sources[onward[-1]] += moving
            else:
                kept.append(suggestion)

        def distance(suggestion: Suggestion) -> int:
            return max((len(_path(into, drop)) for keep, drop in suggestion.merges if into[drop] == keep), default=0)

        # A split can move names to an entry that already has its new name, but a rename cannot join one.
        split_off = {key_of(fix.scientific_name or "") for each in kept for fix in each.fix if isinstance(fix, Split)}

        def turn(suggestion: Suggestion) -> float:
            is_awaited = any(isinstance(fix, Rename) and key_of(fix.name) in split_off for fix in suggestion.fix)
            return Split.turn - 0.5 if is_awaited else suggestion.fix[0].turn

        return sorted(kept, key=lambda each: (turn(each), -distance(each)))

    def _shown_of_overlapping_merges(self, chosen: Sequence[Suggestion]) -> dict[str, list[Fact]]:
        """Previews each merge that shares a species with another suggestion, since that may change its result."""
        concerned, shown = Counter(group_id for each in chosen for group_id in each.species), {}
        for suggestion in (each for each in chosen if each.merges and any(concerned[one] > 1 for one in each.species)):
            with suppress(CatalogueError):
                shown[suggestion.key] = self._runner.try_out(suggestion.item(), lambda done: done.facts)
        return shown

    def _requests(self, suggestion: Suggestion) -> Iterator[Request]:
        """Yields a suggestion's requests, working out each only after those before it have run."""
        gone = [each for each in suggestion.species if each in self._merged_into]
        ends = [[_path(self._merged_into, each)[-1] for each in pair] for pair in suggestion.merges]
        if len(suggestion.fix) == len(ends) == 1 and gone == [suggestion.merges[0][1]] and len(set(*ends)) == 1:
            return
        if gone:
            names = (self._entries[each].name for each in (gone[0], self._merged_into[gone[0]]))
            raise Conflict("Another of these suggestions merges {} into {}.".format(*names))
        for fix in filter(None, (each.remaining(self._editor) for each in suggestion.fix)):
            if isinstance(fix, Merge):
                pair = (self._editor.index.entries.get(each) for each in (fix.canonical_group_id, fix.defunct_group_id))
                entries = list(filter(None, pair))
                self._differing[fix] = differences_between(*entries) if len(entries) == 2 else []
            yield fix.request()

    def _verify(self, shown: Sequence[Fact], done: Done) -> None:
        """Refuses an applied suggestion whose result differs from its preview, or overwrites an earlier one's."""
        merged = {each.group_id: each.other_group_id for each in done.facts if each.field == MERGED_INTO}
        removed = {each.group_id for each in done.facts if each.field == NAME and each.new is None}
        for group_id in (removed - merged.keys()) & self._receivers:
            raise Conflict(f"Another of these suggestions keeps {self._entries[group_id or 0].name}.")
        fields = (NAME, "species_type", *WORTH)
        kept = (each for each in done.facts if each.group_id not in removed and each.field in fields)
        results = {(each.group_id, each.field): each for each in kept}
        gains = (each for each in shown if each.field in WORTH and each.new not in (None, False, each.old))
        promises = [(each.group_id, each.field, each.new) for each in gains]
        for group_id, field in results:
            holders = [group_id, *(drop for drop, keep in merged.items() if keep == group_id and field != NAME)]
            promises += [
                (group_id, field, self._promised[each, field]) for each in holders if (each, field) in self._promised
            ]
        self._require_values(promises)
        self._promised |= {(group_id, field): value for group_id, field, value in promises if group_id not in removed}
        self._promised |= {key: fact.new for key, fact in results.items() if fact.old != fact.new}
        self._receivers |= {*merged.values(), *(each.group_id for each in done.facts if each.submissions)}
        self._merged_into |= {drop: keep for drop, keep in merged.items() if drop and keep}

    def _require_values(self, promises: Sequence[tuple[int | None, str, Any]]) -> None:
        """Raises a conflict unless each species, or the one that it was merged into, has the value in that field."""
        for group_id, field, value in promises:
            entry = self._editor.index.entries.get(_path(self._merged_into, group_id or 0)[-1])
            if entry and (result := entry.name if field == NAME else getattr(entry, field)) != value:
                what = f"{entry.name}: “{label(field)}” would be {value_in_words(result)}"
                raise Conflict(
                    f"It conflicts with another of these suggestions. {what}, and not {value_in_words(value)}."
                )

    def _answer(self, applied: Sequence[Done]) -> Accepted:
        results: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for done in applied:
            for request, result in zip(done.item.requests, done.results, strict=True):
                results[request["operation"] if request["tool"] != "manage_names" else ""].append(result)
        differences = {(fix.canonical_group_id, fix.defunct_group_id): texts for fix, texts in self._differing.items()}
        differing = [
            f"{result['message'].rstrip('.')}: {'; '.join(texts)}."
            for result in results["merge"]
            if (texts := differences[result["canonical_group_id"], result["defunct_group_id"]])
        ]
        if differing:
            merges = counted(len(differing), "merge")
            self._editor.warn(f"What a species is worth, or its class, changes in {merges} (see merges_that_differ).")
        # The warnings of a mended name would only repeat who else has that name.
        restructured = [result for name in _RESTRUCTURING for result in results[name]]
        self._runner.pass_on_warnings(restructured)
        by_check = Counter(done.item.kind for done in applied)
        tally = ", ".join(f"{count:,} {check}" for check, count in by_check.items())
        made = ", ".join(counted(len(results[name]), noun) for name, noun in _COUNTED.items() if results[name])
        message = f"Applied {counted(len(applied), 'suggestion')}{f': {tally}' if tally else ''}."
        return {
            "applied": len(applied),
            "skipped": len(self._skipped),
            "applied_by_check": dict(by_check),
            "skipped_suggestions": self._skipped,
            # An answer that is cut keeps the start.
            "merges_and_renames": [result["message"] for result in restructured],
            "deletions": [result["message"] for result in results["delete"]],
            "merges_that_differ": differing,
            "message": f"{message} That made {made}." if made else message,
        }


def _changes_names(suggestion: Suggestion) -> bool:
    return any(isinstance(fix, (Merge, Rename, AddName, EditName, DeleteName)) for fix in suggestion.fix)


def _path(into: dict[int, int], group_id: int) -> list[int]:
    """Returns the species and those that it is merged into, one after the other."""
    path = [group_id]
    while path[-1] in into:
        path.append(into[path[-1]])
    return path
