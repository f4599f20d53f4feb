"""Giving a class another name."""

from species_mcp.errors import counted
from species_mcp.services.catalogue.lookup import species_by_ids
from species_mcp.services.context import Editor
from species_mcp.services.curation.rule_renames import follow_class
from species_mcp.services.rules.classes import Classes, ClassesDefined, class_key, define_class


def rename_class(editor: Editor, species_type: str, name: str, new_name: str) -> ClassesDefined:
    """Renames a class in its species and rules. Submissions keep their own copy of the class, which is history."""
    old_name = Classes(editor).require(species_type, name)
    is_respelling = class_key(old_name) == class_key(new_name)
    new_name = new_name if is_respelling else Classes(editor).spelling(species_type, new_name) or new_name
    entries = editor.index.entries.values()
    ids = [
        each.group_id
        for each in entries
        if (each.species_type, class_key(each.program_class)) == (species_type, class_key(old_name))
    ]
    editor.db.change_all([(each, {"program_class": new_name}) for each in species_by_ids(editor, ids)])
    follow_class(editor, species_type, old_name, new_name)
    if not is_respelling and Classes(editor).spelling(species_type, old_name):
        define_class(editor, species_type, old_name, remove=True)
    defined = define_class(editor, species_type, new_name, remove=False, is_respelling=is_respelling)
    return {
        **defined,
        "message": f"Renamed the {species_type} class {old_name} to {new_name}, with {counted(len(ids), 'species')}.",
    }
