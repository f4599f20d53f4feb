"""A species that a name may mean, with its confidence, and the ranking of such candidates."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from species_mcp.index.entries import Entry
from species_mcp.nomenclature.penalties import Penalty

_WEIGHT: "attrgetter[float]" = attrgetter("weight")
_CONFIDENCE: "attrgetter[float]" = attrgetter("confidence")


class Candidate(NamedTuple):
    entry: Entry
    matched_name: str
    match_type: str
    penalties: tuple[Penalty, ...]
    confidence: float

    def doubted(self, *penalties: Penalty) -> "Candidate":
        return candidate(self.entry, self.matched_name, self.match_type, *self.penalties, *penalties)

    @property
    def reason(self) -> str:
        return "; ".join(dict.fromkeys(penalty.reason for penalty in self.penalties if penalty.reason))


def candidate(entry: Entry, matched_name: str, match_type: str, *penalties: Penalty) -> Candidate:
    return Candidate(entry, matched_name, match_type, penalties, 1 - sum(map(_WEIGHT, penalties)))


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sorts candidates best first, and keeps only the best for each species."""
    if len(candidates := list(candidates)) < 2:
        return candidates
    best: dict[int, Candidate] = {}
    for each in sorted(candidates, key=lambda each: (-each.confidence, each.entry.name, each.entry.group_id)):
        best.setdefault(each.entry.group_id, each)
    return list(best.values())


def top(candidates: Iterable[Candidate]) -> float:
    return max([0.0, *map(_CONFIDENCE, candidates)])
