"""Faults that the tables' own keys allow, but that an undo must not cause.

A change records the faults that were there before it. Undoing it may bring those back, and no others.
"""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.exact_names import ExactNames
from species_mcp.nomenclature.text import name_key
from species_mcp.store.tables import COMMON_NAMES, SCIENTIFIC_NAMES, SPECIES

# Maps a stable key for each flaw to the row that has it.
Flaws = dict[str, dict[str, Any]]


def unsettled_flaw(group_id: int) -> str:
    return json.dumps(["unsettled", group_id])


def same_name_flaw(*group_ids: int) -> str:
    return json.dumps(["clash", *sorted(group_ids)])


def flaws_in_names(index: CatalogueIndex, group_ids: Iterable[int]) -> Flaws:
    """Finds names that differ only in case or spacing, and canonical names missing from the scientific ones."""
    flaws: Flaws = {}
    for entry in filter(None, map(index.entries.get, group_ids)):
        for other in index.part(ExactNames).canonical(entry.name):
            if other is not entry:
                flaws[same_name_flaw(entry.group_id, other.group_id)] = _row(
                    SPECIES.name, other.group_id, f"now has the name {other.name!r}, which undo would double"
                )
        for table, names in ((COMMON_NAMES, entry.common_names), (SCIENTIFIC_NAMES, entry.scientific_names)):
            for key, count in Counter(map(name_key, names)).items() if len(names) > 1 else ():
                if count > 1:
                    flaw = json.dumps(["clash", table.name, entry.group_id, key])
                    flaws[flaw] = _row(table.name, entry.group_id, f"now has the name {key!r}, which undo would double")
        if entry.name not in entry.scientific_names and name_key(entry.name) not in map(
            name_key, entry.scientific_names
        ):
            issue = f"has been renamed since, and would be {entry.name} without having that name"
            flaws[json.dumps(["unlisted", entry.group_id])] = _row(SPECIES.name, entry.group_id, issue)
    return flaws


def _row(table: str, group_id: int, issue: str) -> dict[str, Any]:
    return {"table": table, "key": {"group_id": group_id}, "issue": issue}
