"""Resolving a list of typed names."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NotRequired, TypedDict

from species_mcp.matching.candidates import Candidate
from species_mcp.matching.resolver import STATUSES, Resolution, Resolver
from species_mcp.services.context import Reader
from species_mcp.services.results import Result
from species_mcp.services.sources.references import references_of


class CandidateItem(TypedDict):
    group_id: int
    canonical_name: str
    matched_name: str
    confidence: float
    reason: str


class AcceptedName(TypedDict):
    accepted_name: str
    source: str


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
    reference: NotRequired[AcceptedName]


class ResolvedNames(Result):
    summary: dict[str, int]
    results: list[ResolvedName]


def resolver_for(reader: Reader, species_type: str | None = None) -> Resolver:
    return Resolver(reader.index, species_type, references_of(reader))


def resolve_names(
    reader: Reader, names: Sequence[str], species_type: str | None, progress: Callable[[int, int], None]
) -> ResolvedNames:
    resolver = resolver_for(reader, species_type)
    if not references_of(reader).sources:
        reader.db.release()
    elif len(names) > 20:
        reader.db.expect_slow_work()
    answers: dict[str, ResolvedName] = {}
    for done, name in enumerate(names):
        if done % 100 == 99:
            progress(done, len(names))
        if name not in answers:
            resolution = resolver.resolve(name)
            answers[name] = _answer(name, resolution)
            if resolution.reference:
                answers[name]["reference"] = {
                    "accepted_name": resolution.reference[0],
                    "source": resolution.reference[1],
                }
    results = [answers[name] for name in names]
    counts = Counter(result["status"] for result in results)
    return {"summary": {status: counts[status] for status in STATUSES}, "results": results}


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
