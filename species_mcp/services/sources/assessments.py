"""The catalogue's Red List coverage, and the attempts to improve it."""

from collections import Counter
from typing import Any, TypedDict

from sqlalchemy import Select, bindparam, column, func, select, table

from species_mcp.index.name_order import Tally
from species_mcp.services.context import Reader
from species_mcp.services.results import Page, Window
from species_mcp.services.sources.attempts import IUCN, SUCCESS, iucn_times
from species_mcp.store import portal
from species_mcp.store.queries import on_the_driver
from species_mcp.store.source_tables import SyncAttempt
from species_mcp.store.tables import IUCN_CATEGORIES, SPECIES, Species, table_of

_A = table_of(SyncAttempt).c
_PORTAL = table(portal.LOG, column("id"), *map(column, portal.LOG_COLUMNS))
# The log, by whether the database has the portal's.
_LOGS = {
    True: select(*(_PORTAL.c[field] for field in portal.LOG_COLUMNS)).order_by(_PORTAL.c.id.desc()),
    False: select(_A.group_id, _A.at, _A.status, _A.category, _A.detail)
    .where(_A.source == IUCN)
    .order_by(_A.id.desc()),
}
_LATEST_VERSION = select(_A.version).where(_A.version.is_not(None)).order_by(_A.id.desc()).limit(1)
_BY_STATUS = {
    key: query.with_only_columns(query.selected_columns.status, func.count()).order_by(None).group_by("status")
    for key, query in _LOGS.items()
}
_PORTAL_URL: Select[Any] = on_the_driver(
    select(column(portal.URL_COLUMN)).select_from(table(SPECIES.name)).where(column("group_id") == bindparam("id"))
)


class Coverage(TypedDict):
    total_species: int
    with_iucn_data: int
    without_iucn_data: int
    threatened: int
    by_category: dict[str, int]
    last_synced_at: str | None
    red_list_version: str | None
    attempts: dict[str, int]


def coverage(reader: Reader) -> Coverage:
    counts = Counter(dict.fromkeys(IUCN_CATEGORIES, 0))
    for bucket, count in reader.index.part(Tally).counts.items():
        counts[bucket.iucn_category or ""] += count
    without = counts.pop("", 0)
    return {
        "total_species": counts.total() + without,
        "with_iucn_data": counts.total(),
        "without_iucn_data": without,
        "threatened": counts["CR"] + counts["EN"] + counts["VU"],
        "by_category": dict(counts),
        "last_synced_at": max(iucn_times(reader).values(), default=None),
        "red_list_version": red_list_version(reader),
        "attempts": dict(reader.db.all(_BY_STATUS[portal.has_log(reader.db.schema)])),
    }


def red_list_version(reader: Reader) -> str | None:
    """Returns the Red List's version as of the latest sync."""
    return next((row[0] for row in reader.db.all(_LATEST_VERSION)), None)


def sync_log(reader: Reader, window: Window, group_id: int | None = None) -> Page[dict[str, Any]]:
    """Returns a page of the Red List look-ups, newest first. It reads the portal's log where there is one."""
    entries, log = reader.index.entries, _LOGS[portal.has_log(reader.db.schema)]
    log = log.where(log.selected_columns.group_id == group_id) if group_id else log
    attempts = [
        dict(
            zip(portal.LOG_COLUMNS, row, strict=True),
            canonical_name=entries[row[0]].name if row[0] in entries else None,
        )
        for row in reader.db.all(log.limit(window.limit).offset(window.offset))
    ]
    return window.page(attempts, reader.db.all(select(func.count()).select_from(log.subquery()))[0][0])


def citation(reader: Reader, species: Species) -> dict[str, str]:
    """The assessment's URL and the Red List's version, from the attempt that last found the species."""
    attempts = reader.db.among(SyncAttempt, "group_id", [species.group_id] if species.iucn_last_synced_at else [])
    last_success = (IUCN, SUCCESS, species.iucn_last_synced_at)
    found = (each for each in attempts if (each.source, each.status, each.at) == last_success)
    url, version = next(((each.url, each.version) for each in found), (None, None))
    # A portal keeps the URL in a column of the species.
    if reader.db.schema.has(SPECIES.name, portal.URL_COLUMN):
        url = reader.db.all(_PORTAL_URL, id=species.group_id)[0][0]
    return {name: value for name, value in (("iucn_redlist_url", url), ("iucn_redlist_version", version)) if value}
