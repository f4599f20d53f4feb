"""Which species an authority has been asked about, and which are due."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, select

from species_mcp.index.entries import Entry
from species_mcp.nomenclature.reference import is_formal
from species_mcp.services.catalogue import Catalogue
from species_mcp.store.tables import SPECIES, SYNC_ATTEMPTS
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.times import timestamp

IUCN = "iucn"
# The words of the portal's log.
SUCCESS, NOT_FOUND, ERROR, RATE_LIMITED = "success", "not_found", "api_error", "rate_limited"


class Attempt(NamedTuple):
    group_id: int
    name: str
    at: str
    status: str
    category: str | None = None
    url: str | None = None
    detail: str | None = None


_OF_SOURCE = (
    select(*(SYNC_ATTEMPTS.c[field] for field in Attempt._fields))
    .where(SYNC_ATTEMPTS.c.source == bindparam("source"))
    .order_by(SYNC_ATTEMPTS.c.id)
)
_OF_SPECIES = _OF_SOURCE.where(SYNC_ATTEMPTS.c.group_id == bindparam("id"))


def record_attempt(work: UnitOfWork, source: str, attempt: Attempt) -> None:
    work.insert_rows(SYNC_ATTEMPTS.name, ("source", *Attempt._fields), [(source, *attempt)])


def attempts_of(catalogue: Catalogue, source: str, group_id: int | None = None) -> list[Attempt]:
    """Oldest first. What was asked under a former name says nothing of today's."""
    entries = catalogue.index.entries
    found = (
        Attempt(*row) for row in catalogue.db.all(_OF_SPECIES if group_id else _OF_SOURCE, source=source, id=group_id)
    )
    return [each for each in found if each.group_id in entries and entries[each.group_id].name == each.name]


def iucn_times(catalogue: Catalogue) -> dict[int, str]:
    """The species' own column, which the portal also writes and undo also restores."""
    rows = catalogue.db.all(
        select(*SPECIES.c["group_id", "iucn_last_synced_at"]).where(SPECIES.c.iucn_last_synced_at.is_not(None))
    )
    return {group_id: str(at).replace(" ", "T") for group_id, at in rows}


def due_species(catalogue: Catalogue, source: str, chosen: Collection[int] | None, stale_days: int) -> list[Entry]:
    """The never-checked first, then the stalest. One that failed stays due, but goes to the back."""
    checked, tried = iucn_times(catalogue) if source == IUCN else {}, {}
    for attempt in attempts_of(catalogue, source):
        if attempt.status in (ERROR, RATE_LIMITED):
            tried[attempt.group_id] = attempt.at
        elif attempt.status == NOT_FOUND or source != IUCN:
            checked[attempt.group_id] = max(attempt.at, checked.get(attempt.group_id, ""))
    entries = catalogue.index.entries
    fresh_from = timestamp(datetime.now(UTC) - timedelta(days=stale_days)) if stale_days else "~"
    due = [
        entries[group_id]
        for group_id in (entries if chosen is None else chosen)
        if group_id in entries and checked.get(group_id, "") < fresh_from and is_formal(entries[group_id].name)
    ]
    return sorted(
        due, key=lambda entry: (max(checked.get(entry.group_id, ""), tried.get(entry.group_id, "")), entry.group_id)
    )
