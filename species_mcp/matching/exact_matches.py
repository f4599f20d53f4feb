"""Matching names that the catalogue has letter for letter, and trade codes."""

from collections.abc import Iterator

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import TypedNames, has_latin_name, words_of
from species_mcp.matching.candidates import Candidate, candidate
from species_mcp.nomenclature import penalties
from species_mcp.nomenclature.name import Name
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.spelling import looks_latin, root
from species_mcp.nomenclature.text import squash


class ExactMatcher:
    def __init__(self, index: CatalogueIndex) -> None:
        self._entries = index.entries
        self._exact = index.part(ExactNames)
        self._typed = index.part(TypedNames)
        self._latin = index.part(LatinNames)

    def letter_for_letter(self, text: str) -> list[Candidate]:
        letters = squash(text)
        return [
            self._candidate(entry, next(name for name in entry.all_names if squash(name) == letters))
            for entry in (self._exact.with_letters(letters) if letters else ())
        ]

    def cleaned(self, *spellings: str) -> list[Candidate]:
        """Finds the names that equal one of these spellings once authors, ranks and shop words are removed."""
        found = []
        for letters in spellings:
            found += self.letter_for_letter(letters)
            for entry in map(self._entries.__getitem__, self._typed.cleaned.get(letters)):
                found += [self._candidate(entry, name) for name in entry.all_names if letters in parse(name).letters]
        return found

    def nominate(self, typed: Name) -> list[Candidate]:
        """Matches a species to the subspecies that repeats its epithet, or that subspecies to the species."""
        letters = typed.species_key.replace(" ", "")
        ids = {*self._typed.cleaned.get(letters), *(self._exact.ids_with_letters(letters) if typed.rest else ())}
        return [
            self._candidate(entry, name).doubted(penalties.NOMINATE)
            for entry in map(self._entries.__getitem__, ids)
            for name in (entry.name, *entry.scientific_names)
            if parse(name).species_key == typed.species_key
        ]

    def other_number(self, typed: Name) -> list[Candidate]:
        """Matches the plural of a common name to its singular, or the singular to its plural."""
        return [
            each.doubted(penalties.PLURAL)
            for key in _other_numbers(typed.letters[0])
            for each in self.cleaned(key)
            if each.match_type == "common_name" or not has_latin_name(each.entry)
            if not self._is_latin(each.matched_name)
        ]

    def by_code(self, typed: Name) -> Iterator[Candidate]:
        for code in sorted(typed.codes):
            for entry in map(self._entries.__getitem__, self._typed.codes.get(code)):
                name = next(name for name in entry.all_names if code in parse(name).codes)
                known = {word for each in entry.all_names for word in words_of(each)} | {"sp", "pleco", "cory"}
                unexplained = [word for word in typed.words if word not in known]
                doubts = [penalties.UNKNOWN_WORD.about(unexplained[0])] if unexplained else []
                yield candidate(entry, name, "code", penalties.CODE.about(code.upper()), *doubts)

    def _candidate(self, entry: Entry, name: str) -> Candidate:
        if name == entry.name:
            penalty = penalties.CANONICAL if has_latin_name(entry) else penalties.ENGLISH_CANONICAL
            return candidate(entry, name, "canonical", penalty)
        if name in entry.scientific_names:
            return candidate(entry, name, "synonym", penalties.SYNONYM)
        found = candidate(entry, name, "common_name", penalties.COMMON)
        if self._is_latin(name) and has_latin_name(entry) and not _shares_epithet(entry, name):
            return found.doubted(penalties.COMMON_BUT_LATIN)
        return found

    def _is_latin(self, name: str) -> bool:
        words = words_of(name)
        return len(words) == 2 and self._latin.has_genus(words[0]) and looks_latin(words[1])


def _shares_epithet(entry: Entry, name: str) -> bool:
    return root(words_of(name)[1]) in {
        root(word) for each in (entry.name, *entry.scientific_names) for word in words_of(each)
    }


def _other_numbers(key: str) -> list[str]:
    if len(key) < 4:
        return []
    if not key.endswith("s"):
        return [key + "s", key + "es", *([key[:-1] + "ies"] if key.endswith("y") else [])]
    singulars = [key[:-1], key + "es"]
    if key.endswith("es"):
        singulars.append(key[:-2])
    if key.endswith("ies"):
        singulars.append(key[:-3] + "y")
    return singulars
