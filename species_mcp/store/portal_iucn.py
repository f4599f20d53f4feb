"""The portal's own IUCN tables and column. Other databases have none of them."""

from species_mcp.store.schema import Row, Schema
from species_mcp.store.session import Session
from species_mcp.store.tables import SPECIES
from species_mcp.store.unit_of_work import UnitOfWork

URL_COLUMN = "iucn_redlist_url"
LOG = "iucn_sync_log"
_LOG_COLUMNS = ("group_id", "sync_date", "status", "category_found", "error_message")
_RECOMMENDATIONS = "iucn_canonical_recommendations"


def url_column(schema: Schema, url: str | None) -> Row:
    return {URL_COLUMN: url} if schema.has(SPECIES.name, URL_COLUMN) else {}


def has_log(schema: Schema) -> bool:
    return schema.has(LOG, "id", *_LOG_COLUMNS)


def log_attempt(work: UnitOfWork, values: tuple[int, str, str, str | None, str | None]) -> None:
    """An attempt that changed a species is part of that change. Any other is no change, and only logged."""
    if has_log(work.schema):
        (work.insert_many if work.steps else work.insert_unjournalled)(LOG, _LOG_COLUMNS, [values])


def recommendations(db: Session) -> list[tuple[int, str, str, str | None]]:
    """The species, the name recommended for it, the status, and the date if the portal keeps one."""
    if not db.schema.has(
        _RECOMMENDATIONS, "group_id", "suggested_canonical_genus", "suggested_canonical_species", "status"
    ):
        return []
    return [
        (
            row["group_id"],
            f"{row['suggested_canonical_genus']} {row['suggested_canonical_species']}",
            row["status"],
            row.get("created_at") and str(row["created_at"])[:10],
        )
        for row in db.rows(_RECOMMENDATIONS, {})
    ]
