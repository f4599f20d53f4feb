"""Writing a planned species list, a table at a time. Names and links are only ever added."""

import json
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

from species_mcp.errors import counted, quoted
from species_mcp.nomenclature.form import is_scientific
from species_mcp.nomenclature.parser import plain_binomial
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.lookup import species_by_ids
from species_mcp.services.catalogue.name_rows import ensure_name
from species_mcp.services.catalogue.preferred_names import chosen_names, prefer
from species_mcp.services.context import Editor
from species_mcp.services.curation.rule_edits import RuleStore, Scope, apply_rules, scope_of
from species_mcp.services.importing.plan import Plan
from species_mcp.services.importing.species_rows import Target
from species_mcp.services.research.insights import add_insights, current, fields_of, insights_of
from species_mcp.services.rules.classes import define_class
from species_mcp.services.rules.rulings import FIELDS, fields_only_filled
from species_mcp.services.sheets.columns import LINK_LISTS, PREFERRED
from species_mcp.services.sheets.row_report import Report
from species_mcp.store import layout
from species_mcp.store.canonical_names import canonical_names
from species_mcp.store.portal_rules import USUAL_POINTS
from species_mcp.store.research_tables import Insight
from species_mcp.store.tables import COMMON, PLAIN_FIELDS, SCIENTIFIC, SPECIES
from species_mcp.store.values import Row

_KINDS = {"synonyms": SCIENTIFIC, "common_names": COMMON}
_SAME_INSIGHT = ("claim_type", "claim_value", "confidence", "methodology", "sources", "created_at")


def own_values(plan: Plan) -> set[tuple[int, str]]:
    """Returns each stored species' id and field that a row sets directly. No rule overrides these."""
    rows = ((target.entry.group_id, row) for target in plan.targets if target.entry for row in target.rows)
    return {(group_id, field) for group_id, row in rows for field in FIELDS if field in row.values}


def apply_plan(editor: Editor, plan: Plan, report: Report, spared: Set[tuple[int, str]] = frozenset()) -> None:
    """Writes a plan's classes, rules and species. Its rules leave the `spared` ids and fields alone."""
    for species_type, name in plan.classes:
        define_class(editor, species_type, name, remove=False)
    stored, given = RuleStore(editor), dict[int, set[str]]()
    for place, rule, applies_now in plan.rules:
        values = {field: value for field in FIELDS if (value := getattr(rule, field)) is not None}
        with editor.db.item(report.items[place]):
            rule_id = stored.put(
                scope_of(rule), values, values.keys() if plan.only_adds and applies_now else fields_only_filled(rule)
            ).id
        given |= {rule_id: given.get(rule_id, set()) | values.keys()} if applies_now else {}
    if given and (updated := apply_rules(editor, given, except_for=own_values(plan) | spared)):
        report.caution("Species that took their values from the list's rules", counted(len(updated), "species"))
    for target in (each for each in plan.targets if each.exceptions):
        with editor.db.item(report.items[target.rows[0].place]):
            stored.put(Scope(target.name, None, None), target.exceptions)
    _apply_species(editor, plan.targets, report)


def _apply_species(editor: Editor, targets: Sequence[Target], report: Report) -> None:
    db, first_step = editor.db, len(editor.db.steps)
    stored = {each.group_id: each for each in species_by_ids(editor, [t.entry.group_id for t in targets if t.entry])}
    links = {field: layout.links_of(db, field, list(stored.values())) for field in LINK_LISTS}
    chosen = chosen_names(editor, list(stored))
    researched = [t.entry.group_id for t in targets if t.entry and any("insights" in row.values for row in t.rows)]
    insights = insights_of(editor, researched)

    def held(target: Target) -> Row:
        if not (entry := target.entry):
            return {"synonyms": (target.name,)}
        return {
            **stored[entry.group_id].plain_fields(),
            **{field: links[field][entry.group_id] for field in LINK_LISTS},
            "synonyms": (entry.name, *entry.scientific_names),
            "common_names": entry.common_names,
            PREFERRED: chosen.get(entry.group_id),
            "insights": _known_insights(insights[entry.group_id]),
        }

    pairs = [(target, _changes(target, held(target), report)) for target in targets]
    for target, change in () if layout.is_ours(db) else pairs:
        if change.get("base_points", USUAL_POINTS[0]) not in USUAL_POINTS:
            odd = "Points other than 5, 10, 15 or 20, which the portal's edit form drops on saving"
            report.caution(odd, f"{change['base_points']} for {target.name}")
    db.change_all([(stored[t.entry.group_id], _scalars(change)) for t, change in pairs if t.entry and change])
    new_ids = iter(_create(editor, [pair for pair in pairs if pair[0].entry is None]))
    by_id = {target.entry.group_id if target.entry else next(new_ids): target for target in targets}
    canonical_names(db).add(db, [(group_id, target.name) for group_id, target in by_id.items() if not target.entry])
    _add_list_items(editor, {group_id: change for group_id, (_, change) in zip(by_id, pairs, strict=True)}, links)
    db.number_items({group_id: report.items[target.rows[0].place] for group_id, target in by_id.items()}, first_step)


def _add_list_items(editor: Editor, changes: dict[int, Row], links: Mapping[str, Mapping[int, Sequence[str]]]) -> None:
    """Stores each species' new names, links and insights. `links` are those that it has already."""
    for field, kind in _KINDS.items():
        names = [(group_id, name) for group_id, change in changes.items() if field in change for name in change[field]]
        editor.db.insert_rows(kind.table.name, ("group_id", kind.text), names)
    for field in LINK_LISTS:
        linked = species_by_ids(editor, [group_id for group_id, change in changes.items() if field in change])
        urls = [(each, [*links[field].get(each.group_id, ()), *changes[each.group_id][field]]) for each in linked]
        layout.set_links(editor.db, field, urls)
    for group_id, change in changes.items():
        if PREFERRED in change:
            prefer(editor, ensure_name(editor, COMMON, group_id, change[PREFERRED]), is_preferred=True)
    add_insights(editor, {each: change["insights"] for each, change in changes.items() if "insights" in change})


def _known_insights(stored: list[Insight]) -> list[Row]:
    """Lists the stored insights, with an undated copy of each current one to match a file's undated insights."""
    return [{**fields_of(each)} for each in stored] + [
        {**fields_of(each), "created_at": None} for each in current(stored)
    ]


def _insight_key(insight: Row) -> str:
    return json.dumps([insight.get(part) for part in _SAME_INSIGHT], sort_keys=True)


def _changes(target: Target, held: Row, report: Report) -> Row:
    """Returns the values that differ and the list items that are new, and counts each row's outcome."""
    change: Row = {}
    for place, row in enumerate(target.rows):
        brings_news = False
        for field, value in row.values.items():
            if type(value) is list:
                if news := _new_items(field, value, [*held.get(field, ()), *change.get(field, ())]):
                    change[field], brings_news = change.get(field, []) + news, True
            elif change.get(field, held.get(field)) != value:
                change[field], brings_news = value, True
        report.counts["created" if not (place or target.entry) else "updated" if brings_news else "unchanged"] += 1
    replaced = [field for field in _scalars(change) if held.get(field) is not None] if target.entry else []
    if replaced := [f"{field} {quoted(held[field])} to {quoted(change[field])}" for field in replaced]:
        report.note("changed", target.rows[0].place, f"{target.name}: {', '.join(replaced)}")
    for name in change.get("synonyms", ()):
        if not (plain_binomial(name) or is_scientific(name)):
            report.caution("Synonyms that were kept, though they are not a genus and an epithet", quoted(name, 50))
    return change


def _new_items(field: str, items: list[Any], held: list[Any]) -> list[Any]:
    key: Callable[[Any], str] = name_key if field in _KINDS else _insight_key if field == "insights" else str
    seen, news = set(map(key, held)), []
    for item in items:
        if (found := key(item)) not in seen:
            seen.add(found)
            news.append(item)
    return news


def _scalars(change: Row) -> Row:
    return {field: value for field, value in change.items() if field in PLAIN_FIELDS}


def _create(editor: Editor, new: list[tuple[Target, Row]]) -> list[int]:
    schema = editor.db.schema
    given = {field for _, change in new for field in change}
    fields = [field for field in PLAIN_FIELDS if field in given and field != "is_cares_species"]
    columns = schema.columns_for(
        SPECIES.name, dict.fromkeys(["canonical_genus", "canonical_species_name", "is_cares_species", *fields], 0)
    )
    values = [(t.genus, t.epithet, int(row.get("is_cares_species", 0)), *map(row.get, fields)) for t, row in new]
    place = schema.tables[SPECIES.name].columns.index("group_id")
    return [row[place] for row in editor.db.insert_rows(SPECIES.name, list(columns), values)]
