"""The link between a breeding record and the species that it counts for."""

from collections.abc import Callable
from functools import cache

from species_mcp.index.entries import Entry
from species_mcp.services.catalogue.name_rows import ensure_name, equal_names
from species_mcp.services.context import Editor, Reader
from species_mcp.store.tables import COMMON, SCIENTIFIC, Submission

LINK_COLUMNS = (SCIENTIFIC.id, COMMON.id)
NO_LINK = (None, None)


def species_finder(reader: Reader) -> Callable[[Submission], int | None]:
    """Gives the id of the species that a record counts for."""
    owner_of = cache(lambda kind, name_id: (name := reader.db.get(kind.model, name_id)) and name.group_id)
    return lambda each: owner_of(SCIENTIFIC, each.scientific_name_id) or owner_of(COMMON, each.common_name_id)


def link_to(editor: Editor, entry: Entry, latin: str, common: str) -> tuple[int, int | None]:
    """The values of `LINK_COLUMNS` by which a record with these typed names counts for the species."""
    scientific = equal_names(editor, SCIENTIFIC, entry.group_id, latin)
    everyday = equal_names(editor, COMMON, entry.group_id, common)
    name = scientific[0] if scientific else ensure_name(editor, SCIENTIFIC, entry.group_id, entry.name)
    editor.db.identify_species({entry.group_id})
    return name.name_id, everyday[0].name_id if everyday else None
