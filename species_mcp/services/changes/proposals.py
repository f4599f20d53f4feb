"""Storing proposals, and reading back how each of their items stands."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast

from sqlmodel import col, func, select

from species_mcp.errors import Conflict, NotFound
from species_mcp.services.changes.account import account_of_change
from species_mcp.services.changes.cards import Side
from species_mcp.services.changes.facts import MERGED_INTO, ChangesPage, Fact, by_item, page_of
from species_mcp.services.context import Editor, Item, Reader
from species_mcp.services.results import Page, Result, Window
from species_mcp.store.tables import Change, Proposal, ProposalItem, table_of
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.times import timestamp

OPEN, APPLIED, REJECTED = STATUSES = ("open", "applied", "rejected")
State = Literal["waiting", "stale", "applied", "skipped", "rejected", "undone"]


class StoredItem(NamedTuple):
    number: int
    item: Item
    # What it did when it was proposed. Once it is applied, `standing_of` gives what really happened.
    facts: list[Fact]
    warnings: list[str]
    # For a merge that can be swapped, the entry that stays and the one that goes.
    pair: list[Side]
    # The fields and topics that its facts leave out, because an earlier format did not list them.
    unshown: Sequence[str] = ()
    state: State = "waiting"
    why_stale: str | None = None

    @property
    def is_forced(self) -> bool:
        return any(request.get("force") is True for request in self.item.requests)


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


class Reviewed(Result, ChangesPage, total=False):
    """A page of proposals, or one proposal with a page of its changes."""

    total_count: int
    returned_count: int
    results: list[ProposalSummary]
    why_stale: dict[str, str]
    # The rows that an import refused.
    problems: list[dict[str, Any]]


def store_proposal(work: UnitOfWork, items: Sequence[StoredItem], problems: Sequence[Any], **fields: Any) -> int:
    fields |= {"at": timestamp(), "status": OPEN, "item_count": len(items), "problems": json.dumps(problems)}
    proposal_id = work.add(Proposal(**fields)).proposal_id
    stored = (
        {
            "number": number,
            **item._asdict(),
            "changes": [each.shown() for each in facts],
            "warnings": warnings,
            "pair": pair,
        }
        for number, item, facts, warnings, pair, *_ in items
    )
    rows = [(proposal_id, json.dumps(each, default=str)) for each in stored]
    work.append_rows(table_of(ProposalItem).name, ("proposal_id", "item"), rows)
    return proposal_id


def items_of(reader: Reader, proposal_id: int) -> list[StoredItem]:
    """Returns a proposal's items as they were proposed, in the order in which they run."""
    reader.db.expect_slow_work()
    return [
        StoredItem(
            each["number"],
            Item(each["kind"], each["requests"], each["reasons"]),
            list(map(Fact.read, each["changes"])),
            each["warnings"],
            each.get("pair", []),
            each.get("unshown", ()),
        )
        for each in (json.loads(row.item) for row in reader.db.among(ProposalItem, "proposal_id", [proposal_id]))
    ]


def proposal_by_id(reader: Reader, proposal_id: int) -> Proposal:
    proposal = reader.db.get(Proposal, proposal_id)
    if proposal is None:
        raise NotFound(f"No proposal has id {proposal_id}. curate_taxonomy review lists them.")
    return proposal


def open_proposal(reader: Reader, proposal_id: int) -> Proposal:
    proposal = proposal_by_id(reader, proposal_id)
    if proposal.status != OPEN:
        decided = f"was {proposal.status} by {proposal.decided_by} on {str(proposal.decided_at)[:10]}"
        raise Conflict(f"Proposal {proposal_id} {decided}. A proposal is decided once.", status=proposal.status)
    return proposal


def close_proposal(
    editor: Editor, proposal: Proposal, status: str, by: str, verdict: str | None, left_out: Mapping[int, str | None]
) -> None:
    decision = {"decided_at": timestamp(), "decided_by": by, "verdict": verdict, "left_out": json.dumps(left_out)}
    editor.db.change(proposal, status=status, **decision)


def standing_of(reader: Reader, proposal: Proposal, stale: Mapping[int, str]) -> list[StoredItem]:
    """Returns a proposal's items, each with its state. `stale` says why some cannot be applied now."""
    left_out = {int(number): why for number, why in json.loads(proposal.left_out or "{}").items()} | dict(stale)
    change = _change_of(reader, proposal)
    happened = by_item(account_of_change(reader, change.change_id)) if change else {}

    def standing(each: StoredItem) -> StoredItem:
        if each.number in left_out:
            return each._replace(state="stale" if left_out[each.number] else "skipped", why_stale=left_out[each.number])
        if proposal.status != APPLIED:
            return each._replace(state="waiting" if proposal.status == OPEN else "rejected")
        facts = happened.get(each.number, [])
        went = {fact.group_id for fact in facts if fact.field == MERGED_INTO}
        pair = sorted(each.pair, key=lambda side: side["group_id"] in went)
        return each._replace(state="undone" if change and change.undone else "applied", facts=facts, pair=pair)

    return list(map(standing, items_of(reader, proposal.proposal_id)))


def changes_of(items: Sequence[StoredItem], window: Window) -> ChangesPage:
    page = page_of([fact for each in items for fact in each.facts], window)
    numbered = {each.number: each for each in items}
    for change in page["changes"]:
        item = numbered[change["item"]]
        change.update({"state": item.state, "force": True} if item.is_forced else {"state": item.state})
    return page


def list_proposals(reader: Reader, window: Window, status: str = OPEN) -> Page[ProposalSummary]:
    query = select(Proposal).where(Proposal.status == status).order_by(col(Proposal.proposal_id).desc())
    total = reader.db.first(select(func.count(col(Proposal.proposal_id))).where(Proposal.status == status))
    proposals = reader.db.all(query.limit(window.limit).offset(window.offset))
    return window.page([summary_of(reader, each) for each in proposals], total or 0)


def show_proposal(reader: Reader, proposal: Proposal, items: Sequence[StoredItem], window: Window) -> Reviewed:
    changes = changes_of(items, window)
    shown = cast(
        Reviewed, {"total_count": 1, "returned_count": 1, "results": [summary_of(reader, proposal)], **changes}
    )
    listed = {change["item"] for change in changes["changes"]}
    if why_stale := {str(each.number): each.why_stale for each in items if each.why_stale and each.number in listed}:
        shown["why_stale"] = why_stale
    return {**shown, "problems": problems} if (problems := json.loads(proposal.problems or "[]")) else shown


def summary_of(reader: Reader, proposal: Proposal) -> ProposalSummary:
    fields = {name: getattr(proposal, name) for name in ProposalSummary.__annotations__.keys() & Proposal.model_fields}
    fields["title"] = proposal.reason or ("If approved: " if proposal.status == OPEN else "") + proposal.summary
    fields["applied_as_change"] = (change := _change_of(reader, proposal)) and change.change_id
    return cast(
        ProposalSummary, {name: fields[name] for name in ProposalSummary.__annotations__ if fields[name] is not None}
    )


def _change_of(reader: Reader, proposal: Proposal) -> Change | None:
    of_this = select(Change).where(Change.proposal_id == proposal.proposal_id)
    return reader.db.first(of_this) if proposal.status == APPLIED else None
