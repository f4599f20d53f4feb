"""Deciding what each row of a species list will do. It writes nothing, so it runs before the lock is taken."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

from species_mcp.errors import quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.spelling import root, sound
from species_mcp.nomenclature.text import name_key
from species_mcp.services.context import Reader
from species_mcp.services.importing.class_choice import ClassChoice
from species_mcp.services.importing.row_species import Finding, Identifier
from species_mcp.services.importing.rule_rows import RuleRow, RuleRows
from species_mcp.services.importing.species_rows import BadRow, SpeciesRow, SpeciesValues, Target
from species_mcp.services.rules.classes import Classes
from species_mcp.services.rules.rulings import CARES, CLASS, POINTS, Rules
from species_mcp.services.sheets.cells import class_named, classes_covered
from species_mcp.services.sheets.columns import TYPE
from species_mcp.services.sheets.name_gate import NameGate, NewName, Style
from species_mcp.services.sheets.row_report import Place, Report
from species_mcp.store.portal_rules import POINTS_RULE, allows_points

MODES = ("upsert", "add_only", "update_only")
_MOST_NAMES_CHECKED = 2_000


class Options(NamedTuple):
    mode: str
    defaults: SpeciesValues
    defaults_for_new: SpeciesValues
    own_classes: bool
    as_rules: bool


class Plan(NamedTuple):
    targets: list[Target]
    rules: list[RuleRow]
    # The classes to define, each with its type.
    classes: list[tuple[str, str]]
    only_adds: bool


class Planner:
    def __init__(self, reader: Reader, options: Options, report: Report) -> None:
        self._reader, self._entries = reader, reader.index.entries
        self._classes = Classes(reader)
        self._gate = NameGate(reader)
        self._identifier = Identifier(reader, self._gate)
        self._options, self._report = options, report
        self._mode, self._defaults = options.mode, options.defaults
        self._rule_rows = RuleRows(reader, self._classes, report, own_classes=options.own_classes)
        self._targets: dict[int | str, Target] = {}
        self._claimed: set[int] = set()
        self._rows_naming: dict[str, Place] = {}
        self._key_of_row: dict[Place, int | str] = {}
        self._unmatched: list[tuple[bool, Place, str]] = []
        self._class_choice = ClassChoice(reader, self._classes, report)
        for defaults in (options.defaults, options.defaults_for_new):
            if CLASS in defaults and not (options.own_classes or classes_covered(self._classes, defaults[CLASS])):
                self._classes.require(defaults.get(TYPE), defaults[CLASS])

    def plan(self, rows: Sequence[SpeciesRow], progress: Callable[[int], None]) -> Plan:
        may_add = self._mode != "update_only"
        rows = [row for row in rows if self._has_allowed_points(row)]
        rows = self._rule_rows.take_from(rows, self._defaults, may_add=may_add)
        self._rules = Rules(self._reader, [each.rule for each in self._rule_rows.found], self._classes)
        exact = [self._identifier.exactly(row.name) for row in rows]
        self._claimed = {entry.group_id for entry in exact if entry}
        # A row may use a name that another row adds to its species. That other row is placed first, so that importing
        # the file once gives the same result as importing it twice.
        self._rows_naming = _rows_naming(rows)
        in_order = sorted(zip(rows, exact, strict=True), key=lambda pair: self._row_naming(pair[0]) is not None)
        for done, (row, entry) in enumerate(in_order):
            if not done % 500:
                progress(done)
            try:
                self._place(row, entry)
            except BadRow as fault:
                self._report.reject(row.place, str(fault))
        # An answer that is cut keeps the start, so the rows that may well be a species go first.
        for _, place, text in sorted(self._unmatched, key=lambda each: each[0]):
            self._report.note("not_matched", place, text)
        targets = self._class_choice.fill_in(list(self._targets.values()), self._rules)
        self._finish_new([target for target in targets if target.entry is None])
        self._find_exceptions(targets)
        if self._defaults.get(CARES) and self._options.mode != "add_only":
            on_the_list = self._claimed | {each.entry.group_id for each in targets if each.entry}
            marked = (each for each in self._entries.values() if each.is_cares_species)
            self._report.cares_not_on_list = sorted(each.name for each in marked if each.group_id not in on_the_list)
        return Plan(targets, self._rule_rows.found, self._classes_to_define(targets), self._mode == "add_only")

    def _find_exceptions(self, targets: list[Target]) -> None:
        """Notes where a species' row differs from a wider rule of the same list, so that no audit reports it."""
        own = {id(each.rule) for each in self._rule_rows.found if each.applies_now}
        for target in targets if own else ():
            filing = {TYPE: target.entry.species_type, CLASS: target.entry.program_class} if target.entry else {}
            given: dict[str, Any] = {**filing, **target.given}
            rulings = self._rules.of_the_club(target.name, given.get(TYPE), given.get(CLASS))
            differing = (field for field, each in rulings.items() if id(each.rule) in own and field in target.given)
            target.exceptions = {field: given[field] for field in differing if given[field] != rulings[field].value}

    def _finish_new(self, new: list[Target]) -> None:
        """Warns of doubtful new species, and gives each the values that the club's rules have for it."""
        self._note_near_duplicates(new)
        for target in new[:_MOST_NAMES_CHECKED]:
            self._note_if_outdated(target.rows[0].place, target.name, target.rows[0].values)
            self._note_if_of_another_type(target)
        if len(new) > _MOST_NAMES_CHECKED:
            self._report.caution("Only the first new names were checked; to see all outdated ones", "run audit")
        for target in new if self._rules.stored else ():
            self._take_from_rules(target)

    def _has_allowed_points(self, row: SpeciesRow) -> bool:
        if not (is_allowed := allows_points(self._reader.db.schema, points := row.values.get(POINTS))):
            self._report.reject(row.place, f"it has {points} points, but {POINTS_RULE}")
        return is_allowed

    def _note_if_of_another_type(self, target: Target) -> None:
        given = target.rows[0].values.get(TYPE)
        group = self._reader.authority.group_of(target.name, given)
        if given and group and group.species_type not in (None, given):
            text = "New species that the list gives another type than the taxonomy does"
            self._report.caution(text, f"{target.name} ({given}, not {group.species_type})")

    def _classes_to_define(self, targets: list[Target]) -> list[tuple[str, str]]:
        """Returns the new classes that an accepted row or rule uses."""
        rows = (row.values for target in targets for row in target.rows) if self._classes.added else ()
        used = {(values.get(TYPE), values.get(CLASS)) for values in rows}
        of_rules = {name for each in self._rule_rows.found for name in (each.rule.program_class, each.rule.for_class)}
        return [each for each in self._classes.added if each in used or each[1] in of_rules]

    def _take_from_rules(self, target: Target) -> None:
        # In an export, an empty cell is the species' own value.
        if not target.rows[0].style.is_export:
            given = target.given
            _, rulings = self._rules.for_new(target.name, given[TYPE], given[CLASS])
            lacking = {field: each.value for field, each in rulings.items() if field not in given}
            target.rows[0].values.update(cast(SpeciesValues, lacking))

    def _place(self, row: SpeciesRow, entry: Entry | None) -> None:
        """Adds the row to a stored species, to a new one or to the rules, or else skips it."""
        values, as_rules = self._with_defaults(row.values), self._options.as_rules
        typed = row.name or values["common_names"][0]
        found = Finding(entry) if entry else self._find(row, typed, values.get(TYPE))
        is_rule = as_rules and (found.entry is None or found.is_lumped)
        # The listed population may be the rare one, and the species that it was sunk into common.
        if found.entry and found.is_lumped and not as_rules and values.get(CARES) and not found.entry.is_cares_species:
            del values[CARES]
            self._report.caution("CARES status does not pass to a species from a synonym with another epithet", typed)
        if not found.entry and (naming_row := self._row_naming(row)) and naming_row in self._key_of_row:
            target = self._targets[key := self._key_of_row[naming_row]]
            self._add(key, target, row, values)
            self._report.note("matched_inexactly", row.place, f"{typed} is {target.name}, as {naming_row} says")
        elif is_rule and self._mode != "update_only":
            self._add_as_rule(row, typed, values)
        elif self._mode == ("add_only" if found.entry else "update_only"):
            self._skip(row.place, typed, found)
        elif entry := found.entry:
            self._add(entry.group_id, Target(entry, entry.genus, entry.epithet, []), row, values)
        else:
            self._add_new(row, typed, {**values, **self._options.defaults_for_new, **row.values}, found)
        if found.entry and found.reason and not is_rule:
            self._report.note("matched_inexactly", row.place, f"{typed} is {found.entry.name}: {found.reason}")

    def _with_defaults(self, own: SpeciesValues) -> SpeciesValues:
        """Fills a row's gaps from `defaults`, but leaves out a default type that lacks the row's class."""
        values = self._defaults | own
        if CLASS in own and TYPE not in own and not class_named(self._classes, values.get(TYPE), own[CLASS]):
            values.pop(TYPE, None)
        return values

    def _skip(self, place: Place, typed: str, found: Finding) -> None:
        self._report.counts["skipped"] += 1
        if found.entry is None:
            text = f"{typed} may be {found.reason}" if found.reason else typed
            self._unmatched.append((not found.reason, place, text))

    def _row_naming(self, row: SpeciesRow) -> Place | None:
        naming_row = self._rows_naming.get(name_key(row.name)) if self._rows_naming else None
        return None if naming_row == row.place else naming_row

    def _find(self, row: SpeciesRow, typed: str, species_type: str | None) -> Finding:
        found = self._identifier.safely(typed, species_type)
        if found.entry and row.style.is_own:
            if found.entry.group_id in self._claimed and row.name:
                return Finding(reason=found.entry.name)
            self._claimed.add(found.entry.group_id)
        return found

    def _add_new(self, row: SpeciesRow, typed: str, values: SpeciesValues, found: Finding) -> None:
        if found.is_ambiguous and not row.style.is_own:
            raise BadRow(f"{quoted(typed)} is a name of {found.reason}; give the canonical name of the one meant")
        advice = f" (did you mean {found.reason}?)" if found.reason else ""
        genus, epithet, key, beside, *_ = self._new_name(row, typed, values, advice)
        for field, other_name in beside:
            values[field] = [other_name, *values.get(field, ())]
        name = f"{genus} {epithet}"
        if name != row.name and (entry := self._identifier.exactly(name)):
            self._place(row, entry)
        else:
            if (twin := self._targets.get(key)) and parse(twin.name).key != parse(name).key:
                self._report.note("matched_inexactly", row.place, f"{typed} is {twin.name}, spelt otherwise")
            self._add(key, Target(None, genus, epithet, [], found.reason), row, values)

    def _new_name(self, row: SpeciesRow, typed: str, values: SpeciesValues, advice: str = "") -> NewName:
        try:
            style = row.style if row.name else Style()
            new = self._gate.admit(typed, style, values.get(TYPE), values.get("common_names", ()))
        except ValueError as error:
            raise BadRow(f"the name {quoted(typed)} {error}{advice}") from None
        for words in new.set_aside:
            self._report.caution("Words beside a name that were not stored", f"{quoted(words, 40)} in {row.place}")
        if new.strain:
            self._report.caution("Words beside a name that were read as its strain or locality", quoted(new.strain, 40))
        if new.is_translated:
            text = f"{typed} is {new.genus} {new.epithet}, which is new here"
            self._report.note("matched_inexactly", row.place, text)
        return new

    def _add_as_rule(self, row: SpeciesRow, typed: str, values: SpeciesValues) -> None:
        name = " ".join(self._new_name(row, typed, values)[:2])
        self._rule_rows.add(row.place, name, values, applies_now=False)
        if len(self._rule_rows.found) <= _MOST_NAMES_CHECKED:
            self._note_if_outdated(row.place, name, values)

    def _note_if_outdated(self, place: Place, name: str, values: SpeciesValues) -> None:
        if accepted := self._reader.authority.accepted_name(name, values.get(TYPE)):
            self._report.note("outdated_names", place, f"{name} is {accepted}")

    def _add(self, key: int | str, fresh: Target, row: SpeciesRow, values: SpeciesValues) -> None:
        target = self._targets.get(key, fresh)
        try:
            if self._options.own_classes and CLASS in values:
                own_type = target.entry.species_type if target.entry else None
                self._rule_rows.define(target.name, values, own_type)
            self._class_choice.settle(target.entry, values, may_be_new=row.style.is_export and not self._entries)
        except BadRow as fault:
            raise BadRow(f"{target.name}: {fault}") from None
        for earlier in target.rows[:50]:
            for field, value in values.items():
                if not isinstance(value, list) and (before := earlier.values.get(field, value)) != value:
                    raise BadRow(f"{target.name} has {field} {quoted(value)}, but {quoted(before)} in {earlier.place}")
        if entry := target.entry:
            for field, old in ((CLASS, entry.program_class), (POINTS, entry.base_points)):
                if field in values and field not in row.values and old not in (None, values.get(field)):
                    self._report.caution(f"`defaults` replaced the {field} of", entry.name)
        target.rows.append(SpeciesRow(row.place, row.name, values, row.style))
        self._targets[key] = target
        if self._rows_naming:
            self._key_of_row[row.place] = key

    def _note_near_duplicates(self, new: list[Target]) -> None:
        genera: dict[str, list[Target]] = defaultdict(list)
        sound_of = cache(sound)
        for target in new:
            genera[f"{sound_of(target.genus.lower())} {target.epithet[:1]}"].append(target)
        for alike in genera.values():
            seen: dict[str, Target] = {}
            for target in alike:
                twin = seen.setdefault(root(target.epithet), target) if len(alike) > 1 else target
                if like := target.resembles or ("" if twin is target else twin.name):
                    self._report.note("near_duplicates", target.rows[0].place, f"{target.name} is like {like}")


def _rows_naming(rows: Sequence[SpeciesRow]) -> dict[str, Place]:
    """Maps each synonym or common name that the file gives to just one species to the row that gives it."""
    namers: dict[str, dict[str, Place]] = defaultdict(dict)
    for row in rows:
        for name in () if row.style.is_own else (*row.values.get("synonyms", ()), *row.values.get("common_names", ())):
            namers[name_key(name)].setdefault(name_key(row.name), row.place)
    return {key: next(iter(own.values())) for key, own in namers.items() if len(own) == 1 and key not in own}
