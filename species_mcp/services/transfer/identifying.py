"""Which species a row means, or what a new one is to be called."""

import re
from functools import cache
from typing import NamedTuple

from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import reading_of, words_of
from species_mcp.matching.candidates import RESEMBLES, Candidate
from species_mcp.nomenclature.authors import without_authors
from species_mcp.nomenclature.form import epithet_form, genus_form, split_scientific_name
from species_mcp.nomenclature.garbling import repair
from species_mcp.nomenclature.parser import parse, plain_binomial
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.text import squash
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS
from species_mcp.services.catalogue.checked_resolver import CheckedResolver
from species_mcp.services.catalogue.lookup import listed
from species_mcp.services.context import Reader
from species_mcp.services.sources.references import references_of
from species_mcp.services.transfer.species_rows import Style

_CATCH_ALLS = frozenset({"all", "any", "other", "others", "misc", "unlisted", "except", "varieties"})
_MORE_THAN_A_NAME = re.compile(r" - |\.\.|^\w+ ?/|\(\w\)| pts?\b| points\b")
_TWO_NAMES = re.compile(r"([^()]+) \(([^()]+)\)")


class Finding(NamedTuple):
    entry: Entry | None = None
    # For an entry, why it is the one if its canonical name was not given. For none, what the name resembles.
    reason: str = ""
    is_ambiguous: bool = False


class Identifier:
    def __init__(self, reader: Reader) -> None:
        index = reader.index
        self._is_empty = not index.entries
        self._exact, self._latin = index.part(ExactNames), index.part(LatinNames)
        self._resolver = cache(lambda species_type: CheckedResolver(reader, species_type))
        self._references = references_of(reader)
        self._is_like_a_genus = cache(lambda genus: bool(self._latin.near_genera(genus)))

    def exactly(self, name: str) -> Entry | None:
        holders = [] if self._is_empty else self._exact.canonical(name)
        return next((entry for entry in holders if entry.name == name), holders[0]) if holders else None

    def safely(self, name: str, species_type: str | None) -> Finding:
        if self._is_empty or (self._is_unlike_anything(name) and not self._references.opinions(name, species_type)):
            return Finding()
        status, candidates = self._resolver(species_type).resolve(name)[:2]
        if status == "matched" and not _is_only_part_of(name, candidates[0]):
            return Finding(candidates[0].entry, candidates[0].reason or "the same name, authors and marks aside")
        if status in ("genus_only", "none"):
            return Finding()
        holders = [each.entry for each in candidates if squash(each.matched_name) == squash(name)]
        if len(holders) > 1:
            return Finding(reason=listed(holders), is_ambiguous=True)
        return Finding(reason=listed([each.entry for each in candidates if each.confidence >= RESEMBLES]))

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
    own_words = {word for each in found.entry.all_names for word in words_of(each)} | ENGLISH_WORDS
    has_locality = any(own_words.isdisjoint(part.words) for part in parsed.parts[1:] if part not in latin)
    return has_locality or any(len(part.rest) > len(known.rest) for part in latin)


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
    if not style.is_own:
        _require_latin(genus.lower(), epithet.lower())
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


def _require_latin(genus: str, epithet: str) -> None:
    if not ENGLISH_WORDS.isdisjoint((genus, epithet)):
        raise ValueError("reads as a common name, not a scientific one")
    if epithet.rstrip(".") in ("sp", "spp"):
        raise ValueError("names only a genus")
    if genus in _CATCH_ALLS or not _CATCH_ALLS.isdisjoint(re.findall("[a-z]+", epithet)):
        raise ValueError("stands for several species")
    if _MORE_THAN_A_NAME.search(epithet) or (not epithet.startswith("sp") and re.search(r" \d{1,2}$", epithet)):
        raise ValueError("holds more than a name; give each thing a column of its own")
    if (
        genus.isascii()
        and epithet.isalpha()
        and not (looks_latin(genus) or looks_latin(epithet) or genus.endswith("u"))
    ):
        raise ValueError("does not read as Latin; if it is, add it with create")
