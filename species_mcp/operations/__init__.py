"""What the three tools offer. Each operation is declared in a module of this package, and listed here."""

from species_mcp.calls.operation import Tool
from species_mcp.operations import (
    auditing,
    cards,
    common,
    exporting,
    names,
    older,
    proposals,
    research,
    sources,
    species,
    taxonomy,
    transfer,
    views,
)

REVIEW_APP = "ui://species/review.html"
_ADD_A_NAME = {"operation": "add", "species": "Danio rerio", "common_name": "Striped Danio"}
_RENAME = {"operation": "rename", "species": "Danio rerio", "new_canonical_genus": "Brachydanio"}

_MANAGE_SPECIES = Tool(
    "manage_species",
    "Species",
    "Search, read, change, import and export the catalogue's species.",
    *(species.search, species.get, species.create, species.update, species.delete),
    *(species.set_base_points, species.set_cares_status, transfer.import_file, exporting.export_file, views.view),
    *(common.batch, common.show_help),
    unlisted=older.OPERATIONS,
)
_MANAGE_NAMES = Tool(
    "manage_names",
    "Names",
    "Resolve typed names, or a whole sheet, to species; list, add, correct, move and delete names.",
    *(names.add, names.update, names.delete, names.list_names, names.resolve, transfer.reconcile),
    *(common.batch.with_example(items=[_ADD_A_NAME]), common.show_help.with_example(topic="add")),
    unlisted=older.OPERATIONS,
)
_CURATE_TAXONOMY = Tool(
    "curate_taxonomy",
    "Taxonomy",
    "Reshape species, keep rules, fix faults, check sources, research, and undo.",
    *(taxonomy.rename, taxonomy.merge, taxonomy.unmerge, taxonomy.split, taxonomy.link_submissions),
    *(taxonomy.list_history, taxonomy.undo, taxonomy.define_class, taxonomy.set_rule),
    *(auditing.find_duplicates, auditing.audit, auditing.accept, auditing.dismiss, auditing.remove_orphans),
    *(proposals.review, proposals.decide, cards.cards),
    *(sources.load_checklist, sources.sync),
    *(research.queue_research, research.claim_research, research.submit_insights),
    *(common.batch.with_example(items=[_RENAME]), common.show_help.with_example(topic="merge")),
    unlisted=older.OPERATIONS,
    app_uri=REVIEW_APP,
)
TOOLS = {tool.name: tool for tool in (_MANAGE_SPECIES, _MANAGE_NAMES, _CURATE_TAXONOMY)}
