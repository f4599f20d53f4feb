"""What the review page shows of one item or suggestion, and what is at stake in it for members."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict

from species_mcp.errors import counted
from species_mcp.index.entries import Entry
from species_mcp.services.catalogue.submissions import Breeding, can_count, submission_counts
from species_mcp.services.context import Reader
from species_mcp.services.curation.setting_changes import ShownChange
from species_mcp.store.tables import SUBMISSIONS

_OTHER_NAMES = 12
_STAKES = {
    "base_points": "The points of {} change for future awards. Points already awarded stay.",
    "program_class": "Future submissions of {} count in another class.",
    "is_cares_species": "The CARES bonus of {} changes.",
}


class Side(TypedDict):
    """One of the two entries of a merge."""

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


def side_of(reader: Reader, entry: Entry) -> Side:
    others = [name for name in (*entry.common_names, *entry.scientific_names) if name != entry.name]
    return Side(
        group_id=entry.group_id,
        canonical_name=entry.name,
        species_type=entry.species_type,
        program_class=entry.program_class,
        base_points=entry.base_points,
        is_cares_species=entry.is_cares_species,
        times_bred=submission_counts(reader, entry.group_id).approved if can_count(reader) else None,
        names=others[:_OTHER_NAMES],
        name_count=len(others),
    )


def stakes_of(changes: Sequence[ShownChange], bred: dict[int, Breeding], *, is_merge: bool) -> Iterator[str]:
    """A merge shows its two entries, and either may stay, so only its rows are spoken of."""
    gone = {each["group_id"] for each in changes if each["field"] == "canonical_name" and each["new"] is None}
    existing = [] if is_merge else [each for each in changes if each["group_id"] and each["group_id"] not in gone]
    at_stake = set() if is_merge else set(gone)
    if at_stake:
        yield "Members can no longer submit it."
    for field, text in _STAKES.items():
        if species := {each["group_id"] for each in existing if each["field"] == field}:
            at_stake |= species
            yield text.format("this species" if len(species) == 1 else counted(len(species), "species"))
    at_stake |= {each["group_id"] for each in existing if each["field"] == "canonical_name"}
    if were_bred := [bred[each] for each in at_stake if each in bred]:
        yield (
            f"{counted(were_bred[0].breeder_count, 'member')} bred it."
            if len(at_stake) == 1
            else f"Members have bred {len(were_bred):,} of them."
        )
    yield from row_notes(changes)


def row_notes(changes: Sequence[ShownChange]) -> Iterator[str]:
    """Says what happens to submissions and to the portal's other rows."""
    counts = Counter[tuple[str, str]]()
    for table, verbs in (pair for each in changes for pair in each.get("rows", {}).items()):
        counts.update({(table, verb): count for verb, count in verbs.items()})
    for (table, verb), count in counts.items():
        rows = counted(count, "submission") if table == SUBMISSIONS.name else f"{counted(count, 'row')} of {table}"
        yield f"{rows} {'left without a species' if verb == 'unlinked' else verb}."
