"""Resolving a list of typed names."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NotRequired, TypedDict

from species_mcp.backbone.taxa import LABEL
from species_mcp.matching.candidates import Candidate
from species_mcp.matching.resolver import STATUSES, Resolution, Resolver
from species_mcp.services.catalogue.placing import group_of
from species_mcp.services.catalogue.preferred_names import preferred_names
from species_mcp.services.catalogue.rules import CLASS, POINTS, Rules
from species_mcp.services.catalogue.submissions import breedings, can_count
from species_mcp.services.context import Reader
from species_mcp.services.results import Result
from species_mcp.services.sources.references import references_of

_FEW_NAMES, _MOST_ALTERNATIVES = 20, 6


class CandidateItem(TypedDict):
    group_id: int
    canonical_name: str
    matched_name: str
    confidence: float
    reason: str


class Reference(TypedDict):
    accepted_name: str
    source: str
    # For a name that was not matched: whether the taxon is sure, and what `create` would give it.
    status: NotRequired[str]
    family: NotRequired[str | None]
    species_type: NotRequired[str | None]
    program_class: NotRequired[str | None]
    base_points: NotRequired[int | None]
    # The other taxa that the name is used for.
    alternatives: NotRequired[list[str]]


class ResolvedName(TypedDict):
    input: str
    status: str
    group_id: NotRequired[int]
    canonical_name: NotRequired[str]
    matched_name: NotRequired[str]
    match_type: NotRequired[str]
    confidence: NotRequired[float]
    reason: NotRequired[str]
    genus: NotRequired[str]
    candidates: list[CandidateItem]
    reference: NotRequired[Reference]
    preferred_common_name: NotRequired[str | None]
    program_class: NotRequired[str]
    base_points: NotRequired[int | None]
    is_cares_species: NotRequired[bool]
    iucn_redlist_category: NotRequired[str | None]
    breeder_count: NotRequired[int]


class ResolvedNames(Result):
    summary: dict[str, int]
    results: list[ResolvedName]


def resolver_for(reader: Reader, species_type: str | None = None) -> Resolver:
    return Resolver(reader.index, species_type, references_of(reader), reader.taxonomy)


def resolve_names(
    reader: Reader, names: Sequence[str], species_type: str | None, progress: Callable[[int, int], None]
) -> ResolvedNames:
    resolver = resolver_for(reader, species_type)
    rules = cache(lambda: Rules(reader))
    if len(names) > _FEW_NAMES:
        reader.db.expect_slow_work()
    answers: dict[str, ResolvedName] = {}
    for done, name in enumerate(names):
        if done % 100 == 99:
            progress(done, len(names))
        if name not in answers:
            resolution = resolver.resolve(name)
            answers[name] = _answer(name, resolution)
            if reference := _reference(reader, resolution, species_type, rules):
                answers[name]["reference"] = reference
    results = [answers[name] for name in names]
    counts = Counter(result["status"] for result in results)
    return {"summary": {status: counts[status] for status in STATUSES}, "results": results}


def add_details(reader: Reader, results: Sequence[ResolvedName]) -> None:
    """What a member asks about each species that was matched."""
    matched = [(result, reader.index.entries[result["group_id"]]) for result in results if "group_id" in result]
    preferred, bred = preferred_names(reader, [entry for _, entry in matched]), breedings(reader)
    is_counted = can_count(reader)
    for result, entry in matched:
        result["preferred_common_name"], result["program_class"] = preferred[entry.group_id], entry.program_class
        result["base_points"], result["is_cares_species"] = entry.base_points, entry.is_cares_species
        result["iucn_redlist_category"] = entry.iucn_category
        if is_counted:
            result["breeder_count"] = bred[entry.group_id].breeder_count if entry.group_id in bred else 0


def _reference(
    reader: Reader, resolution: Resolution, species_type: str | None, rules: Callable[[], Rules]
) -> Reference | None:
    meant, reference = resolution.meant, None
    if resolution.reference:
        reference = Reference(accepted_name=resolution.reference[0], source=resolution.reference[1])
    elif meant and (resolution.status != "matched" or resolution.candidates[0].match_type == "reference"):
        reference = Reference(accepted_name=meant.taxon.name, source=LABEL)
    if reference is None or resolution.status == "matched":
        return reference
    taxon = meant.taxon if meant else group_of(reader, reference["accepted_name"], species_type)
    species_type, given = rules().for_new(reference["accepted_name"], taxon.species_type if taxon else species_type)
    reference["status"] = "matched" if meant is None or meant.is_sure else "suggested"
    reference["family"] = taxon.name_at("family") if taxon else None
    reference["species_type"] = species_type
    reference["program_class"], reference["base_points"] = (
        given[each].value if each in given else None for each in (CLASS, POINTS)
    )
    if meant and len(meant.taxa) > 1:
        reference["alternatives"] = [each.name for each in meant.taxa[1:_MOST_ALTERNATIVES]]
    return reference


def _answer(name: str, resolution: Resolution) -> ResolvedName:
    items = [_item(each) for each in resolution.candidates]
    if resolution.status == "matched":
        match_type = resolution.candidates[0].match_type
        return {"input": name, "status": "matched", **items[0], "match_type": match_type, "candidates": []}  # type: ignore[typeddict-item]
    answer: ResolvedName = {"input": name, "status": resolution.status, "candidates": items}
    if resolution.genus:
        answer["genus"] = resolution.genus.capitalize()
    return answer


def _item(candidate: Candidate) -> CandidateItem:
    return {
        "group_id": candidate.entry.group_id,
        "canonical_name": candidate.entry.name,
        "matched_name": candidate.matched_name,
        "confidence": round(max(candidate.confidence, 0.0), 2),
        "reason": candidate.reason or "the same name, once authors and marks are set aside",
    }
