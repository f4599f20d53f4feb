"""Choosing the type and the class of each species in a list."""

from collections import defaultdict
from functools import cache

from species_mcp.errors import Invalid, quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import nearest
from species_mcp.services.context import Reader
from species_mcp.services.importing.species_rows import BadRow, SpeciesValues, Target
from species_mcp.services.rules.classes import CATCH_ALL_CLASSES, Classes, class_key, covers, follows_lineage
from species_mcp.services.rules.rulings import CLASS, Rules
from species_mcp.services.sheets.cells import class_named, classes_covered
from species_mcp.services.sheets.columns import TYPE
from species_mcp.services.sheets.row_report import Report

_TypeAndClass = tuple[str | None, str]


class ClassChoice:
    def __init__(self, reader: Reader, classes: Classes, report: Report) -> None:
        self._reader, self._classes, self._report = reader, classes, report
        self._type_and_class = cache(self._read_type_and_class)

    def settle(self, entry: Entry | None, values: SpeciesValues, *, may_be_new: bool) -> None:
        """Checks a row's type and class, and spells them in `values` as the catalogue does."""
        species_type, name = values.get(TYPE), values.get(CLASS)
        is_moved = entry and species_type not in (None, entry.species_type)
        if entry and name and not is_moved and covers(name, entry.program_class):
            values[CLASS] = entry.program_class
        elif name:
            own_type = entry and entry.species_type
            values.update(self._type_and_class(species_type, name, own_type, entry is None, may_be_new))
        elif entry and is_moved and not self._classes.spelling(species_type, entry.program_class):
            raise BadRow(f"it is a {entry.species_type} here, and {entry.program_class} is no {species_type} class")

    def _read_type_and_class(
        self, given_type: str | None, name: str, own_type: str | None, is_new: bool, may_be_new: bool
    ) -> SpeciesValues:
        for species_type in (given_type,) if given_type else (own_type, None):
            if spelled := class_named(self._classes, species_type, name):
                types = [species_type] if species_type else self._classes.types_with(spelled)
                if len(types) != 1:
                    raise BadRow(f"the class {spelled} does not tell its type; give species_type")
                return {TYPE: types[0], CLASS: spelled}
        # A class such as "Cichlids" is settled later, by the genus.
        is_wide = any(covers(name, each) for each in self._classes.of(given_type))
        if (is_new and is_wide) or (may_be_new and given_type):
            return {}
        try:
            self._classes.require(given_type, name)
        except Invalid as refusal:
            issue = refusal.details["errors"][0]["issue"]
            raise BadRow(f"the class {issue}; correct it, or give own_classes=true") from None
        raise AssertionError(name)

    def fill_in(self, targets: list[Target], rules: Rules) -> list[Target]:
        """Gives each new species without a class the one from the rules or from its genus, or else rejects it."""
        known = set(self._classes.of(None))
        lacking = [t for t in targets if t.entry is None and not any(row.values.get(CLASS) in known for row in t.rows)]
        if not lacking:
            return targets
        usual: dict[str, set[_TypeAndClass]] = defaultdict(set)
        for entry in self._reader.index.entries.values():
            spelled = self._classes.spelling(entry.species_type, entry.program_class)
            usual[entry.genus].add((entry.species_type, spelled or ""))
        for target in targets:
            given = (row.values for row in target.rows if row.values.get(CLASS) in known)
            usual[target.genus] |= {(values.get(TYPE), values[CLASS]) for values in given}
        for target in lacking:
            self._infer(target, usual[target.genus], rules)
        return [target for target in targets if target.rows]

    def _infer(self, target: Target, usual: set[_TypeAndClass], rules: Rules) -> None:
        name, given = target.name, target.given
        wide = given.get(CLASS)
        if wide and not classes_covered(self._classes, wide):
            guess = nearest(wide, self._classes.of(given[TYPE]))
            self._report.caution(f"The class {wide!r} is new here{f' (not {guess})' if guess else ''}, for", name)
            return
        fitting, source = self._candidates(target, usual, rules)
        if len(fitting) == 1:
            species_type, chosen = fitting[0]
            if species_type and chosen and (not wide or covers(wide, chosen)):
                for row in target.rows:
                    row.values[TYPE], row.values[CLASS] = species_type, chosen
                self._report.note("inferred", target.rows[0].place, f"{name} is in {chosen}, by {source}")
                return
        if wide:
            issue = f"the class {quoted(wide)} may be {' or '.join(classes_covered(self._classes, wide))}; say which"
        else:
            why = f"other {target.genus} are in several" if len(fitting) > 1 else f"no other {target.genus} has one"
            issue = f"the taxonomy gives it no class, and {why}; give one in the file or in `defaults_for_new`"
        for row in target.rows:
            self._report.reject(row.place, f"{name}: {issue}")
        target.rows.clear()

    def _candidates(self, target: Target, usual: set[_TypeAndClass], rules: Rules) -> tuple[list[_TypeAndClass], str]:
        """Returns the classes that a new species may be in, and where they come from. `usual` are its genus' ones."""
        given_type, wide = target.given.get(TYPE), target.given.get(CLASS)
        fitting = [pair for pair in usual if given_type in (None, pair[0])]
        species_type, rulings = rules.for_new(target.name, given_type)
        ruling = rulings.get(CLASS)
        # The taxonomy knows nothing of a club's own classes, nor of where the club keeps a genus by its habitat.
        genus_decides = len(fitting) == 1 and not follows_lineage(fitting[0][1])
        if ruling and (not wide or covers(wide, ruling.value)) and (ruling.rule or not genus_decides):
            return [(species_type, ruling.value)], ruling.source
        if species_type and not (fitting or wide):
            group = self._reader.authority.group_of(target.name, species_type)
            if group and group.species_type == species_type:
                catch_alls = [each for each in self._classes.of(species_type) if class_key(each) in CATCH_ALL_CLASSES]
                return [(species_type, each) for each in catch_alls], "want of a better one"
        return fitting, f"other {target.genus}"
