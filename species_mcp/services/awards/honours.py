"""The levels and awards that a member's scores reach, and what the next level still needs."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from species_mcp.errors import NotFound
from species_mcp.index.entries import Entry
from species_mcp.services.awards.scores import Score
from species_mcp.services.catalogue.taxon_filter import in_taxon
from species_mcp.services.context import Reader
from species_mcp.services.rules.classes import covers
from species_mcp.services.rules.programs import Honour, Program, Requirement

# The keys of a requirement with the amount that is left of it, and the same as `text`.
Shortfall = dict[str, Any]
# Takes a member's scores and their number of awards, and returns by how much they fall short of a requirement.
_Test = Callable[[Sequence[Score], int], int]


class Held(NamedTuple):
    # In order, up to the first that is missed.
    levels: list[str]
    awards: list[str]
    # The awards that count towards a requirement of awards.
    award_count: int


class Reached(NamedTuple):
    date: str
    # "level" or "award".
    kind: str
    name: str


class Judge:
    """Tests members' scores against one programme's requirements. It is given only scores that have a credit."""

    def __init__(self, reader: Reader, program: Program, entries: Collection[Entry]) -> None:
        self._reader, self._program, self._entries = reader, program, entries
        self._in_taxon = cache(self._find_in_taxon)
        self._tests: dict[int, _Test] = {}
        # An award for holding other awards is not itself one of those.
        self._counted = [each for each in program.awards if not any(need.counts_awards for need in each.needs)]

    def held(self, scores: Sequence[Score]) -> Held:
        counted = {each.name: self._reaches(each, scores, 0) for each in self._counted}
        count, levels = sum(counted.values()), []
        awards = [
            each.name
            for each in self._program.awards
            if (counted[each.name] if each.name in counted else self._reaches(each, scores, count))
        ]
        for level in self._program.levels:
            if not self._reaches(level, scores, count):
                break
            levels.append(level.name)
        return Held(levels, awards, count)

    def missing(self, needs: Sequence[Requirement], scores: Sequence[Score], award_count: int) -> list[Shortfall]:
        found: list[Shortfall] = []
        for need in needs:
            if not (short := self._test(need)(scores, award_count)):
                continue
            if need.any:
                choices = self.missing(need.any, scores, award_count)
                found.append({"any": choices, "text": " or ".join(each["text"] for each in choices)})
            else:
                found.append({need.minimum[0]: short, **need.filters, "text": need.in_words(short)})
        return found

    def reached_since(self, scores: Sequence[Score], since: str) -> list[Reached]:
        """Lists the levels and awards that were reached on or after a day. The scores must be oldest first."""
        days = [each.record.day for each in scores]
        # The numbers of scores that the member had before `since`, and at the end of each later day.
        start = bisect_left(days, since)
        ends = [end for end in range(start + 1, len(days) + 1) if end == len(days) or days[end] != days[end - 1]]

        @cache
        def honours(end: int) -> list[tuple[str, str]]:
            held = self.held(scores[:end])
            return [*(("level", name) for name in held.levels), *(("award", name) for name in held.awards)]

        def day_of(honour: tuple[str, str]) -> str:
            # More scores never take an honour away, so its first day can be found by halving.
            return days[ends[bisect_left(ends, True, key=lambda end: honour in honours(end))] - 1]

        new = [each for each in honours(ends[-1]) if each not in honours(start)] if ends else []
        return sorted((Reached(day_of(each), *each) for each in new), key=lambda each: each.date)

    def _reaches(self, honour: Honour, scores: Sequence[Score], award_count: int) -> bool:
        return not any(self._test(need)(scores, award_count) for need in honour.needs)

    def _test(self, need: Requirement) -> _Test:
        if id(need) not in self._tests:
            self._tests[id(need)] = self._make_test(need)
        return self._tests[id(need)]

    def _make_test(self, need: Requirement) -> _Test:
        if need.any:
            choices = [self._test(each) for each in need.any]
            return lambda scores, award_count: min(test(scores, award_count) for test in choices)
        (measure, minimum), filters = need.minimum, need.filters
        worth = set(filters.pop("base_points", ()))
        ids = {each.group_id for each in self._passing(filters)} if filters else None

        def test(scores: Sequence[Score], award_count: int) -> int:
            scores = scores if ids is None else [each for each in scores if each.record.group_id in ids]
            scores = [each for each in scores if each.base_points in worth] if worth else scores
            if measure == "points" and (worth or filters):
                amount = sum([each.base_points or 0 for each in scores])
            elif measure == "points":
                amount = sum([each.points for each in scores])
            elif measure == "species":
                amount = len({each.credit_key for each in scores})
            else:
                amount = len(scores) if measure == "breedings" else award_count
            return max(minimum - amount, 0)

        return test

    def _passing(self, filters: dict[str, list[Any]]) -> Iterator[Entry]:
        covered = cache(covers)
        passes: dict[str, Callable[[str, Entry], bool]] = {
            "species_type": lambda name, entry: entry.species_type == name,
            "program_class": lambda name, entry: covered(name, entry.program_class),
            "taxon": lambda name, entry: entry.group_id in self._in_taxon(name),
        }
        for entry in self._entries:
            if all(
                any(passes[key.removeprefix("not_")](name, entry) for name in names) != key.startswith("not_")
                for key, names in filters.items()
            ):
                yield entry

    def _find_in_taxon(self, name: str) -> set[int]:
        # A genus that only the catalogue knew goes with its last species. The standings warn of that.
        with suppress(NotFound):
            return {each.group_id for each in in_taxon(self._reader, self._entries, name)}
        return set()
