"""Reading a species' name rows, and making sure that one exists."""

from species_mcp.nomenclature.text import name_key, tidy
from species_mcp.services.catalogue import Catalogue, Editor
from species_mcp.store.tables import NameKind
from species_mcp.store.values import Row, as_text


def names_of(catalogue: Catalogue, kind: NameKind, group_id: int) -> list[Row]:
    return catalogue.db.rows(kind.table.name, {"group_id": group_id})


def equal_names(catalogue: Catalogue, kind: NameKind, group_id: int, text: str) -> list[Row]:
    """The species' rows with this name, case and spacing aside; one spelt exactly so comes first."""
    key = name_key(text)
    rows = [row for row in names_of(catalogue, kind, group_id) if name_key(as_text(row[kind.text])) == key]
    return sorted(rows, key=lambda row: row[kind.text] != text)


def ensure_name(editor: Editor, kind: NameKind, group_id: int, text: str) -> Row:
    if existing := equal_names(editor, kind, group_id, text):
        return existing[0]
    return editor.db.insert_row(kind.table.name, {"group_id": group_id, kind.text: tidy(text)})
