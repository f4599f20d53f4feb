"""What the three tools offer. Each operation is declared in a module of this package, and listed here."""

from species_mcp.calls.operation import Tool
from species_mcp.operations import (
    audits,
    awards,
    card_pages,
    curation,
    every_tool,
    exports,
    imports,
    names,
    older,
    research,
    reviews,
    sources,
    species,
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
    *(species.set_base_points, species.set_cares_status, imports.import_file, exports.export_file, views.view),
    *(every_tool.batch, every_tool.show_help),
    unlisted=older.OPERATIONS,
)
_MANAGE_NAMES = Tool(
    "manage_names",
    "Names",
    "Resolve typed names, or a whole sheet, to species; explore a taxon; list, add, correct, move and delete names.",
    *(names.add, names.update, names.delete, names.list_names, names.resolve, imports.reconcile, names.explore),
    *(every_tool.batch.with_example(items=[_ADD_A_NAME]), every_tool.show_help.with_example(topic="add")),
    unlisted=older.OPERATIONS,
)
_CURATE_TAXONOMY = Tool(
    "curate_taxonomy",
    "Taxonomy",
    "Reshape species, keep rules, fix faults, check sources, research, and undo.",
    *(curation.rename, curation.merge, curation.unmerge, curation.split, curation.link_submissions),
    *(curation.list_history, curation.undo, curation.define_class, curation.set_rule, awards.set_program),
    *(audits.find_duplicates, audits.audit, audits.accept, audits.dismiss, audits.remove_orphans),
    *(reviews.review, reviews.decide, card_pages.cards),
    *(sources.load_checklist, sources.sync),
    *(research.queue_research, research.claim_research, research.submit_insights),
    *(every_tool.batch.with_example(items=[_RENAME]), every_tool.show_help.with_example(topic="merge")),
    unlisted=older.OPERATIONS,
    app_uri=REVIEW_APP,
)
TOOLS = {tool.name: tool for tool in (_MANAGE_SPECIES, _MANAGE_NAMES, _CURATE_TAXONOMY)}
