"""The operations of curate_taxonomy by which people see what would change, and decide."""

from contextlib import suppress
from typing import Annotated, Any, NotRequired, cast

from species_mcp import limits
from species_mcp.calls import kinds, proposed_calls
from species_mcp.calls.arguments import Journalled, Paged, about, rare
from species_mcp.calls.call import Call
from species_mcp.calls.items import runner_for
from species_mcp.calls.kinds import Flag, Id
from species_mcp.calls.operation import always, operation
from species_mcp.errors import CatalogueError, Invalid
from species_mcp.operations.audits import Audit
from species_mcp.services.audit import checks
from species_mcp.services.audit.suggestions import Suggestion
from species_mcp.services.catalogue.submissions import breedings
from species_mcp.services.changes import decisions, proposals
from species_mcp.services.changes.cards import Card, card_of, pair_of
from species_mcp.services.context import Editor
from species_mcp.services.results import Page
from species_mcp.settings import Rights

ItemNumbers = Annotated[list[int], kinds.list_of(kinds.integer(0, limits.FILE_ROWS), limits.PROPOSAL_ITEMS)]


class Review(Paged):
    proposal_id: Id | None = None
    status: Annotated[str, kinds.choice(proposals.STATUSES)] = proposals.OPEN


@operation("review", "list proposals, or one's changes", {"status": "open"})
def review(call: Call, arguments: Review) -> proposals.Reviewed:
    """With `proposal_id` it gives its `changes`, and `limit` and `offset` page those. Each has its `item` and a
    `state`: waiting, stale, applied, skipped, rejected or undone. `force` marks a forced item. On an item's first
    change, `rows` counts the submissions and other rows that it moves or removes."""
    items = proposed_calls.items_as_they_stand(call, arguments.proposal_id) if arguments.proposal_id else []
    with call.reading() as reader:
        if not arguments.proposal_id:
            return cast(proposals.Reviewed, proposals.list_proposals(reader, arguments.window, arguments.status))
        return proposals.show_proposal(
            reader, proposals.proposal_by_id(reader, arguments.proposal_id), items, arguments.window
        )


class Decide(Journalled):
    proposal_id: Id
    approve: Flag
    skip: ItemNumbers | None = about("Item numbers")
    swap: ItemNumbers | None = rare("The numbers of merges to run the other way round")


@operation(
    "decide",
    "approve or reject a proposal, as the user says",
    {"proposal_id": 1, "approve": True, "preview": True},
    bulk=always,
    never_cut=True,
)
def decide(call: Call, arguments: Decide) -> decisions.Decided:
    """Approving makes one change. An item that would no longer do what was shown is left out, and listed under `stale`;
    `review` tells which. A proposal is decided once, but stays open if nothing of it can be applied."""
    if not arguments.approve and (given := arguments.given("skip", "swap")):
        raise Invalid.field(min(given), "cannot go with a rejection", "approve=true to apply the other items")
    skip, swap = set(arguments.skip or ()), set(arguments.swap or ())
    with call.reading() as reader:
        proposal = proposals.open_proposal(reader, arguments.proposal_id)
    verdict, call.reason = call.reason, "; ".join(filter(None, (proposal.reason, call.reason))) or None
    return call.write(
        lambda editor: decisions.decide(
            runner_for(call, editor), proposal.proposal_id, verdict, approve=arguments.approve, skip=skip, swap=swap
        ),
        proposal_id=proposal.proposal_id,
        proposed_by=proposal.proposed_by,
    )


class Cards(Audit):
    proposal_id: Id | None = None
    limit: Annotated[int, kinds.integer(1, limits.PROPOSAL_ITEMS)] = 20


class CardPage(Page[Card]):
    may_decide: bool
    proposal: NotRequired[proposals.ProposalSummary]


@operation("cards", "what the review page shows", {"limit": 5}, slow=True, for_the_page=True)
def cards(call: Call, arguments: Cards) -> CardPage:
    """The items of a proposal, or else the suggestions of `audit`, each with its old and new values and what is at
    stake for members. Given to `accept` as a key, a suggestion's `id` applies it only if it is still as shown."""
    may_decide = call.rights == Rights.WRITE
    if not arguments.proposal_id:
        names = arguments.checks or checks.CHECKS.keys() - checks.ALL_AT_ONCE.keys()
        found = arguments.suggestions(call, names, dismissed=arguments.dismissed)
        shown = _cards_of_suggestions(call, arguments.window.cut(found, lambda each: each)["results"])
        return cast(CardPage, {"may_decide": may_decide, **arguments.window.page(shown, len(found))})
    items = [each for each in proposed_calls.items_as_they_stand(call, arguments.proposal_id) if each.facts]
    with call.reading() as reader:
        bred, proposal = breedings(reader), proposals.proposal_by_id(reader, arguments.proposal_id)

        def show(each: proposals.StoredItem) -> Card:
            card = card_of(each.number, each.item.kind, each.item.reasons, each.facts, each.pair, bred)
            card |= {"state": each.state, "stakes": [*card["stakes"], *each.warnings]}
            return {**card, "why_stale": each.why_stale} if each.why_stale else card

        page = arguments.window.cut(items, show)
        return cast(CardPage, {"may_decide": may_decide, "proposal": proposals.summary_of(reader, proposal), **page})


def _cards_of_suggestions(call: Call, suggestions: list[Suggestion]) -> list[Card]:
    """Each fix is tried out by itself."""

    def try_out(editor: Editor) -> dict[str, Any]:
        runner, tried = runner_for(call, editor), {}
        for suggestion in (each for each in suggestions if each.fix):
            with suppress(CatalogueError):
                tried[suggestion.key] = runner.try_out(
                    suggestion.item(), lambda done: (done.facts, pair_of(editor, done))
                )
        return tried

    tried = call.rehearse(try_out) if call.may_rehearse("what the fixes would change") else {}
    with call.reading() as reader:
        bred, shown = breedings(reader), []
        for each in suggestions:
            facts, pair = tried.get(each.key, ([], []))
            card = card_of(each.sealed_key(reader) if facts else None, each.check, each.reasons, facts, pair, bred)
            card |= {"key": each.key, "certainty": each.certainty, "names": [entry.name for entry in each.entries]}
            shown.append(card)
        return shown
