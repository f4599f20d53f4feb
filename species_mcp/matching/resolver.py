"""Gathering the candidates for a typed name, and deciding what may be said of them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import TypedNames, has_latin_name, reading_of, words_of
from species_mcp.matching.candidates import DOUBT, LIKELY, SAFE, Candidate, candidate, ranked, top
from species_mcp.matching.everyday import EverydayMatcher, singular
from species_mcp.matching.exact import ExactMatcher
from species_mcp.matching.latin import LatinMatcher
from species_mcp.nomenclature.parser import ParsedName, Reading, parse, plain_binomial, read_words
from species_mcp.nomenclature.spelling import Penalty, looks_latin
from species_mcp.nomenclature.text import squash
from species_mcp.nomenclature.vocabulary import DENYING_WORDS, ENGLISH_WORDS

Status = Literal["matched", "suggested", "ambiguous", "genus_only", "none"]
STATUSES: tuple[Status, ...] = ("matched", "suggested", "ambiguous", "genus_only", "none")

_MOST_CANDIDATES = 5
# The lead over the runner-up that a safe match needs at least, and the lead below which two are level.
_CLEAR_LEAD = 0.035
_LEVEL = 0.003
_STRONG = 0.72


class Resolution(NamedTuple):
    status: Status
    candidates: list[Candidate]
    genus: str | None = None
    # The accepted name and its source, where a checklist knows the typed name.
    reference: tuple[str, str] | None = None


class Resolver:
    def __init__(self, index: CatalogueIndex, species_type: str | None = None) -> None:
        self._entries = index.entries
        self._species_type = species_type
        self._latin_names = index.part(LatinNames)
        self._typed_names = index.part(TypedNames)
        self._exact = ExactMatcher(index)
        self._latin = LatinMatcher(index)
        self._everyday = EverydayMatcher(index)

    def resolve(self, text: str) -> Resolution:
        parsed = parse(text)
        found = self._candidates(text, parsed)
        best, runner_up = (found[place].confidence if place < len(found) else 0.0 for place in (0, 1))
        if best >= SAFE and best - runner_up >= max(_CLEAR_LEAD, 0.8 * (1 - best)):
            return Resolution("matched", found[:1])
        likely = [each for each in found[:_MOST_CANDIDATES] if each.confidence >= max(LIKELY, best - 0.2)]
        if best >= _STRONG:
            return Resolution("ambiguous" if best - runner_up < _LEVEL else "suggested", likely)
        genus = self._genus_in(parsed.whole)
        # Sharing a word with one species of the genus says no more than the genus does.
        if likely and not (genus and likely[0].match_type == "partial" and best < 0.65):
            return Resolution("suggested", likely)
        if genus:
            nearest = [each for each in found[:2] if each.confidence >= 0.5 or each.entry.genus.lower() == genus]
            return Resolution("genus_only", ranked([*nearest, *self._members(genus)])[:_MOST_CANDIDATES], genus)
        return Resolution("none", [])

    def near_duplicates(self, name: str) -> list[Candidate]:
        """The species that a new scientific name may be another spelling or a recombination of."""
        reading = parse(name).whole
        found = ranked(self._allowed([*self._exact.cleaned(reading.key), *self._latin.match(reading)]))
        return [each for each in found if each.confidence >= (0.65 if each.match_type == "other_genus" else 0.8)]

    def _candidates(self, text: str, parsed: ParsedName) -> list[Candidate]:
        found = self._allowed(self._exact.letter_for_letter(text))
        if top(found) < SAFE and parsed.parts:
            found += self._allowed(self._exact.cleaned(parsed.whole.key))
            if top(found) < SAFE:
                found += self._of_parts(parsed)
        elif top(found) < SAFE:
            found += self._of_reading(parsed.whole)
        return ranked(
            each.doubted(*doubts) if (doubts := [*self._doubts(text, parsed.whole, each)]) else each for each in found
        )

    def _allowed(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        if self._species_type is None:
            return list(candidates)
        return [each for each in candidates if each.entry.species_type == self._species_type]

    def _of_reading(self, reading: Reading) -> list[Candidate]:
        """Tries the surest kinds of match first, and stops at the first that is safe."""
        found: list[Candidate] = []
        for stage in self._stages(reading) if reading.words else ():
            found += self._allowed(stage)
            if top(found) >= SAFE:
                break
        return found

    def _stages(self, reading: Reading) -> Iterator[Iterable[Candidate]]:
        yield self._exact.cleaned(reading.key)
        latin = self._latin.match(reading)
        yield [*latin, *self._exact.by_code(reading), *self._with_genus_mended(reading)]
        yield self._exact.other_number(reading)
        is_bare_genus = not (reading.epithet or reading.rest or reading.codes) and self._genus_in(reading)
        if top(latin) < _STRONG and not is_bare_genus:
            yield self._latin_elsewhere(reading)
            if len(reading.words) != 2 or not self._is_binomial(reading) or reading.words[1] in self._typed_names.words:
                yield self._everyday.match(reading)

    def _with_genus_mended(self, reading: Reading) -> Iterator[Candidate]:
        """A long name that the catalogue has in full, but for a slip in its genus."""
        if reading.genus and reading.rest and not self._is_genus(reading.genus):
            genus = self._latin.known_genus(reading.genus)
            for each in self._exact.cleaned(reading.key.replace(reading.genus, genus, 1)) if genus else ():
                yield each.doubted(Penalty(0.06, f"{reading.genus!r} read as {genus!r}"))

    def _latin_elsewhere(self, reading: Reading) -> Iterator[Candidate]:
        """A scientific name after other words, back to front, or cut down to its epithet."""
        words = reading.words
        for start in range(1, min(len(words) - 1, 8)):
            if self._is_genus(words[start]) and words[start] != words[0]:
                for each in self._latin.match(read_words(words[start:])):
                    yield each.doubted(self._unexplained(words[:start], each))
        if len(words) == 2 and looks_latin(words[0]) and not self._is_genus(words[0]):
            for each in self._latin.match(read_words(words[::-1])):
                if each.match_type != "other_genus":
                    yield each.doubted(Penalty(DOUBT, "genus and epithet were swapped"))
        if len(words) == 1 and len(words[0]) > 3:
            yield from self._latin.by_epithet(words[0])

    def _of_parts(self, parsed: ParsedName) -> list[Candidate]:
        """A part that points elsewhere casts doubt, and a scientific name outweighs a common one."""
        verdicts = [ranked(self._of_reading(part)) for part in parsed.parts[:6]]
        found = self._allowed(self._everyday.match(parsed.whole))
        for part, candidates in zip(parsed.parts, verdicts, strict=False):
            others = [pair for pair in zip(parsed.parts, verdicts, strict=False) if pair[0] is not part]
            for each in candidates[:_MOST_CANDIDATES]:
                is_latin = each.match_type != "code" and self._is_binomial(part)
                doubts = [self._beside(each, is_latin, *other) for other in others]
                found.append(each.doubted(*doubts, Penalty(0.0 if is_latin else 0.04, "")))
        return found

    def _beside(self, each: Candidate, is_latin: bool, other: Reading, theirs: list[Candidate]) -> Penalty:
        said = " ".join(other.words)
        best = top(theirs)
        if any(rival.entry is each.entry and rival.confidence >= max(best - _CLEAR_LEAD, _STRONG) for rival in theirs):
            return Penalty(0.0, f"{said!r} agrees")
        if best >= SAFE:
            return Penalty(DOUBT, f"{said!r} is a name of {theirs[0].entry.name}")
        if self._is_binomial(other):
            return Penalty(DOUBT, f"{said!r} is another scientific name")
        if is_latin and DENYING_WORDS.isdisjoint(other.words[:1] if len(other.words) == 1 else ()):
            return Penalty(0.02, f"{said!r} set aside")
        return self._unexplained(other.words, each)

    def _unexplained(self, words: tuple[str, ...], each: Candidate) -> Penalty:
        known = {singular(word) for name in each.entry.all_names for word in words_of(name)}
        if foreign := [word for word in words if singular(word) not in known]:
            return Penalty(DOUBT, f"none of its names has {foreign[0]!r}")
        return Penalty(0.02, "")

    def _doubts(self, text: str, typed: Reading, each: Candidate) -> Iterator[Penalty]:
        """What the text itself says against a candidate, however it was found."""
        if typed.epithet and not (typed.codes or typed.is_doubtful) and plain_binomial(each.matched_name):
            return
        own, matched = reading_of(each.entry.name), reading_of(each.matched_name)
        if own.words == typed.words:
            return
        if typed.qualifier != own.qualifier and not (own.is_unspecified and typed.qualifier == matched.qualifier):
            if typed.qualifier or matched.qualifier:
                yield Penalty(DOUBT + 0.04, f"{typed.qualifier or own.qualifier}. marks a species that is only like it")
        elif typed.is_hybrid != own.is_hybrid and (typed.is_hybrid or matched.is_hybrid):
            yield Penalty(DOUBT + 0.04, "a hybrid is not its parent species")
        if typed.codes:
            theirs = {code for name in each.entry.all_names for code in reading_of(name).codes}
            for code in sorted(typed.codes - theirs):
                if theirs or self._typed_names.codes.get(code):
                    yield Penalty(0.3, f"{code.upper()} is not its number")
                elif not own.epithet:
                    yield Penalty(DOUBT, f"it has no number {code.upper()}")
        is_verbatim = squash(text) == squash(each.matched_name)
        if (
            typed.genus
            and not (typed.epithet or typed.rest or typed.codes)
            and not (is_verbatim and len(text.split()) > 2)
        ):
            others = set(self._latin_names.species_in(typed.genus)) - {each.entry.group_id}
            if typed.is_unspecified and own.epithet and self._is_genus(typed.genus):
                yield Penalty(0.45, "only the genus was given")
            elif others:
                yield Penalty(DOUBT, f"{typed.genus.capitalize()} is also a genus with other species")

    def _is_genus(self, word: str | None) -> bool:
        return word is not None and self._latin.known_genus(word, exactly=True) is not None

    def _is_binomial(self, reading: Reading) -> bool:
        if not (reading.genus and reading.epithet):
            return False
        if self._latin.known_genus(reading.genus):
            return reading.epithet not in ENGLISH_WORDS
        return len(reading.words) == 2 and all(
            looks_latin(w) and w not in self._typed_names.words for w in reading.words
        )

    def _genus_in(self, reading: Reading) -> str | None:
        words = reading.words[:8]
        exact = (word for word in words if self._is_genus(word))
        unknown = (word for word in words if word not in self._typed_names.words)
        for genus in (*exact, *map(self._latin.known_genus, unknown)):
            if genus and self._members(genus):
                return genus
        return None

    def _members(self, genus: str) -> list[Candidate]:
        """The first few, in the order in which they would be ranked."""
        entries = map(self._entries.__getitem__, set(self._latin_names.species_in(genus)))
        written = genus.capitalize()
        in_order = sorted(
            [
                (each.genus != written, each.name, each)
                for each in entries
                if self._species_type in (None, each.species_type)
            ]
        )
        same, former = Penalty(0.6, "same genus"), Penalty(0.65, f"was in {written}")
        found = (
            candidate(each, name, "genus", former if has_moved else same)
            for has_moved, name, each in in_order
            if has_latin_name(each)
        )
        return list(islice(found, _MOST_CANDIDATES))
