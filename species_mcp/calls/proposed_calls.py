"""Keeping a write for later as a proposal, and finding out how a proposal stands."""

from collections.abc import Callable, Mapping
from typing import Any

from species_mcp.calls.call import Call
from species_mcp.calls.items import parse_item, runner_for
from species_mcp.services.changes import decisions, proposals
from species_mcp.services.changes.proposals import StoredItem
from species_mcp.services.context import Editor
from species_mcp.services.results import Window
from species_mcp.store.journal import Author


def propose(call: Call, sent: Mapping[str, Any], run: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """Stores a write as a proposal, after a preview to find its items and a rehearsal to record their effects."""
    call.preview = True
    result = dict(run())
    items = (call.items or {0: parse_item(call, sent)._replace(reasons=[])}) if "change_id" in call.outcome else {}
    call.preview, call.outcome = False, {}
    if not items:
        message = f"Nothing to propose, since nothing would change: {result['message']}"
        return result | {"proposal_id": None, "item_count": 0, "changes": [], "change_count": 0, "message": message}
    stored = call.rehearse(lambda editor: decisions.as_proposed(runner_for(call, editor), items))
    fields = {"proposed_by": call.caller.name, "operation": call.operation, "reason": call.reason}
    proposal_id = call.backend.database.write(
        lambda work: proposals.store_proposal(
            work, stored, result.get("problems", []), summary=result["message"], **fields
        ),
        Author(call.caller.name, call.operation),
        pace="bulk",
        check_cancelled=call.caller.check_cancelled,
    ).result
    call.remarks.hints.append("A person approves it on the review page (species-mcp review), or has you call decide.")
    message = f"Stored as proposal {proposal_id}; nothing has changed yet. If approved: {result['message']}"
    changes = proposals.changes_of(stored, Window())
    return result | {"proposal_id": proposal_id, "item_count": len(stored), **changes, "message": message}


def items_as_they_stand(call: Call, proposal_id: int) -> list[StoredItem]:
    """Returns a proposal's items with their status. An open one is rehearsed, to find those that are stale."""

    def find_stale(editor: Editor) -> dict[int, str]:
        return decisions.apply_items(runner_for(call, editor), proposals.items_of(editor, proposal_id))

    with call.reading() as reader:
        is_open, version = proposals.proposal_by_id(reader, proposal_id).status == proposals.OPEN, reader.db.version
    stale: dict[int, str] = {}
    if is_open and call.may_rehearse("which items are stale"):
        stale = call.backend.remembered(("stale", proposal_id), version, lambda: call.rehearse(find_stale))
    with call.reading() as reader:
        proposal = proposals.proposal_by_id(reader, proposal_id)
        return proposals.standing_of(reader, proposal, stale if proposal.status == proposals.OPEN else {})
