"""Two entries for one species: finding the pairs worth weighing, and turning the verdicts into suggestions."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from species_mcp.audit.evidence import Weighing
from species_mcp.audit.suggestions import Suggestion, merge, suggest
from species_mcp.audit.survey import Survey
from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.nomenclature.text import squash

# A name or an epithet that more species share than this says little by itself, and pairing them all is quadratic.
_FEW_SHARE_A_NAME = 4
_FEW_SHARE_AN_EPITHET = 6
_MOST_SYNONYMS_PAIRED = 12


def duplicate_species(survey: Survey) -> Iterator[Suggestion]:
    weighing = Weighing(survey)
    pairs = {(min(ids), max(ids)) for ids in _pairs(survey, weighing) if ids[0] != ids[1]}
    verdicts = []
    for one, other in (map(survey.entries.__getitem__, pair) for pair in sorted(pairs)):
        is_asked_for = survey.covers(one) or survey.covers(other)
        is_same_type = one.species_type == other.species_type or None in (one.species_type, other.species_type)
        if is_asked_for and is_same_type and (verdict := weighing.weigh(one, other)):
            verdicts.append(verdict)
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.score):
        pair = [verdict.keep, verdict.drop]
        yield suggest("duplicate_species", verdict.certainty, pair, verdict.reasons, [merge(*pair)])


def _pairs(survey: Survey, weighing: Weighing) -> Iterator[tuple[int, int]]:
    """Always from the whole catalogue, so that asking about one species finds the same pairs."""
    exact, latin = survey.index.part(ExactNames), survey.latin
    by_epithet: dict[str, list[Entry]] = defaultdict(list)
    for entry in survey.entries.values():
        for name in entry.all_names:
            holders = exact.ids_with_letters(squash(name))
            if 1 < len(holders) <= _FEW_SHARE_A_NAME or name == entry.name:
                yield from ((entry.group_id, other) for other in holders)
        genus, epithet = weighing.binomial(entry)
        if epithet:
            by_epithet[latin.root_of(epithet)].append(entry)
            # An old epithet lives on in the trade, as in "Serpae Tetra".
            nicknamed = survey.typed.words.get(epithet)[:20]
            yield from ((entry.group_id, other) for other in nicknamed if survey.entries[other].genus == entry.genus)
            yield from ((entry.group_id, name.group_id) for name in latin.near_epithet(genus, epithet, 2, anyway=True))
    for synonyms in survey.by_accepted_name.values():
        yield from combinations([entry.group_id for entry in synonyms[:_MOST_SYNONYMS_PAIRED]], 2)
    for namesakes in by_epithet.values():
        if len(namesakes) <= _FEW_SHARE_AN_EPITHET:
            yield from combinations([entry.group_id for entry in namesakes], 2)
        else:
            yield from _with_something_in_common(survey, weighing, namesakes)


def _with_something_in_common(survey: Survey, weighing: Weighing, namesakes: list[Entry]) -> Iterator[tuple[int, int]]:
    groups: dict[str, list[int]] = defaultdict(list)
    for entry in namesakes:
        genus = entry.genus.lower()
        # A slip leaves the start or the end of a genus as it was.
        for clue in {f"{genus[:4]}-", f"-{genus[-6:]}", *weighing.english_keys(entry), *survey.head_words(entry)}:
            groups[clue].append(entry.group_id)
    for ids in groups.values():
        if len(ids) <= _FEW_SHARE_AN_EPITHET:
            yield from combinations(ids, 2)
