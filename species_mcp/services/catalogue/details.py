"""One species, in full."""

from typing import Any, NotRequired, TypedDict, cast

from species_mcp.services.catalogue.lookup import SpeciesLabel, merged_into
from species_mcp.services.catalogue.name_rows import names_of
from species_mcp.services.catalogue.preferred_names import chosen_names, usual_name
from species_mcp.services.catalogue.search import SpeciesSummary
from species_mcp.services.catalogue.submissions import can_count, submission_counts
from species_mcp.services.context import Reader
from species_mcp.services.rules.rulings import Rules
from species_mcp.services.rules.varieties import parent_of, species_name_in
from species_mcp.services.sources.assessments import citation
from species_mcp.store import layout
from species_mcp.store.tables import LINK_TABLES, NAME_KINDS, Species


class CommonNameItem(TypedDict):
    common_name_id: int
    common_name: str


class ScientificNameItem(TypedDict):
    scientific_name_id: int
    scientific_name: str


class Image(TypedDict):
    """Only a portal's database has a place for the credits."""

    url: str
    title: str | None
    attribution: str | None
    license: str | None


class SpeciesDetail(SpeciesSummary):
    family: str | None
    order: str | None
    accepted_name: NotRequired[str]
    preferred_common_name: str | None
    parent_group_id: NotRequired[int]
    # The species that were merged into it, which `unmerge` can bring back.
    merged_from: NotRequired[list[SpeciesLabel]]
    # For each field that one of the club's rules gives: the value, and whom that rule is for.
    rules: NotRequired[dict[str, dict[str, Any]]]
    iucn_redlist_category: str | None
    iucn_population_trend: str | None
    iucn_taxon_id: int | None
    iucn_last_synced_at: str | None
    iucn_redlist_url: NotRequired[str]
    iucn_redlist_version: NotRequired[str]
    external_references: list[str]
    image_links: list[str]
    images: list[Image]
    common_names: list[CommonNameItem]
    scientific_names: list[ScientificNameItem]
    submission_count: int
    breeder_count: int


def species_detail(reader: Reader, species: Species) -> SpeciesDetail:
    group_id, counts = species.group_id, submission_counts(reader, species.group_id)
    detail = species.plain_fields()
    group = reader.authority.group_of(species.name, species.species_type)
    detail |= {rank: group.name_at(rank) if group else None for rank in ("family", "order")}
    if accepted := reader.authority.accepted_name(species.name, species.species_type):
        detail["accepted_name"] = accepted
    detail |= {field: layout.links_of(reader.db, field, [species])[group_id] for field in LINK_TABLES}
    credits = layout.image_credits(reader.db, species) if detail["image_links"] else {}
    detail["images"] = [
        {"url": url} | {name: credits.get(url, {}).get(name) for name in ("title", "attribution", "license")}
        for url in detail["image_links"]
    ]
    detail |= {f"{kind.text}s": [name.shown() for name in names_of(reader, kind, group_id)] for kind in NAME_KINDS}
    common_names = [each["common_name"] for each in detail["common_names"]]
    chosen = chosen_names(reader, [group_id]).get(group_id)
    detail["preferred_common_name"] = chosen or usual_name(reader, species.name, species.species_type, common_names)
    if species_name_in(species.name) and (parent := parent_of(reader.index, species.name)):
        detail["parent_group_id"] = parent.group_id
    if merged := merged_into(reader, group_id):
        detail["merged_from"] = merged
    if rulings := Rules(reader).of_the_club(species.name, species.species_type, species.program_class):
        detail["rules"] = {field: {"value": each.value, "from": each.source} for field, each in rulings.items()}
    if can_count(reader):
        detail |= {"submission_count": counts.total, "breeder_count": len(counts.breeders)}
    return cast(SpeciesDetail, detail | citation(reader, species))
