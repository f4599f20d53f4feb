"""Who researches what next. A claim is a lease, taken under the write lock, so no two processes get one species."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import TypedDict

from sqlalchemy import bindparam, select

from species_mcp.errors import counted
from species_mcp.research.fields import fields_of_type
from species_mcp.services.catalogue import Catalogue, Editor, Library, Written
from species_mcp.services.insights import QUEUED, current, insight_rows, set_research
from species_mcp.services.lookup import canonical_name, species_by_ids
from species_mcp.services.submissions import most_breeders
from species_mcp.store.queries import among
from species_mcp.store.tables import LEASES, RESEARCH, SPECIES
from species_mcp.store.values import Row
from species_mcp.times import timestamp

_R, _L, _ID = RESEARCH.c, LEASES.c, SPECIES.c.group_id
_IS_UNRESEARCHED = ~select(_R.id).where(_R.group_id == _ID).exists()
_QUEUED = (
    select(_R.group_id)
    .where(_R.state == QUEUED, select(_ID).where(_R.group_id == _ID).exists())
    .where(~select(_L.group_id).where(_L.group_id == _R.group_id).exists())
    .order_by(_R.urgency, _R.failures, _R.id)
    .limit(bindparam("limit"))
)
_UNRESEARCHED_AMONG = select(_ID).where(among(_ID, "ids"), _IS_UNRESEARCHED)
_UNRESEARCHED_FROM = (
    select(_ID).where(bindparam("first") <= _ID, _IS_UNRESEARCHED).order_by(_ID).limit(bindparam("limit"))
)
_LEASED = select(_L.group_id)
_EXPIRED = select(_L.group_id).where(_L.expires_at <= bindparam("now"))


class Queued(Written):
    queued: int
    already_queued: int


class Claim(TypedDict):
    group_id: int
    canonical_name: str
    species_type: str | None
    missing_fields: list[str]
    lease_expires_at: str


class Claimed(Written):
    results: list[Claim]


def queue_species(editor: Editor, group_ids: Collection[int], priority: int) -> Queued:
    changed = set_research(
        editor, {group_id: {"state": QUEUED, "urgency": -priority, "failures": 0} for group_id in group_ids}
    )
    message = f"Queued {counted(changed, 'species')} for research, at priority {priority}."
    return {"queued": changed, "already_queued": len(group_ids) - changed, "message": message}


def claim_species(editor: Editor, library: Library, limit: int, researcher: str) -> Claimed:
    now = datetime.now(UTC)
    editor.db.delete_rows(LEASES.name, [{"group_id": each} for each in editor.db.column(_EXPIRED, now=timestamp(now))])
    group_ids = editor.db.column(_QUEUED, limit=limit)
    if len(group_ids) < limit:
        group_ids += islice(_unresearched(editor, library, limit), limit - len(group_ids))
    expires_at = timestamp(now + timedelta(seconds=editor.settings.lease_seconds))
    editor.db.append_rows(
        LEASES.name, ("group_id", "researcher", "expires_at"), [(each, researcher, expires_at) for each in group_ids]
    )
    insights = insight_rows(editor, group_ids)
    claims: list[Claim] = [
        {
            "group_id": species["group_id"],
            "canonical_name": canonical_name(species),
            "species_type": species["species_type"],
            "missing_fields": missing_fields(editor, species, current(insights[species["group_id"]])),
            "lease_expires_at": expires_at,
        }
        for species in species_by_ids(editor, group_ids)
    ]
    if claims:
        editor.hint(
            "species://research/fields/{type} defines the fields. Finish with submit_insights, or give it an error."
        )
    return {
        "results": claims,
        "message": f"Claimed {counted(len(claims), 'species')}." if claims else "Nothing is left to claim.",
    }


def missing_fields(catalogue: Catalogue, species: Row, insights: Sequence[Row]) -> list[str]:
    filled = {row["claim_type"] for row in insights}
    return [
        name
        for name in fields_of_type(catalogue.settings.research_fields, species["species_type"])
        if name not in filled
    ]


def _unresearched(editor: Editor, library: Library, limit: int) -> Iterator[int]:
    """The most bred first, and then by id."""
    taken = set(editor.db.column(_LEASED))

    def candidates() -> Iterator[int]:
        bred = [each["group_id"] for each in most_breeders(editor)]
        yield from filter(set(editor.db.column(_UNRESEARCHED_AMONG, ids=bred)).__contains__, bred)
        # An undo can reopen a species below the hint, so a search that runs dry starts over.
        for first in dict.fromkeys((library.researched_below, 0)):
            found = editor.db.column(_UNRESEARCHED_FROM, first=first, limit=limit + len(taken))
            library.researched_below = found[0] if found else 0
            yield from found

    for group_id in candidates():
        if group_id not in taken:
            taken.add(group_id)
            yield group_id
