"""The portal's own tables that need more care than following their foreign keys. Other databases have none of them."""

from contextlib import nullcontext
from typing import NamedTuple

from species_mcp.errors import Invalid
from species_mcp.store.foreign_keys import fold_row_into
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.tables import REGISTRATIONS, SPECIES, Species
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.values import Row, as_text
from species_mcp.times import timestamp

URL_COLUMN = "iucn_redlist_url"
LOG = "iucn_sync_log"
LOG_COLUMNS = ("group_id", "sync_date", "status", "category_found", "error_message")
PENDING, ACCEPTED, REJECTED = STATUSES = ("pending", "accepted", "rejected")
_RECOMMENDATIONS = "iucn_canonical_recommendations"
_SUGGESTED_NAME = ("suggested_canonical_genus", "suggested_canonical_species")
_COLLECTION = "species_collection"
_REMOVED = "removed_date"
_REGISTERED, _CONFIRMED = ("registered_at", "photo_key", "photo_url"), "last_confirmed"
_MEMBERS = "members"


def set_assessment_url(work: UnitOfWork, species: Species, url: str | None) -> None:
    if work.schema.has(SPECIES.name, URL_COLUMN):
        work.change(species, **{URL_COLUMN: url})


def has_log(schema: Schema) -> bool:
    return schema.has(LOG, "id", *LOG_COLUMNS)


def log_attempt(work: UnitOfWork, values: tuple[int, str, str, str | None, str | None]) -> None:
    """Adds a Red List look-up to the portal's log. Undo removes it only if the look-up changed a species."""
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
    """Marks a recommendation as accepted or rejected. The reviewer is a member's id."""
    if reviewer and work.schema.has(_MEMBERS, "id") and not work.row(_MEMBERS, {"id": reviewer}):
        raise Invalid.field("reviewed_by", f"no member has id {reviewer}", "a member's id, or none")
    values = {"status": status, "reviewed_at": timestamp(), "reviewed_by": reviewer}
    known = {column: value for column, value in values.items() if column in recommendation.row and value}
    work.update_row(_RECOMMENDATIONS, recommendation.row, known)


class Joined(NamedTuple):
    """How many members had both species of a merge."""

    registrations: int = 0
    # In their collection, where the entry of the species that goes is marked as removed, or else stays as a second one.
    entries_removed: int = 0
    entries_doubled: int = 0


def join_members_records(work: UnitOfWork, survivor_id: int, defunct_id: int) -> Joined:
    """Before a merge, combines the registrations and collection entries of members who have both species."""
    collectors = {row["member_id"] for row in _current_entries(work, survivor_id)}
    doubled = [row for row in _current_entries(work, defunct_id) if row["member_id"] in collectors]
    members = len({row["member_id"] for row in doubled})
    if not (work.schema.is_bound and (not doubled or _REMOVED in doubled[0])):
        return Joined(entries_doubled=members)
    work.update_rows(_COLLECTION, [(row, {_REMOVED: timestamp()[:10]}) for row in doubled])
    return Joined(_join_registrations(work, survivor_id, defunct_id), members)


def _current_entries(db: Session, group_id: int) -> list[Row]:
    has_entries = db.schema.has(_COLLECTION, "member_id", "group_id")
    entries = db.rows(_COLLECTION, {"group_id": group_id}) if has_entries else []
    return [row for row in entries if row["member_id"] is not None and not row.get(_REMOVED)]


def _join_registrations(work: UnitOfWork, survivor_id: int, defunct_id: int) -> int:
    """Makes a member's two registrations one, with the earlier date and photo and the later confirmation."""
    if not work.schema.has(REGISTRATIONS, "member_id", "species_group_id", *_REGISTERED, _CONFIRMED):
        return 0
    kept = {row["member_id"]: row for row in work.rows(REGISTRATIONS, {"species_group_id": survivor_id})}
    doubled = [row for row in work.rows(REGISTRATIONS, {"species_group_id": defunct_id}) if row["member_id"] in kept]
    for row in doubled:
        own = kept[row["member_id"]]
        fold_row_into(work, REGISTRATIONS, row, own)
        earlier = min(own, row, key=lambda each: _sortable(each[_REGISTERED[0]]))
        work.update_row(REGISTRATIONS, own, {column: earlier[column] for column in _REGISTERED})
        work.update_row(REGISTRATIONS, own, {_CONFIRMED: max(own[_CONFIRMED], row[_CONFIRMED], key=_sortable)})
    return len(doubled)


def _sortable(time: object) -> str:
    """Makes a time comparable as text, since the portal writes times both with a T and with a space."""
    return as_text(time).replace("T", " ")
