"""Which species have exactly this name."""

from species_mcp.index.catalogue_index import Part
from species_mcp.index.entries import Entry
from species_mcp.index.postings import Postings
from species_mcp.nomenclature.text import canonical_key, name_key, squash


class ExactNames(Part):
    def build(self) -> None:
        # Keyed by 64-bit hashes, which take half the memory of the names.
        self._postings: Postings[int] = Postings()
        super().build()

    def add(self, entry: Entry) -> None:
        self._postings.add(_keys(entry), entry.group_id)

    def remove(self, entry: Entry) -> None:
        self._postings.remove(_keys(entry), entry.group_id)

    def canonical(self, name: str) -> list[Entry]:
        """The species with this canonical name. There are several only where another program allowed it."""
        key = canonical_key(name)
        return [entry for entry in self.with_letters(squash(name)) if canonical_key(entry.name) == key]

    def any_name(self, name: str) -> list[Entry]:
        key = name_key(name)
        return [entry for entry in self.with_letters(squash(name)) if key in map(name_key, entry.all_names)]

    def ids_with_letters(self, letters: str) -> tuple[int, ...]:
        return self._postings.get(hash(letters))

    def with_letters(self, letters: str) -> list[Entry]:
        """The species with a name that `squash` turns into these letters."""
        return [self.entries[group_id] for group_id in sorted(self._postings.get(hash(letters)))]


def _keys(entry: Entry) -> set[int]:
    return {hash(squash(name)) for name in entry.all_names}
