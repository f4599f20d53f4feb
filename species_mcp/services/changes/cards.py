"""What the review page shows of one item or suggestion, and what is at stake in it for members."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict

from species_mcp.errors import counted
from species_mcp.services.catalogue.submissions import Breeding, submission_counts
from species_mcp.services.changes.facts import MERGED_INTO, NAME, SUBMISSIONS, Fact, ShownChange
from species_mcp.services.changes.runner import Done
from species_mcp.services.context import Editor
from species_mcp.store.tables import WORTH

_NAMES_ON_A_CARD = 3
_OTHER_NAMES = 12
_STAKES = {
    "base_points": "The points of {} change for future awards. Points already awarded stay.",
    "program_class": "Future submissions of {} count in another class.",
    "is_cares_species": "The CARES bonus of {} changes.",
}


class Side(TypedDict):
    """One of the two entries of a merge, as it was before."""

    group_id: int
    canonical_name: str
    species_type: str | None
    program_class: str
    base_points: Any
    is_cares_species: bool
    times_bred: int | None
    names: list[str]
    name_count: int


class Card(TypedDict):
    # An item's number, or a suggestion's key with its seal. A suggestion that has no fix has none.
    id: int | str | None
    kind: str
    names: list[str]
    reasons: list[str]
    changes: list[ShownChange]
    stakes: list[str]
    # The entry that stays, and the one that goes.
    pair: NotRequired[list[Side]]
    key: NotRequired[str]
    certainty: NotRequired[str]
    state: NotRequired[str]
    why_stale: NotRequired[str]


def pair_of(editor: Editor, done: Done) -> list[Side]:
    """For an item that has just merged two existing species and done nothing else, the survivor and the other."""
    merge = next((each for each in done.facts if each.field == MERGED_INTO), None)
    ids = [merge.other_group_id or 0, merge.group_id or 0] if merge else [0]
    if [each.get("operation") for each in done.item.requests] != ["merge"] or set(
        ids
    ) - editor.committed_entries.keys():
        return []
    moved = sum(bool(each["approved_on"]) for fact in done.facts for each in fact.submissions or ())
    sides = []
    for group_id, times_bred in zip(ids, (submission_counts(editor, ids[0]).approved - moved, moved), strict=True):
        entry, own = (
            editor.committed_entries[group_id],
            {each.field: each for each in done.facts if each.group_id == group_id},
        )
        others = [name for name in (*entry.common_names, *entry.scientific_names) if name != entry.name]
        side: Any = {"group_id": group_id, NAME: own[WORTH[0]].canonical_name, "species_type": entry.species_type}
        side |= {field: own[field].old for field in WORTH}
        sides.append(side | {"times_bred": times_bred, "names": others[:_OTHER_NAMES], "name_count": len(others)})
    return sides


def card_of(
    card_id: int | str | None,
    kind: str,
    reasons: list[str],
    facts: Sequence[Fact],
    pair: list[Side],
    bred: dict[int, Breeding],
) -> Card:
    names = [each["canonical_name"] for each in pair] or [each.canonical_name for each in facts if each.canonical_name]
    card = Card(
        id=card_id,
        kind=kind,
        names=list(dict.fromkeys(names))[:_NAMES_ON_A_CARD],
        reasons=reasons,
        changes=[each.shown() for each in facts],
        stakes=[*_stakes([] if pair else facts, bred), *row_notes(facts)],
    )
    return {**card, "pair": pair} if pair else card


def _stakes(facts: Sequence[Fact], bred: dict[int, Breeding]) -> Iterator[str]:
    gone = {each.group_id for each in facts if each.field == NAME and each.new is None}
    changed = [each for each in facts if each.group_id and each.group_id not in gone and each.old != each.new]
    if gone - {each.group_id for each in facts if each.field == MERGED_INTO}:
        yield "Members can no longer submit it."
    for field, text in _STAKES.items():
        if species := {each.group_id for each in changed if each.field == field}:
            yield text.format("this species" if len(species) == 1 else counted(len(species), "species"))
    at_stake = gone | {each.group_id for each in changed if each.field in (NAME, *WORTH)}
    if were_bred := [bred[each] for each in at_stake if each in bred]:
        is_one = len(at_stake) == 1
        yield (
            f"{counted(were_bred[0].breeder_count, 'member')} bred it."
            if is_one
            else f"Members have bred {len(were_bred):,} of them."
        )


def row_notes(facts: Sequence[Fact]) -> Iterator[str]:
    """Says what happens to submissions and to the portal's other rows."""
    counts = Counter[tuple[str, str]]()
    for table, verbs in (pair for each in facts for pair in (each.rows or {}).items()):
        counts.update({(table, verb): count for verb, count in verbs.items()})
    for (table, verb), count in counts.items():
        rows = counted(count, "submission") if table == SUBMISSIONS else f"{counted(count, 'row')} of {table}"
        yield f"{rows} {'left without a species' if verb == 'unlinked' else verb}."
