"""Names that the catalogue has letter for letter, and trade codes."""

from collections.abc import Iterator

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import TypedNames, has_latin_name, reading_of, words_of
from species_mcp.matching.candidates import DOUBT, Candidate, candidate
from species_mcp.nomenclature.parser import Reading
from species_mcp.nomenclature.spelling import Penalty, looks_latin, root
from species_mcp.nomenclature.text import squash

_CANONICAL = Penalty(0.0, "its canonical name")
_SYNONYM = Penalty(0.04, "one of its scientific names")
_COMMON = Penalty(0.04, "one of its common names")
# "Java moss" as a canonical name has no better claim than another species' common name.
_ENGLISH_CANONICAL = Penalty(0.04, "its canonical name")
_PLURAL = Penalty(0.04, "singular and plural aside")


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

    def cleaned(self, key: str) -> list[Candidate]:
        """Equal once authors, ranks and shop words are gone from both."""
        found = self.letter_for_letter(key)
        for entry in map(self._entries.__getitem__, self._typed.cleaned.get(key)):
            name = next(name for name in entry.all_names if reading_of(name).key == key)
            found.append(self._candidate(entry, name))
        return found

    def other_number(self, reading: Reading) -> list[Candidate]:
        """The plural of a common name, or its singular."""
        return [
            each.doubted(_PLURAL)
            for key in _other_numbers(reading.key)
            for each in self.cleaned(key)
            if each.match_type == "common_name" or not has_latin_name(each.entry)
            if not self._is_latin(each.matched_name)
        ]

    def by_code(self, reading: Reading) -> Iterator[Candidate]:
        for code in sorted(reading.codes):
            for entry in map(self._entries.__getitem__, self._typed.codes.get(code)):
                name = next(name for name in entry.all_names if code in reading_of(name).codes)
                known = {word for each in entry.all_names for word in words_of(each)} | {"sp", "pleco", "cory"}
                unexplained = [word for word in reading.words if word not in known]
                doubts = [Penalty(DOUBT, f"none of its names has {unexplained[0]!r}")] if unexplained else []
                yield candidate(entry, name, "code", Penalty(0.06, f"has the number {code.upper()}"), *doubts)

    def _candidate(self, entry: Entry, name: str) -> Candidate:
        if name == entry.name:
            return candidate(entry, name, "canonical", _CANONICAL if has_latin_name(entry) else _ENGLISH_CANONICAL)
        if name in entry.scientific_names:
            return candidate(entry, name, "synonym", _SYNONYM)
        found = candidate(entry, name, "common_name", _COMMON)
        if self._is_latin(name) and has_latin_name(entry) and not _shares_epithet(entry, name):
            return found.doubted(Penalty(DOUBT, "but that reads as another species' scientific name"))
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
