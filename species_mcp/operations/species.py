"""The operations of manage_species that read and write single species."""

from typing import Annotated, ClassVar, NotRequired, TypedDict

from species_mcp.calls import kinds
from species_mcp.calls.arguments import CatalogueWrite, Groups, InTaxon, MaybeSpecies, OneSpecies, Paged, about, rare
from species_mcp.calls.kinds import (
    ClassName,
    Epithet,
    Flag,
    Genus,
    Ids,
    IucnCategory,
    IucnTrend,
    Moment,
    Name,
    Names,
    Points,
    SpeciesName,
    SpeciesType,
    Text,
    Urls,
)
from species_mcp.calls.operation import operation
from species_mcp.errors import Invalid
from species_mcp.nomenclature.form import split_scientific_name
from species_mcp.services.catalogue import search as searching
from species_mcp.services.catalogue import species_edits as editing
from species_mcp.services.catalogue.details import SpeciesDetail, species_detail
from species_mcp.services.catalogue.lookup import species_by_ids
from species_mcp.services.catalogue.submissions import SubmissionSummary, can_count, submissions_of
from species_mcp.services.context import Editor, Reader
from species_mcp.services.research.insights import InsightFields, Standing, profile, standing
from species_mcp.services.results import Result, Window
from species_mcp.store.tables import LINK_TABLES, Species

_UPDATABLE = (
    *("base_points", "is_cares_species", "species_type", "program_class"),
    *("iucn_redlist_category", "iucn_population_trend"),
)
_CLEARABLE = (
    *("base_points", *LINK_TABLES),
    *("iucn_redlist_category", "iucn_population_trend", "iucn_taxon_id", "iucn_last_synced_at"),
)
_ADDED_LINKS = tuple(f"add_{field}" for field in LINK_TABLES)
_NAME_ARGUMENTS = ("canonical_genus", "canonical_species_name", "new_canonical_genus", "new_canonical_species_name")


class Filtered(InTaxon):
    query: Text | None = about("Part of any canonical, scientific or common name")
    genus: Name | None = None
    species_type: SpeciesType | None = None
    program_class: ClassName | None = about("See species://classes")
    has_base_points: Flag | None = None
    is_cares_species: Flag | None = None
    iucn_category: IucnCategory | None = None
    base_points: Points | None = None
    bred: Flag | None = about("Has an approved submission")
    bred_since: Moment | None = about("A date")
    first_bred_since: Moment | None = None

    @property
    def filters(self) -> searching.Filters:
        return searching.Filters(**{name: getattr(self, name) for name in Filtered.model_fields})


class SomeSpecies(MaybeSpecies):
    at_least_one: ClassVar[Groups] = (("group_id", "group_ids", "species"),)
    at_most_one: ClassVar[Groups] = (("group_id", "group_ids"), ("species", "group_ids"))

    group_ids: Ids | None = None

    def find_all(self, reader: Reader) -> list[Species]:
        return species_by_ids(reader, self.group_ids) if self.group_ids else [self.find(reader)]


class Search(Filtered, Paged):
    sort_by: Annotated[str, kinds.choice(searching.SORT_ORDERS)] = "name"
    count_only: Flag = False


@operation("search", "list species", {"query": "cory", "limit": 3}, aliases=["search_species"])
def search(reader: Reader, arguments: Search) -> searching.SearchResult:
    """The filters narrow each other. `query` ignores case, accents and spacing, and has no wildcards. As a class,
    `Cichlids` covers both `Cichlids - …` classes. `points` and `breeders` sort highest first. `bred_since` and
    `first_bred_since` go by the day of approval."""
    window = Window(limit=0) if arguments.count_only else arguments.window
    return searching.search(reader, arguments.filters, arguments.sort_by, window)


class Get(OneSpecies):
    include: Annotated[list[str], kinds.list_of(kinds.choice(["submissions", "insights"]), 10)] | None = None


class Extras(TypedDict):
    submissions: NotRequired[list[SubmissionSummary]]
    research: NotRequired[Standing]
    insights: NotRequired[list[InsightFields]]


class SpeciesWithExtras(SpeciesDetail, Extras):
    """A species in full, with whatever `include` asked for."""


class Got(Result):
    species: SpeciesWithExtras


@operation("get", "one species in full", {"species": "Neon Tetra"}, aliases=["get_species_detail"])
def get(reader: Reader, arguments: Get) -> Got:
    """`submission_count` counts approved and pending submissions, `breeder_count` the members with an approved one."""
    detail, extras = species_detail(reader, arguments.find(reader)), Extras()
    group_id, include = detail["group_id"], arguments.include or ()
    if "submissions" in include and can_count(reader):
        extras["submissions"] = submissions_of(reader, group_id)
    if "insights" in include:
        extras["research"], extras["insights"] = standing(reader, group_id), profile(reader, group_id)
    return {"species": {**detail, **extras}}


class Create(CatalogueWrite):
    at_least_one: ClassVar[Groups] = tuple((part, "scientific_name") for part in _NAME_ARGUMENTS[:2])
    at_most_one: ClassVar[Groups] = at_least_one

    scientific_name: SpeciesName | None = about("Genus and epithet in one")
    canonical_genus: Genus | None = None
    canonical_species_name: Epithet | None = about("The epithet: panda, sp. L144, barteri var. nana")
    species_type: SpeciesType | None = None
    program_class: ClassName | None = None
    base_points: Points | None = about("Usually 5, 10, 15 or 20")
    is_cares_species: Flag | None = None
    external_references: Urls | None = about("URLs; replaces the list")
    image_links: Urls | None = about("URLs; replaces the list")
    common_names: Names | None = None


@operation(
    "create",
    "add a species",
    {"scientific_name": "Betta albimarginata", "base_points": 15, "common_names": ["Strawberry Betta"]},
    aliases=["create_species_group"],
    needs_known_class=True,
)
def create(editor: Editor, arguments: Create) -> editing.Created:
    """The canonical name is stored as a scientific name too. A genus gets its capital and a one-word epithet is put in
    lower case. The type and the class are needed only where neither the taxonomy nor a rule gives them, and the
    rules give points too. Warns if another name is accepted, and
    if the name is a synonym of another species or very like one."""
    fields = arguments.given(*_NAME_ARGUMENTS[:2], "species_type", "program_class", "base_points", "is_cares_species")
    if arguments.scientific_name:
        fields |= zip(_NAME_ARGUMENTS, split_scientific_name(arguments.scientific_name), strict=False)
    links = {field: list(dict.fromkeys(urls)) for field, urls in arguments.given(*LINK_TABLES).items()}
    return editing.create_species(editor, Species(**fields), links, arguments.common_names or ())


class Update(SomeSpecies, InTaxon, CatalogueWrite):
    at_least_one: ClassVar[Groups] = (
        (*SomeSpecies.at_least_one[0], "taxon"),
        (*_UPDATABLE, *LINK_TABLES, *_ADDED_LINKS, "clear"),
    )

    base_points: Points | None = None
    is_cares_species: Flag | None = None
    species_type: SpeciesType | None = None
    program_class: ClassName | None = None
    external_references: Urls | None = None
    image_links: Urls | None = None
    add_external_references: Urls | None = None
    add_image_links: Urls | None = None
    iucn_redlist_category: IucnCategory | None = None
    iucn_population_trend: IucnTrend | None = rare("sync fills it")
    clear: Annotated[list[str], kinds.list_of(kinds.choice(_CLEARABLE), 20)] | None = about("Fields to empty")


@operation(
    "update",
    "change fields other than the name",
    {"species": "Neon Tetra", "base_points": 20, "add_external_references": ["https://example.org/neon"]},
    aliases=["update_species_group"],
    bulk=lambda arguments: arguments.taxon is not None,
    needs_known_class=True,
    redirects=dict.fromkeys(_NAME_ARGUMENTS, "curate_taxonomy rename changes the canonical name"),
)
def update(editor: Editor, arguments: Update) -> editing.Updated:
    """A URL list replaces the old one, and a URL that stays keeps its attribution. An empty list changes nothing; only
    `clear` empties a field. The result lists and counts what really changed."""
    fields, links = arguments.given(*_UPDATABLE), arguments.given(*LINK_TABLES)
    for field in dict.fromkeys(arguments.clear or ()):
        if field in fields or field in links:
            raise Invalid.field("clear", f"{field} is also given a value", "only one of the two")
        (links if field in LINK_TABLES else fields)[field] = [] if field in LINK_TABLES else None
    added = {field.removeprefix("add_"): urls for field, urls in arguments.given(*_ADDED_LINKS).items()}
    species = arguments.find_all(editor) if arguments.given(*SomeSpecies.model_fields) else None
    if arguments.taxon:
        ids = [entry.group_id for entry in searching.select_species(editor, searching.Filters(taxon=arguments.taxon))]
        species = species_by_ids(editor, ids) if species is None else [each for each in species if each.group_id in ids]
    return editing.update_species(editor, species or [], fields, links, added)


class Delete(OneSpecies, CatalogueWrite):
    force: Flag = about("After a refusal that asks for it", False)


@operation("delete", "remove a species and its names", {"species": "Danio rerio"}, aliases=["delete_species_group"])
def delete(editor: Editor, arguments: Delete) -> editing.Deleted:
    """`species` must be the canonical name. Needs `force` if approved submissions refer to it; they keep their text
    and points. Members' records that would go with it block it, and on today's portal so does any submission.
    Merge it into another species instead."""
    return editing.delete_species(editor, arguments.find(editor, canonical_only=True), force=arguments.force)


class NarrowedSpecies(MaybeSpecies, InTaxon):
    group_ids: Ids | None = None
    species_type: SpeciesType | None = None
    program_class: ClassName | None = None

    def narrowed_ids(self, reader: Reader, *more_filters: str) -> list[int]:
        """Returns the ids of the species that match the given ids and every filter."""
        selections = [[each.group_id for each in species_by_ids(reader, self.group_ids)]] if self.group_ids else []
        if (group_id := self.chosen_id(reader)) is not None:
            selections.append([group_id])
        if filters := self.given("species_type", "program_class", "taxon", *more_filters):
            selections.append(
                [entry.group_id for entry in searching.select_species(reader, searching.Filters(**filters))]
            )
        common = set(selections[0]).intersection(*selections[1:])
        return [group_id for group_id in selections[0] if group_id in common]


class SetBasePoints(NarrowedSpecies, CatalogueWrite):
    at_least_one: ClassVar[Groups] = (
        ("group_id", "group_ids", "species", "species_type", "program_class", "taxon", "has_base_points"),
    )

    base_points: Points
    has_base_points: Flag | None = None

    @property
    def by_filter(self) -> bool:
        return not self.given("group_id", "group_ids", "species")


@operation(
    "set_base_points",
    "points by ids or filters",
    {"program_class": "Livebearers", "base_points": 5, "preview": True},
    bulk=lambda arguments: arguments.by_filter,
)
def set_base_points(editor: Editor, arguments: SetBasePoints) -> editing.PointsSet:
    """The ids and filters narrow each other. With `has_base_points=false` it fills only the empty values."""
    species = species_by_ids(editor, arguments.narrowed_ids(editor, "has_base_points"))
    return editing.set_base_points(editor, species, arguments.base_points, by_filter=arguments.by_filter)


class SetCaresStatus(SomeSpecies, CatalogueWrite):
    is_cares_species: Flag


@operation(
    "set_cares_status",
    "mark as CARES or not",
    {"species": "Poecilia wingei", "is_cares_species": True},
    aliases=["toggle_cares_status"],
)
def set_cares_status(editor: Editor, arguments: SetCaresStatus) -> editing.CaresSet:
    """`updated_count` counts the species whose status changed."""
    return editing.set_cares_status(editor, arguments.find_all(editor), arguments.is_cares_species)
