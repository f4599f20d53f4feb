"""What the pages call the catalogue's fields, the audit's checks and the operations."""

# Any other name is shown with spaces for its underscores.
LABELS = {
    "canonical_name": "Name",
    "scientific_name": "Scientific name",
    "species_type": "Type",
    "program_class": "Class",
    "for_class": "Class it is for",
    "base_points": "Points",
    "only_empty": "Only where there is no value yet",
    "is_cares_species": "CARES",
    "species_types": "Types",
    "year_starts": "First month of the award year",
    "credit_per": "One credit for each",
    "credit_again": "Credit for a repeat",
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
    "misplaced_name": "Names on the wrong species",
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
    "set_program": "Award programmes",
    "dismiss": "Dismissed suggestions",
    "remove_orphans": "Rows whose species is gone",
    "queue_research": "Queued research",
    "submit_insights": "Research",
    "record": "Breeding records",
    "choice": "Suggestions that exclude each other",
    "refused": "Rows that could not be imported",
}
# The fields whose values are scientific names.
LATIN_FIELDS = ("canonical_name", "scientific_name", "species_latin_name", "merged_into", "split_off", "synonyms")
# The parts of a scientific name that are not set in italics. Python and JavaScript both read this pattern.
UPRIGHT = r"""(['"‘“(].*|\b(?:spp?|ssp|subsp|var|cf|aff|f|cv)\.|×|\S*\d\S*)"""
# What the review page calls a change or a proposal that has no title. Any other goes by its entry in KINDS.
OPERATIONS = {
    "accept": "Clean-up from suggestions",
    "batch": "Several changes at once",
    "decide": "Approved proposal",
    "dismiss": "Suggestions dismissed",
    "restore": "Suggestions restored",
    "undo": "An earlier change taken back",
    "import": "Import from a file",
    "sync": "Check with an online authority",
    "add": "Added names",
    "update": "Correction",
    "delete": "Deletion",
    "merge": "Merge",
    "unmerge": "Merge taken back",
    "rename": "Rename",
    "split": "Split",
    "set_rule": "Rule",
    "set_program": "Award programme",
}
# What the review page calls the rows of a table.
RECORDS = {
    "species_name_group": "species",
    "species_common_name": "common names",
    "species_scientific_name": "scientific names",
    "species_external_references": "links",
    "species_images": "images",
    "species_collection": "members' collections",
    "cares_article": "CARES articles",
    "cares_fry_share": "CARES fry shares",
    "cares_registration": "CARES registrations",
    "iucn_canonical_recommendations": "the portal's name recommendations",
    "iucn_sync_log": "Red List checks",
    "mcp_research": "the research queue",
}
# The server's messages are written for agents. The review page rewords them by these JavaScript patterns, in order.
PHRASES = (
    (r"\s*\((?:see |\d+ more in )?(?:details\.\w+|\w+_\w+|see \w+)\)", ""),
    (r"(?<=^|\. )[^.]*(?:\w=(?:true|false)\b|curate_taxonomy|manage_\w+|The check \w+_|use link_sub)[^.]*\.\s*", ""),
    (r"; (?:split moves them|curate_taxonomy [^.]*)", ""),
    (r"No current suggestion has th(?:is|e) key.*", "The catalogue has changed since this was shown. Reload the page."),
    (r"No proposal has id (\d+)", "There is no proposal $1"),
    (r"No change has id (\d+)", "There is no change $1"),
    (r"No species has (?:group_)?id \d+", "The species is no longer in the catalogue"),
    (r"\b([\d,]+) (?:orphaned )?row(s?) (?:of|from) (\w+)", "$1 record$2 in $3"),
    (r"\bRows of (\w+) dropped", "Records in $1 dropped"),
    (r"^(1 (?:submission|record) .*) (count|belong|refer) (for|to) ", "$1 $2s $3 "),
    (r"^(\d[^.]*) (mov|chang|remov)ed\.$", "$2es $1."),
    (r"^(\d[^.]*) added\.$", "Adds $1."),
    (r"^(\d[^.]*) left without a species\.$", "Leaves $1 without a species."),
    (r"\bcanonical name\b", "main name"),
    (r"\bthe same epithet\b", "the same second name"),
    (r"\ban epithet\b", "a second name"),
    (r"\bepithet", "second name"),
    (r"\bbuilt-in taxonomy\b", "reference list of species"),
    (r"\b(kept|dropped) (?:True|1)\b(?<=is_cares_species.*)", "$1 yes"),
    (r"\b(kept|dropped) (?:False|0)\b(?<=is_cares_species.*)", "$1 no"),
)


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def value_in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "none" if value is None else ("yes" if value else "no") if isinstance(value, bool) else str(value)
