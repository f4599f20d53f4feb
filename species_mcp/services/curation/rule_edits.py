"""Storing a club's rules, and giving their values to species."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypedDict

from species_mcp.errors import Invalid, NotFound, counted, quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import key_of, parse
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.lookup import similar_species, species_by_ids
from species_mcp.services.catalogue.species_edits import check_points
from species_mcp.services.catalogue.taxon_filter import taxa_like
from species_mcp.services.context import Editor, Reader
from species_mcp.services.results import Written
from species_mcp.services.rules.classes import Classes, class_key, covers
from species_mcp.services.rules.rulings import (
    CLASS,
    POINTS,
    RuleFields,
    Rules,
    fields_of,
    fields_only_filled,
    is_empty,
    stored_rules,
    whom,
)
from species_mcp.store.tables import Rule


class Scope(NamedTuple):
    """The taxon, class or type that a rule covers. A taxon has a type only if a plant and an animal share its name."""

    taxon: str | None
    for_class: str | None
    species_type: str | None

    @property
    def key(self) -> tuple[str, str, str | None]:
        return key_of(self.taxon or ""), class_key(self.for_class or ""), self.species_type


class RuledSpecies(TypedDict):
    group_id: int
    canonical_name: str
    old: dict[str, Any]
    new: dict[str, Any]


class RuleSet(Written):
    rule: RuleFields
    updated_count: int
    updated_species: list[RuledSpecies]


def scope_of(rule: Rule) -> Scope:
    return Scope(rule.taxon, rule.for_class, rule.species_type)


def checked_scope(reader: Reader, asked: Scope) -> tuple[Scope, str | None]:
    """Validates a scope, and returns it as it is stored, with its species' type if they share one."""
    if asked.taxon:
        return _taxon_scope(reader, asked.taxon, asked.species_type)
    if asked.for_class is None:
        return asked, asked.species_type
    classes = Classes(reader).by_type()
    found = {kind: [name for name in names if covers(asked.for_class, name)] for kind, names in classes.items()}
    owners = [kind for kind, names in found.items() if names and asked.species_type in (None, kind)]
    if not owners:
        try:
            Classes(reader).require(asked.species_type, asked.for_class)
        except Invalid as refusal:
            raise Invalid.of([each | {"field": "for_class"} for each in refusal.details["errors"]]) from None
    if len(owners) > 1:
        raise Invalid.field(
            "species_type", f"is needed, since {' and '.join(owners)} both have that class", "one of those"
        )
    first, *others = found[owners[0]]
    return Scope(None, first.partition(" - ")[0] if others else first, owners[0]), owners[0]


def _taxon_scope(reader: Reader, name: str, species_type: str | None) -> tuple[Scope, str | None]:
    if (group := reader.authority.taxonomy.groups.named(name)) and not (
        " " in name and reader.exact_names.any_name(name) and name_key(name) != name_key(group.name)
    ):
        types = {each.species_type for key in group.roots for each in reader.authority.named(key)} - {None}
        if group.kind == "hobby" or not reader.authority.named(name):
            return Scope(group.name, None, None), species_type or (types.pop() if len(types) == 1 else None)
    entries = reader.exact_names.canonical(name) or reader.exact_names.any_name(name) if " " in name else []
    if len(entries) == 1:
        return Scope(entries[0].name, None, None), entries[0].species_type
    members = (
        [each for each in reader.index.entries.values() if each.genus.lower() == name.lower()]
        if " " not in name
        else []
    )
    known = reader.authority.named(name)
    if not (known or members) and (found := reader.authority.identify(name, species_type)):
        known = [found.taxon] if found.is_narrower and found.match_kind in ("accepted", "former") else []
    types = {each.species_type for each in members} | {each.species_type for each in known}
    if not (known or members):
        guesses = taxa_like(reader, name) + [each.name for each in similar_species(reader, name)]
        message = f"{quoted(name)} is no species, genus, higher taxon or hobby group that is known here."
        raise NotFound(message + (f" Did you mean {guesses[0]}?" if guesses else ""), list(dict.fromkeys(guesses))[:5])
    spelling = members[0].genus if members else parse(name).canonical
    if "Plant" in types and len(types) > 1:
        if species_type is None:
            meanings = [f"{spelling} ({each.name_at('family')}, {each.species_type or 'an animal'})" for each in known]
            issue = f"is needed, since a plant and an animal are both called {spelling}"
            raise Invalid.field("species_type", issue, "Plant, or the animal's type", suggestions=meanings)
        return Scope(spelling, None, species_type), species_type
    return Scope(spelling, None, None), species_type or (types.pop() if len(types) == 1 else None)


class RuleStore:
    """Stores and replaces rules. It reads them only once, since an import may bring hundreds."""

    def __init__(self, editor: Editor) -> None:
        self._db = editor.db
        self._rules = {scope_of(each).key: each for each in stored_rules(editor)}

    def put(self, scope: Scope, values: Mapping[str, Any], only_filled: Collection[str] = ()) -> Rule:
        """Stores a rule, or replaces these fields of the one with this scope. `only_filled` are some of the fields."""
        rule = self._rules.get(scope.key)
        filled = {*only_filled, *(fields_only_filled(rule) - values.keys() if rule else ())}
        values = {**values, "only_empty": " ".join(sorted(filled)) or None}
        if rule:
            self._db.change(rule, **values)
            return rule
        return self._rules.setdefault(scope.key, self._db.add(Rule(**scope._asdict(), **values)))


def set_rule(editor: Editor, asked: Scope, values: dict[str, Any], *, only_empty: bool) -> RuleSet:
    scope, species_type = checked_scope(editor, asked)
    if CLASS in values:
        values = values | {CLASS: Classes(editor).require(species_type, values[CLASS])}
    check_points(editor, values.get(POINTS))
    rule = RuleStore(editor).put(scope, values, values.keys() if only_empty else ())
    updated = apply_rules(editor, {rule.id: values.keys()})
    gives = ", ".join(f"{field} {value}" for field, value in values.items())
    return {
        "rule": fields_of(rule),
        "updated_count": len(updated),
        "updated_species": updated,
        "message": f"Set the rule for {whom(rule)} to {gives}, which changed {counted(len(updated), 'species')}.",
    }


def apply_rules(
    editor: Editor,
    given: Mapping[int, Collection[str]],
    *,
    except_for: Collection[tuple[int, str]] = (),
    among: Collection[Entry] = (),
) -> list[RuledSpecies]:
    """Gives each species the values for which one of these rules wins. `given` has each rule's fields by its id.

    `except_for` holds the species' ids and fields that are left alone, and `among` narrows it to some species.
    """
    editor.db.expect_slow_work()
    rules, updated = Rules(editor), list[RuledSpecies]()
    _refuse_circles(rules)
    for entry in among or editor.index.entries.values():
        rulings = rules.binding(entry)
        won = [field for field, (_, rule) in rulings.items() if rule and field in given.get(rule.id, ())]
        # A species that enters a class takes what the rules give there.
        if CLASS in won and not is_same(entry, CLASS, rulings[CLASS].value):
            keeps = (mover := rulings[CLASS].rule) and CLASS in fields_only_filled(mover)
            wide = [field for field, (_, rule) in rulings.items() if rule and not rule.taxon and field not in won]
            won += [field for field in wide if is_empty(entry, field) or not keeps]
        new = {
            field: rulings[field].value
            for field in won
            if not is_same(entry, field, rulings[field].value) and (entry.group_id, field) not in except_for
        }
        if new:
            old = {field: getattr(entry, field) for field in new}
            updated.append({"group_id": entry.group_id, "canonical_name": entry.name, "old": old, "new": new})
    updated.sort(key=lambda each: each["canonical_name"])
    species = species_by_ids(editor, [each["group_id"] for each in updated])
    editor.db.change_all([(row, each["new"]) for row, each in zip(species, updated, strict=True)])
    if overwritten := sum(each["old"].get(POINTS) is not None for each in updated):
        editor.warn(
            f"This overwrites the points of {counted(overwritten, 'species')}. only_empty=true would keep them."
        )
    return updated


def is_same(entry: Entry, field: str, value: Any) -> bool:
    return class_key(entry.program_class) == class_key(value) if field == CLASS else getattr(entry, field) == value


def _refuse_circles(rules: Rules) -> None:
    for rule in (each for each in rules.stored if each.for_class and each.program_class):
        first = rules.of_the_club("", rule.species_type, rule.program_class).get(CLASS)
        if first and (again := rules.next_class(rule.species_type, first.value)) and again != first.value:
            issue = f"would send the species of {first.value} round in a circle of classes"
            raise Invalid.field(CLASS, issue, "a class that no rule for a class or a type moves back")


def remove_rule(editor: Editor, asked: Scope) -> RuleSet:
    # Its taxon or its class may be gone by now, so the scope is first tried as it was given.
    named = [
        each
        for each in stored_rules(editor)
        if scope_of(each).key[:2] == asked.key[:2] and asked.species_type in (None, each.species_type)
    ]
    rule = named[0] if len(named) == 1 else rule_with_scope(editor, checked_scope(editor, asked)[0])
    if rule is None:
        raise NotFound(f"There is no rule for {quoted(next(filter(None, asked)))}. species://rules lists them.")
    editor.db.remove([rule])
    message = f"Removed the rule for {whom(rule)}. Its species keep their values."
    return {"rule": fields_of(rule), "updated_count": 0, "updated_species": [], "message": message}


def rule_with_scope(reader: Reader, scope: Scope) -> Rule | None:
    return next((each for each in stored_rules(reader) if scope_of(each).key == scope.key), None)
