"""One species, in full."""

from collections.abc import Collection
from typing import Any, NotRequired, TypedDict, cast

from species_mcp.services.catalogue import Catalogue
from species_mcp.services.insights import Insight, Standing, profile, standing
from species_mcp.services.name_rows import names_of
from species_mcp.services.red_list import assessment_url
from species_mcp.services.search import SpeciesSummary
from species_mcp.services.submissions import SubmissionSummary, submissions_of, usage_of
from species_mcp.store import layout
from species_mcp.store.tables import LINK_TABLES, NAME_KINDS, NameKind
from species_mcp.store.values import Row


class CommonNameItem(TypedDict):
    common_name_id: int
    common_name: str


class ScientificNameItem(TypedDict):
    scientific_name_id: int
    scientific_name: str


class SpeciesDetail(SpeciesSummary):
    iucn_redlist_category: str | None
    iucn_population_trend: str | None
    iucn_taxon_id: int | None
    iucn_last_synced_at: str | None
    iucn_redlist_url: NotRequired[str]
    external_references: list[str]
    image_links: list[str]
    common_names: list[CommonNameItem]
    scientific_names: list[ScientificNameItem]
    submission_count: int
    breeder_count: int
    submissions: NotRequired[list[SubmissionSummary]]
    research: NotRequired[Standing]
    insights: NotRequired[list[Insight]]


def name_items(catalogue: Catalogue, kind: NameKind, group_id: int) -> list[dict[str, Any]]:
    return [{kind.id: row[kind.id], kind.text: row[kind.text]} for row in names_of(catalogue, kind, group_id)]


def species_detail(catalogue: Catalogue, species: Row, include: Collection[str] = ()) -> SpeciesDetail:
    group_id = species["group_id"]
    usage = usage_of(catalogue, group_id)
    detail = layout.fields_of(catalogue.db.schema, species)
    detail |= {field: layout.links_of(catalogue.db, field, [species])[group_id] for field in LINK_TABLES}
    detail |= {f"{kind.text}s": name_items(catalogue, kind, group_id) for kind in NAME_KINDS}
    detail |= {"submission_count": usage.total, "breeder_count": len(usage.breeders)}
    if url := assessment_url(catalogue, species, detail["iucn_last_synced_at"]):
        detail["iucn_redlist_url"] = url
    if "submissions" in include:
        detail["submissions"] = submissions_of(catalogue, group_id)
    if "insights" in include:
        detail |= {"research": standing(catalogue, group_id), "insights": profile(catalogue, group_id)}
    return cast(SpeciesDetail, detail)
