"""Keeping a club's rules and programmes in step when a species or a class gets another name."""

import json

from species_mcp.errors import Invalid, NotFound
from species_mcp.nomenclature.parser import key_of
from species_mcp.services.context import Editor, Reader
from species_mcp.services.curation.rule_edits import RuleStore, Scope, checked_scope, rule_with_scope, scope_of
from species_mcp.services.rules.classes import Classes, class_key, covers
from species_mcp.services.rules.programs import as_list, program_rows, requirements_in, types_concerned
from species_mcp.services.rules.rulings import (
    FIELDS,
    fields_only_filled,
    stored_rules,
    whom,
)
from species_mcp.store.tables import Rule


def follow_name(editor: Editor, old_name: str, new_name: str) -> None:
    """Keeps a species' own rule with it through a rename or a merge."""
    for rule in stored_rules(editor):
        if rule.taxon and key_of(rule.taxon) == key_of(old_name):
            _move(editor, rule, scope_of(rule)._replace(taxon=new_name))


def follow_class(editor: Editor, species_type: str, old_name: str, new_name: str) -> None:
    for rule in stored_rules(editor):
        own_type = rule.species_type or _taxon_type(editor, rule)
        if (
            rule.program_class
            and class_key(rule.program_class) == class_key(old_name)
            and own_type in (None, species_type)
        ):
            editor.db.change(rule, program_class=new_name)
        if rule.for_class and scope_of(rule).key == Scope(None, old_name, species_type).key:
            _move(editor, rule, Scope(None, new_name, species_type))
    _follow_class_in_programs(editor, species_type, old_name, new_name)


def _follow_class_in_programs(editor: Editor, species_type: str, old_name: str, new_name: str) -> None:
    """Makes each requirement that covered the class cover it under its new name. A name that means others too stays."""
    classes = Classes(editor)
    for stored in program_rows(editor):
        document = json.loads(stored.document)
        for _, requirement in requirements_in(document):
            names, types = as_list(requirement.get("program_class")), types_concerned(document, requirement)
            if species_type in types and any(covers(name, old_name) for name in names):
                left = {(each, class_key(name)) for each in types for name in classes.of(each)}
                left.discard((species_type, class_key(old_name)))
                names = [
                    name for name in names if not covers(name, old_name) or any(covers(name, key) for _, key in left)
                ]
                names += [] if any(covers(name, new_name) for name in names) else [new_name]
                requirement["program_class"] = names if names[1:] else names[0]
        editor.db.change(stored, document=json.dumps(document, ensure_ascii=False))


def _taxon_type(reader: Reader, rule: Rule) -> str | None:
    try:
        return checked_scope(reader, scope_of(rule))[1]
    except (Invalid, NotFound):
        return None


def _move(editor: Editor, rule: Rule, scope: Scope) -> None:
    """Moves a rule to a new scope. A rule that is there already keeps its values, and takes those that it lacks."""
    holder = rule_with_scope(editor, scope)
    if holder is None or holder.id == rule.id:
        editor.db.change(rule, **scope._asdict())
        return
    if lost := [
        field
        for field in FIELDS
        if getattr(holder, field) is not None and getattr(rule, field) not in (None, getattr(holder, field))
    ]:
        editor.warn(f"The rule for {whom(holder)} keeps its {' and '.join(lost)}; that for {whom(rule)} differed.")
    taken = {field: getattr(rule, field) for field in FIELDS if getattr(holder, field) is None}
    RuleStore(editor).put(scope, taken, fields_only_filled(rule) & taken.keys())
    editor.db.remove([rule])
