"""Stores an import's rows as the items of a proposal, and runs them later without the file."""

from collections import defaultdict
from typing import Any, cast

from species_mcp.errors import NotFound
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import key_of
from species_mcp.services.awards.program_edits import store_program
from species_mcp.services.awards.program_files import PROGRAM
from species_mcp.services.awards.record_import import run_record_item
from species_mcp.services.awards.record_store import RecordStore
from species_mcp.services.context import Editor, Item, Reader
from species_mcp.services.importing.plan import Plan
from species_mcp.services.importing.plan_writes import apply_plan, own_values
from species_mcp.services.importing.rule_rows import RuleRow
from species_mcp.services.importing.species_rows import SpeciesRow, SpeciesValues, Target
from species_mcp.services.rules.programs import read_program
from species_mcp.services.rules.rulings import CLASS, Rules, fields_of, rule_from
from species_mcp.services.sheets.columns import TYPE
from species_mcp.services.sheets.name_gate import Style
from species_mcp.services.sheets.row_report import Place, Report
from species_mcp.store.tables import Rule

_HERE = Place(0)


def keep_species_rows(editor: Editor, plan: Plan, report: Report) -> None:
    def keep(place: Place, kind: str, class_name: str | None, **request: Any) -> None:
        classes = [each for each in plan.classes if each[1] == class_name]
        editor.keep_item(report.items[place], Item(kind, [{**request, "classes": classes}], reasons(place)))

    reasons, spared = report.reasons(), _spared_by_rule(editor, plan)
    # A wide rule that ran first would fill the empty values that are a narrower one's.
    for place, rule, applies_now in sorted(plan.rules, key=lambda each: _narrowness(editor, each.rule), reverse=True):
        options = {"is_for_now": applies_now, "only_adds": plan.only_adds, "spared": spared[id(rule)]}
        keep(place, "set_rule", rule.program_class or rule.for_class, rule=fields_of(rule), **options)
    for target in plan.targets:
        # Whichever row makes the species must know where to file it.
        filing = cast(SpeciesValues, {field: value for field, value in target.given.items() if field in (TYPE, CLASS)})
        species = {"group_id": target.entry and target.entry.group_id, "name": [target.genus, target.epithet]}
        for row in target.rows:
            values = row.values if target.entry else filing | row.values
            kind = "update" if target.entry or row is not target.rows[0] else "create"
            exceptions = {field: value for field, value in target.exceptions.items() if field in row.values}
            keep(row.place, kind, values.get(CLASS), species=species, values=values, exceptions=exceptions)


def _narrowness(reader: Reader, rule: Rule) -> tuple[int, float]:
    """Sort key that puts the rule for the narrowest taxon last. A word that the taxonomy lacks counts as a genus."""
    groups, name = reader.authority.taxonomy.groups, rule.taxon or ""
    if (group := groups.named(name)) and group.kind != "genus":
        return 1, -group.species_count
    return len(name.split()), -groups.size(key_of(name))


def _spared_by_rule(reader: Reader, plan: Plan) -> dict[int, list[tuple[int, str]]]:
    """Maps each rule's `id()` to the species' ids and fields that it must leave alone, since a row sets them."""
    rules, spared = Rules(reader, [each.rule for each in plan.rules]), defaultdict(list)
    for group_id, field in sorted(own_values(plan)) if plan.rules else ():
        entry = reader.index.entries[group_id]
        if ruling := rules.of_the_club(entry.name, entry.species_type, entry.program_class).get(field):
            spared[id(ruling.rule)].append((group_id, field))
    return spared


class RowRunner:
    """Runs stored rows one by one, through the code that writes a whole file."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._records: RecordStore | None = None

    def run(self, number: int, request: dict[str, Any]) -> None:
        report = Report()
        report.items[_HERE] = number
        if "record" in request or "correction" in request:
            self._run_record(request, report)
            return
        if PROGRAM in request:
            store_program(self._editor, read_program(request[PROGRAM]))
            return
        plan = Plan([], [], request["classes"], request.get("only_adds", False))
        if species := request.get("species"):
            genus, epithet = species["name"]
            entry = self._entry(species["group_id"])
            entry = entry or next(iter(self._editor.exact_names.canonical(f"{genus} {epithet}")), None)
            row = SpeciesRow(_HERE, "", request["values"], Style(is_own=True))
            plan.targets.append(Target(entry, genus, epithet, [row], exceptions=request.get("exceptions", {})))
        else:
            plan.rules.append(RuleRow(_HERE, rule_from(request["rule"]), request["is_for_now"]))
        apply_plan(self._editor, plan, report, set(map(tuple, request.get("spared", ()))))

    def _run_record(self, request: dict[str, Any], report: Report) -> None:
        store = self._records = self._records or RecordStore(self._editor, only_adds=request.get("only_adds", False))
        fields = request.get("record") or request["correction"]
        fields = fields | {"place": _HERE, "entry": self._entry(fields["entry"])}
        run_record_item(self._editor, store, fields, report)

    def _entry(self, group_id: int | None) -> Entry | None:
        if group_id is not None and group_id not in self._editor.index.entries:
            raise NotFound(f"No species has group_id {group_id} any more.")
        return None if group_id is None else self._editor.index.entries[group_id]
