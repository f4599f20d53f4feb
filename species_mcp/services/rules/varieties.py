"""A variety, a cultivar or a locality, and the species that it belongs to."""

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.latin_names import LatinNames
from species_mcp.nomenclature.parser import key_of, parse, plain_binomial


def species_name_in(name: str) -> str | None:
    """Returns the binomial that a variety's name starts with. A hybrid or a "cf." is no variety, and gives None."""
    if plain_binomial(name):
        return None
    parsed = parse(name)
    is_variety = parsed.epithet and (parsed.rest or parsed.codes) and not parsed.is_doubtful
    return f"{parsed.genus} {parsed.epithet}" if is_variety else None


def parent_of(index: CatalogueIndex, name: str) -> Entry | None:
    """Finds the entry of a variety's species: the one with that canonical name, or the only one that once had it."""
    if (species := species_name_in(name)) is None:
        return None
    key = key_of(species)
    holders = [
        each for each in index.part(ExactNames).with_letters(key.replace(" ", "")) if not species_name_in(each.name)
    ]
    former = [each for each in holders if key in map(key_of, each.scientific_names)]
    return next((each for each in holders if key_of(each.name) == key), former[0] if len(former) == 1 else None)


def varieties_of(index: CatalogueIndex, name: str) -> list[Entry]:
    """Finds the entries whose names extend this binomial."""
    words = plain_binomial(name)
    ids = {each.group_id for each in index.part(LatinNames).near_epithet(*words, edits=0)} if words else ()
    entries = map(index.entries.__getitem__, sorted(ids))
    return [each for each in entries if key_of(species_name_in(each.name) or "") == key_of(name)]
