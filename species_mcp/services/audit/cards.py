"""Suggestions as the review page shows them. Their old and new values are read off the fixes, which are not run."""

from collections.abc import Iterator, Sequence
from typing import Any

from species_mcp.index.entries import Entry
from species_mcp.services.audit.suggestions import Request, Suggestion
from species_mcp.services.catalogue.submissions import breedings
from species_mcp.services.context import Reader
from species_mcp.services.curation.cards import Card, side_of, stakes_of
from species_mcp.services.curation.effects import seal_of
from species_mcp.services.curation.field_changes import Difference
from species_mcp.services.curation.setting_changes import ShownChange
from species_mcp.store.tables import NAME_KINDS, PLAIN_FIELDS, SUBMISSIONS, Species

SEAL_MARK = "@"


def sealed_key(reader: Reader, suggestion: Suggestion) -> str:
    """A key that stands only as long as the fix and its species are as they are now."""
    entries = list(map(reader.index.entries.get, suggestion["group_ids"]))
    return suggestion["key"] + SEAL_MARK + seal_of((suggestion.get("fix"), entries))


def cards_of(reader: Reader, suggestions: Sequence[Suggestion]) -> Iterator[Card]:
    bred, entries = breedings(reader), reader.index.entries
    for suggestion in suggestions:
        fix = suggestion.get("fix", [])
        changes = [
            ShownChange(
                group_id=group_id,
                canonical_name=entries[group_id].name if group_id else None,
                field=field,
                old=old,
                new=new,
            )
            for request in fix
            for group_id, field, old, new in _differences(reader, request)
            if old != new
        ]
        pair: list[Entry] = []
        if [request["operation"] for request in fix] == ["merge"]:
            pair = [entries[fix[0][role]] for role in ("canonical_group_id", "defunct_group_id")]
        card = Card(
            id=sealed_key(reader, suggestion) if fix else None,
            key=suggestion["key"],
            kind=suggestion["check"],
            certainty=suggestion["certainty"],
            names=suggestion["names"],
            reasons=suggestion["reasons"],
            changes=[] if pair else changes,
            stakes=list(stakes_of(changes, bred, is_merge=any(each["operation"] == "merge" for each in fix))),
        )
        yield {**card, "pair": [side_of(reader, each) for each in pair]} if pair else card


def _differences(reader: Reader, request: Request) -> Iterator[Difference]:
    operation, group_id, entries = request["operation"], request.get("group_id"), reader.index.entries
    if request["tool"] == "manage_names":
        for kind in NAME_KINDS:
            if old := reader.db.get(kind.model, request[kind.id]) if kind.id in request else None:
                yield old.group_id, kind.text, old.text, request.get(kind.text)
            elif kind.text in request:
                yield group_id, kind.text, None, request[kind.text]
    elif operation == "merge":
        stays, goes = (entries[request[role]] for role in ("canonical_group_id", "defunct_group_id"))
        yield goes.group_id, "merged_into", None, stays.name
    elif operation == "create":
        yield None, "canonical_name", None, request["scientific_name"]
    elif operation == "remove_orphans":
        yield None, request["table"], "rows of no species", None
    elif species := reader.db.get(Species, group_id):
        yield from ((group_id, *each) for each in _of_a_species(reader, species, request))


def _of_a_species(reader: Reader, species: Species, request: Request) -> Iterator[tuple[str, Any, Any]]:
    match request["operation"]:
        case "update":
            held = species.plain_fields()
            yield from ((field, held[field], request[field]) for field in PLAIN_FIELDS if field in request)
        case "rename":
            yield (
                "canonical_name",
                species.name,
                "{new_canonical_genus} {new_canonical_species_name}".format_map(request),
            )
        case "delete":
            yield "canonical_name", species.name, None
        case "link_submissions":
            yield SUBMISSIONS.name, None, f"{len(request['submission_ids']):,} more"
        case "split":
            target = request.get("scientific_name") or reader.index.entries[request["to_group_id"]].name
            yield "split_off", None, target
            for kind in NAME_KINDS:
                names = reader.db.among(kind.model, kind.id, request.get(f"{kind.id}s", []))
                yield from ((kind.text, name.text, f"moves to {target}") for name in names)
