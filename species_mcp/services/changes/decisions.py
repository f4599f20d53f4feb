"""Working out what a proposal's items do: when it is made, while it waits, and when it is approved."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from species_mcp.errors import CatalogueError, Conflict, Invalid, counted
from species_mcp.services.changes import proposals
from species_mcp.services.changes.cards import pair_of
from species_mcp.services.changes.facts import Fact
from species_mcp.services.changes.proposals import StoredItem
from species_mcp.services.changes.runner import Done, Runner
from species_mcp.services.changes.staleness import Expectations
from species_mcp.services.context import Editor, Item
from species_mcp.services.results import Result
from species_mcp.store.tables import SPECIES, Proposal, Species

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


def as_proposed(runner: Runner, items: Mapping[int, Item]) -> list[StoredItem]:
    """Runs the items one by one, as approving will, and returns each with what it did."""
    stored = []

    def keep(done: Done) -> None:
        facts, pair = _without_new_ids(runner.editor, done.facts), pair_of(runner.editor, done)
        warnings = [warning for result in done.results for warning in result.get("warnings", ())]
        stored.append(StoredItem(done.number, done.item, facts, warnings, pair))

    for place, (number, item) in enumerate(items.items()):
        runner.progress(place, len(items))
        runner.run(number, item, keep)
    return stored


def _without_new_ids(editor: Editor, facts: Sequence[Fact]) -> list[Fact]:
    """Blanks the ids of newly created species, which may get other ids when the proposal is approved."""

    def lasting(group_id: int | None) -> int | None:
        is_new = group_id in editor.db.created[SPECIES.name] and group_id not in editor.committed_entries
        return None if is_new else group_id

    return [
        each._replace(group_id=lasting(each.group_id), other_group_id=lasting(each.other_group_id)) for each in facts
    ]


def apply_items(
    runner: Runner, items: Sequence[StoredItem], skip: Collection[int] = (), swap: Collection[int] = ()
) -> dict[int, str]:
    """Applies the items that still do what was shown. Returns why each of the others is stale, by item number."""
    expectations, stale, results = Expectations(), {}, []
    swapped_away: set[int] = set()

    def require_as_shown(shown: StoredItem, done: Done) -> None:
        expectations.require(shown.facts, _without_new_ids(runner.editor, done.facts), shown.unshown)

    for place, shown in enumerate(items):
        runner.progress(place, len(items))
        try:
            if shown.number in swap and shown.number not in skip:
                runner.try_out(shown.item, partial(require_as_shown, shown))
                results += _run_swapped(runner, shown).results
                swapped_away.add(shown.pair[0]["group_id"])
            elif shown.number not in skip:
                results += runner.run(shown.number, shown.item, partial(require_as_shown, shown)).results
        except CatalogueError as error:
            stale[shown.number] = _gone(runner.editor, shown, swapped_away) or error.message
        expectations.note(shown.facts, is_applied=shown.number not in skip and shown.number not in stale)
    runner.pass_on_warnings(results)
    return stale


def _gone(editor: Editor, shown: StoredItem, swapped_away: Collection[int]) -> str | None:
    """Returns a message if a species that the item was to change no longer exists."""
    for fact in shown.facts:
        if fact.group_id in swapped_away:
            return f"A merge was approved the other way round, so {fact.canonical_name} is no longer on the list."
        if fact.group_id and fact.canonical_name and not editor.db.get(Species, fact.group_id):
            return f"{fact.canonical_name} has been taken off the list, or merged into another species."
    return None


def _run_swapped(runner: Runner, shown: StoredItem) -> Done:
    """Runs a proposed merge the other way round. It refuses if the awards that would move are not as many as shown."""
    (goes, stays), (request,) = shown.pair, shown.item.requests

    def require_the_same_awards(done: Done) -> None:
        if (now := pair_of(runner.editor, done)[1]["times_bred"]) != goes["times_bred"]:
            then = goes["times_bred"]
            raise Conflict(f"{goes['canonical_name']} had {then} awards when this was proposed, and has {now} now.")

    swapped = {name: request.get(name) for name in ("tool", "operation", "force")}
    swapped |= {"canonical_group_id": stays["group_id"], "defunct_group_id": goes["group_id"]}
    return runner.run(shown.number, shown.item._replace(requests=[swapped]), require_the_same_awards)


def decide(
    runner: Runner, proposal_id: int, verdict: str | None, *, approve: bool, skip: set[int], swap: set[int]
) -> Decided:
    editor, decider = runner.editor, runner.editor.actor
    proposal, items = proposals.open_proposal(editor, proposal_id), proposals.items_of(editor, proposal_id)
    _require_items("skip", skip, {each.number for each in items}, "an item of this proposal")
    _require_items("swap", swap, {each.number for each in items if each.pair}, "a merge of this proposal")
    # Credit submitted research to the proposer, and not to the approver.
    editor.actor = proposal.proposed_by
    stale = apply_items(runner, items, skip, swap) if approve else {}
    applied = len(items) - len(skip) - len(stale) if approve else 0
    status = proposals.REJECTED if not approve else proposals.APPLIED if editor.db.steps else proposals.OPEN
    if status == proposals.OPEN:
        applied = 0
        message = f"Nothing of proposal {proposal_id} could be applied, so it stays open. Reject it to close it."
    else:
        proposals.close_proposal(editor, proposal, status, decider, verdict, dict.fromkeys(skip) | stale)
        outcome = f"Applied {applied:,} of the {counted(len(items), 'item')} of" if approve else "Rejected"
        message = _summary(outcome, proposal, len(swap.difference(skip, stale)), is_whole=not (skip or stale))
    if stale:
        editor.warn(f"Left out as stale: {counted(len(stale), 'item')}. Propose again what is still wanted.")
    return {
        "proposal_id": proposal_id,
        "status": status,
        "applied": applied,
        "skipped": sorted(skip),
        "stale": sorted(stale),
        "why_stale": {str(number): stale[number] for number in sorted(stale)[:_REASONS_GIVEN]},
        "message": message,
    }


def _summary(outcome: str, proposal: Proposal, swapped: int, *, is_whole: bool) -> str:
    """Words the result of a decision. It quotes the proposal's summary only if no item was left out or swapped."""
    turned = f", with {counted(swapped, 'merge')} the other way round" if swapped else ""
    title = proposal.reason or (proposal.summary if is_whole and not swapped else "")
    return f"{outcome} proposal {proposal.proposal_id}{turned}" + (f": {title}" if title else ".")


def _require_items(argument: str, given: Collection[int], known: Collection[int], what: str) -> None:
    if unknown := sorted(set(given).difference(known)):
        raise Invalid.field(argument, f"{unknown[0]} is not {what}", "item numbers, as review gives them")
