"""Matching common names that are misspelt, in another order, or have words missing or added."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import OSA

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.entries import Entry
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import TypedNames, everyday_names, parts_of, words_of
from species_mcp.matching.candidates import Candidate, candidate
from species_mcp.nomenclature import penalties
from species_mcp.nomenclature.name import Name
from species_mcp.nomenclature.penalties import DOUBT, Penalty
from species_mcp.nomenclature.spelling import is_slip, singular
from species_mcp.nomenclature.vocabulary import DENYING_WORDS, ENGLISH_WORDS, JOINING_WORDS, VAGUE_WORDS

_MOST_SPECIES_SCORED = 30
_MOST_WORDS = 12
_COMMONPLACE = 400
_CLIPPED = 0.8


class EverydayMatcher:
    def __init__(self, index: CatalogueIndex) -> None:
        self._entries = index.entries
        self._names = index.part(TypedNames)
        self._latin = index.part(LatinNames)

    def match(self, asked: Name) -> Iterator[Candidate]:
        words = [word for word in asked.words if word not in JOINING_WORDS and word != "sp"][:_MOST_WORDS]
        if not any(len(word) > 2 and word.isalpha() and word not in VAGUE_WORDS for word in words):
            return
        meanings = {word: self._meanings(word) for word in words}
        for entry in self._shortlist(words, meanings):
            # Ignore the entry's own genus before a nickname, as in "Poecilia endlers".
            nickname = words[1:] if len(words) > 1 and words[0] == entry.genus.lower() else words
            for name in everyday_names(entry):
                for place, all_theirs in enumerate((words_of(name), *parts_of(name))):
                    theirs = [word for word in all_theirs if word not in JOINING_WORDS]
                    if place and len(theirs) == 1 and self._latin.has_genus(theirs[0]):
                        continue
                    ours = words if theirs[:1] == words[:1] else nickname
                    if theirs and (found := self._as_slip(ours, theirs) or self._as_overlap(ours, theirs, meanings)):
                        match_type, doubt = found
                        if (place or ours is not words) and doubt.weight < 1.5 * DOUBT:
                            doubt = penalties.IN_A_NAME.about(" ".join(theirs)).plus(doubt.weight / 3)
                        yield candidate(entry, name, match_type, doubt)

    def _meanings(self, word: str) -> dict[str, float]:
        """Returns the catalogue's words that a typed word may stand for, each with its fit from 0 to 1."""
        base = singular(word)
        forms = (word, word.removesuffix("s"), base, base + "s", base + "es", base + "fish")
        meanings = {each: 1.0 for each in forms if each in self._names.words}
        if not meanings and word not in ENGLISH_WORDS:
            for each in {*self._names.near_words(word), *self._names.near_words(base)}:
                meanings[each] = max(OSA.normalized_similarity(typed, each) for typed in (word, base))
            if len(clipped := base.removesuffix("y")) > 3:
                meanings = dict.fromkeys(self._names.longer_words(clipped)[:5], _CLIPPED) | meanings
        return meanings

    def _shortlist(self, words: list[str], meanings: dict[str, dict[str, float]]) -> list[Entry]:
        joined = [one + other for one, other in pairwise(words)]
        halves = [half for word in words if not meanings[word] for half in self._halves(word)]
        clues = {each for found in meanings.values() for each in found} | {*joined, *halves}
        votes: Counter[int] = Counter()
        for clue in sorted(clues, key=lambda clue: (len(self._names.words.get(clue)), clue)):
            holders, weight = self._names.words.get(clue), self._names.rarity(clue)
            # A commonplace word only helps to rank what rarer ones have found.
            for group_id in holders if len(holders) < _COMMONPLACE or not votes else votes.keys() & holders:
                votes[group_id] += weight  # type: ignore[assignment]
        best = sorted(votes, key=lambda group_id: (-votes[group_id], group_id))[:_MOST_SPECIES_SCORED]
        return [self._entries[group_id] for group_id in best]

    def _halves(self, word: str) -> list[str]:
        """Lists the known words that a run-together word starts or ends with."""
        pieces = (piece for cut in range(4, len(word) - 2) for piece in (word[:cut], word[-cut:]))
        return [piece for piece in pieces if piece in self._names.words]

    def _as_slip(self, words: list[str], theirs: list[str]) -> tuple[str, Penalty] | None:
        """Returns the match type and penalty if the typed words are the whole known name with a few letters wrong."""
        typed, known = "".join(map(singular, words)), "".join(map(singular, theirs))
        edits = min(
            OSA.distance(typed, known, score_cutoff=3), OSA.distance("".join(words), "".join(theirs), score_cutoff=3)
        )
        if edits > min(len(typed) // 5, 3):
            return None
        wrong = [word for word in words if singular(word) not in map(singular, theirs)]
        is_latin = len(theirs) > 1 and self._latin.has_genus(theirs[0]) and theirs[0] not in ENGLISH_WORDS
        is_a_word = any(word in self._names.words or word in ENGLISH_WORDS or not word.isalpha() for word in wrong)
        # Which slips people make is only known for the Latin alphabet.
        is_safe = not edits or (
            is_slip(typed, known) and not is_a_word and typed.isascii() and all(len(word) > 4 for word in wrong)
        )
        weight = penalties.SAFE_SLIP + penalties.EACH_SAFE_EDIT * edits
        if is_latin or not is_safe:
            weight = DOUBT + penalties.EACH_RISKY_EDIT * edits
            weight += penalties.MAKES_ANOTHER_WORD if is_a_word or is_latin else 0
        reason = f"{' '.join(wrong)!r} read as a misspelling" if edits else "singular and plural aside"
        return "spelling", Penalty(weight, reason)

    def _as_overlap(
        self, words: list[str], theirs: list[str], meanings: dict[str, dict[str, float]]
    ) -> tuple[str, Penalty] | None:
        fits = {word: _fit(word, meanings[word], theirs) for word in words}
        shared = {known: fit for known, fit in fits.values() if fit}
        # The genus alone says nothing about the species.
        if not shared or (len(words) > 1 and list(shared) == words[:1] and self._latin.has_genus(words[0])):
            return None
        rarity = self._names.rarity
        weights = {word: rarity(fits[word][0] or word) for word in words}
        of_typed = sum(weights[word] * fits[word][1] for word in words) / sum(map(weights.__getitem__, words))
        of_known = sum(rarity(word) * shared.get(word, 0) for word in theirs) / sum(map(rarity, theirs))
        weight = penalties.TYPED_WORDS_UNMET * (1 - of_typed) + penalties.KNOWN_WORDS_UNMET * (1 - of_known)
        # The last word of an English name says what kind of thing it is.
        if not fits[words[-1]][1] and theirs[-1] not in shared:
            weight += penalties.OTHER_LAST_WORD
        if max(of_typed, of_known) < _CLIPPED:
            weight += penalties.BOTH_PARTLY_MET
        if not DENYING_WORDS.isdisjoint({*words} ^ {*theirs}):
            weight += penalties.DENIED
        return "partial", penalties.SHARED_WORDS.about(" ".join(shared)).plus(weight)


def _fit(word: str, meanings: dict[str, float], theirs: Sequence[str]) -> tuple[str, float]:
    """Returns the known word that a typed word fits best, and how well. A clipped word such as "crypt" fits in part."""
    base = singular(word)
    best = ("", 0.0)
    for known in theirs:
        fit = meanings.get(known, 0.0)
        if not fit and min(len(base), len(known)) > 3 and (known.startswith(base) or base.startswith(known)):
            fit = _CLIPPED
        if fit > best[1]:
            best = (known, fit)
    return best
