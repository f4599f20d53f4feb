"""Keeping a write for later as a proposal, and deciding it. Both run its items through the same code."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from species_mcp.calls.call import Call
from species_mcp.calls.items import ParsedItem, parse_item
from species_mcp.errors import CatalogueError, Conflict, Invalid, counted
from species_mcp.services.audit.suggestions import curate
from species_mcp.services.catalogue.lookup import identify
from species_mcp.services.context import Editor, Item
from species_mcp.services.curation import proposals
from species_mcp.services.curation.cards import Side, side_of
from species_mcp.services.curation.effects import effects_of
from species_mcp.services.curation.proposals import StoredItem
from species_mcp.services.results import Result, Window
from species_mcp.services.transfer.row_items import RowRunner
from species_mcp.store.journal import Author

_REASONS_GIVEN = 20


class Decided(Result):
    message: str
    proposal_id: int
    status: str
    applied: int
    skipped: list[int]
    stale: list[int]
    # For the first stale items, by their numbers.
    why_stale: dict[str, str]


class _Runner:
    def __init__(self, call: Call, editor: Editor) -> None:
        self._call, self._editor, self._rows = call, editor, RowRunner(editor)

    def run(self, number: int, item: Item, is_as_shown: Callable[[StoredItem], bool] = lambda done: True) -> StoredItem:
        """Leaves nothing behind if the item fails, or does something else than was shown."""
        self._call.caller.check_cancelled()
        editor, db = self._editor, self._editor.db
        first_step, warnings, pair, is_forced = len(db.steps), list[str](), list[Side](), False
        with db.item(number), db.savepoint():
            for request in item.requests:
                if "operation" not in request:
                    self._rows.run(number, request)
                    continue
                parsed = parse_item(self._call, request)
                is_forced |= getattr(parsed.arguments, "force", False)
                pair = self._pair(parsed) if len(item.requests) == 1 and parsed.kind == "merge" else []
                warnings += parsed.run(editor).get("warnings", ())
            changes, seal = effects_of(editor, db.steps[first_step:])
            for change in changes:
                change.update({"item": number, "force": True} if is_forced else {"item": number})
            done = StoredItem(
                number=number,
                kind=item.kind,
                requests=item.requests,
                reasons=item.reasons,
                changes=changes,
                seal=seal,
                warnings=warnings,
            )
            done = {**done, "pair": pair} if pair else done
            if not is_as_shown(done):
                raise Conflict("It would now do something else than was shown.")
        return done

    def run_again(self, shown: StoredItem, *, is_swapped: bool) -> StoredItem:
        item = Item(shown["kind"], shown["requests"], shown["reasons"])
        if not is_swapped:
            return self.run(shown["number"], item, lambda done: done["seal"] == shown["seal"])
        # What was shown of the other way round is the two entries.
        goes, stays = shown["pair"]
        merge = curate("merge", canonical_group_id=stays["group_id"], defunct_group_id=goes["group_id"])
        item = item._replace(requests=[merge | {"force": item.requests[0].get("force")}])
        return self.run(shown["number"], item, lambda done: done["pair"] == [stays, goes])

    def _pair(self, merge: ParsedItem) -> list[Side]:
        editor, given = self._editor, vars(merge.arguments)
        pair = (
            identify(editor, given[f"{role}_group_id"], given[f"{role}_species"], canonical_only=True)
            for role in ("canonical", "defunct")
        )
        return [side_of(editor, editor.index.entries[species.group_id]) for species in pair]


def propose(call: Call, sent: Mapping[str, Any], run: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """A preview finds the write's items. They are then run as approving will run them, and stored with the outcome."""
    call.preview = True
    result = dict(run())
    items, has_changes = call.items, "change_id" in call.outcome
    if has_changes and not items:
        whole = parse_item(call, sent)
        items = {0: Item(whole.kind, [whole.request], [])}

    def rehearse(editor: Editor) -> list[StoredItem]:
        runner = _Runner(call, editor)
        return [runner.run(number, item) for number, item in items.items()]

    author, check_cancelled = Author(call.caller.name, call.operation), call.caller.check_cancelled
    stored = call.backend.write(rehearse, author, preview=True).result if has_changes else []
    call.preview, call.outcome = False, {}
    if not stored:
        message = f"Nothing to propose, since nothing would change: {result['message']}"
        return result | {"proposal_id": None, "item_count": 0, "changes": [], "message": message}
    fields = {"proposed_by": call.caller.name, "operation": call.operation, "reason": call.reason}
    proposal_id = call.backend.database.write(
        lambda work: proposals.store_proposal(work, stored, summary=result["message"], **fields),
        author,
        pace="bulk",
        check_cancelled=check_cancelled,
    ).result
    call.remarks.hints.append("A person approves it on the review page (species-mcp review), or has you call decide.")
    message = f"Stored as proposal {proposal_id}; nothing has changed yet. If approved: {result['message']}"
    changes = proposals.changes_of(stored, Window())
    return result | {"proposal_id": proposal_id, "item_count": len(stored), **changes, "message": message}


def decide(call: Call, proposal_id: int, *, approve: bool, skip: Collection[int], swap: Collection[int]) -> Decided:
    with call.reading() as reader:
        proposal, items = proposals.proposal_by_id(reader, proposal_id), proposals.items_of(reader, proposal_id)
    _require_items("skip", skip, {item["number"] for item in items}, "an item of this proposal")
    _require_items("swap", swap, {item["number"] for item in items if "pair" in item}, "a merge of this proposal")
    verdict = call.reason
    call.reason = "; ".join(filter(None, (proposal.reason, verdict))) or None
    status = proposals.APPLIED if approve else proposals.REJECTED
    chosen = [item for item in items if approve and item["number"] not in skip]

    def apply(editor: Editor) -> Decided:
        proposals.close_proposal(editor, proposal_id, status, verdict)
        # Research that was submitted is the proposer's work.
        editor.actor, runner, stale = proposal.proposed_by, _Runner(call, editor), dict[int, str]()
        for done, item in enumerate(chosen):
            call.caller.progress(done, len(chosen))
            try:
                runner.run_again(item, is_swapped=item["number"] in swap)
            except CatalogueError as error:
                stale[item["number"]] = error.message
        if stale:
            editor.warn(f"Left out as stale: {counted(len(stale), 'item')}. Propose again what is still wanted.")
        applied = len(chosen) - len(stale)
        outcome = f"Applied {applied:,} of the {counted(len(items), 'item')} of" if approve else "Rejected"
        swapped = len(set(swap).difference(skip, stale))
        turned = f", with {counted(swapped, 'merge')} the other way round" if swapped else ""
        # The summary tells of every item as it was proposed.
        title = proposal.reason or ("" if skip or stale or swapped else proposal.summary)
        return {
            "proposal_id": proposal_id,
            "status": status,
            "applied": applied,
            "skipped": sorted(skip),
            "stale": sorted(stale),
            "why_stale": {str(number): stale[number] for number in sorted(stale)[:_REASONS_GIVEN]},
            "message": f"{outcome} proposal {proposal_id}{turned}" + (f": {title}" if title else "."),
        }

    return call.write(apply, proposal_id=proposal_id, proposed_by=proposal.proposed_by)


def _require_items(argument: str, given: Collection[int], known: Collection[int], what: str) -> None:
    if unknown := sorted(set(given).difference(known)):
        raise Invalid.field(argument, f"{unknown[0]} is not {what}", "item numbers, as review gives them")
