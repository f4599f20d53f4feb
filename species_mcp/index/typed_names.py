"""The catalogue's names as the parser reads them: their keys, trade codes and everyday words."""

import math
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from species_mcp.index.catalogue_index import Part
from species_mcp.index.entries import Entry
from species_mcp.index.postings import Postings, without
from species_mcp.nomenclature.parser import is_plain, parse, plain_binomial
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS


def words_of(name: str) -> tuple[str, ...]:
    return tuple(name.lower().replace("'", "").replace("-", " ").split()) if is_plain(name) else parse(name).words


@lru_cache(maxsize=2048)
def parts_of(name: str) -> tuple[tuple[str, ...], ...]:
    """Returns the words of each name within a text such as "Hornwort / Coontail" or "L046 Zebra Pleco"."""
    if is_plain(name):
        return ()
    whole = parse(name)
    without_codes = [tuple(word for word in whole.words if word not in whole.codes)] if whole.codes else []
    return (*(part.words for part in whole.parts), *without_codes)


def has_latin_name(entry: Entry) -> bool:
    """True unless the entry's genus or epithet is an English word, as in "Java moss" or "Bucephalandra on"."""
    genus, _, epithet = entry.name.lower().partition(" ")
    return genus not in ENGLISH_WORDS and epithet not in ENGLISH_WORDS


def everyday_names(entry: Entry) -> tuple[str, ...]:
    """Returns the names to match word by word: the common ones, and a canonical name that is not plain Latin."""
    is_latin = has_latin_name(entry) and looks_latin(entry.epithet)
    return entry.common_names if is_latin else (*entry.common_names, entry.name)


class TypedNames(Part):
    def build(self) -> None:
        self.cleaned: Postings[str] = Postings()
        self.codes: Postings[str] = Postings()
        self.words: Postings[str] = Postings()
        self._vocabulary: dict[str, tuple[str, ...]] = {}
        super().build()

    def add(self, entry: Entry) -> None:
        keys, codes, words = _keys(entry)
        for word in words:
            if word not in self.words:
                self._vocabulary[word[0]] = (*self._vocabulary.get(word[0], ()), word)
        for postings, found in ((self.cleaned, keys), (self.codes, codes), (self.words, words)):
            postings.add(found, entry.group_id)

    def remove(self, entry: Entry) -> None:
        keys, codes, words = _keys(entry)
        for postings, found in ((self.cleaned, keys), (self.codes, codes), (self.words, words)):
            postings.remove(found, entry.group_id)
        for word in words:
            if word not in self.words:
                self._vocabulary[word[0]] = without(self._vocabulary[word[0]], word)

    def rarity(self, word: str) -> float:
        """Returns a word's weight in a match, which is higher the fewer species have the word."""
        return math.log(2 + len(self.entries) / (1 + len(self.words.get(word))))

    def longer_words(self, start: str) -> list[str]:
        return [word for word in self._vocabulary.get(start[0], ()) if word.startswith(start)]

    def near_words(self, word: str) -> list[str]:
        edits = 0 if len(word) < 4 else 1 if len(word) < 7 else 2
        choices = self._vocabulary.get(word[0], ())
        return [text for text, _, _ in process.extract(word, choices, scorer=OSA.distance, score_cutoff=edits, limit=4)]


def _keys(entry: Entry) -> tuple[set[str], set[str], set[str]]:
    scientific = [name for name in (entry.name, *entry.scientific_names) if not plain_binomial(name)]
    names = list(map(parse, scientific + [name for name in entry.common_names if not is_plain(name)]))
    return (
        {letters for name in names for letters in (*name.letters, name.species_key.replace(" ", ""))},
        {code for name in names for code in name.codes},
        {word for name in everyday_names(entry) for word in words_of(name)},
    )
