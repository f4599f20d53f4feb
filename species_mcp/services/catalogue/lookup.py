"""Finding the species that a caller means. Nothing here guesses."""

from collections.abc import Sequence
from typing import TypedDict

from sqlmodel import select

from species_mcp import limits
from species_mcp.errors import Invalid, NotFound, quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import tidy
from species_mcp.services.context import Reader
from species_mcp.store.identity import reused_ids
from species_mcp.store.tables import ChangedSpecies, MergedSpecies, Species


class SpeciesLabel(TypedDict):
    group_id: int
    canonical_name: str


def label(species: Entry | Species) -> SpeciesLabel:
    return {"group_id": species.group_id, "canonical_name": species.name}


def listed(entries: Sequence[Entry]) -> str:
    """Joins species' names for a message. It gives no ids, since in a preview those may never come to exist."""
    named, others = entries[:3], entries[3:]
    return ", ".join(entry.name for entry in named) + (f" and {len(others)} more" if others else "")


def species_by_id(reader: Reader, group_id: int) -> Species:
    species = reader.db.get(Species, group_id)
    if species is None:
        raise _missing(reader, [group_id])
    return species


def species_by_ids(reader: Reader, group_ids: Sequence[int]) -> list[Species]:
    found = {species.group_id: species for species in reader.db.among(Species, "group_id", group_ids)}
    if missing := [group_id for group_id in dict.fromkeys(group_ids) if group_id not in found]:
        raise _missing(reader, missing)
    return [found[group_id] for group_id in dict.fromkeys(group_ids)]


def _missing(reader: Reader, group_ids: list[int]) -> NotFound:
    others = {"missing_group_ids": group_ids[:100]} if len(group_ids) > 1 else {}
    survivor = reader.db.first(
        select(Species).join(MergedSpecies).where(MergedSpecies.defunct_group_id == group_ids[0])
    )
    if survivor and not reused_ids(reader.db, [survivor.group_id]):
        message = f"Species {group_ids[0]} was merged into {survivor.name}. Use group_id {survivor.group_id}."
        return NotFound(message, [label(survivor)], merged_into=survivor.group_id, **others)
    return NotFound(f"No species has group_id {group_ids[0]}. Find its id with manage_species search.", **others)


def merged_into(reader: Reader, group_id: int) -> list[SpeciesLabel]:
    """Lists the species that were merged into this one, each under its last name in the history."""
    ids = [each.defunct_group_id for each in reader.db.among(MergedSpecies, "group_id", [group_id])]
    names = {each.group_id: each.canonical_name for each in reader.db.among(ChangedSpecies, "group_id", ids)}
    return [{"group_id": each, "canonical_name": names.get(each) or "unknown"} for each in ids]


def identify(reader: Reader, group_id: int | None, name: str | None, *, canonical_only: bool = False) -> Species:
    """Finds the one species with this id or name. If both are given they must agree."""
    if group_id is not None:
        species = species_by_id(reader, group_id)
        names = reader.exact_names if name else None
        if name and names and group_id not in [each.group_id for each in names.canonical(name) + names.any_name(name)]:
            issue = f"{quoted(name)} is not a name of group_id {group_id}, {species.name}"
            raise Invalid.field("species", issue, "only one of group_id and species")
        return species
    assert name is not None
    by_canonical = reader.exact_names.canonical(name)
    holders = [entry for entry in by_canonical if entry.name == tidy(name)] or by_canonical
    if not (holders := holders or reader.exact_names.any_name(name)):
        suggestions = similar_species(reader, name)
        advice = f"Did you mean {listed(suggestions)}?" if suggestions else "Look for it with manage_species search."
        raise NotFound(f"No species is named {quoted(name)}. {advice}", list(map(label, suggestions)))
    candidates = list(map(label, holders[:20]))
    if len(holders) > 1:
        issue = f"{quoted(name)} is a name of {listed(holders)}"
        raise Invalid.field("species", issue, "the group_id of the one you mean", candidates=candidates)
    if canonical_only and not by_canonical:
        issue = f"{quoted(name)} is only another name of {listed(holders)}"
        raise Invalid.field("species", issue, "its current canonical name or its group_id", candidates=candidates)
    return species_by_id(reader, holders[0].group_id)


def similar_species(reader: Reader, text: str) -> list[Entry]:
    resolution = reader.resolver.resolve(text[: limits.NAME_CHARACTERS])
    return [candidate.entry for candidate in resolution.candidates]
