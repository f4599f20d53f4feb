"""The catalogue's Red List coverage, and the attempts to improve it."""

from collections import Counter
from typing import Any, TypedDict

from sqlalchemy import bindparam, column, func, select, table

from species_mcp.index.ordering import Tally
from species_mcp.services.attempts import IUCN, SUCCESS, iucn_times
from species_mcp.services.catalogue import Catalogue
from species_mcp.services.paging import Page, Window
from species_mcp.store import portal
from species_mcp.store.tables import IUCN_CATEGORIES, SYNC_ATTEMPTS
from species_mcp.store.values import Row

_A = SYNC_ATTEMPTS.c
_FIELDS = ("group_id", "sync_date", "status", "category_found", "error_message")
_PORTAL = table(portal.LOG, column("id"), *map(column, _FIELDS))
_LOGS = {
    True: select(*(_PORTAL.c[field] for field in _FIELDS)).order_by(_PORTAL.c.id.desc()),
    False: select(_A.group_id, _A.at, _A.status, _A.category, _A.detail)
    .where(_A.source == IUCN)
    .order_by(_A.id.desc()),
}
_PAGES = {key: query.limit(bindparam("limit")).offset(bindparam("offset")) for key, query in _LOGS.items()}
_BY_STATUS = {
    key: query.with_only_columns(query.selected_columns.status, func.count()).order_by(None).group_by("status")
    for key, query in _LOGS.items()
}
_URL = select(_A.url).where(
    _A.group_id == bindparam("group_id"), _A.source == IUCN, _A.status == SUCCESS, _A.at == bindparam("at")
)


class Coverage(TypedDict):
    total_species: int
    with_iucn_data: int
    without_iucn_data: int
    threatened: int
    by_category: dict[str, int]
    last_synced_at: str | None
    attempts: dict[str, int]


def coverage(catalogue: Catalogue) -> Coverage:
    counts = Counter(dict.fromkeys(IUCN_CATEGORIES, 0))
    for kind, count in catalogue.index.part(Tally).counts.items():
        counts[kind.iucn_category or ""] += count
    without = counts.pop("", 0)
    return {
        "total_species": counts.total() + without,
        "with_iucn_data": counts.total(),
        "without_iucn_data": without,
        "threatened": counts["CR"] + counts["EN"] + counts["VU"],
        "by_category": dict(counts),
        "last_synced_at": max(iucn_times(catalogue).values(), default=None),
        "attempts": _by_status(catalogue),
    }


def sync_log(catalogue: Catalogue, window: Window) -> Page[dict[str, Any]]:
    """The portal's log where there is one, since it has the portal's own attempts too."""
    entries = catalogue.index.entries
    rows = catalogue.db.all(_PAGES[portal.has_log(catalogue.db.schema)], limit=window.limit, offset=window.offset)
    attempts = [
        dict(zip(_FIELDS, row, strict=True), canonical_name=entries[row[0]].name if row[0] in entries else None)
        for row in rows
    ]
    return window.page(attempts, sum(_by_status(catalogue).values()))


def assessment_url(catalogue: Catalogue, species: Row, synced_at: str | None) -> str | None:
    if portal.URL_COLUMN in species:
        return species[portal.URL_COLUMN] or None
    found = catalogue.db.one(_URL, group_id=species["group_id"], at=str(synced_at)) if synced_at else None
    return found[0] if found else None


def _by_status(catalogue: Catalogue) -> dict[str, int]:
    return dict(catalogue.db.all(_BY_STATUS[portal.has_log(catalogue.db.schema)]))
