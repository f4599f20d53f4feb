"""Changing a species' canonical name."""

from species_mcp.errors import counted
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue import Editor, Written
from species_mcp.services.lookup import canonical_name
from species_mcp.services.name_rows import ensure_name, equal_names
from species_mcp.services.names import warn_if_shared
from species_mcp.services.species import require_unused
from species_mcp.services.submissions import usage_of
from species_mcp.store.foreign_keys import fold_into
from species_mcp.store.tables import REPLACED_NAMES, SCIENTIFIC, SPECIES
from species_mcp.store.values import Row


class Renamed(Written):
    group_id: int
    old_canonical_name: str
    new_canonical_name: str
    synonym_created: bool


def rename(editor: Editor, species: Row, genus: str | None, epithet: str | None, *, keep_synonym: bool) -> Renamed:
    group_id, old_name, old_genus = species["group_id"], canonical_name(species), species["canonical_genus"]
    genus, epithet = genus or old_genus, epithet or species["canonical_species_name"]
    new_name = f"{genus} {epithet}"
    is_another_name = name_key(new_name) != name_key(old_name)
    if new_name != old_name:
        require_unused(editor, genus, epithet, group_id)
        warn_if_shared(editor, group_id, new_name)
        warn_of_genus_change(editor, species, genus)
        editor.db.update_row(SPECIES.name, species, {"canonical_genus": genus, "canonical_species_name": epithet})
        if is_another_name:
            editor.db.insert_row(REPLACED_NAMES.name, {"group_id": group_id, "name": old_name})
        if is_another_name and keep_synonym:
            ensure_name(editor, SCIENTIFIC, group_id, old_name)
        variant = ensure_name(editor, SCIENTIFIC, group_id, new_name)
        editor.db.update_row(SCIENTIFIC.table.name, variant, {SCIENTIFIC.text: new_name})
        if is_another_name and not keep_synonym:
            for old in equal_names(editor, SCIENTIFIC, group_id, old_name):
                fold_into(editor.db, SCIENTIFIC.table.name, old, variant)
    return {
        "group_id": group_id,
        "old_canonical_name": old_name,
        "new_canonical_name": new_name,
        "synonym_created": is_another_name and keep_synonym,
        "message": f"Renamed {old_name} to {new_name}." if new_name != old_name else "Nothing to change.",
    }


def warn_of_genus_change(editor: Editor, species: Row, new_genus: str) -> None:
    old_genus = species["canonical_genus"]
    if name_key(str(old_genus)) != name_key(str(new_genus)) and (
        approved := usage_of(editor, species["group_id"]).approved
    ):
        editor.warn(
            f"{counted(approved, 'approved submission')} moved from {old_genus} to {new_genus}. "
            "Check the portal's specialty awards, which test genus names."
        )
