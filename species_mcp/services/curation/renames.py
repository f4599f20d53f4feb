"""Changing a species' canonical name."""

from species_mcp.errors import counted
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.lookup import listed
from species_mcp.services.catalogue.name_edits import settle_name, warn_if_shared
from species_mcp.services.catalogue.name_rows import ensure_name, equal_names
from species_mcp.services.catalogue.species_edits import require_unused
from species_mcp.services.catalogue.submissions import submission_counts
from species_mcp.services.context import Editor
from species_mcp.services.curation.rule_renames import follow_name
from species_mcp.services.results import Written
from species_mcp.services.rules.varieties import varieties_of
from species_mcp.store import portal
from species_mcp.store.foreign_keys import fold_into
from species_mcp.store.tables import SCIENTIFIC, ReplacedName, Species
from species_mcp.store.values import as_text


class Renamed(Written):
    group_id: int
    old_canonical_name: str
    new_canonical_name: str
    synonym_created: bool


def rename(editor: Editor, species: Species, genus: str | None, epithet: str | None, *, keep_synonym: bool) -> Renamed:
    group_id, old_name = species.group_id, species.name
    genus, epithet = genus or as_text(species.canonical_genus), epithet or as_text(species.canonical_species_name)
    new_name = f"{genus} {epithet}"
    is_another_name = name_key(new_name) != name_key(old_name)
    if new_name != old_name:
        require_unused(editor, genus, epithet, group_id)
        warn_if_shared(editor, group_id, new_name)
        warn_of_genus_change(editor, submission_counts(editor, group_id).approved, species, genus)
        editor.db.change(species, canonical_genus=genus, canonical_species_name=epithet)
        follow_name(editor, old_name, new_name)
        if is_another_name:
            if left := [each for each in varieties_of(editor.index, old_name) if each.group_id != group_id]:
                editor.warn(
                    f"Its varieties keep the old name: {listed(left)}. The check outdated_name offers to move them."
                )
            editor.db.add(ReplacedName(group_id=group_id, name=old_name))
        if is_another_name and keep_synonym:
            ensure_name(editor, SCIENTIFIC, group_id, old_name)
        settle_name(editor, species)
        if is_another_name and not keep_synonym:
            drop_synonym(editor, species, old_name)
        for each in portal.recommendations(editor.db, group_id=group_id):
            if each.status == portal.PENDING and name_key(each.name) == name_key(new_name):
                portal.settle(editor.db, each, portal.ACCEPTED)
    return {
        "group_id": group_id,
        "old_canonical_name": old_name,
        "new_canonical_name": new_name,
        "synonym_created": is_another_name and keep_synonym,
        "message": f"Renamed {old_name} to {new_name}." if new_name != old_name else "Nothing to change.",
    }


def drop_synonym(editor: Editor, species: Species, text: str) -> None:
    """Deletes a former name, and links the submissions that used it to the canonical name."""
    for old in equal_names(editor, SCIENTIFIC, species.group_id, text):
        fold_into(editor.db, old, ensure_name(editor, SCIENTIFIC, species.group_id, species.name))


def warn_of_genus_change(editor: Editor, approved: int, species: Species, new_genus: str) -> None:
    """Warns that approved submissions move to another genus. `approved` is their number."""
    old_genus = as_text(species.canonical_genus)
    if approved and name_key(old_genus) != name_key(new_genus):
        editor.warn_of_portal(
            f"{counted(approved, 'approved submission')} moved from {old_genus} to {new_genus}. "
            "Check the portal's specialty awards, which test genus names."
        )
