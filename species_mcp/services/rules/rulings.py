"""What a club's rules give a species. The built-in classes are the widest rules of all."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Final, NamedTuple, NotRequired, TypedDict, cast

from sqlmodel import col, select

from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import key_of, parse
from species_mcp.nomenclature.spelling import root
from species_mcp.services.context import Reader
from species_mcp.services.rules.classes import CATCH_ALL_CLASSES, Classes, class_key, covers
from species_mcp.services.rules.varieties import parent_of, species_name_in
from species_mcp.store.portal_rules import allows_points
from species_mcp.store.queries import on_the_driver
from species_mcp.store.tables import Rule
from species_mcp.taxonomy.taxa import LABEL, kingdom_of

CLASS: Final = "program_class"
POINTS: Final = "base_points"
CARES: Final = "is_cares_species"
FIELDS: Final = (CLASS, POINTS, CARES)
SCOPE = ("taxon", "for_class", "species_type")
_RULES = on_the_driver(select(Rule).order_by(col(Rule.id)))


class RuleFields(TypedDict):
    taxon: NotRequired[str]
    for_class: NotRequired[str]
    species_type: NotRequired[str]
    program_class: NotRequired[str]
    base_points: NotRequired[int]
    is_cares_species: NotRequired[bool]
    # True if it only fills empty fields, or the fields for which that holds.
    only_empty: NotRequired[bool | list[str]]


class Ruling(NamedTuple):
    value: Any
    # None for a class that the built-in taxonomy gives.
    rule: Rule | None

    @property
    def source(self) -> str:
        return f"the rule for {whom(self.rule)}" if self.rule else f"the {LABEL} taxonomy"


def stored_rules(reader: Reader) -> list[Rule]:
    return reader.db.all(_RULES)


def fields_of(rule: Rule) -> RuleFields:
    fields = {name: value for name in (*SCOPE, *FIELDS) if (value := getattr(rule, name)) is not None}
    if filling := fields_only_filled(rule):
        fields["only_empty"] = fields.keys() & FIELDS <= filling or sorted(filling)
    return cast(RuleFields, fields | ({CARES: bool(fields[CARES])} if CARES in fields else {}))


def rule_from(fields: Mapping[str, Any]) -> Rule:
    """Makes the rule that `fields_of` describes."""
    filling = fields.get("only_empty") or ()
    only_empty = " ".join(field for field in FIELDS if field in (fields if filling is True else filling))
    return Rule(**{**fields, "only_empty": only_empty or None})


def fields_only_filled(rule: Rule) -> set[str]:
    return set((rule.only_empty or "").split())


def is_empty(entry: Entry, field: str) -> bool:
    return class_key(entry.program_class) in CATCH_ALL_CLASSES if field == CLASS else not getattr(entry, field)


def whom(rule: Rule) -> str:
    return rule.taxon or (f"the class {rule.for_class}" if rule.for_class else f"the type {rule.species_type}")


class _Table(NamedTuple):
    rules: list[Rule]
    # The rules for taxa, by the taxon's key, and those for species by their epithet's root too.
    by_key: dict[str, list[Rule]]
    by_epithet: dict[str, list[Rule]]


def _table_of(reader: Reader, pending: Sequence[Rule] = ()) -> _Table:
    table = _Table([*pending, *stored_rules(reader)], {}, {})
    for rule in (rule for rule in table.rules if rule.taxon):
        table.by_key.setdefault(key := key_of(rule.taxon or ""), []).append(rule)
        if len(words := key.split()) == 2:
            table.by_epithet.setdefault(root(words[1]), []).append(rule)
    return table


class Rules:
    """Works out what the rules give a species. For each field the narrowest rule wins, whenever it was set."""

    def __init__(self, reader: Reader, pending: Sequence[Rule] = (), classes: Classes | None = None) -> None:
        """Reads the stored rules. `pending` and `classes` add rules and classes that are about to be stored."""
        self._reader, self._classes = reader, classes
        table = _table_of(reader, pending) if pending else reader.until_a_write(_table_of)
        self.stored, self._by_key, self._by_epithet = table
        self._wide: dict[tuple[str | None, str | None], list[Rule]] = {}

    @cached_property
    def classes(self) -> Classes:
        return self._classes or Classes(self._reader)

    def of_the_club(self, name: str, species_type: str | None, program_class: str | None) -> dict[str, Ruling]:
        """Returns what the club's rules give a species, by field. Class rules go by the class that it is given."""
        narrow = [*self._of_taxon(name, species_type, as_spelt=True)] if self._by_key else []
        found = self._class(narrow, species_type, program_class)
        program_class = found[CLASS].value if found else program_class
        return self._values(narrow, species_type, program_class) | found

    def binding(self, entry: Entry) -> dict[str, Ruling]:
        """Returns what the rules ask of a stored species. A rule for empty fields asks nothing of a filled one."""
        narrow = [*self._of_taxon(entry.name, entry.species_type, as_spelt=True)] if self._by_key else []

        def asked(rulings: dict[str, Ruling]) -> dict[str, Ruling]:
            return {
                field: each
                for field, each in rulings.items()
                if is_empty(entry, field) or not (each.rule and field in fields_only_filled(each.rule))
            }

        found = asked(self._class(narrow, entry.species_type, entry.program_class))
        return (
            asked(self._values(narrow, entry.species_type, found[CLASS].value if found else entry.program_class))
            | found
        )

    def for_new(
        self, name: str, species_type: str | None = None, program_class: str | None = None
    ) -> tuple[str | None, dict[str, Ruling]]:
        """Returns a new species' type, and its values by field. A class that is given stays, and its rule applies."""
        group = None if species_type and program_class else self._reader.authority.group_of(name, species_type)
        species_type = species_type or (group.species_type if group else None)
        narrow = [*self._of_taxon(name, species_type, as_spelt=False)] if self._by_key else []
        named = program_class or next(filter(None, (rule.program_class for rule in narrow)), None)
        if species_type is None and len(owners := self.classes.types_with(named or "")) == 1:
            species_type = owners[0]
        found: dict[str, Ruling] = {}
        if program_class is None:
            # A class that the club has removed is not given.
            is_fitting = group and group.species_type == species_type
            usual = self.classes.spelling(species_type, group.program_class or "") if group and is_fitting else None
            found = self._class(narrow, species_type, usual) or ({CLASS: Ruling(usual, None)} if usual else {})
        return species_type, self._values(narrow, species_type, found[CLASS].value if found else program_class) | found

    def next_class(self, species_type: str | None, program_class: str) -> str | None:
        """Returns the class that the rules for a class or a type move this class's species to, if any."""
        return next(filter(None, (rule.program_class for rule in self._of_class(species_type, program_class))), None)

    def _values(self, narrow: list[Rule], species_type: str | None, program_class: str | None) -> dict[str, Ruling]:
        found: dict[str, Ruling] = {}
        for rule in (*narrow, *self._of_class(species_type, program_class)):
            # A rule may be older than the portal's limit on points.
            if rule.base_points is not None and allows_points(self._reader.db.schema, rule.base_points):
                found.setdefault(POINTS, Ruling(rule.base_points, rule))
            if rule.is_cares_species is not None:
                found.setdefault(CARES, Ruling(bool(rule.is_cares_species), rule))
        return found

    def _class(self, narrow: list[Rule], species_type: str | None, program_class: str | None) -> dict[str, Ruling]:
        """Finds the class that the rules give, following one rule's class to the next rule that moves it on."""
        found: dict[str, Ruling] = {}
        for _ in range(len(self.stored)):
            rules = (*narrow, *self._of_class(species_type, program_class))
            rule = next((each for each in rules if each.program_class), None)
            given = rule and self.classes.spelling(species_type, rule.program_class or "")
            if not given or (found and given == program_class):
                break
            found, program_class = {CLASS: Ruling(given, rule)}, given
        return found

    def _of_class(self, species_type: str | None, program_class: str | None) -> list[Rule]:
        """Lists the rules that cover a class, narrowest first: its own, a wider class's, and the type's."""
        if (its := (species_type, program_class)) not in self._wide:
            rules = [
                rule
                for rule in self.stored
                if not rule.taxon and rule.species_type == species_type
                if not rule.for_class or covers(rule.for_class, program_class or "")
            ]
            self._wide[its] = sorted(rules, key=lambda rule: -len(class_key(rule.for_class or "")))
        return self._wide[its]

    def _of_taxon(self, name: str, species_type: str | None, *, as_spelt: bool) -> Iterator[Rule]:
        for key in self._keys(name, species_type, as_spelt):
            for rule in self._by_key.get(key, ()):
                if None in (rule.species_type, species_type) or kingdom_of(rule.species_type) == kingdom_of(
                    species_type
                ):
                    yield rule

    def _keys(self, name: str, species_type: str | None, as_spelt: bool) -> Iterator[str]:
        """Yields the keys of the taxa and groups that a name belongs to, narrowest first.

        With `as_spelt` an outdated genus counts too. A new species goes without, so that all its names get the same.
        """
        yield (key := key_of(name))
        if species := species_name_in(name):
            # A cultivar of a variety belongs to that variety first.
            yield " ".join((key_of(species), *parse(name).infraspecific))
            parent = parent_of(self._reader.index, name)
            yield from map(key_of, (species, name := parent.name if parent else species))
        words = key_of(name).split()
        # A species' rule holds under its other genus, but not under another epithet, which may be a wider species.
        for rule in self._by_epithet.get(root(words[1]), ()) if len(words) == 2 else ():
            ours, theirs = (self._reader.authority.place(each, species_type) for each in (name, rule.taxon or ""))
            if ours and theirs and ours.is_sure and ours.taxa == theirs.taxa and ours.taxon.is_species_or_below:
                yield key_of(rule.taxon or "")
        above, spelt = self._reader.authority.keys_above(name, species_type), [*key.split()[:1], *words[:1]]
        found = None if as_spelt or spelt[:1] == above[:1] else self._reader.authority.place(name, species_type)
        if spelt[:1] == above[:1] or (found and found.is_sure):
            yield from above
        else:
            has_a_genus = bool(above) and any(each.rank == "genus" for each in self._reader.authority.named(above[0]))
            yield from (*above[:has_a_genus], *spelt, *above[has_a_genus:])
