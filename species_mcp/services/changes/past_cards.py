"""The cards of the review page's history."""

import re
from collections.abc import Collection

from sqlmodel import col, select

from species_mcp.services.catalogue.search import Filters, select_species
from species_mcp.services.changes.account import account_of_change
from species_mcp.services.changes.cards import Card, card_of, row_notes
from species_mcp.services.changes.facts import MERGED_INTO, NAME, SUBMISSIONS, net
from species_mcp.services.changes.history import change_by_id
from species_mcp.services.context import Reader
from species_mcp.store.tables import WORTH, Change, ChangedSpecies, MergedSpecies

# A long change is read from the top, so what matters most to members comes first.
_PLACES = {MERGED_INTO: 0, SUBMISSIONS: 1, NAME: 1, **dict.fromkeys(WORTH, 1)}
_SAID_OF_A_CHANGE = {"at", "actor", "reason", "undone", "pruned", "proposal_id", "proposed_by"}


def find_changes(reader: Reader, query: str | None) -> tuple[list[int], set[int]]:
    """Returns the changes, newest first, and the species that have such a name now or had it in a change."""
    if not query:
        return sorted(reader.db.all(select(Change.change_id)), reverse=True), set()
    named = select(ChangedSpecies.group_id).where(col(ChangedSpecies.canonical_name).icontains(query, autoescape=True))
    species = {*reader.db.all(named), *(each.group_id for each in select_species(reader, Filters(query)))}
    touched = reader.db.among(ChangedSpecies, "group_id", species)
    return sorted({each.change_id for each in touched if not each.id_was_reused}, reverse=True), species


def card_of_change(reader: Reader, change_id: int, species: Collection[int]) -> Card:
    """If `species` are given, it shows only what happened to them."""
    change, account = change_by_id(reader, change_id), account_of_change(reader, change_id)
    facts = [each for each in net(account) if not species or each.group_id in species or each.other_group_id in species]
    facts.sort(key=lambda each: _PLACES.get(each.field, 2))
    card = card_of(change_id, change.operation, [], facts, [], {})
    card |= {
        "stakes": [] if species else list(row_notes(account)),
        "made": change.model_dump(include=_SAID_OF_A_CHANGE),
    }
    keys = " ".join(each.old or each.new for each in facts if each.topic == "suggestion")
    if ids := [int(each) for each in re.findall(r"(?<=[:-])\d{1,9}\b", keys)]:
        card["names"] = [entry.name for entry in filter(None, map(reader.index.entries.get, dict.fromkeys(ids)))]
    merged = {each.defunct_group_id for each in reader.db.all(select(MergedSpecies)) if not change.undone}
    for shown in card["changes"]:
        if shown["field"] == MERGED_INTO and shown["new"] and shown["group_id"] in merged:
            shown["state"] = "applied"
    return card
