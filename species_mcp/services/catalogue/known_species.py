"""The species that the taxonomy knows, whether or not the club lists them."""

from collections.abc import Iterator
from typing import Any, NamedTuple, NotRequired, TypedDict

from species_mcp.errors import NotFound, quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import key_of
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.preferred_names import preferred_names
from species_mcp.services.catalogue.submissions import breedings, can_count
from species_mcp.services.catalogue.taxon_filter import in_taxon, selection_of, taxa_like
from species_mcp.services.context import Reader
from species_mcp.services.results import Page, Window
from species_mcp.services.rules.rulings import CARES, CLASS, POINTS, Rules
from species_mcp.store.ownership import ownership
from species_mcp.taxonomy.groups import Group
from species_mcp.taxonomy.taxa import LABEL, Taxon


class KnownSpecies(TypedDict):
    accepted_name: str
    preferred_common_name: str | None
    # None if the club does not list it. It then has what the rules would give it.
    group_id: int | None
    # The club's name for it, where that is another.
    canonical_name: NotRequired[str]
    program_class: str | None
    base_points: int | None
    is_cares_species: bool
    breeder_count: int | None


class GroupSummary(TypedDict):
    name: str
    other_names: list[str]
    species_count: int


class TaxonDetail(TypedDict):
    accepted_name: str
    rank: str
    # The narrowest first.
    lineage: list[str]
    groups: list[str]
    former_names: list[str]
    common_names: list[str]
    source: str
    group_id: int | None


class Wanted(NamedTuple):
    """The filters of `explore`. None lets every species through."""

    listed: bool | None
    is_cares_species: bool | None
    in_hobby: bool | None
    bred: bool | None


class _Found(NamedTuple):
    name: str
    taxon: Taxon | None
    entry: Entry | None


def explore(reader: Reader, name: str, wanted: Wanted, window: Window) -> Page[KnownSpecies]:
    reader.db.expect_slow_work()
    if wanted.bred is not None:
        ownership(reader.db).require_known()
    rules, bred, is_counted = Rules(reader), breedings(reader), can_count(reader)
    members = list(_members(reader, name))
    # A species with two entries has been bred if either has.
    bred_names = {each.name for each in members if each.entry and each.entry.group_id in bred}
    if wanted.is_cares_species and not any(rule.is_cares_species for rule in rules.stored):
        reader.warn("Only listed species can be CARES yet. help on import shows how to load the CARES list.")

    def values(found: _Found) -> dict[str, Any]:
        if found.entry:
            return {field: getattr(found.entry, field) for field in (CLASS, POINTS, CARES)}
        _, rulings = rules.for_new(found.name, found.taxon.species_type if found.taxon else None)
        return {CLASS: None, POINTS: None, CARES: False} | {field: each.value for field, each in rulings.items()}

    def is_wanted(found: _Found) -> bool:
        is_cares = wanted.is_cares_species is not None and values(found)[CARES]
        in_hobby = found.taxon.in_hobby if found.taxon else True
        facts = found.entry is not None, is_cares, in_hobby, found.name in bred_names
        return all(asked in (None, fact) for asked, fact in zip(wanted, facts, strict=True))

    def show(found: _Found) -> KnownSpecies:
        entry, given = found.entry, values(found)
        breeders = bred[entry.group_id].breeder_count if entry and entry.group_id in bred else 0
        usual_name = found.taxon.usual_name if found.taxon else None
        row = KnownSpecies(
            accepted_name=found.name,
            preferred_common_name=preferred_names(reader, [entry])[entry.group_id] if entry else usual_name,
            group_id=entry and entry.group_id,
            program_class=given[CLASS],
            base_points=given[POINTS],
            is_cares_species=given[CARES],
            breeder_count=breeders if is_counted else None,
        )
        return {**row, "canonical_name": entry.name} if entry and entry.name != found.name else row

    return window.cut(sorted(filter(is_wanted, members), key=lambda each: each.name), show)


def _members(reader: Reader, name: str) -> Iterator[_Found]:
    """Yields the club's entries in a taxon, and then the taxonomy's species that have none."""
    authority, groups, listed = reader.authority, reader.authority.taxonomy.groups, set()
    for entry in in_taxon(reader, reader.index.entries.values(), name):
        own = authority.place_entry(entry)
        taxon = own.taxon if own and own.is_sure and own.taxon.is_species_or_below else None
        is_the_taxon = own is not None and taxon is not None and not own.is_narrower
        listed.add(taxon if is_the_taxon else None)
        yield _Found(taxon.name if taxon and is_the_taxon else entry.name, taxon, entry)
    keys, genera = selection_of(reader, name)
    for taxon in (each for genus in genera for each in groups.species_in(genus) if each not in listed):
        if not keys.isdisjoint(groups.keys_above(taxon)):
            yield _Found(taxon.name, taxon, None)


def hobby_groups(reader: Reader) -> list[GroupSummary]:
    groups = (each for each in reader.authority.taxonomy.groups.by_name.values() if each.kind == "hobby")
    return [
        GroupSummary(name=each.name, other_names=list(each.other_names), species_count=each.species_count)
        for each in sorted(groups, key=lambda each: each.name.lower())
    ]


def taxon_detail(reader: Reader, text: str) -> TaxonDetail:
    """Describes the taxon that any of its names means. A species that the club lists goes before a group."""
    authority, resolution = reader.authority, reader.resolver.resolve(text)
    entry, group = resolution.entry, authority.taxonomy.groups.named(text)
    found = (entry and authority.place_entry(entry)) or authority.identify(text)
    is_a_species = found and found.is_sure and found.taxon.is_species_or_below
    if group and group.kind == "hobby" and (name_key(text) == name_key(group.name) or not is_a_species):
        return _group_detail(group)
    if not (found and found.is_sure):
        guesses = [*(each.name for each in (found.taxa if found else ())), *taxa_like(reader, text)][:5]
        advice = f" Did you mean {' or '.join(guesses[:2])}?" if guesses else ""
        raise NotFound(f"{quoted(text)} is not surely the name of one taxon or group.{advice}", guesses)
    taxon, own = found.taxon, (entry.name, *entry.scientific_names) if entry else ()
    former = {key_of(name): name for name in (*map(str.capitalize, authority.former_keys(taxon)), *own)}
    common = [*authority.taxonomy.file.common_names(taxon), *(entry.common_names if entry else ())]
    return TaxonDetail(
        accepted_name=taxon.name,
        rank=taxon.rank,
        lineage=[each.name for each in taxon.lineage[1:]],
        groups=[
            each.name
            for each in sorted(authority.taxonomy.groups.of(taxon), key=lambda each: each.species_count)
            if each.kind == "hobby"
        ],
        former_names=sorted(name for key, name in former.items() if key != key_of(taxon.name)),
        common_names=list({name_key(name): name for name in common}.values()),
        source=found.source,
        group_id=entry and entry.group_id,
    )


def _group_detail(group: Group) -> TaxonDetail:
    return TaxonDetail(
        accepted_name=group.name,
        rank="hobby group",
        lineage=[],
        groups=[],
        former_names=[],
        common_names=list(group.other_names),
        source=LABEL,
        group_id=None,
    )
