"""Finding the species that a caller means. Nothing here guesses."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from sqlalchemy import bindparam, select

from species_mcp import limits
from species_mcp.errors import Invalid, NotFound, quoted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import tidy
from species_mcp.services.catalogue import Catalogue
from species_mcp.services.checked_resolver import CheckedResolver
from species_mcp.store.identity import reused_ids
from species_mcp.store.tables import MERGED_SPECIES, SPECIES
from species_mcp.store.values import Row

_MERGED_INTO = (
    select(SPECIES.c.group_id, SPECIES.c.canonical_genus, SPECIES.c.canonical_species_name)
    .join_from(MERGED_SPECIES, SPECIES)
    .where(MERGED_SPECIES.c.defunct_group_id == bindparam("group_id"))
)


class SpeciesLabel(TypedDict):
    group_id: int
    canonical_name: str


def label(entry: Entry) -> SpeciesLabel:
    return {"group_id": entry.group_id, "canonical_name": entry.name}


def listed(entries: Sequence[Entry], most: int = 3) -> str:
    """Names only: in a preview, an id could be one that will never exist."""
    more = f" and {len(entries) - most} more" if len(entries) > most else ""
    return ", ".join(entry.name for entry in entries[:most]) + more


def canonical_name(species: Mapping[str, Any]) -> str:
    return f"{species['canonical_genus']} {species['canonical_species_name']}"


def species_by_id(catalogue: Catalogue, group_id: int) -> Row:
    species = catalogue.db.row(SPECIES.name, {"group_id": group_id})
    if species is None:
        raise missing_species(catalogue, [group_id])
    return species


def species_by_ids(catalogue: Catalogue, group_ids: Sequence[int]) -> list[Row]:
    wanted = dict.fromkeys(group_ids)
    rows = catalogue.db.rows_among(SPECIES.name, ["group_id"], [(group_id,) for group_id in wanted])
    found = {row["group_id"]: row for row in rows}
    if missing := [group_id for group_id in wanted if group_id not in found]:
        raise missing_species(catalogue, missing)
    return [found[group_id] for group_id in wanted]


def missing_species(catalogue: Catalogue, group_ids: list[int]) -> NotFound:
    others = {"missing_group_ids": group_ids[:100]} if len(group_ids) > 1 else {}
    merged = catalogue.db.one(_MERGED_INTO, group_id=group_ids[0])
    if merged and not reused_ids(catalogue.db, merged[:1]):
        survivor = SpeciesLabel(group_id=merged[0], canonical_name=f"{merged[1]} {merged[2]}")
        message = f"Species {group_ids[0]} was merged into {survivor['canonical_name']}. Use group_id {merged[0]}."
        return NotFound(message, [survivor], merged_into=merged[0], **others)
    return NotFound(f"No species has group_id {group_ids[0]}. Find its id with manage_species search.", **others)


def identify(catalogue: Catalogue, group_id: int | None, name: str | None, *, canonical_only: bool = False) -> Row:
    """The one species with this id or name. If both are given they must agree."""
    if name is None:
        assert group_id is not None
        return species_by_id(catalogue, group_id)
    names = catalogue.exact_names
    by_canonical = names.canonical(name)
    holders = [entry for entry in by_canonical if entry.name == tidy(name)] or by_canonical or names.any_name(name)
    if group_id is not None:
        species = species_by_id(catalogue, group_id)
        holders = [entry for entry in by_canonical + names.any_name(name) if entry.group_id == group_id][:1]
        if not holders:
            issue = f"{quoted(name)} is not a name of group_id {group_id}, {canonical_name(species)}"
            raise Invalid.field("species", issue, "only one of group_id and species")
    if not holders:
        suggestions = similar_species(catalogue, name)
        advice = f"Did you mean {listed(suggestions)}?" if suggestions else "Look for it with manage_species search."
        raise NotFound(f"No species is named {quoted(name)}. {advice}", list(map(label, suggestions)))
    candidates = list(map(label, holders[:20]))
    if len(holders) > 1:
        issue = f"{quoted(name)} is a name of {listed(holders)}"
        raise Invalid.field("species", issue, "the group_id of the one you mean", candidates=candidates)
    if canonical_only and group_id is None and not by_canonical:
        issue = f"{quoted(name)} is only another name of {listed(holders)}"
        raise Invalid.field("species", issue, "its current canonical name or its group_id", candidates=candidates)
    return species_by_id(catalogue, holders[0].group_id)


def similar_species(catalogue: Catalogue, text: str) -> list[Entry]:
    resolution = CheckedResolver(catalogue).resolve(text[: limits.NAME_CHARACTERS])
    return [candidate.entry for candidate in resolution.candidates]
