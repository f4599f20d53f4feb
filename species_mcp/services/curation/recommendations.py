"""Listing and settling the new names that a portal recommends for its species."""

from typing import TypedDict

from species_mcp.errors import Conflict, NotFound, quoted
from species_mcp.nomenclature.form import epithet_form, genus_form, split_scientific_name
from species_mcp.services.catalogue.lookup import species_by_id
from species_mcp.services.context import Editor, Reader
from species_mcp.services.curation.renames import rename
from species_mcp.services.results import Page, Window, Written
from species_mcp.store import portal


class Listed(TypedDict):
    recommendation_id: int
    group_id: int
    canonical_name: str | None
    suggested_name: str
    status: str
    reviewed_at: str | None


class Settled(Written):
    recommendation_id: int
    group_id: int
    status: str


def list_recommendations(reader: Reader, window: Window, group_id: int | None, status: str | None) -> Page[Listed]:
    """Lists the portal's recommended names, newest first. A database that is no portal's has none."""
    entries = reader.index.entries

    def show(each: portal.Recommendation) -> Listed:
        return Listed(
            recommendation_id=each.row["id"],
            group_id=each.group_id,
            canonical_name=entries[each.group_id].name if each.group_id in entries else None,
            suggested_name=each.name,
            status=each.status,
            reviewed_at=each.row.get("reviewed_at"),
        )

    everything = reversed(portal.recommendations(reader.db))
    return window.cut(
        [each for each in everything if group_id in (None, each.group_id) and status in (None, each.status)], show
    )


def settle(editor: Editor, recommendation_id: int, status: str, reviewer: int | None) -> Settled:
    found = next(iter(portal.recommendations(editor.db, id=recommendation_id)), None)
    if found is None:
        raise NotFound(f"No recommendation has id {recommendation_id}. get_canonical_recommendations lists them.")
    if found.status != portal.PENDING:
        raise Conflict(f"Recommendation {recommendation_id} is {found.status} already.", status=found.status)
    portal.settle(editor.db, found, status, reviewer)
    message = f"Rejected the recommendation of {found.name}."
    if status == portal.ACCEPTED:
        try:
            genus, epithet = split_scientific_name(found.name)
            genus, epithet = genus_form(genus), epithet_form(epithet)
        except ValueError as error:
            raise Conflict(f"The recommended name {quoted(found.name)} {error}. Reject it instead.") from None
        renamed = rename(editor, species_by_id(editor, found.group_id), genus, epithet, keep_synonym=True)
        message = f"Accepted the recommendation of {found.name}. {renamed['message']}"
    return {"recommendation_id": recommendation_id, "group_id": found.group_id, "status": status, "message": message}
