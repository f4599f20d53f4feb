"""The species in name order, and how many there are of each kind."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from species_mcp.index.catalogue_index import Part
from species_mcp.index.entries import Entry


def _place(entry: Entry) -> tuple[str, int]:
    return entry.name.lower(), entry.group_id


class NameOrder(Part):
    def build(self) -> None:
        self.sorted = sorted(sorted(self.entries.values()), key=lambda entry: entry.name.lower())

    def add(self, entry: Entry) -> None:
        insort(self.sorted, entry, key=_place)

    def remove(self, entry: Entry) -> None:
        del self.sorted[bisect_left(self.sorted, _place(entry), key=_place)]

    def cares_about(self, old: Entry, new: Entry) -> bool:
        return True

    def arrange(self, group_ids: Collection[int]) -> list[Entry]:
        if len(group_ids) * 8 < len(self.sorted):
            return sorted(map(self.entries.__getitem__, group_ids), key=_place)
        chosen = set(group_ids)
        return [entry for entry in self.sorted if entry[0] in chosen]


class Bucket(NamedTuple):
    species_type: str | None
    program_class: str
    has_points: bool
    is_cares_species: bool
    iucn_category: str | None


def _bucket(entry: Entry) -> Bucket:
    has_points = entry.base_points is not None
    return Bucket(entry.species_type, entry.program_class, has_points, entry.is_cares_species, entry.iucn_category)


class Tally(Part):
    def build(self) -> None:
        self.counts = Counter(map(_bucket, self.entries.values()))

    def add(self, entry: Entry) -> None:
        self.counts[_bucket(entry)] += 1

    def remove(self, entry: Entry) -> None:
        bucket = _bucket(entry)
        self.counts[bucket] -= 1
        if not self.counts[bucket]:
            del self.counts[bucket]

    def cares_about(self, old: Entry, new: Entry) -> bool:
        return _bucket(old) != _bucket(new)
