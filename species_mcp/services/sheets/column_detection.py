"""Works out which field a column holds from its values."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from rapidfuzz import fuzz, process

from species_mcp.files.sheets import Line
from species_mcp.nomenclature.form import is_scientific
from species_mcp.nomenclature.parser import parse, plain_binomial
from species_mcp.nomenclature.red_list import category_named
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.services.context import Reader
from species_mcp.services.rules.classes import Classes, covers
from species_mcp.services.rules.rulings import CLASS, POINTS
from species_mcp.services.sheets import cells
from species_mcp.services.sheets.columns import CLEAR, EPITHET, EXPLICIT, GENUS, NAME, TYPE, VAGUE, Meanings
from species_mcp.store.tables import SPECIES_TYPES

COMMON, RED_LIST = "common_names", "iucn_redlist_category"
# Stands in place of a field, for the name of a family, a zoological class or the like.
GROUP = "group"
_FILING = (TYPE, CLASS, RED_LIST)
_SAMPLE, _MOST_COLUMNS = 40, 60
# A column gets a field if `_MOST` of its values fit, or if `_SOME` do and no other column is better.
_MOST, _SOME = 0.5, 0.2
_NEARLY_ALL, _NARROW = 0.9, 5
# A number after a dash or a colon is points only if a whole word comes before, unlike in "sp. D-13" or "ID: 5".
_TRAILING_POINTS = re.compile(
    r"""(.*(?:[a-z]{3}|[A-Z]{4}|[)'"’”]|sp\.))\s*[-–—:=]\s*(\d{1,4})"""
    r"|(.*?\S)[\s(–—:=-]+(\d{1,4}) ?(?i:points?|pts?\.?)\)?"
)


def without_points(text: str) -> tuple[str, str | None]:
    """Splits a text such as "Betta splendens – 5" into the name and the points."""
    found = _TRAILING_POINTS.fullmatch(text) if len(text) < 200 and not plain_binomial(text) else None
    return (found[1] or found[3], found[2] or found[4]) if found else (text, None)


def reads_as_name(text: str) -> bool:
    """True if the text has the form of a scientific name, whether or not anyone knows it."""
    name, words = parse(text), text.split()
    if not 1 < len(words) < 9 or name.is_english or not is_scientific(" ".join(words)):
        return False
    is_plain = len(words) == 2 and text == text.capitalize()
    is_informal = name.is_unspecified or name.qualifier in ("cf.", "aff.") or name.hybrid
    return is_plain or name.latin_words == 2 or bool(is_informal)


class ValueTests:
    """Tests whether a cell's text could be a value of a field."""

    def __init__(self, reader: Reader) -> None:
        self.classes = Classes(reader)
        self._exact, self._authority = reader.exact_names, reader.authority
        self._tests: dict[str, Callable[[str], object]] = {
            NAME: self.is_latin,
            GENUS: lambda text: self._rank(text) == "genus",
            EPITHET: lambda text: text.islower() and looks_latin(text),
            COMMON: lambda text: self.is_known(text) and not self.is_latin(text) and not self._rank(text),
            TYPE: cells.type_named,
            CLASS: lambda text: (
                cells.class_named(self.classes, None, text) or any(covers(text, each) for each in self.classes.of(None))
            ),
            POINTS: _is_usual_points,
            RED_LIST: category_named,
            GROUP: lambda text: self._rank(text) not in (None, "genus"),
        }

    def is_latin(self, text: str) -> bool:
        """True for a scientific name whose genus is known or whose words both look Latin, unlike "Nom latin"."""
        name = parse(text := without_points(text)[0])
        found = self._authority.identify(text) if name.epithet else None
        has_taxonomy = not self._authority.taxonomy.is_empty
        if found and found.match_kind != "everyday" and not name.is_english:
            return found.match_kind != "genus" or found.taxon.key == name.genus_word
        is_everyday = found.is_recognised if found else text.istitle() and has_taxonomy
        is_latin_form = name.latin_words == 2 and len(name.epithet or "") > 3
        return reads_as_name(text) and (is_latin_form or not (name.epithet and has_taxonomy)) and not is_everyday

    def is_known(self, text: str) -> bool:
        """True for any name of the catalogue's or the taxonomy's."""
        found = self._authority.identify(text)
        return bool(self._exact.any_name(text)) or (found is not None and found.is_recognised)

    def _rank(self, text: str) -> str | None:
        taxa = self._authority.named(text) if text.isalpha() else []
        return taxa[0].rank if taxa else None

    def is_foreign(self, field: str, text: str) -> bool:
        """True for a value in a column of types or classes that is none, and is no misspelt one either."""
        choices = self.classes.of(None) if field == CLASS else SPECIES_TYPES
        resembled = process.extractOne(text.title(), choices, scorer=fuzz.ratio, score_cutoff=75)
        return resembled is None and not self._tests[field](text)

    def shares(self, lines: Sequence[Line]) -> Callable[[str, int], float]:
        """Returns a function that gives the share of a column's values that fit a field."""
        rows = [row for _, row in lines[:: len(lines) // 400 + 1]]
        rows = [row for row in rows if sum(map(bool, row)) > 1] or rows

        @cache
        def share(field: str, place: int) -> float:
            values: list[Any] = [row[place] for row in rows if place < len(row)]
            texts = [each for each in values if isinstance(each, str) and each not in cells.BLANKS and len(each) < 200]
            sample = texts[:: len(texts) // _SAMPLE + 1]
            if not sample or field not in self._tests or (field == COMMON and len(set(texts)) * 2 <= len(texts) > 3):
                return 0
            # A column that is nearly empty does not hold the names.
            filled = min(2 * len(texts) / len(rows), 1) if field in (NAME, GENUS, EPITHET) else 1
            return filled * sum(bool(self._tests[field](each)) for each in sample) / len(sample)

        return share


def _is_usual_points(text: str) -> bool:
    with suppress(ValueError):
        return cells.points(text) % 5 == 0
    return False


def correct_vague_headers(meanings: Meanings, share: Callable[[str, int], float]) -> Iterator[tuple[int, str]]:
    """Changes a column's field where its values contradict a vague header. Yields each column that is dropped."""
    for place, (field, strength) in list(meanings.items()):
        if field == NAME and strength == VAGUE:
            meanings[place] = NAME, VAGUE + 0.9 * share(NAME, place)
        elif field in (TYPE, CLASS) and strength < EXPLICIT:
            best = max((field, *_FILING, GROUP), key=lambda each: share(each, place))
            # Under "Class", words that are nothing that we know are the club's own tiers, or mistakes.
            is_sure = field == CLASS and strength == CLEAR
            if share(best, place) >= _MOST and best != GROUP:
                meanings[place] = best, strength if best == field else VAGUE
            elif share(best, place) >= _MOST or not is_sure:
                del meanings[place]
                yield place, field


def assign_missing_fields(
    meanings: Meanings, share: Callable[[str, int], float], width: int, *, common: str, has_header: bool
) -> None:
    """Gives each field that has no column the one whose values fit it best. `common` is the common names' field."""
    named = sorted(
        (place for place, (field, _) in meanings.items() if field == NAME), key=lambda place: -meanings[place][1]
    )
    for place in named[1:]:
        if meanings[place][1] < VAGUE + 0.9 * _MOST and share(NAME, named[0]) >= _MOST:
            meanings[place] = common, VAGUE

    def claim(field: str, least: float = _MOST, test: str | None = None) -> bool:
        free = [place for place in range(min(width, _MOST_COLUMNS)) if place not in meanings]
        if any(own == field for own, _ in meanings.values()) or not free:
            return False
        if (best := max(shares := [share(test or field, place) for place in free])) >= least:
            meanings[free[shares.index(best)]] = field, VAGUE + 0.9 * best
        return best >= least

    if not any(field in (NAME, GENUS) for field, _ in meanings.values()) and not claim(NAME):
        if claim(GENUS):
            claim(EPITHET)
    elif len(named) == 1 and meanings[named[0]][1] < VAGUE + 0.9 * _SOME:
        # "Name" holds the common names, if another column has the scientific ones.
        own = meanings[named[0]]
        meanings[named[0]] = common, VAGUE
        meanings[named[0]] = meanings[named[0]] if claim(NAME) else own
    if not any(field in (NAME, EPITHET, common) for field, _ in meanings.values()) and not claim(NAME, _SOME):
        claim(NAME, _SOME, test=COMMON)
    claim(common, test=COMMON)
    if not has_header:
        claim(TYPE)
        claim(CLASS)
    # In a wide table, round numbers are more likely a size or a water's hardness.
    if not has_header and width <= _NARROW:
        claim(POINTS, _NEARLY_ALL)
