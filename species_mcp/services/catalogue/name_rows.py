"""Reading a species' stored names, and making sure that one exists."""

from species_mcp.nomenclature.text import name_key, tidy
from species_mcp.services.context import Editor, Reader
from species_mcp.store.canonical_names import canonical_names
from species_mcp.store.tables import SCIENTIFIC, NameKind, Species, StoredName


def names_of(reader: Reader, kind: NameKind, group_id: int) -> list[StoredName]:
    return reader.db.among(kind.model, "group_id", [group_id])


def equal_names(reader: Reader, kind: NameKind, group_id: int, text: str) -> list[StoredName]:
    """Finds the species' names that equal this one, ignoring case and spacing. An exact match comes first."""
    key = name_key(text)
    found = [name for name in names_of(reader, kind, group_id) if name_key(name.text) == key]
    return sorted(found, key=lambda name: name.text != text)


def ensure_name(editor: Editor, kind: NameKind, group_id: int, text: str) -> StoredName:
    existing = equal_names(editor, kind, group_id, text)
    return existing[0] if existing else editor.db.add(kind.new(group_id, tidy(text)))


def ensure_canonical_name(editor: Editor, species: Species) -> StoredName:
    """Makes sure that the species has its canonical name among its scientific ones, marked as such."""
    canonical_names(editor.db).settle(editor.db, [species.group_id])
    return ensure_name(editor, SCIENTIFIC, species.group_id, species.name)


def is_fixed(reader: Reader, name: StoredName) -> bool:
    """True for a name that only a rename of its species may change."""
    return name.kind is SCIENTIFIC and name.name_id in canonical_names(reader.db).fixed_ids(reader.db, name.group_id)
