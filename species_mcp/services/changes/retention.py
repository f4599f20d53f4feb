"""Forgetting the details of old changes, after which they cannot be undone."""

from sqlmodel import select

from species_mcp.store import journal
from species_mcp.store.database import Database
from species_mcp.store.queries import among
from species_mcp.store.tables import (
    CHANGE_STEPS,
    Change,
    ChangeStep,
)
from species_mcp.store.unit_of_work import UnitOfWork

_PRUNED_AT_ONCE = 200


def prune(database: Database, before: str, *, preview: bool) -> int:
    """Deletes the steps of older changes, a few at a time, and returns the number of changes that lost theirs."""
    is_old, author = Change.at < before, journal.Author("", "prune")

    def mark(work: UnitOfWork) -> int:
        with work.unjournalled():
            return len(work.change_all([(each, {"pruned": 1}) for each in work.all(select(Change).where(is_old))]))

    def delete_some(work: UnitOfWork) -> bool:
        step_ids = work.all(
            select(ChangeStep.step_id).where(among(ChangeStep.change_id, pruned)).limit(_PRUNED_AT_ONCE)
        )
        work.delete_rows(CHANGE_STEPS.name, [{"step_id": each} for each in step_ids])
        return bool(step_ids)

    # Mark the changes as pruned first, so that an interrupted run leaves none that can be half undone.
    count = database.write(mark, author, preview=preview).result
    with database.reading() as session:
        pruned = session.all(select(Change.change_id).where(Change.pruned == 1))
    while not preview and database.write(delete_some, author, pace="brief").result:
        pass
    return count
