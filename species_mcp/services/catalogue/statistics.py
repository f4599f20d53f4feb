"""The catalogue in figures."""

import heapq
from collections import Counter
from typing import TypedDict

from species_mcp.index.name_order import Tally
from species_mcp.services.catalogue.lookup import SpeciesLabel, label
from species_mcp.services.catalogue.submissions import BreederCount, can_count, most_breeders
from species_mcp.services.context import Reader
from species_mcp.services.rules.classes import Classes
from species_mcp.store.tables import SPECIES_TYPES

_TOP = 10


class Statistics(TypedDict):
    total_species: int
    by_type: dict[str, int]
    by_class: dict[str, int]
    cares_species: int
    with_base_points: int
    without_base_points: int
    most_breeders: list[BreederCount] | None
    recently_added: list[SpeciesLabel]


def statistics(reader: Reader) -> Statistics:
    index, classes = reader.index, Classes(reader)
    counts = index.part(Tally).counts
    by_type, by_class = Counter(dict.fromkeys(SPECIES_TYPES, 0)), Counter[str]()
    for bucket, count in counts.items():
        by_type[bucket.species_type or "Unknown"] += count
        by_class[classes.spelling(bucket.species_type, bucket.program_class) or "Unknown"] += count
    with_points = sum(count for bucket, count in counts.items() if bucket.has_points)
    return {
        "total_species": len(index.entries),
        "by_type": dict(by_type),
        "by_class": dict(sorted(by_class.items())),
        "cares_species": sum(count for bucket, count in counts.items() if bucket.is_cares_species),
        "with_base_points": with_points,
        "without_base_points": len(index.entries) - with_points,
        "most_breeders": most_breeders(reader)[:_TOP] if can_count(reader) else None,
        # A species has no creation date, but ids only rise.
        "recently_added": [label(index.entries[group_id]) for group_id in heapq.nlargest(_TOP, list(index.entries))],
    }
