"""One species, in full."""

from typing import Any, NotRequired, TypedDict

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
from species_mcp.store.tables import COMMON, LINK_TABLES, SCIENTIFIC, Species
from species_mcp.store.values import is_set


class CommonNameItem(TypedDict):
    common_name_id: int
    common_name: str


class ScientificNameItem(TypedDict):
    scientific_name_id: int
    scientific_name: str


class Image(TypedDict):
    """An image's URL and credits. Only a portal's database has a place for the credits."""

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
    # The counts are left out if the layout of the submissions is unknown.
    submission_count: NotRequired[int]
    breeder_count: NotRequired[int]


def species_detail(reader: Reader, species: Species) -> SpeciesDetail:
    group_id, name, species_type = species.group_id, species.name, species.species_type
    group = reader.authority.group_of(name, species_type)
    links = {field: layout.links_of(reader.db, field, [species])[group_id] for field in LINK_TABLES}
    common, scientific = (names_of(reader, kind, group_id) for kind in (COMMON, SCIENTIFIC))
    chosen = chosen_names(reader, [group_id]).get(group_id)
    detail: SpeciesDetail = {
        "group_id": group_id,
        "canonical_genus": species.canonical_genus,
        "canonical_species_name": species.canonical_species_name,
        "species_type": species_type,
        "program_class": species.program_class,
        "base_points": species.base_points,
        "is_cares_species": is_set(species.is_cares_species),
        "iucn_redlist_category": species.iucn_redlist_category,
        "iucn_population_trend": species.iucn_population_trend,
        "iucn_taxon_id": species.iucn_taxon_id,
        "iucn_last_synced_at": species.iucn_last_synced_at,
        "family": group.name_at("family") if group else None,
        "order": group.name_at("order") if group else None,
        "external_references": links["external_references"],
        "image_links": links["image_links"],
        "images": _images(reader, species, links["image_links"]),
        "common_names": [{"common_name_id": each.name_id, "common_name": each.text} for each in common],
        "scientific_names": [{"scientific_name_id": each.name_id, "scientific_name": each.text} for each in scientific],
        "preferred_common_name": chosen or usual_name(reader, name, species_type, [each.text for each in common]),
    }
    if accepted := reader.authority.accepted_name(name, species_type):
        detail["accepted_name"] = accepted
    if species_name_in(name) and (parent := parent_of(reader.index, name)):
        detail["parent_group_id"] = parent.group_id
    if merged := merged_into(reader, group_id):
        detail["merged_from"] = merged
    if rulings := Rules(reader).of_the_club(name, species_type, species.program_class):
        detail["rules"] = {field: {"value": each.value, "from": each.source} for field, each in rulings.items()}
    if can_count(reader):
        counts = submission_counts(reader, group_id)
        detail["submission_count"], detail["breeder_count"] = counts.total, len(counts.breeders)
    cited = citation(reader, species)
    if url := cited.get("iucn_redlist_url"):
        detail["iucn_redlist_url"] = url
    if version := cited.get("iucn_redlist_version"):
        detail["iucn_redlist_version"] = version
    return detail


def _images(reader: Reader, species: Species, urls: list[str]) -> list[Image]:
    credits = layout.image_credits(reader.db, species) if urls else {}
    return [
        Image(url=url, title=row.get("title"), attribution=row.get("attribution"), license=row.get("license"))
        for url in urls
        for row in [credits.get(url, {})]
    ]
