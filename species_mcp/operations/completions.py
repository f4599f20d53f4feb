"""What a client may offer for a half-typed argument of a resource template."""

from collections.abc import Iterable

from species_mcp.nomenclature.text import fold
from species_mcp.services.catalogue.known_species import hobby_groups
from species_mcp.services.catalogue.name_edits import name_ids
from species_mcp.services.catalogue.search import Filters, select_species
from species_mcp.services.context import Reader
from species_mcp.services.rules.classes import Classes
from species_mcp.store.tables import IUCN_CATEGORIES, NAME_KINDS, SPECIES_TYPES


def completions(reader: Reader, argument: str, typed: str) -> list[str]:
    if argument == "group_id" and typed.strip() and not typed.isdecimal():
        # Nobody remembers ids, so part of a name completes to them too.
        return [str(entry.group_id) for entry in select_species(reader, Filters(query=typed))]
    if argument == "species":
        return [entry.name for entry in select_species(reader, Filters(query=typed))]
    start = fold(typed)
    return [text for text in map(str, _choices(reader, argument)) if text.lower().startswith(start)]


def _choices(reader: Reader, argument: str) -> Iterable[object]:
    if argument in ("type", "species_type"):
        return SPECIES_TYPES
    if argument in ("name", "taxon"):
        return [each["name"] for each in hobby_groups(reader)]
    if argument == "category":
        return IUCN_CATEGORIES
    if argument == "class":
        return Classes(reader).of(None)
    if argument == "group_id":
        return sorted(reader.index.entries)
    return [name_id for kind in NAME_KINDS if kind.id == argument for name_id in name_ids(reader, kind)]
