"""Which entries of the catalogue earn one credit between them: a species under two names, or with its varieties."""

from collections import defaultdict
from collections.abc import Collection

from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import key_of, parse, shares_epithet
from species_mcp.nomenclature.spelling import root
from species_mcp.services.context import Reader
from species_mcp.services.rules.varieties import parent_of, species_name_in
from species_mcp.taxonomy.taxa import kingdom_of


class CreditKeys:
    """Gives each entry a key for each value of a programme's `credit_per`. Equal keys are one credit."""

    def __init__(self, reader: Reader, entries: Collection[Entry]) -> None:
        index, self._authority = reader.index, reader.authority
        self._below: dict[int, tuple[str, str]] = {}
        species: dict[int, str] = {}
        for entry in entries:
            species[entry.group_id] = entry.name
            if binomial := species_name_in(entry.name):
                parent = parent_of(index, entry.name)
                species[entry.group_id] = parent.name if parent else binomial
                self._below[entry.group_id] = _below_the_species(entry.name)
        # Placing a name is slow, and only matters if another name has its epithet.
        namesakes = defaultdict(set)
        for name in species.values():
            namesakes[_epithet_root(name)].add(name)
        self._species = {
            each.group_id: f"{kingdom_of(each.species_type)} "
            + (self._accepted(name, each) if len(namesakes[_epithet_root(name)]) > 1 else key_of(name))
            for each, name in zip(entries, species.values(), strict=True)
        }

    def per(self, credit_per: str) -> dict[int, str]:
        """Maps each entry's id to its key."""
        if credit_per == "species":
            return self._species
        part = credit_per == "variety"
        return self._species | {
            each: f"{self._species[each]} {below[part]}".rstrip() for each, below in self._below.items()
        }

    def _accepted(self, name: str, entry: Entry) -> str:
        """Returns the key of a species' accepted name.

        A synonym with another epithet keeps its own. The club lists it apart, and only a merge should end that.
        """
        found = None if parse(name).is_doubtful else self._authority.place(name, entry.species_type)
        is_same = found and found.is_renaming and found.taxon.is_species_or_below
        return found.taxon.key if found and is_same and shares_epithet(name, found.taxon.name) else key_of(name)


def _epithet_root(name: str) -> str:
    return root(name.split()[-1].lower())


def _below_the_species(text: str) -> tuple[str, str]:
    """Returns a name's subspecies, and all its words after the epithet. A repeated epithet counts as neither."""
    name = parse(text)
    words = name.rest[1:] if name.infraspecific[:1] == (name.epithet_word,) else name.rest
    subspecies = words[0] if name.has_subspecies and words == name.rest else ""
    return subspecies, " ".join((*words, *sorted(name.codes)))
