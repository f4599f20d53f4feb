"""Making a strain or a misidentified population an entry of its own."""

from collections.abc import Sequence
from typing import Any

from species_mcp.errors import Invalid, counted
from species_mcp.nomenclature.form import split_scientific_name
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.name_rows import equal_names, is_fixed
from species_mcp.services.catalogue.preferred_names import prefer
from species_mcp.services.catalogue.species_edits import add_species, take_from_rules
from species_mcp.services.catalogue.submissions import link, submissions_for, submissions_using
from species_mcp.services.context import Editor
from species_mcp.services.curation.renames import warn_of_genus_change
from species_mcp.services.results import Written
from species_mcp.store.foreign_keys import fold_into
from species_mcp.store.tables import COMMON, SCIENTIFIC, Species, StoredName, Submission


class Split(Written):
    group_id: int
    to_group_id: int
    canonical_name: str
    names_moved: int
    submissions_moved: int


def split(
    editor: Editor, source: Species, target: Species | str, names: Sequence[StoredName], submission_ids: Sequence[int]
) -> Split:
    """Moves names and the listed submissions from a species to another, or to a new one."""
    _require_its_own(editor, source, names, submission_ids)
    if isinstance(target, str):
        genus, epithet = split_scientific_name(target)
        fields: dict[str, Any] = {"species_type": source.species_type, "program_class": source.program_class}
        take_from_rules(editor, new := Species(canonical_genus=genus, canonical_species_name=epithet, **fields))
        target = add_species(editor, new)
    elif target.group_id == source.group_id:
        raise Invalid.field("to_group_id", "is the species that is being split", "another species' id")
    elif not (names or submission_ids):
        raise Invalid.field("submission_ids", "is missing, so nothing would move", "names or submissions to move")
    staying = {each.id for name in names for each in submissions_using(editor, name)}.difference(submission_ids)
    editor.db.identify_species({source.group_id, target.group_id})
    for name in names:
        if name.kind is COMMON:
            prefer(editor, name, is_preferred=False)
        if twins := equal_names(editor, name.kind, target.group_id, name.text):
            fold_into(editor.db, name, twins[0])
        else:
            editor.db.change(name, group_id=target.group_id)
    link(editor, editor.db.among(Submission, "id", sorted(staying)), source)
    link(editor, moving := editor.db.among(Submission, "id", submission_ids), target, anew=True)
    if staying:
        editor.warn(f"{counted(len(staying), 'submission')} used these names, and stay with {source.name}.")
    warn_of_genus_change(editor, sum(each.approved_on is not None for each in moving), source, target.canonical_genus)
    moved = f"{counted(len(names), 'name')} and {counted(len(set(submission_ids)), 'submission')}"
    return {
        "group_id": source.group_id,
        "to_group_id": target.group_id,
        "canonical_name": target.name,
        "names_moved": len(names),
        "submissions_moved": len(set(submission_ids)),
        "message": f"Split {target.name} from {source.name}, with {moved}.",
    }


def _require_its_own(editor: Editor, source: Species, names: Sequence[StoredName], ids: Sequence[int]) -> None:
    for name in names:
        if name.group_id != source.group_id:
            issue = f"{name.name_id} is not a name of {source.name}"
            raise Invalid.field(f"{name.kind.id}s", issue, "ids that manage_species get lists for it")
        if is_fixed(editor, name) or (name.kind is SCIENTIFIC and name_key(name.text) == name_key(source.name)):
            issue = f"{name.name_id} is its canonical name, which only rename changes"
            raise Invalid.field(f"{name.kind.id}s", issue, "its other names")
    own = {each.id for each in submissions_for(editor, source.group_id)} if ids else set()
    if foreign := sorted(set(ids) - own):
        issue = f"submission {foreign[0]} does not count for {source.name}"
        raise Invalid.field("submission_ids", issue, "ids that manage_species get lists with include=submissions")
