"""Finding the species that hold a name, however it is written."""

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.typed_names import TypedNames
from species_mcp.nomenclature.parser import parse


def holders_of(index: CatalogueIndex, letters: str) -> list[Entry]:
    """Lists, in id order, the species with a name that has exactly these letters, as written or as parsed."""
    ids = {*index.part(ExactNames).ids_with_letters(letters), *index.part(TypedNames).cleaned.get(letters)}
    return [index.entries[group_id] for group_id in sorted(ids)]


def same_name(index: CatalogueIndex, text: str) -> list[Entry]:
    """Lists the species whose canonical name is this one, however either is written."""
    name = parse(text)
    entries = dict.fromkeys(entry for letters in name.letters for entry in holders_of(index, letters))
    return [entry for entry in entries if (own := parse(entry.name)).key == name.key and own.hybrid == name.hybrid]
