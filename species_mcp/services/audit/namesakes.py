"""Entries that the audit would give the same name are one species, so all but one are offered as merges."""

from collections.abc import Iterator, Sequence

from species_mcp.nomenclature.parser import key_of
from species_mcp.nomenclature.text import squash
from species_mcp.services.audit.evidence import CARES_POPULATION, differences_between, is_cares_population
from species_mcp.services.audit.fixes import Merge, Rename
from species_mcp.services.audit.suggestions import CERTAINTIES, Certainty, Suggestion, suggest

RENAMING_CHECKS = {"not_an_organism", "not_a_binomial", "outdated_name", "unknown_name"}


def merging_namesakes(suggestions: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """Turns all but the surest of several renames to one name into merges."""
    first: dict[tuple[str | None, str], Suggestion] = {}
    for each in sorted(suggestions, key=lambda each: CERTAINTIES.index(each.certainty)):
        if rename := _rename_in(each):
            first.setdefault((each.entries[0].species_type, _letters(rename.name)), each)
    for each in suggestions:
        rename = _rename_in(each)
        leading = first[each.entries[0].species_type, _letters(rename.name)] if rename else each
        yield _as_a_merge(each, rename, leading) if rename and leading.entries != each.entries else each


def _letters(name: str) -> str:
    return squash(key_of(name))


def _rename_in(suggestion: Suggestion) -> Rename | None:
    last = suggestion.fix[-1] if suggestion.fix and suggestion.check in RENAMING_CHECKS else None
    return last if isinstance(last, Rename) else None


def _as_a_merge(suggestion: Suggestion, rename: Rename, leading: Suggestion) -> Suggestion:
    keep, drop = leading.entries[0], suggestion.entries[0]
    reasons = [*suggestion.reasons, f"{keep.name} is {rename.name} too", *differences_between(keep, drop)]
    fix = [*suggestion.fix[:-1], Merge(keep.group_id, drop.group_id, rename.preserve_old_as_synonym)]
    if is_cares_population(drop, rename.name, keep):
        reasons, fix = [*reasons, CARES_POPULATION], []
    certainty: Certainty = "low" if suggestion.certainty == "low" else "medium"
    return suggest(suggestion.check, certainty, [keep, drop], reasons, fix, about=_letters(rename.name))
