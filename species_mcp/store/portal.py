"""The portal's own tables that need more care than following their foreign keys. Other databases have none of them."""

from contextlib import nullcontext
from typing import NamedTuple

from species_mcp.errors import Invalid
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.tables import SPECIES, Species
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.values import Row
from species_mcp.times import timestamp

URL_COLUMN = "iucn_redlist_url"
LOG = "iucn_sync_log"
LOG_COLUMNS = ("group_id", "sync_date", "status", "category_found", "error_message")
PENDING, ACCEPTED, REJECTED = STATUSES = ("pending", "accepted", "rejected")
_RECOMMENDATIONS = "iucn_canonical_recommendations"
_SUGGESTED_NAME = ("suggested_canonical_genus", "suggested_canonical_species")
_COLLECTION = "species_collection"
_MEMBERS = "members"


def set_assessment_url(work: UnitOfWork, species: Species, url: str | None) -> None:
    if work.schema.has(SPECIES.name, URL_COLUMN):
        work.change(species, **{URL_COLUMN: url})


def has_log(schema: Schema) -> bool:
    return schema.has(LOG, "id", *LOG_COLUMNS)


def log_attempt(work: UnitOfWork, values: tuple[int, str, str, str | None, str | None]) -> None:
    """An attempt that changed a species is undone with that change. Any other stays in the log for good."""
    if has_log(work.schema):
        with nullcontext() if work.steps else work.unjournalled():
            work.insert_rows(LOG, LOG_COLUMNS, [values])


class Recommendation(NamedTuple):
    """A new name for a species. While it is pending, it is a button in the portal that renames the species."""

    group_id: int
    name: str
    status: str
    date: str | None
    row: Row


def recommendations(db: Session, **where: int) -> list[Recommendation]:
    if not db.schema.has(_RECOMMENDATIONS, "group_id", *_SUGGESTED_NAME, "status"):
        return []
    return [
        Recommendation(
            row["group_id"],
            " ".join(str(row[part]) for part in _SUGGESTED_NAME),
            row["status"],
            row.get("created_at") and str(row["created_at"])[:10],
            row,
        )
        for row in db.rows(_RECOMMENDATIONS, where)
    ]


def settle(work: UnitOfWork, recommendation: Recommendation, status: str, reviewer: int | None = None) -> None:
    """The reviewer is a member's id."""
    if reviewer and work.schema.has(_MEMBERS, "id") and not work.row(_MEMBERS, {"id": reviewer}):
        raise Invalid.field("reviewed_by", f"no member has id {reviewer}", "a member's id, or none")
    values = {"status": status, "reviewed_at": timestamp(), "reviewed_by": reviewer}
    known = {column: value for column, value in values.items() if column in recommendation.row and value}
    work.update_row(_RECOMMENDATIONS, recommendation.row, known)


def collectors_of(db: Session, group_id: int) -> set[int]:
    """The members who have the species in their collection now. Only the portal's code allows each just one entry."""
    entries = (
        db.rows(_COLLECTION, {"group_id": group_id}) if db.schema.has(_COLLECTION, "member_id", "group_id") else []
    )
    return {row["member_id"] for row in entries if row["member_id"] is not None and not row.get("removed_date")}
