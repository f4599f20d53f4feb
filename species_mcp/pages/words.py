"""What the pages call the catalogue's fields, the audit's checks and the operations."""

# Any other name is shown with spaces for its underscores.
LABELS = {
    "canonical_name": "Name",
    "scientific_name": "Scientific name",
    "species_type": "Type",
    "program_class": "Class",
    "for_class": "Class it is for",
    "base_points": "Points",
    "is_cares_species": "CARES",
    "iucn_redlist_category": "Red List category",
    "iucn_population_trend": "Population trend",
    "iucn_taxon_id": "Red List id",
    "iucn_last_synced_at": "Red List checked",
    "external_references": "Link",
    "image_links": "Image",
    "species_latin_name": "Scientific name",
    "species_common_name": "Common name",
    "iucn_canonical_recommendations": "The portal's recommendation",
    "mcp_research": "Research queue",
    "ph": "pH",
    "stewardship": "Care and breeding",
    "morphology": "Size and appearance",
    "ecology": "In the wild",
    "identity": "Names and identity",
}
# The heading of each kind of suggestion or item.
KINDS = {
    "unlinked_submission": "Submissions that count for no species",
    "duplicate_species": "Possible duplicates",
    "not_an_organism": "Entries that are no organism",
    "wrong_type": "Filed under the wrong type",
    "breaks_rule": "Against a rule of the club",
    "class_outlier": "Filed in the wrong class",
    "not_a_binomial": "Trade names in place of scientific ones",
    "outdated_name": "Outdated names",
    "unknown_name": "Misspelt or unknown names",
    "orphaned_rows": "Rows whose species is gone",
    "garbled_text": "Garbled text",
    "duplicate_name": "Names that a species has twice",
    "missing_canonical_variant": "Own name missing from the scientific names",
    "shop_listing": "Shop titles as names",
    "shared_name": "Names that several species share",
    "scientific_as_common": "Scientific names listed as common ones",
    "insight_disagrees": "Research that disagrees with the entry",
    "missing_points": "No points",
    "missing_iucn": "No Red List category",
    "create": "New species",
    "update": "Changed species",
    "delete": "Deleted species",
    "set_base_points": "Points",
    "set_cares_status": "CARES status",
    "add_name": "Added names",
    "update_name": "Changed names",
    "delete_name": "Deleted names",
    "rename": "Renames",
    "merge": "Merges",
    "unmerge": "Merges taken back",
    "split": "Splits",
    "link_submissions": "Linked submissions",
    "define_class": "Classes",
    "set_rule": "Rules",
    "dismiss": "Dismissed suggestions",
    "remove_orphans": "Rows whose species is gone",
    "queue_research": "Queued research",
    "submit_insights": "Research",
    "record": "Breeding records",
}
# The fields whose values are scientific names.
LATIN_FIELDS = ("canonical_name", "scientific_name", "species_latin_name", "merged_into", "split_off", "synonyms")
# The parts of a scientific name that are not set in italics. Python and JavaScript both read this pattern.
UPRIGHT = r"""(['"‘“(].*|\b(?:spp?|ssp|subsp|var|cf|aff|f|cv)\.|×|\S*\d\S*)"""


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def value_in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "none" if value is None else ("yes" if value else "no") if isinstance(value, bool) else str(value)
