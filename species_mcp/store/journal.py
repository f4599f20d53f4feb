"""Storing a unit of work as a change, and reading a change's steps back."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlmodel import col, or_, select

from species_mcp.store import identity
from species_mcp.store.queries import among
from species_mcp.store.session import Session
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    CHANGE_STEPS,
    CHANGED_SPECIES,
    CHANGES,
    SPECIES,
    Change,
    ChangedSpecies,
    ChangeStep,
)
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.times import timestamp

_QUICK_TO_DECODE = 50_000


class Author(NamedTuple):
    """Who makes a change, how and why."""

    actor: str
    operation: str
    reason: str | None = None
    # An earlier change to add to, unless it has been undone, so that one undo reverses a call that commits in steps.
    continues: int | None = None
    proposal_id: int | None = None
    proposed_by: str | None = None


def record(work: UnitOfWork, author: Author) -> int | None:
    """Writes the journal's entry for the work, if it changed anything, and returns the change's id."""
    if not work.steps:
        return None
    still_open = {"change_id": author.continues, "undone": 0, "pruned": 0}
    change = work.row(CHANGES.name, still_open) if author.continues else None
    with work.unjournalled():
        if change:
            flaws = json.dumps(sorted(work.flaws.union(json.loads(change["flaws"]))))
            work.update_row(CHANGES.name, change, {"summary": work.summary, "flaws": flaws})
            known = set(species_of(work, change["change_id"]))
        else:
            known = set()
            values = {name: value for name, value in author._asdict().items() if name != "continues"}
            values |= {"at": timestamp(), "summary": work.summary or author.operation}
            values["flaws"] = json.dumps(sorted(work.flaws))
            change = work.insert_row(CHANGES.name, values)
    change_id: int = change["change_id"]
    steps = [(change_id, text) for step in work.steps for text in step.encode()]
    work.append_rows(CHANGE_STEPS.name, ("change_id", "step"), steps)
    seen = _final_portraits(work)
    species = [(change_id, group_id, *seen.get(group_id, (None, None))) for group_id in sorted(work.species - known)]
    work.append_rows(CHANGED_SPECIES.name, ("change_id", "group_id", "canonical_name", "traits"), species)
    return change_id


def _final_portraits(work: UnitOfWork) -> dict[int, identity.Portrait]:
    """Returns each changed species' name and traits after the work, or just before it was deleted."""
    found, stale = {}, set(work.species)
    for step in work.steps:
        if step.table == SPECIES.name and step.action == "update":
            stale.update(group_id for (group_id,) in step.project(step.after, step.key))
        elif step.table == SPECIES.name:
            for group_id, *fields in step.project(step.before or step.after, ("group_id", *identity.PORTRAIT_COLUMNS)):
                found[group_id] = identity.portrait_of(*fields)
                stale.discard(group_id)
    return found | identity.portraits(work, stale)


def changes_touching(session: Session, group_ids: Collection[int], after: int = 0) -> list[Change]:
    """Lists the changes to any of these species whose ids are above `after`, oldest first."""
    touching = select(ChangedSpecies.change_id).where(among(ChangedSpecies.group_id, group_ids))
    query = select(Change).where(Change.change_id > after, col(Change.change_id).in_(touching))
    return session.all(query.order_by(col(Change.change_id)))


def steps_of(session: Session, change_id: int) -> list[Step]:
    query = select(ChangeStep.step).where(ChangeStep.change_id == change_id).order_by(col(ChangeStep.step_id))
    if sum(map(len, steps := session.all(query))) > _QUICK_TO_DECODE:
        session.expect_slow_work()
    return list(map(Step.decode, steps))


def steps_on(session: Session, tables: Collection[str], after: int = 0) -> Iterator[Step]:
    """Yields the steps on these tables of the changes whose ids are above `after`, oldest first."""
    session.expect_slow_work()
    is_wanted = or_(*(col(ChangeStep.step).startswith(f'["{table}",') for table in tables))
    return map(
        Step.decode,
        session.all(
            select(ChangeStep.step)
            .where(ChangeStep.change_id > after)
            .where(is_wanted)
            .order_by(col(ChangeStep.step_id))
        ),
    )


def species_of(session: Session, change_id: int) -> dict[int, ChangedSpecies]:
    query = select(ChangedSpecies).where(ChangedSpecies.change_id == change_id)
    return {each.group_id: each for each in session.all(query)}
