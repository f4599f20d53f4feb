"""Turning a change's journalled steps into facts. Every description of a change comes from here."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from species_mcp.services.catalogue import other_columns
from species_mcp.services.changes.facts import MERGED_INTO, NAME, Fact, MovedSubmission, RowCounts, by_item, net
from species_mcp.services.context import Editor, Reader
from species_mcp.services.research.units import value_text
from species_mcp.services.rules import rulings
from species_mcp.services.rules.programs import Program
from species_mcp.services.step_notes import notes_on
from species_mcp.store import identity, journal, layout, tables
from species_mcp.store.ownership import LINK_COLUMNS
from species_mcp.store.session import as_model
from species_mcp.store.steps import Step
from species_mcp.store.tables import LINK_TABLES, NAME_KINDS, OTHER_COLUMNS, PORTAL_COLUMNS, SPECIES, SUBMISSIONS, WORTH
from species_mcp.store.values import Row, is_set

# These tables are the journal's own bookkeeping, and are never shown.
UNSHOWN_TABLES = {tables.CHANGES.name, tables.REPLACED_NAMES.name}
_FIELD_IN_COLUMN = {column: field for field, column in PORTAL_COLUMNS.items()}
_NAME_PARTS = ("canonical_genus", "canonical_species_name")
# The other columns of a breeding record say who the member is, or only link it.
_RECORD_FIELDS = ("species_latin_name", "species_common_name", "submitted_on", "approved_on", "points", "withdrawn_on")
_VERBS = {"insert": "added", "update": "changed", "delete": "removed"}
# Rows in the portal's log tables are left out of a change's description.
_LOG = re.compile(r"(^|_)logs?($|_)")

# A reader takes a row before and after (either may be empty) and the journal's note on it, and yields facts.
RowReader = Callable[[Row, Row, Row], Iterator[Fact]]


def account_of_change(reader: Reader, change_id: int, steps: Sequence[Step] | None = None) -> list[Fact]:
    """Lists the facts of a saved change. Give `steps` if they have been read already, or to describe only some."""
    species = journal.species_of(reader.db, change_id)
    names = {group_id: each.canonical_name for group_id, each in species.items() if each.canonical_name}
    names |= _present_names(reader, species.keys() - names.keys())
    return _account(reader, journal.steps_of(reader.db, change_id) if steps is None else steps, names)


def account_of_work(editor: Editor, first_step: int = 0) -> list[Fact]:
    return _account(editor, editor.db.steps[first_step:], _present_names(editor, editor.db.species))


def _present_names(reader: Reader, group_ids: Collection[int]) -> dict[int, str]:
    return {group_id: each.name for group_id, each in identity.portraits(reader.db, group_ids).items()}


def _account(reader: Reader, steps: Sequence[Step], names: dict[int, str]) -> list[Fact]:
    """Lists the net facts of each item in the steps. `names` has the species' canonical names after the steps."""
    facts, account = by_item(_named([fact for step in steps for fact in _facts_of(reader, step)], names)), []
    for item, rows in _other_rows(steps).items():
        if listed := net(facts.get(item, ())):
            rows = {table: verbs for table, verbs in rows.items() if not table.startswith(tables.OWN_PREFIX)}
        for fact in listed:
            _count(rows, SUBMISSIONS.name, "moved" if fact.new else "unlinked", len(fact.submissions or ()))
        if rows and not listed:
            # Rows that have no fields to show, such as the research queue's, are still counted.
            group_id = next(iter(names)) if len(names) == 1 else None
            listed = [Fact(group_id, names.get(group_id or 0), min(rows), None, None, item=item)]
        account += [listed[0]._replace(rows=rows), *listed[1:]] if rows else listed
    return account


def _other_rows(steps: Sequence[Step]) -> dict[int | None, RowCounts]:
    """Counts, for every item, the rows that no fact describes, and breeding records."""
    written: dict[int | None, RowCounts] = defaultdict(dict)
    for step in steps:
        is_counted = step.table not in _READERS and step.table not in UNSHOWN_TABLES and not _LOG.search(step.table)
        if step.table == SUBMISSIONS.name:
            is_counted = step.action != "update" or set(LINK_COLUMNS).isdisjoint(step.columns)
        for item, count in Counter(step.items or [None] * len(step)).items():
            _count(written[item], step.table, _VERBS[step.action], count if is_counted else 0)
    return written


def _count(rows: RowCounts, table: str, verb: str, count: int) -> None:
    if count:
        verbs = rows.setdefault(table, {})
        verbs[verb] = verbs.get(verb, 0) + count


def _facts_of(reader: Reader, step: Step) -> Iterator[Fact]:
    if read := _READERS.get(step.table):
        notes = step.notes
        if notes is None:
            # Formats up to 0009 have no notes. Today's rows stand in for them, except for a merge's survivor.
            notes = [] if step.table == tables.MERGED_SPECIES.name else notes_on(reader.db, step)
        for old, new, note, item in zip_longest(step.named(step.before), step.named(step.after), notes, step.items):
            yield from (fact._replace(item=item) for fact in read(old or {}, new or {}, note or {}))
    for submission_id, old_id, new_id, typed_name, approved_on in step.transfers or ():
        moved = MovedSubmission(submission_id=submission_id, typed_name=typed_name, approved_on=approved_on)
        fact = Fact(new_id or old_id, None, SUBMISSIONS.name, old_id, new_id, other_group_id=old_id)
        yield fact._replace(submissions=[moved], item=next(iter(step.items), None))


def _named(facts: list[Fact], names: dict[int, str]) -> Iterator[Fact]:
    """Fills species' names into the facts. It works backwards, to give each name as the fact's item left it."""
    earlier: dict[Any, str | None] = dict(names)
    left: dict[tuple[int | None, Any], str | None] = {}
    for place, fact in reversed(list(enumerate(facts))):
        if fact.field == NAME:
            known = dict(zip(_NAME_PARTS, (earlier.get(fact.group_id) or "?").partition(" ")[::2], strict=True))
            old, new = (row and " ".join(str((known | row)[part]) for part in _NAME_PARTS) for row in fact[3:5])
            facts[place], earlier[fact.group_id] = fact._replace(old=old or None, new=new or None), old or new
            left.setdefault((fact.item, fact.group_id), new or old)
        for group_id in (fact.group_id, fact.other_group_id):
            if group_id in earlier:
                left.setdefault((fact.item, group_id), earlier[group_id])
    for fact in facts:
        fact = fact._replace(canonical_name=left.get((fact.item, fact.group_id)))
        if fact.submissions or fact.field == MERGED_INTO:
            fact = fact._replace(old=left.get((fact.item, fact.old)), new=left.get((fact.item, fact.new)))
        # Leave out the records of earlier merges, which only follow their survivor.
        if fact.canonical_name or not (fact.field == MERGED_INTO or (fact.field in WORTH and fact.group_id)):
            yield fact


def _of_a_species(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    row = old or new
    if not row.keys().isdisjoint(_NAME_PARTS):
        yield Fact(row["group_id"], None, NAME, old, new)
    for column in (column for column in row if column not in ("group_id", *_NAME_PARTS)):
        if (before := _shown(column, old.get(column))) != (after := _shown(column, new.get(column))):
            yield Fact(row["group_id"], None, _FIELD_IN_COLUMN.get(column, column), before, after)


def _shown(column: str, value: Any) -> Any:
    if column == rulings.CARES:
        return is_set(value)
    if column in LINK_TABLES:
        return layout.decode_links(value) or None
    return "(binary)" if isinstance(value, bytes) else value


def _held(field: str, old: Row, new: Row, before: Any, after: Any, **more: Any) -> Iterator[Fact]:
    """Yields the facts for a value that belongs to a species. A move is one removal and one addition."""
    if old and new and old.get("group_id") != new.get("group_id"):
        yield Fact(old["group_id"], None, field, before, None, **more)
        yield Fact(new["group_id"], None, field, None, after, **more)
    elif before != after:
        yield Fact((old or new).get("group_id"), None, field, before, after, **more)


def _of_a_list(field: str, column: str) -> RowReader:
    def read(old: Row, new: Row, note: Row) -> Iterator[Fact]:
        old, new = (row and note | row for row in (old, new))
        return _held(field, old, new, *(_shown(column, row.get(column)) for row in (old, new)), twin=note.get("twin"))

    return read


def _of_a_preferred_name(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    return _held("preferred_common_name", old, new, note.get("old"), note.get("new"))


def _of_an_insight(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    def text(insight: Row) -> str | None:
        """Returns an insight's value, note and sources as one text, or None if it has been superseded."""
        if "claim_value" not in insight or insight["superseded_at"]:
            return None
        value = json.loads(insight["claim_value"])
        sources = [each.get("url") or each.get("doi") or each.get("title") for each in json.loads(insight["sources"])]
        return " – ".join(
            filter(None, (value_text(value), value.get("note"), f"from {', '.join(sources)}" * bool(sources)))
        )

    old, new = (row and note | row for row in (old, new))
    return _held((old or new).get("claim_type", ""), old, new, text(old), text(new), topic="research")


def _of_a_merge(old: Row, new: Row, survivor: Row) -> Iterator[Fact]:
    if not (old and new):
        defunct_id, survivor_id = (old or new)["defunct_group_id"], (old or new)["group_id"]
        yield Fact(defunct_id, None, MERGED_INTO, old.get("group_id"), new.get("group_id"), other_group_id=survivor_id)
        for group_id, row in ((defunct_id, {}), (survivor_id, survivor)) if survivor else ():
            yield from (Fact(group_id, None, field, *[_shown(field, row.get(field))] * 2) for field in WORTH)


def _of_a_rule(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    row = dict.fromkeys(rulings.SCOPE) | note | old | new
    about = f"Rule for {rulings.whom(as_model(tables.Rule, row))}" if any(map(row.get, rulings.SCOPE)) else "A rule"
    for field in (*rulings.FIELDS, *(rulings.SCOPE if old and new else ())):
        values = (each.get(field) for each in (old, new))
        before, after = (bool(each) if field == rulings.CARES and each is not None else each for each in values)
        yield Fact(None, None, field, before, after, about, "rule")
    if new:
        yield Fact(None, None, "only_empty", bool(old.get("only_empty")), bool(new.get("only_empty")), about, "rule")


def _of_a_program(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    before, after = (_program_values(each["document"]) if each else {} for each in (old, new))
    name = json.loads((new or old)["document"])["name"]
    for part, field in after | before:
        about = ", ".join(filter(None, (f"Programme {name}", part)))
        yield Fact(None, None, field, before.get((part, field)), after.get((part, field)), about, "program")


def _program_values(document: str) -> dict[tuple[str, str], Any]:
    """Returns a programme's values by part and field. A part is a bonus, a level or an award, or else empty."""
    program = Program.model_validate_json(document)
    values: Row = {"name": program.name, "species_types": program.types}
    values |= {field: getattr(program, field) for field in ("year_starts", "credit_per", "credit_again")}
    values["levels"] = [each.name for each in program.levels] or None
    return (
        {("", field): value for field, value in values.items()}
        | {(f"bonus {each.name}", "gives"): each.in_words() for each in program.bonuses}
        | {(f"level {each.name}", "needs"): each.in_words() for each in program.levels}
        | {(f"award {each.name}", "needs"): each.in_words() for each in program.awards}
    )


def _of_a_class(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    row, names = note | (old or new), (old.get("program_class"), new.get("program_class"))
    # A row marked "removed" hides a built-in class, so adding the row removes the class.
    before, after = names[::-1] if row.get("removed") else names
    yield Fact(None, None, "class", before, after, f"{row.get('species_type', 'The')} classes", "class")


def _of_a_dismissal(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    before, after = old.get("suggestion_key"), new.get("suggestion_key")
    yield Fact(None, None, "dismissed", before, after, "Suggestions", "suggestion")


def _of_a_record(old: Row, new: Row, note: Row) -> Iterator[Fact]:
    about = f"Breeding record {old['id']}" if old else "A new breeding record"
    for field in (field for field in _RECORD_FIELDS if field in (new or old)):
        yield Fact(None, None, field, old.get(field) if old else None, new.get(field) or None, about, "record")
    # Where an update leaves this column alone, both rows hold only its checksum.
    before, after = old.get(OTHER_COLUMNS), new.get(OTHER_COLUMNS)
    if before != after and any(cells := other_columns.shown_differences(before, after)):
        yield Fact(None, None, OTHER_COLUMNS, *cells, about, "record")
    if old and new and any(old.get(column) != new.get(column) for column in ("member_id", "member_name")):
        yield Fact(None, None, "member", "one name", "another", about, "record")


_READERS: dict[str, RowReader] = {
    SPECIES.name: _of_a_species,
    **{kind.table.name: _of_a_list(kind.text, kind.text) for kind in NAME_KINDS},
    **{table: _of_a_list(field, url) for field, (table, url) in LINK_TABLES.items()},
    tables.PREFERRED_NAMES.name: _of_a_preferred_name,
    tables.INSIGHTS.name: _of_an_insight,
    tables.MERGED_SPECIES.name: _of_a_merge,
    tables.RULES.name: _of_a_rule,
    tables.PROGRAMS.name: _of_a_program,
    tables.CLASSES.name: _of_a_class,
    tables.DISMISSALS.name: _of_a_dismissal,
    SUBMISSIONS.name: _of_a_record,
}
