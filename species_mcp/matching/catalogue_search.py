"""Gathering the catalogue's own candidates for a typed name."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.entries import Entry
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import TypedNames, has_latin_name, words_of
from species_mcp.matching.authority import Authority
from species_mcp.matching.candidates import Candidate, candidate, ranked, top
from species_mcp.matching.doubts import doubted
from species_mcp.matching.everyday_matches import EverydayMatcher
from species_mcp.matching.exact_matches import ExactMatcher
from species_mcp.matching.latin_matches import LatinMatcher
from species_mcp.nomenclature import penalties
from species_mcp.nomenclature.name import Name
from species_mcp.nomenclature.penalties import CLEAR_LEAD, SAFE, STRONG, Penalty
from species_mcp.nomenclature.readings import other_readings
from species_mcp.nomenclature.spelling import looks_latin, root, singular
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS, SHOP_WORDS

MOST_CANDIDATES = 5


class CatalogueSearch:
    def __init__(self, index: CatalogueIndex, authority: Authority, species_type: str | None) -> None:
        self._index, self._entries, self._authority, self._species_type = index, index.entries, authority, species_type
        self._latin_names, self._typed_names = index.part(LatinNames), index.part(TypedNames)
        self._exact, self._latin, self._everyday = ExactMatcher(index), LatinMatcher(index), EverydayMatcher(index)

    def candidates(self, text: str, typed: Name) -> list[Candidate]:
        """Returns the species that a text may mean, best first, each with its doubts."""
        found = self._allowed(self._exact.letter_for_letter(text))
        if top(found) < SAFE and typed.parts:
            found += self._allowed(self._exact.cleaned(*typed.letters))
            found += self._of_parts(typed) if top(found) < SAFE else []
        elif top(found) < SAFE:
            found += self._of_name(typed, text)
        return ranked([doubted(self._index, text, typed, each) for each in found])

    def scientific_candidates(self, typed: Name) -> list[Candidate]:
        return ranked(self._allowed([*self._exact.cleaned(*typed.letters), *self._latin.match(typed)]))

    def most_similar(self, genus: str, epithet: str) -> list[Candidate]:
        return self._allowed(self._latin.most_similar(genus, epithet))

    def _allowed(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        if self._species_type is None:
            return list(candidates)
        return [each for each in candidates if each.entry.species_type == self._species_type]

    def _of_name(self, typed: Name, text: str = "") -> list[Candidate]:
        """Tries the surest kinds of match first, and stops at the first that is safe."""
        found: list[Candidate] = []
        for stage in self._stages(typed, text) if typed.words else ():
            if allowed := self._allowed(stage):
                found += allowed
                if top(allowed) >= SAFE:
                    break
        return found

    def _stages(self, typed: Name, text: str) -> Iterator[Iterable[Candidate]]:
        yield self._exact.cleaned(*typed.letters) or self._exact.nominate(typed)
        if typed.epithet_word and not looks_latin(typed.epithet_word):
            # A tag that is no Latin is often written without its "sp.".
            yield self._exact.cleaned("".join([typed.words[0], "sp", *typed.words[1:]]))
        if typed.epithet_word in SHOP_WORDS and not self._is_genus(typed.genus_word):
            yield self._exact.cleaned("".join(typed.words[:1] + typed.words[2:]))
        latin = self._latin.match(typed)
        is_long = typed.codes or typed.rest
        yield [*latin, *self._exact.by_code(typed), *self._with_genus_mended(typed)] if is_long else latin
        yield self._exact.other_number(typed)
        is_bare_genus = not (typed.epithet_word or typed.rest or typed.codes) and self.genus_in(typed)
        if top(latin) < STRONG and not is_bare_genus:
            yield self._latin_elsewhere(typed)
            is_everyday = (
                len(typed.words) != 2 or not self._is_binomial(typed) or typed.words[1] in self._typed_names.words
            )
            # Comparing word by word is slow, and adds nothing to a name that the authority has as it stands.
            known = self._authority.identify(text, self._species_type) if is_everyday and text else None
            if is_everyday and not (known and known.is_verbatim):
                yield self._everyday.match(typed)

    def _with_genus_mended(self, typed: Name) -> Iterator[Candidate]:
        """Yields exact matches for a name of three or more words, after correcting its misspelt genus."""
        if typed.genus_word and typed.rest and not self._is_genus(typed.genus_word):
            genus = self._latin.known_genus(typed.genus_word)
            for each in self._exact.cleaned(typed.letters[0].replace(typed.genus_word, genus, 1)) if genus else ():
                yield each.doubted(penalties.GENUS_MENDED.about(typed.genus_word, genus))

    def _latin_elsewhere(self, typed: Name) -> Iterator[Candidate]:
        """Yields matches for a scientific name that follows other words, is back to front, or is only an epithet."""
        words = typed.words
        for name, skipped in other_readings(words, self._is_genus):
            for each in self._latin.match(name):
                if skipped or each.match_type != "other_genus":
                    yield each.doubted(self._unexplained(skipped, each) if skipped else penalties.SWAPPED)
        if len(words) == 1 and len(words[0]) > 3:
            yield from self._latin.by_epithet(words[0])

    def _of_parts(self, typed: Name) -> list[Candidate]:
        """Matches each part of a text such as "Common (Scientific)". A part that disagrees casts doubt."""
        verdicts = [ranked(self._of_name(part)) for part in typed.parts[:6]]
        found = self._allowed(self._everyday.match(typed))
        for part, candidates in zip(typed.parts, verdicts, strict=False):
            others = [pair for pair in zip(typed.parts, verdicts, strict=False) if pair[0] is not part]
            for each in candidates[:MOST_CANDIDATES]:
                is_latin = each.match_type != "code" and self._is_binomial(part)
                doubts = [self._beside(each, part if is_latin else None, *other) for other in others]
                found.append(each.doubted(*doubts, penalties.NONE if is_latin else penalties.PART_IS_COMMON))
        return found

    def _beside(self, each: Candidate, latin: Name | None, other: Name, theirs: list[Candidate]) -> Penalty:
        """Weighs a candidate against another part of the text. `latin` is the scientific name that found it, if any."""
        said, best = " ".join(other.words), top(theirs)
        if any(rival.entry is each.entry and rival.confidence >= max(best - CLEAR_LEAD, STRONG) for rival in theirs):
            return penalties.PART_AGREES.about(said)
        if best >= SAFE:
            return penalties.PART_DISAGREES.about(said, theirs[0].entry.name)
        if latin and other.epithet_word and root(other.epithet_word) == root(latin.epithet_word or ""):
            return penalties.PART_AGREES.about(said)
        if self._is_binomial(other):
            return penalties.PART_IS_LATIN.about(said)
        is_one_word = len(other.words) == 1
        if is_one_word and self._is_genus(said) and each.entry.group_id not in self._latin_names.species_in(said):
            return penalties.PART_IS_A_GENUS.about(said)
        if latin and (rival := self._other_species(other, each.entry)):
            return penalties.PART_DISAGREES.about(said, rival)
        if latin:
            return penalties.PART_SET_ASIDE.about(said)
        return self._unexplained(other.words, each)

    def _other_species(self, part: Name, entry: Entry) -> str | None:
        """Returns the species that a part surely names, if that is not the entry."""
        theirs, own = self._authority.identify(part.spelling, entry.species_type), self._authority.place_entry(entry)
        if not (theirs and own and theirs.is_recognised and own.is_sure and theirs.taxon.is_species_or_below):
            return None
        return None if any(each.species == own.taxon.species for each in theirs.taxa) else theirs.taxon.name

    def _unexplained(self, words: Sequence[str], each: Candidate) -> Penalty:
        known = {singular(word) for name in each.entry.all_names for word in words_of(name)}
        foreign = [word for word in words if singular(word) not in known]
        return penalties.UNKNOWN_WORD.about(foreign[0]) if foreign else penalties.KNOWN_WORDS

    def _is_genus(self, word: str | None) -> bool:
        return word is not None and self._latin.known_genus(word, exactly=True) is not None

    def _is_binomial(self, typed: Name) -> bool:
        if not (typed.genus_word and typed.epithet_word):
            return False
        is_everyday = typed.genus_word in self._typed_names.words
        if self._latin.known_genus(typed.genus_word, exactly=is_everyday):
            return typed.epithet_word not in ENGLISH_WORDS
        return len(typed.words) == 2 and all(looks_latin(w) and w not in self._typed_names.words for w in typed.words)

    def genus_in(self, typed: Name) -> str | None:
        words = typed.words[:8]
        exact = (word for word in words if self._is_genus(word))
        unknown = (word for word in words if word not in self._typed_names.words)
        for genus in (*exact, *map(self._latin.known_genus, unknown)):
            if genus and self.members(genus):
                return genus
        return None

    def members(self, genus: str) -> list[Candidate]:
        """Returns the first few species that are or were in a genus, its present members first."""
        entries = map(self._entries.__getitem__, set(self._latin_names.species_in(genus)))
        written = genus.capitalize()
        allowed = (each for each in entries if self._species_type in (None, each.species_type))
        in_order = sorted((each.genus != written, each.name, each) for each in allowed)
        same, former = penalties.SAME_GENUS, penalties.FORMER_GENUS.about(written)
        found = (
            candidate(each, name, "genus", former if has_moved else same)
            for has_moved, name, each in in_order
            if has_latin_name(each)
        )
        return list(islice(found, MOST_CANDIDATES))
