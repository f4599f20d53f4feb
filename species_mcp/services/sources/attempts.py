"""Which species an outside service has been asked about, and which are due."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from sqlmodel import col, select

from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import parse
from species_mcp.services.context import Reader
from species_mcp.store.source_tables import SyncAttempt
from species_mcp.store.tables import Species
from species_mcp.times import timestamp

IUCN = "iucn"
# An attempt's outcomes, in the words of the portal's log.
SUCCESS, NOT_FOUND, ERROR, RATE_LIMITED = "success", "not_found", "api_error", "rate_limited"


def attempts_of(reader: Reader, source: str, group_id: int | None = None) -> list[SyncAttempt]:
    """Lists a service's look-ups, oldest first, without those made under a species' former name."""
    entries, query = reader.index.entries, select(SyncAttempt).where(SyncAttempt.source == source)
    found = reader.db.all(
        (query.where(SyncAttempt.group_id == group_id) if group_id else query).order_by(col(SyncAttempt.id))
    )
    return [each for each in found if each.group_id in entries and entries[each.group_id].name == each.name]


def iucn_times(reader: Reader) -> dict[int, str]:
    """When each species was last found in the Red List. The portal writes this column too, and undo restores it."""
    query = select(Species.group_id, Species.iucn_last_synced_at).where(col(Species.iucn_last_synced_at).is_not(None))
    return {group_id: str(at).replace(" ", "T") for group_id, at in reader.db.all(query)}


def due_species(reader: Reader, source: str, chosen: Collection[int] | None, stale_days: int) -> list[Entry]:
    """Lists the species to look up: those never checked, and then the stalest. One that failed goes to the back."""
    reader.db.expect_slow_work()
    checked, tried = iucn_times(reader) if source == IUCN else {}, {}
    for attempt in attempts_of(reader, source):
        if attempt.status in (ERROR, RATE_LIMITED):
            tried[attempt.group_id] = attempt.at
        elif attempt.status == NOT_FOUND or source != IUCN:
            checked[attempt.group_id] = max(attempt.at, checked.get(attempt.group_id, ""))
    entries, fresh_from = reader.index.entries, timestamp(datetime.now(UTC) - timedelta(days=stale_days))
    due = [
        entry
        for entry in filter(None, map(entries.get, entries if chosen is None else chosen))
        if (not stale_days or checked.get(entry.group_id, "") < fresh_from) and parse(entry.name).is_formal
    ]
    return sorted(
        due, key=lambda each: (max(checked.get(each.group_id, ""), tried.get(each.group_id, "")), each.group_id)
    )
