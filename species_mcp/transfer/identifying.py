"""Which species a row means, or what a new one is to be called."""

import re
from functools import cache
from typing import NamedTuple

from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import reading_of
from species_mcp.matching.candidates import Candidate
from species_mcp.matching.resolver import Resolver
from species_mcp.nomenclature.authors import without_authors
from species_mcp.nomenclature.form import epithet_form, genus_form, split_scientific_name
from species_mcp.nomenclature.garbling import repair
from species_mcp.nomenclature.parser import parse, plain_binomial
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.text import squash
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS
from species_mcp.services.catalogue import Catalogue
from species_mcp.services.lookup import listed
from species_mcp.transfer.species_rows import Style

# Above what the same epithet under an unrelated genus gets.
_RESEMBLES = 0.705
_TWO_NAMES = re.compile(r"([^()]+) \(([^()]+)\)")


class Finding(NamedTuple):
    entry: Entry | None = None
    # For an entry, why it is the one if its canonical name was not given. For none, what the name resembles.
    reason: str = ""
    is_ambiguous: bool = False


class Identifier:
    def __init__(self, catalogue: Catalogue) -> None:
        index = catalogue.index
        self._is_empty = not index.entries
        self._exact, self._latin = index.part(ExactNames), index.part(LatinNames)
        self._resolver = cache(lambda species_type: Resolver(index, species_type))
        self._is_like_a_genus = cache(lambda genus: bool(self._latin.near_genera(genus)))

    def exactly(self, name: str) -> Entry | None:
        holders = [] if self._is_empty else self._exact.canonical(name)
        return next((entry for entry in holders if entry.name == name), holders[0]) if holders else None

    def safely(self, name: str, species_type: str | None) -> Finding:
        if self._is_empty or self._is_unlike_anything(name):
            return Finding()
        resolver: Resolver = self._resolver(species_type)
        status, candidates = resolver.resolve(name)[:2]
        if status == "matched" and not _is_only_part_of(name, candidates[0]):
            return Finding(candidates[0].entry, candidates[0].reason or "the same name, authors and marks aside")
        if status in ("genus_only", "none"):
            return Finding()
        holders = [each.entry for each in candidates if squash(each.matched_name) == squash(name)]
        if len(holders) > 1:
            return Finding(reason=listed(holders), is_ambiguous=True)
        return Finding(reason=listed([each.entry for each in candidates if each.confidence >= _RESEMBLES]))

    def _is_unlike_anything(self, name: str) -> bool:
        """Spares a large list of new species nearly all of the matcher's work."""
        words = plain_binomial(name)
        if words is None or not all(map(looks_latin, words)) or self._exact.ids_with_letters("".join(words)):
            return False
        return not (self._is_like_a_genus(words[0]) or self._latin.genera_with(words[1]))


def _is_only_part_of(name: str, found: Candidate) -> bool:
    """A subspecies, variety or locality is an entry of its own: its points must not become the species'."""
    if found.match_type in ("common_name", "code") or squash(name) == squash(found.matched_name):
        return False
    parsed, known = parse(name), reading_of(found.matched_name)
    latin = [
        part
        for part in parsed.parts or [parsed.whole]
        if part.epithet and known.epithet and part.epithet[:3] == known.epithet[:3]
    ]
    return any(len(part.rest) > len(known.rest) for part in latin)


def new_name(typed: str, style: Style) -> tuple[str, str, list[str]]:
    """The genus, the epithet, and any common name written beside them. Raises ValueError with the cause."""
    if style.is_export:
        return *split_scientific_name(typed), []
    name, beside = typed, []
    if not plain_binomial(typed):
        name = without_authors(repair(typed).strip("*_ "))
        if (both := _TWO_NAMES.fullmatch(name)) and sum(map(_is_latin, both.groups())) == 1:
            latin, other = sorted(both.groups(), key=_is_latin, reverse=True)
            # After a scientific name, one word in brackets is more often a place or an author.
            if latin == both[2] or not ENGLISH_WORDS.isdisjoint(other.lower().split()):
                name, beside = latin, [other]
    genus, epithet = split_scientific_name(
        name.capitalize() if name.isupper() and name.replace(" ", "").isalpha() else name
    )
    if not style.is_own and not ENGLISH_WORDS.isdisjoint((genus.lower(), epithet.lower())):
        raise ValueError("reads as a common name, not a scientific one")
    if epithet.lower().rstrip(".") in ("sp", "spp") and not style.is_own:
        raise ValueError("names only a genus")
    if not squash(genus).isascii():
        raise ValueError("is not in Latin letters")
    try:
        genus = genus_form(genus)
    except ValueError:
        raise ValueError("does not start with a whole genus") from None
    first, space, rest = epithet.partition(" ")
    return (
        genus,
        epithet_form(f"{first.lower() if looks_latin(first.lower()) and not style.is_own else first}{space}{rest}"),
        beside,
    )


def _is_latin(text: str) -> bool:
    words = text.split()
    return (
        len(words) > 1
        and words[0].istitle()
        and words[1].islower()
        and ENGLISH_WORDS.isdisjoint(map(str.lower, words[:2]))
    )
