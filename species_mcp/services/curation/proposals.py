"""Storing proposals, and reading them back."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict, cast

from sqlmodel import col, func, select

from species_mcp.errors import Conflict, NotFound
from species_mcp.services.catalogue.submissions import breedings
from species_mcp.services.context import Editor, Reader
from species_mcp.services.curation.cards import Card, Side, stakes_of
from species_mcp.services.curation.setting_changes import ShownChange
from species_mcp.services.results import Page, Result, Window
from species_mcp.store.tables import Change, Proposal, ProposalItem, table_of
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.times import timestamp

OPEN, APPLIED, REJECTED = STATUSES = ("open", "applied", "rejected")
_NAMES_ON_A_CARD = 3


class StoredItem(TypedDict):
    number: int
    kind: str
    requests: list[dict[str, Any]]
    reasons: list[str]
    # What it did when it was proposed. Only an item that still gives this seal is applied.
    changes: list[ShownChange]
    seal: str
    warnings: list[str]
    pair: NotRequired[list[Side]]


class ProposalSummary(TypedDict):
    proposal_id: int
    title: str
    status: str
    at: str
    proposed_by: str
    operation: str
    summary: str
    item_count: int
    reason: NotRequired[str]
    decided_at: NotRequired[str]
    decided_by: NotRequired[str]
    verdict: NotRequired[str]
    applied_as_change: NotRequired[int]


class Reviewed(Result, total=False):
    """A page of proposals, or one proposal with a page of its changes."""

    total_count: int
    returned_count: int
    next_offset: int
    results: list[ProposalSummary]
    changes: list[ShownChange]
    change_count: int


def store_proposal(work: UnitOfWork, items: Sequence[StoredItem], **fields: Any) -> int:
    proposal = work.add(Proposal(at=timestamp(), status=OPEN, item_count=len(items), **fields))
    rows = [(proposal.proposal_id, json.dumps(item, default=str)) for item in items]
    work.append_rows(table_of(ProposalItem).name, ("proposal_id", "item"), rows)
    return proposal.proposal_id


def proposal_by_id(reader: Reader, proposal_id: int) -> Proposal:
    proposal = reader.db.get(Proposal, proposal_id)
    if proposal is None:
        raise NotFound(f"No proposal has id {proposal_id}. curate_taxonomy review lists them.")
    return proposal


def close_proposal(editor: Editor, proposal_id: int, status: str, verdict: str | None) -> None:
    proposal = proposal_by_id(editor, proposal_id)
    if proposal.status != OPEN:
        message = (
            f"Proposal {proposal_id} was {proposal.status} by {proposal.decided_by} on {str(proposal.decided_at)[:10]}."
        )
        raise Conflict(f"{message} A proposal is decided once.", status=proposal.status)
    editor.db.change(proposal, status=status, decided_at=timestamp(), decided_by=editor.actor, verdict=verdict)


def items_of(reader: Reader, proposal_id: int) -> list[StoredItem]:
    """In the order in which they run."""
    reader.db.expect_slow_work()
    return [json.loads(each.item) for each in reader.db.among(ProposalItem, "proposal_id", [proposal_id])]


def changes_of(items: Sequence[StoredItem], window: Window) -> Reviewed:
    page = window.cut([change for item in items for change in item["changes"]], lambda change: change)
    found: Reviewed = {"changes": page["results"], "change_count": page["total_count"]}
    return {**found, "next_offset": page["next_offset"]} if "next_offset" in page else found


def list_proposals(reader: Reader, window: Window, status: str = OPEN) -> Page[ProposalSummary]:
    query = select(Proposal).where(Proposal.status == status).order_by(col(Proposal.proposal_id).desc())
    total = reader.db.first(select(func.count(col(Proposal.proposal_id))).where(Proposal.status == status))
    proposals = reader.db.all(query.limit(window.limit).offset(window.offset))
    return window.page([summary_of(reader, each) for each in proposals], total or 0)


def show_proposal(reader: Reader, proposal_id: int, window: Window) -> Reviewed:
    summary = summary_of(reader, proposal_by_id(reader, proposal_id))
    changes = changes_of(items_of(reader, proposal_id), window)
    return {"total_count": 1, "returned_count": 1, "results": [summary], **changes}


def summary_of(reader: Reader, proposal: Proposal) -> ProposalSummary:
    fields = {name: getattr(proposal, name) for name in Proposal.model_fields}
    fields["title"] = proposal.reason or ("If approved: " if proposal.status == OPEN else "") + proposal.summary
    if proposal.status == APPLIED:
        of_this = select(Change.change_id).where(Change.proposal_id == proposal.proposal_id)
        fields["applied_as_change"] = reader.db.first(of_this)
    return cast(ProposalSummary, {name: value for name, value in fields.items() if value is not None})


def cards_of(reader: Reader, proposal_id: int) -> Iterator[Card]:
    """An item that changes nothing has no card."""
    bred = breedings(reader)
    for item in items_of(reader, proposal_id):
        changes, pair = item["changes"], item.get("pair")
        names = [each["canonical_name"] for each in pair or changes if each["canonical_name"]]
        card = Card(
            id=item["number"],
            kind=item["kind"],
            names=list(dict.fromkeys(names))[:_NAMES_ON_A_CARD],
            reasons=item["reasons"],
            changes=changes,
            stakes=[*stakes_of(changes, bred, is_merge=bool(pair)), *item["warnings"]],
        )
        if changes:
            yield {**card, "pair": pair} if pair else card
