"""Names that must be unique but are equal apart from case or spacing, which the tables' own keys allow."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.exact_names import ExactNames
from species_mcp.nomenclature.text import name_key
from species_mcp.store.tables import COMMON_NAMES, SCIENTIFIC_NAMES, SPECIES


def clashes_among(index: CatalogueIndex, group_ids: Iterable[int]) -> dict[str, dict[str, Any]]:
    """Each clash that involves these species: a stable name for it, and the row to point a caller at."""
    clashes: dict[str, dict[str, Any]] = {}
    for entry in filter(None, map(index.entries.get, group_ids)):
        for other in index.part(ExactNames).canonical(entry.name):
            if other.group_id != entry.group_id:
                flaw = json.dumps(["clash", *sorted([entry.group_id, other.group_id])])
                clashes[flaw] = _row(SPECIES.name, other.group_id, other.name)
        for table, names in ((COMMON_NAMES, entry.common_names), (SCIENTIFIC_NAMES, entry.scientific_names)):
            for key, count in Counter(map(name_key, names)).items() if len(names) > 1 else ():
                if count > 1:
                    clashes[json.dumps(["clash", table.name, entry.group_id, key])] = _row(
                        table.name, entry.group_id, key
                    )
    return clashes


def _row(table: str, group_id: int, name: str) -> dict[str, Any]:
    return {
        "table": table,
        "key": {"group_id": group_id},
        "issue": f"now has the name {name!r}, which undo would double",
    }
