"""Reading a species' stored names, and making sure that one exists."""

from species_mcp.nomenclature.text import name_key, tidy
from species_mcp.services.context import Editor, Reader
from species_mcp.store.tables import NameKind, StoredName


def names_of(reader: Reader, kind: NameKind, group_id: int) -> list[StoredName]:
    return reader.db.among(kind.model, "group_id", [group_id])


def equal_names(reader: Reader, kind: NameKind, group_id: int, text: str) -> list[StoredName]:
    """The species' names that equal this one, case and spacing aside. One that is spelt exactly so comes first."""
    key = name_key(text)
    found = [name for name in names_of(reader, kind, group_id) if name_key(name.text) == key]
    return sorted(found, key=lambda name: name.text != text)


def ensure_name(editor: Editor, kind: NameKind, group_id: int, text: str) -> StoredName:
    existing = equal_names(editor, kind, group_id, text)
    return existing[0] if existing else editor.db.add(kind.new(group_id, tidy(text)))
