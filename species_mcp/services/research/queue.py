"""Hands out species to researchers. A claim is a lease, stored under the write lock, so no two get one species."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import TypedDict

from sqlmodel import col, select

from species_mcp.errors import counted
from species_mcp.services.catalogue.lookup import species_by_ids
from species_mcp.services.catalogue.submissions import breedings
from species_mcp.services.context import Editor, Reader
from species_mcp.services.research.fields import fields_of_type
from species_mcp.services.research.insights import QUEUED, current, insights_of, set_research
from species_mcp.services.results import Written
from species_mcp.store.queries import among
from species_mcp.store.research_tables import Insight, Research, ResearchLease
from species_mcp.store.tables import Species
from species_mcp.times import timestamp

_QUEUED = (
    select(Research.group_id)
    .where(Research.state == QUEUED, select(Species.group_id).where(Species.group_id == Research.group_id).exists())
    .where(~select(ResearchLease.group_id).where(ResearchLease.group_id == Research.group_id).exists())
    .order_by(col(Research.urgency), col(Research.failures), col(Research.id))
)
_UNRESEARCHED = select(Species.group_id).where(
    ~select(Research.id).where(Research.group_id == Species.group_id).exists()
)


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
    queued = {"state": QUEUED, "urgency": -priority, "failures": 0}
    changed = set_research(editor, dict.fromkeys(group_ids, queued))
    message = f"Queued {counted(changed, 'species')} for research, at priority {priority}."
    return {"queued": changed, "already_queued": len(group_ids) - changed, "message": message}


def claim_species(editor: Editor, limit: int, researcher: str) -> Claimed:
    db, now = editor.db, datetime.now(UTC)
    db.remove(db.all(select(ResearchLease).where(ResearchLease.expires_at <= timestamp(now))))
    group_ids = db.all(_QUEUED.limit(limit))
    group_ids += islice(_unresearched(editor, limit), limit - len(group_ids))
    expires_at = timestamp(now + timedelta(seconds=editor.settings.lease_seconds))
    db.add_all([ResearchLease(group_id=each, researcher=researcher, expires_at=expires_at) for each in group_ids])
    insights = insights_of(editor, group_ids)
    claims = [
        Claim(
            group_id=species.group_id,
            canonical_name=species.name,
            species_type=species.species_type,
            missing_fields=missing_fields(editor, species, current(insights[species.group_id])),
            lease_expires_at=expires_at,
        )
        for species in species_by_ids(editor, group_ids)
    ]
    if not claims:
        return {"results": [], "message": "Nothing is left to claim."}
    editor.hint(
        "species://research/fields/{type} defines the fields. Finish with submit_insights, or give it an error."
    )
    return {"results": claims, "message": f"Claimed {counted(len(claims), 'species')}."}


def missing_fields(reader: Reader, species: Species, insights: Sequence[Insight]) -> list[str]:
    filled = {insight.claim_type for insight in insights}
    return [
        name for name in fields_of_type(reader.settings.research_fields, species.species_type) if name not in filled
    ]


def _unresearched(editor: Editor, limit: int) -> Iterator[int]:
    """The species that nobody has researched or claimed: the most bred first, and then by id."""
    taken, backend = set(editor.db.all(select(ResearchLease.group_id))), editor.backend

    def candidates() -> Iterator[int]:
        # This must not use the index, which would have to notice every other researcher's writes.
        bred = [each for _, each in sorted((-own.breeder_count, each) for each, own in breedings(editor).items())]
        yield from filter(set(editor.db.all(_UNRESEARCHED.where(among(Species.group_id, bred)))).__contains__, bred)
        # An undo can reopen a species below the remembered id, so a search that finds too few starts again from 0.
        for first in dict.fromkeys((backend.researched_below, 0)):
            query = _UNRESEARCHED.where(Species.group_id >= first).order_by(col(Species.group_id))
            found = editor.db.all(query.limit(limit + len(taken)))
            backend.researched_below = found[0] if found else 0
            yield from found

    for group_id in candidates():
        if group_id not in taken:
            taken.add(group_id)
            yield group_id
