"""Storing a unit of work as a change, and playing a change backwards."""

import json
from datetime import UTC, datetime

from sqlalchemy import bindparam, select

from species_mcp.store.schema import Row
from species_mcp.store.session import Session
from species_mcp.store.steps import Step
from species_mcp.store.tables import CHANGE_STEPS, CHANGED_SPECIES, CHANGES
from species_mcp.store.unit_of_work import RowRejected, UnitOfWork

_STEPS = (
    select(CHANGE_STEPS.c.step)
    .where(CHANGE_STEPS.c.change_id == bindparam("change_id"))
    .order_by(CHANGE_STEPS.c.step_id)
)
_SPECIES = select(CHANGED_SPECIES.c.group_id).where(CHANGED_SPECIES.c.change_id == bindparam("change_id"))
_RESTATE = (
    CHANGES.update()
    .where(CHANGES.c.change_id == bindparam("id"))
    .values(summary=bindparam("new_summary"), flaws=bindparam("new_flaws"))
)


def timestamp(moment: datetime | None = None) -> str:
    """The portal's form, which also sorts as text."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def record(work: UnitOfWork, *, actor: str, operation: str, reason: str | None, summary: str) -> int:
    values = {"at": timestamp(), "actor": actor, "operation": operation, "reason": reason, "summary": summary}
    change_id = int(
        work.insert_bookkeeping(CHANGES.name, values | {"flaws": json.dumps(sorted(work.flaws))})["change_id"]
    )
    _store_steps(work, change_id, work.species)
    return change_id


def extend(work: UnitOfWork, change_id: int, summary: str) -> bool:
    """Add to a change that commits in steps, so that one undo reverses them all. False if it has been undone."""
    change = work.row(CHANGES.name, {"change_id": change_id})
    if change is None or change["undone"]:
        return False
    flaws = json.dumps(sorted(work.flaws.union(json.loads(change["flaws"]))))
    work.unjournalled(_RESTATE, id=change_id, new_summary=summary, new_flaws=flaws)
    _store_steps(work, change_id, work.species - species_of(work, change_id))
    return True


def _store_steps(work: UnitOfWork, change_id: int, new_species: set[int]) -> None:
    steps = [(change_id, text) for step in work.steps for text in step.encode()]
    work.insert_unjournalled(CHANGE_STEPS.name, ("change_id", "step"), steps)
    species = [(change_id, group_id) for group_id in sorted(new_species)]
    work.insert_unjournalled(CHANGED_SPECIES.name, ("change_id", "group_id"), species)


def steps_of(session: Session, change_id: int) -> list[Step]:
    return [Step.decode(text) for text in session.column(_STEPS, change_id=change_id)]


def species_of(session: Session, change_id: int) -> set[int]:
    return set(session.column(_SPECIES, change_id=change_id))


def reverse(work: UnitOfWork, change: Row) -> list[Row]:
    """Play a change backwards. Returns the rows in the way; if there are any, the work must be rolled back."""
    inverses = [step.inverse() for step in reversed(steps_of(work, change["change_id"]))]
    for done, step in enumerate(inverses):
        if obstacles := _try(work, step):
            return obstacles + _changed_rows_in(work, inverses[done + 1 :], inverses[: done + 1])
    tolerated = set(json.loads(change["flaws"]))
    return [
        {**missing, "issue": f"is gone, and a restored row of {step.table} would refer to it"}
        for step in inverses
        for flaw, missing in work.dangling(step, _still_there(work, step))
        if flaw not in tolerated
    ]


def _try(work: UnitOfWork, step: Step) -> list[Row]:
    if not work.schema.has(step.table, *step.columns):
        return [{"table": step.table, "issue": "no longer has the columns that were changed"}]
    current = _current(work, step)
    if obstacles := _mismatches(work, step, current) or _new_dependents(work, step, list(current.values())):
        return obstacles
    try:
        work.apply(step, list(current.values()))
    except RowRejected:
        shape = work.schema.tables[step.table]
        issue = "would clash with a newer row"
        return [{**shape.describe(row), "issue": issue} for row in step.named(step.after or step.before)]
    return []


def _current(work: UnitOfWork, step: Step) -> dict[tuple[object, ...], Row]:
    rows = work.rows_among(step.table, step.key, step.project(step.before or step.after, step.key))
    return {tuple(row[column] for column in step.key): row for row in rows}


def _mismatches(work: UnitOfWork, step: Step, current: dict[tuple[object, ...], Row]) -> list[Row]:
    shape = work.schema.tables[step.table]
    if step.action == "insert":
        return [{**shape.describe(row), "issue": "has taken the id of a row to restore"} for row in current.values()]
    obstacles = []
    for key, values in zip(step.project(step.before, step.key), step.before, strict=True):
        row = current.get(key)
        if row is None:
            obstacles.append({**shape.describe(dict(zip(step.key, key, strict=True))), "issue": "has been deleted"})
        elif changed := [column for column, value in zip(step.columns, values, strict=True) if row[column] != value]:
            obstacles.append({**shape.describe(row), "issue": f"has changed in {', '.join(changed)}"})
    return obstacles


def _new_dependents(work: UnitOfWork, step: Step, current: list[Row]) -> list[Row]:
    """Rows that refer to what this step takes away. Those of the change itself are already gone by now."""
    taken = set(step.columns if step.action == "delete" else step.columns[len(step.key) :])
    return [
        {**work.schema.tables[reference.table].describe(row), "issue": f"is newer and depends on a row of {step.table}"}
        for reference in work.schema.incoming[step.table]
        if not taken.isdisjoint(reference.target_columns)
        for row in work.dependents(reference, current)
        if reference.table != step.table or row not in current
    ]


def _changed_rows_in(work: UnitOfWork, remaining: list[Step], earlier: list[Step]) -> list[Row]:
    """Further rows that have changed, so that one refusal names them all. Only a row's first step can be judged."""
    seen = {(step.table, key) for step in earlier for key in step.project(step.before + step.after, step.key)}
    obstacles = []
    for step in remaining:
        keys = {(step.table, key) for key in step.project(step.before + step.after, step.key)}
        if keys.isdisjoint(seen) and work.schema.has(step.table, *step.columns):
            obstacles += _mismatches(work, step, _current(work, step))
        seen |= keys
    return obstacles


def _still_there(work: UnitOfWork, step: Step) -> list[tuple[object, ...]]:
    """The step's results that no later step replaced."""
    if not step.after or not work.schema.outgoing[step.table]:
        return []
    rows = work.rows_among(step.table, step.key, step.project(step.after, step.key))
    return [tuple(row[column] for column in step.columns) for row in rows]
