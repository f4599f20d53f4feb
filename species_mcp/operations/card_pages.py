"""The operation that gives the review page its cards, a page at a time."""

import json
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, NotRequired, cast
from weakref import WeakKeyDictionary

from species_mcp import limits
from species_mcp.calls import kinds, proposed_calls
from species_mcp.calls.arguments import rare
from species_mcp.calls.call import Call
from species_mcp.calls.items import runner_for
from species_mcp.calls.kinds import Flag, Id, Name, Offset
from species_mcp.calls.operation import operation
from species_mcp.errors import CatalogueError
from species_mcp.operations.audits import Audit
from species_mcp.services.audit import checks
from species_mcp.services.audit.acceptance import the_other_way_round
from species_mcp.services.audit.rivals import Rivals
from species_mcp.services.audit.suggestions import Suggestion
from species_mcp.services.catalogue.submissions import breedings
from species_mcp.services.changes import past_cards, proposals
from species_mcp.services.changes.cards import Card, Side, card_of, fitting, pair_of
from species_mcp.services.changes.facts import Fact
from species_mcp.services.context import Backend, Editor, Reader
from species_mcp.services.results import Page
from species_mcp.settings import Rights

_LISTINGS_KEPT = 8


class Cards(Audit):
    proposal_id: Id | None = None
    limit: Annotated[int, kinds.integer(1, limits.PROPOSAL_ITEMS)] = 20
    history: Flag = rare("List past changes instead", False)
    query: Name | None = rare("With history, a part of a species' name")
    listing: Name | None = rare("As the first page gave it, to go on with the same list")
    first_change: Offset = rare("How many of each card's changes to pass over", 0)


class CardPage(Page[Card]):
    may_decide: bool
    listing: str
    # The number of suggestions of each check.
    summary: NotRequired[dict[str, int]]
    proposal: NotRequired[proposals.ProposalSummary]
    # The number of the proposal's items that change nothing, and so have no card.
    unchanged: NotRequired[int]


Fit = Callable[[Iterable[Card]], list[Card]]


class _Listing(NamedTuple):
    """What there was to show at the first page, so that other writes cannot shift the later pages."""

    rows: Sequence[Any]
    # It makes only as many cards as fit.
    show: Callable[[Call, Sequence[Any], Fit], list[Card]]
    heading: dict[str, Any]


_listings: WeakKeyDictionary[Backend, dict[str, _Listing]] = WeakKeyDictionary()


@operation("cards", "for the review page only", {"limit": 5}, slow=True, described_in_schema=True)
def cards(call: Call, arguments: Cards) -> CardPage:
    """The items of a proposal, past changes, or else the suggestions of `audit`, each with its old and new values and
    what is at stake for members. Given to `accept` as a key, a suggestion's `id` applies it only if it is still as
    shown. A page stays under 200 KB, so follow `next_offset`, and start again if the answer has another `listing`. A
    card with fewer `changes` than its `change_count` gives the others with `first_change`."""
    kept, name = _listings.get(call.backend, {}), arguments.listing or ""
    if not (listing := kept.get(name)):
        make = _of_a_proposal if arguments.proposal_id else _of_history if arguments.history else _of_suggestions
        name, listing = secrets.token_hex(8), make(call, arguments)
    others = [each for each in _listings.get(call.backend, {}).items() if each[0] != name]
    _listings[call.backend] = dict([*others, (name, listing)][-_LISTINGS_KEPT:])
    rows = listing.rows[arguments.offset : arguments.offset + arguments.limit]
    shown = listing.show(call, rows, lambda made: fitting(made, arguments.first_change))
    page = arguments.window.page(shown, len(listing.rows))
    return cast(CardPage, {"may_decide": call.rights == Rights.WRITE, "listing": name, **listing.heading, **page})


def _of_a_proposal(call: Call, arguments: Cards) -> _Listing:
    items = proposed_calls.items_as_they_stand(call, cast(int, arguments.proposal_id))
    with call.reading() as reader:
        bred, proposal = breedings(reader), proposals.proposal_by_id(reader, cast(int, arguments.proposal_id))
        heading = {"proposal": proposals.summary_of(reader, proposal), "unchanged": sum(not i.facts for i in items)}

    def show(each: proposals.StoredItem | dict[str, Any]) -> Card:
        if isinstance(each, dict):
            place = " of sheet ".join(str(each[part]) for part in ("row", "sheet") if part in each)
            return card_of(None, "refused", [each["issue"]], [], [], bred) | {"title": f"Row {place}"}
        card = card_of(each.number, each.item.kind, each.item.reasons, each.facts, each.pair, bred)
        to_go = [request.get("defunct_group_id") for request in each.item.requests]
        swapped = bool(each.pair) and each.pair[0]["group_id"] in to_go
        card |= {"state": each.state, "was_swapped": swapped, "forced": each.is_forced}
        card["stakes"] += [] if swapped else each.warnings
        return {**card, "why_stale": each.why_stale} if each.why_stale else card

    rows = [*json.loads(proposal.problems or "[]"), *(each for each in items if each.facts)]
    return _Listing(rows, lambda _, part, fit: fit(map(show, part)), heading)


def _of_history(call: Call, arguments: Cards) -> _Listing:
    with call.reading() as reader:
        change_ids, species = past_cards.find_changes(reader, arguments.query)

    def show(call: Call, part: Sequence[int], fit: Fit) -> list[Card]:
        with call.reading() as reader:
            reader.db.expect_slow_work()
            return fit(past_cards.card_of_change(reader, each, species) for each in part)

    return _Listing(change_ids, show, {})


def _of_suggestions(call: Call, arguments: Cards) -> _Listing:
    names = arguments.checks or checks.CHECKS.keys() - (() if arguments.dismissed else checks.ALL_AT_ONCE.keys())
    found = arguments.suggestions(call, names, dismissed=arguments.dismissed)
    rivals = Rivals(found)

    def show(call: Call, part: Sequence[Suggestion], fit: Fit) -> list[Card]:
        def make(reader: Reader) -> list[Card]:
            reader.db.expect_slow_work()
            bred, seals = breedings(reader), {each.key: each.sealed_key(reader) for each in part}

            def tried(each: Suggestion) -> Card:
                """Each fix is tried out by itself."""
                facts: list[Fact] = []
                pair: list[Side] = []
                if each.fix and isinstance(reader, Editor):
                    with suppress(CatalogueError):
                        facts, pair = runner_for(call, reader).try_out(
                            each.item(), lambda done: (done.facts, pair_of(reader, done))
                        )
                card = card_of(seals[each.key] if facts else None, each.check, each.reasons, facts, pair, bred)
                card |= {"key": each.key, "certainty": each.certainty, "claims": rivals.claims_of(each)}
                return card | {"names": [entry.name for entry in each.entries] or card["names"]}

            def both_ways(each: Suggestion) -> Card:
                card = tried(each)
                return card | {"other_way": tried(the_other_way_round(each))} if "pair" in card else card

            return fit(map(both_ways, part))

        if call.may_rehearse("what the fixes would change"):
            return call.rehearse(make)
        with call.reading() as reader:
            return make(reader)

    return _Listing(found, show, {"summary": dict(Counter(each.check for each in found))})
