"""Undoing a change's steps, on only those rows that are surely the ones it wrote."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import count

from species_mcp.errors import Conflict
from species_mcp.store import identity, journal
from species_mcp.store.ownership import LINK_COLUMNS
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    CANONICAL_FLAG,
    CATALOGUE_TABLES,
    OWN_PREFIX,
    SPECIES,
    SUBMISSIONS,
    WAS_CARES,
    Change,
    ChangedSpecies,
)
from species_mcp.store.unit_of_work import RowRejected, UnitOfWork
from species_mcp.store.values import Row, Values

# Besides its foreign keys, a row that is moved to another species may change in these.
_MOVED_ALONG = {"display_order", "status", "reviewed_at", "removed_date", WAS_CARES}
_ANOTHER_ROW = "is another row now, which has taken that key"


@dataclass
class Reversal:
    """The outcome of an undo: the rows that block it, and by table the counts of rows that it skipped."""

    obstacles: list[Row] = field(default_factory=list)
    deleted: Counter[str] = field(default_factory=Counter)
    doubtful: Counter[str] = field(default_factory=Counter)


def reverse(work: UnitOfWork, change: Change, steps: list[Step]) -> Reversal:
    reversal, species = Reversal(), journal.species_of(work, change.change_id)
    if obstacles := _reused(work, species):
        return Reversal(obstacles)
    work.identify_species(set(species))
    inverses = _inverses(work, steps)
    for done, step in enumerate(inverses):
        inverses[done] = _apply(work, step, reversal)
        if reversal.obstacles:
            _look_ahead(work, inverses[done + 1 :], inverses[: done + 1], reversal)
            return reversal
    reversal.obstacles += _new_faults(work, inverses, set(json.loads(change.flaws)))
    return reversal


def reverse_what_is_left(work: UnitOfWork, change: Change | None, steps: list[Step], flaws: set[str]) -> list[Row]:
    """Undoes some of a change's steps, a value at a time, and returns the rows that it had to skip."""
    owners = {owner for step in steps for owner in step.species_by_row(work.schema)}
    species = journal.species_of(work, change.change_id) if change else {}
    passed_over, applied = _reused(work, {each: species[each] for each in species.keys() & owners}), []
    if passed_over:
        why = "A species' id has since been given to another, so its rows cannot be told apart."
        raise Conflict(why, rows=passed_over)
    pieces = (piece for each in _inverses(work, steps) for piece in each.pieces(by_column=each.table == SPECIES.name))
    for step in pieces:
        step = _apply(work, step, reversal := Reversal())
        # Without its species, the rest would only make orphans.
        if reversal.obstacles and (step.table, step.action) == (SPECIES.name, "insert"):
            raise Conflict(
                "Another species has its name or its id now. Rename that one first.", rows=reversal.obstacles
            )
        passed_over += reversal.obstacles
        passed_over += [
            {"table": table, "issue": "has been deleted or edited"} for table in reversal.deleted + reversal.doubtful
        ]
        applied += [] if reversal.obstacles else [step]
    if obstacles := _new_faults(work, applied, flaws):
        raise Conflict(f"A row of {obstacles[0]['table']} {obstacles[0]['issue']}.", rows=obstacles[:50])
    return passed_over


def _inverses(work: UnitOfWork, steps: list[Step]) -> list[Step]:
    """Returns the steps that undo these, leaving out updates to link columns that the portal has since dropped."""

    def is_of_dropped_links(step: Step) -> bool:
        if (step.table, step.action) != (SUBMISSIONS.name, "update") or step.transfers is None:
            return False
        return all(each in LINK_COLUMNS and not work.schema.has(step.table, each) for each in step.changed_columns)

    return [step.inverse() for step in reversed(steps) if not is_of_dropped_links(step)]


def _under_free_keys(work: UnitOfWork, step: Step) -> Step:
    """Gives a row to be restored a new id, if a newer row has taken its own and nothing can refer to it."""
    shape = work.schema.tables[step.table]
    if step.action != "insert" or not shape.reuses_keys or work.schema.incoming[step.table] or shape.key != step.key:
        return step
    (key,) = step.key
    if key in work.schema.species_columns(step.table) or not (taken := _current(work, step)):
        return step
    rows = step.named(step.after)
    free = count(max(each[key] for each in (*rows, *work.rows(step.table, {}))) + 1)
    rows = [row | {key: next(free)} if (row[key],) in taken else row for row in rows]
    return replace(step, after=[tuple(row.values()) for row in rows])


def _reused(work: UnitOfWork, species: dict[int, ChangedSpecies]) -> list[Row]:
    reused = identity.reused_ids(work, species) | {each.group_id for each in species.values() if each.id_was_reused}
    return [
        work.schema.tables[SPECIES.name].describe({"group_id": group_id}, _ANOTHER_ROW) for group_id in sorted(reused)
    ]


def _new_faults(work: UnitOfWork, inverses: list[Step], tolerated: set[str]) -> list[Row]:
    return [
        row
        for step in inverses
        for flaw, row in work.faults(step, _surviving_rows(work, step))
        if flaw not in tolerated
    ]


def _apply(work: UnitOfWork, step: Step, reversal: Reversal) -> Step:
    """Carries out one undoing step, or notes what blocks it. Returns the step with the keys that its rows got."""
    if not work.schema.has(step.table, *step.columns):
        reversal.obstacles.append({"table": step.table, "issue": "no longer has the columns that were changed"})
        return step
    if step.action == "insert":
        _drop_what_triggers_made(work, step.table, list(_current(work, step).values()))
    step = _under_free_keys(work, step)
    found = _matching_rows(work, step, reversal)
    rows = list(found.values())
    for key in work.schema.incoming[step.table] if step.action == "delete" else ():
        _drop_what_triggers_made(work, key.table, work.dependents(key, rows))
    reversal.obstacles += [] if reversal.obstacles else _new_dependents(work, step, rows)
    if reversal.obstacles:
        return step
    try:
        with work.recoverable():
            if step.action == "delete":
                work.delete_rows(step.table, rows)
            elif step.action == "insert":
                work.apply(replace(step, items=()), [])
            elif rows:
                before, after = ([values[place] for place in found] for values in (step.before, step.after))
                work.apply(Step(step.table, step.key, step.columns, before, after), rows)
    except RowRejected:
        shape = work.schema.tables[step.table]
        clashing = step.named(step.after or step.before)
        reversal.obstacles += [shape.describe(row, "would clash with a newer row") for row in clashing]
    return step


def _drop_what_triggers_made(work: UnitOfWork, table: str, rows: list[Row]) -> None:
    """Deletes rows that a portal's triggers added. The journal lacks them, and the triggers add them again."""
    shape = work.schema.tables[table]
    if shape.is_filled_by_triggers and table not in CATALOGUE_TABLES and not work.schema.incoming[table]:
        with work.unjournalled():
            work.delete_rows(table, [row for row in rows if not shape.is_members_record(row)])


def _matching_rows(work: UnitOfWork, step: Step, reversal: Reversal) -> dict[int, Row]:
    """Finds the rows that a step may update or delete, by their place in it. `reversal` records the others."""
    shape, current = work.schema.tables[step.table], _current(work, step)
    if step.action == "insert":
        reversal.obstacles += [shape.describe(row, "has taken the id of a row to restore") for row in current.values()]
        return {}
    found, is_optional = {}, _may_pass_over(work, step)

    for place, key in enumerate(step.project(step.before, step.key)):
        row, issue = current.get(key), None
        is_unedited = row is not None and _has_witness(step, place, row)
        # A table without a key is renumbered by VACUUM, so a row that seems gone may only have moved.
        if not is_unedited and (row or shape.key == ("rowid",)) and _is_elsewhere(work, step, place, current):
            issue = "has another key now, since its table was renumbered"
        elif row is None and is_optional:
            reversal.deleted[step.table] += 1
        elif row is None:
            issue = "has been deleted"
        elif not is_unedited and _has_another_member(step, place, row):
            issue = _ANOTHER_ROW
        elif edit := _later_edit(work, step, place, row):
            issue = edit
        elif is_unedited or not shape.reuses_keys or step.table in CATALOGUE_TABLES:
            found[place] = row
        elif is_optional:
            reversal.doubtful[step.table] += 1
        else:
            issue = "has been edited, or is another row that has taken that key"
        if issue:
            reversal.obstacles.append(shape.describe(dict(zip(step.key, key, strict=True)), issue))
    return found


def _current(work: UnitOfWork, step: Step) -> dict[Values, Row]:
    rows = work.rows_among(step.table, step.key, step.project(step.before or step.after, step.key))
    return {tuple(row[column] for column in step.key): row for row in rows}


def _may_pass_over(work: UnitOfWork, step: Step) -> bool:
    """Says whether undo may skip missing rows: those that the change only repointed, or added to a portal table."""
    if step.action == "delete":
        return not step.table.startswith(OWN_PREFIX) and step.table not in (*CATALOGUE_TABLES, SUBMISSIONS.name)
    pointers = {column for key in work.schema.outgoing[step.table] for column in key.columns}
    return set(step.changed_columns) <= pointers | _MOVED_ALONG | set(step.key)


def _has_witness(step: Step, place: int, row: Row) -> bool:
    if not step.witnesses:
        return True
    witnessed = zip(step.witness_columns, identity.witness_of(step.table, row, step.witness_columns), strict=True)
    return all(
        value == then or column not in row
        for (column, value), then in zip(witnessed, step.witnesses[place], strict=True)
    )


def _has_another_member(step: Step, place: int, row: Row) -> bool:
    """Says whether the row now belongs to a different member, which proves that it is a different row."""
    then = dict(zip(step.witness_columns, step.witnesses[place], strict=True)).get("member_id")
    return then is not None and identity.witness_of(step.table, row, ["member_id"])[0] not in (None, then)


def _is_elsewhere(work: UnitOfWork, step: Step, place: int, current: dict[Values, Row]) -> bool:
    """Says whether the row that the step describes still exists, but under a new key."""
    values = dict(zip(step.columns[len(step.key) :], step.before[place][len(step.key) :], strict=True))
    if not (step.witnesses and values) or step.table.startswith(OWN_PREFIX):
        return False
    return any(
        _has_witness(step, place, row) and tuple(row[column] for column in step.key) not in current
        for row in work.rows(step.table, values)
    )


def _later_edit(work: UnitOfWork, step: Step, place: int, row: Row) -> str | None:
    """Describes the edit to this row that the step would overwrite or lose, if there has been one."""
    ignored = work.schema.tables[step.table].set_by_triggers if step.action == "delete" else ()
    expected = zip(step.columns, step.before[place], strict=True)
    if changed := [column for column, value in expected if column not in ignored and row[column] != value]:
        return f"has changed in {', '.join(changed)}"
    # An upgrade fills these two columns, so a value in them is nobody's edit.
    known = {*step.columns, CANONICAL_FLAG, WAS_CARES, *ignored}
    filled = [column for column in row if column not in known and row[column] is not None]
    if step.action == "delete" and (
        added := [each for each in filled if row[each] != work.default_of(step.table, each)]
    ):
        return f"has a value in {', '.join(added)}, a column added since, which would be lost"
    return None


def _new_dependents(work: UnitOfWork, step: Step, rows: list[Row]) -> list[Row]:
    """Lists the newer rows that refer to what this step would delete or change."""
    taken = set(step.columns if step.action == "delete" else step.columns[len(step.key) :])
    return [
        work.schema.tables[key.table].describe(row, f"is newer and depends on a row of {step.table}")
        for key in work.schema.incoming[step.table]
        if not taken.isdisjoint(key.target_columns)
        for row in work.dependents(key, rows)
        if key.table != step.table or row not in rows
    ]


def _look_ahead(work: UnitOfWork, remaining: list[Step], earlier: list[Step], reversal: Reversal) -> None:
    """Checks the remaining steps for more changed rows, so that one refusal names them all."""

    def keys_of(step: Step) -> set[tuple[str, Values]]:
        return {(step.table, key) for key in step.project([*step.before, *step.after], step.key)}

    seen = set().union(*map(keys_of, earlier))
    for step in remaining:
        if keys_of(step).isdisjoint(seen) and work.schema.has(step.table, *step.columns):
            _matching_rows(work, _under_free_keys(work, step), reversal)
        seen |= keys_of(step)


def _surviving_rows(work: UnitOfWork, step: Step) -> list[Values]:
    """Reads the current values of the rows that a step wrote, if they could hold a bad reference or bad points."""
    if not step.after or not (work.schema.outgoing[step.table] or "base_points" in step.columns):
        return []
    rows = work.rows_among(step.table, step.key, step.project(step.after, step.key))
    return [tuple(row[column] for column in step.columns) for row in rows]
