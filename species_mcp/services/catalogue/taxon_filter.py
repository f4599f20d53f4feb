"""Narrowing the catalogue to a genus or a higher taxon."""

from species_mcp.errors import NotFound, quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import fold, nearest
from species_mcp.services.context import Reader

_GROUP_RANKS = ("tribe", "subfamily", "family", "order", "class", "phylum")


def taxa_like(reader: Reader, name: str) -> list[str]:
    genus = nearest(name, {entry.genus for entry in reader.index.entries.values()})
    return list(dict.fromkeys([*reader.authority.taxonomy.groups_like(name), *filter(None, [genus])]))


def in_taxon(reader: Reader, entries: list[Entry], name: str) -> list[Entry]:
    """Keeps the entries that belong to the named genus or higher taxon. A genus counts as the catalogue spells it."""
    wanted, authority = fold(name), reader.authority
    known = authority.named(name)
    if groups := {each for each in known if each.rank in _GROUP_RANKS}:
        reader.db.expect_slow_work()
        authority.checklists.prefetch(entry.name for entry in entries)
        return [each for each in entries if not groups.isdisjoint(authority.lineage_of(each.name, each.species_type))]
    genera = {entry.genus for entry in reader.index.entries.values()}
    spellings = {genus for genus in genera if fold(genus) == wanted}
    if not spellings and not any(each.rank == "genus" for each in known):
        guesses = taxa_like(reader, name)
        message = f"{quoted(name)} is no genus, tribe, subfamily, family or order that is known here."
        raise NotFound(message + (f" Did you mean {guesses[0]}?" if guesses else ""), guesses)
    return [entry for entry in entries if entry.genus in spellings]
