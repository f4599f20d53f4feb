"""Scientific names that are misspelt, abbreviated, under another genus, or followed by more words."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.entries import Entry
from species_mcp.index.latin_names import LatinName, LatinNames
from species_mcp.index.typed_names import has_latin_name, reading_of, words_of
from species_mcp.matching.candidates import DOUBT, SAFE, Candidate, candidate, top
from species_mcp.nomenclature.parser import Reading, plain_binomial
from species_mcp.nomenclature.spelling import SAME_WORD, Penalty, compare, looks_latin, most_edits, root
from species_mcp.nomenclature.vocabulary import DENYING_WORDS, ENGLISH_WORDS

_MOST_RECOMBINATIONS = 12


class LatinMatcher:
    def __init__(self, index: CatalogueIndex) -> None:
        self._entries = index.entries
        self._names = index.part(LatinNames)
        # One name asks this several times, and a list often repeats a genus.
        self._near_genera = lru_cache(maxsize=64)(self._names.near_genera)

    def match(self, reading: Reading) -> list[Candidate]:
        genus, epithet = reading.genus, reading.epithet
        if genus is None:
            return []
        if epithet is None:
            return list(self._informal(reading, genus))
        if reading.is_abbreviated and not self._names.has_genus(genus):
            return list(self._abbreviated(reading, genus, epithet))
        # The cheapest searches come first, and the wider ones only if those found nothing safe.
        found = self._in_genera(reading, genus, epithet, [genus])
        sharing = list(dict.fromkeys(self._names.genera_with(epithet)))
        if top(found) >= SAFE and sharing in ([], [genus]):
            return found
        edits = 2 if top(found) >= SAFE else most_edits(genus)
        near = process.extract(genus, sharing, scorer=OSA.distance, score_cutoff=edits, limit=8)
        genera = [text for text, distance, _ in near if distance <= 2 * max(near[0][1], 1)]
        genera = list(dict.fromkeys([genus, *genera]))
        found += self._in_genera(reading, genus, epithet, genera[1:])
        if top(found) < SAFE:
            further = [each for each in self._near_genera(genus) if each not in genera]
            found += self._in_genera(reading, genus, epithet, further)
            if top(found) < SAFE - DOUBT and genus not in ENGLISH_WORDS and epithet not in ENGLISH_WORDS:
                found += self._recombined(reading, genus, epithet, self._relatives(genus, [*genera, *further]))
        return found

    def by_epithet(self, epithet: str) -> Iterator[Candidate]:
        """Hobbyists often say only "sterbai"."""
        for genus in list(dict.fromkeys(self._names.genera_with(epithet)))[:_MOST_RECOMBINATIONS]:
            for name in self._names.same_epithet(genus, epithet):
                if looks_latin(name.epithet) and (spelling := self._spelling(epithet, name.epithet)):
                    yield self._candidate(name, "epithet", Penalty(0.3, "only the epithet was given"), spelling)

    def known_genus(self, word: str, *, exactly: bool = False) -> str | None:
        """The genus that the word is, or is a slight misspelling or the plural of."""
        if word in ENGLISH_WORDS or len(word) < 3:
            return None
        if self._names.has_genus(word):
            return word
        if exactly:
            return None
        scored = [(found[0], genus) for genus in self._near_genera(word) if (found := compare(word, genus))]
        weight, genus = min(scored, default=(1.0, ""))
        return genus if weight <= 1 - SAFE and genus not in ENGLISH_WORDS else None

    def _in_genera(self, reading: Reading, genus: str, epithet: str, genera: Iterable[str]) -> list[Candidate]:
        found = []
        for other in genera:
            names = self._names.near_epithet(other, epithet)
            if not names or (genus_doubt := self._spelling(genus, other)) is None:
                continue
            for name in names:
                if (spelling := self._spelling(epithet, name.epithet)) is None:
                    continue
                found += self._weighed(reading, name, genus_doubt, spelling)
            if reading.rest and any(root(name.epithet) == root(epithet) != root(reading.rest[0]) for name in names):
                found += self._raised_to_species(other, reading.rest[0], genus_doubt)
        return found

    def _weighed(self, reading: Reading, name: LatinName, genus_doubt: Penalty, spelling: Penalty) -> list[Candidate]:
        genus, epithet = reading.genus or "", reading.epithet or ""
        doubts = [genus_doubt, spelling, *self._extras(reading, name)]
        if not (spelling.weight or genus_doubt.weight):
            return [self._candidate(name, "", *doubts)]
        is_slip = spelling.weight >= SAME_WORD
        if name.genus != genus and self._names.has_genus(genus):
            doubts.append(Penalty(0.04, f"{genus.capitalize()} is a genus too"))
        elif not is_slip and genus_doubt.weight < DOUBT:
            # The right epithet in a genus that is spelt almost the same is seldom chance.
            doubts[0] = Penalty(genus_doubt.weight * 0.75, genus_doubt.reason)
        if is_slip and self._names.has_epithet(epithet):
            doubts.append(Penalty(0.04, f"{epithet} is an epithet too"))
        found = self._candidate(name, "spelling", *doubts)
        if found.confidence < SAFE or self._names.root_of(found.entry.epithet) == self._names.root_of(name.epithet):
            return [found]
        # The species has since been sunk into another, and such names have often been used for several.
        related = Penalty(0.03, "a related species with this epithet")
        rivals = [candidate(each, each.name, "other_genus", *doubts, related) for each in self._namesakes(name)]
        return [found, *rivals]

    def _namesakes(self, name: LatinName) -> Iterator[Entry]:
        """Species that once were in the name's genus and go by its epithet today."""
        wanted = self._names.root_of(name.epithet)
        sharing = {genus.capitalize() for genus in self._names.genera_with(name.epithet)}
        for entry in map(self._entries.__getitem__, self._names.species_in(name.genus)):
            if entry.genus in sharing and self._names.root_of(entry.epithet) == wanted:
                yield entry

    def _raised_to_species(self, genus: str, subspecies: str, genus_doubt: Penalty) -> Iterator[Candidate]:
        for name in self._names.near_epithet(genus, subspecies, edits=2) if looks_latin(subspecies) else ():
            if (spelling := self._spelling(subspecies, name.epithet)) and spelling.weight < DOUBT:
                raised = Penalty(DOUBT - 0.005, f"{subspecies!r} is a species of its own here")
                yield self._candidate(name, "spelling", genus_doubt, spelling, raised)

    def _relatives(self, genus: str, lookalikes: list[str]) -> set[str]:
        """Where a genus' names lead today, which shows what it was split into or merged with."""
        spellings = [each for each in lookalikes if (found := compare(genus, each)) and found.weight < DOUBT]
        return {
            self._entries[group_id].genus.lower() for each in spellings for group_id in self._names.species_in(each)
        }

    def _recombined(self, reading: Reading, genus: str, epithet: str, relatives: set[str]) -> Iterator[Candidate]:
        """The same epithet under another genus, which is what a species looks like after a revision."""
        sharing = [each for each in dict.fromkeys(self._names.genera_with(epithet)) if each != genus]
        likeness = {each: fuzz.ratio(genus, each) / 100 for each in (*sharing, *relatives)}
        sharing.sort(key=lambda each: (each not in relatives, -likeness[each]))
        names = [name for each in sharing[:_MOST_RECOMBINATIONS] for name in self._names.same_epithet(each, epithet)]
        if not any(self._entries[name.group_id].genus.lower() in relatives for name in names):
            names += [
                name for each in sorted(relatives - {genus}) for name in self._names.near_epithet(each, epithet, 2)
            ]
        for name in names:
            if (spelling := self._spelling(epithet, name.epithet)) is not None:
                is_related = self._entries[name.group_id].genus.lower() in relatives or name.genus in relatives
                weight = 0.3 if is_related else 0.52 if relatives else 0.36 + 0.02 * min(len(sharing), 8)
                moved = Penalty(weight - 0.1 * likeness[name.genus], f"same epithet under {name.genus.capitalize()}")
                yield self._candidate(name, "other_genus", moved, spelling, *self._extras(reading, name))

    def _abbreviated(self, reading: Reading, start: str, epithet: str) -> Iterator[Candidate]:
        genera = [genus for genus in dict.fromkeys(self._names.genera_with(epithet)) if genus.startswith(start)]
        names = [name for genus in genera for name in self._names.same_epithet(genus, epithet)]
        for name in names or self._names.near_epithet_under(start, epithet):
            if spelling := self._spelling(epithet, name.epithet):
                short = Penalty(DOUBT, f"{start.capitalize()}. may stand for {name.genus.capitalize()}")
                yield self._candidate(name, "abbreviation", short, spelling, *self._extras(reading, name))

    def _informal(self, reading: Reading, genus: str) -> Iterator[Candidate]:
        """ "Genus sp. tag": only an entry with that very tag can be safe."""
        known = self.known_genus(genus) if reading.rest or reading.codes else None
        if known is None or (genus_doubt := self._spelling(genus, known)) is None:
            return
        for name in self._names.in_genus(known):
            theirs = reading_of(name.text) if not name.epithet else None
            if theirs and (theirs.rest, theirs.codes) == (reading.rest, reading.codes):
                yield self._candidate(name, "spelling", genus_doubt)
            elif theirs and theirs.rest and fuzz.ratio("".join(theirs.rest), "".join(reading.rest)) >= 85:
                yield self._candidate(name, "spelling", genus_doubt, Penalty(0.3, "its tag is similar, not the same"))
            elif reading.rest[:1] == (name.epithet,):
                yield self._candidate(name, "spelling", genus_doubt, Penalty(0.3, "its epithet was given as a tag"))

    def _extras(self, reading: Reading, name: LatinName) -> Iterator[Penalty]:
        """Doubts from whatever follows the epithet, on either side."""
        theirs = () if plain_binomial(name.text) else reading_of(name.text).rest
        if theirs:
            pairs = [self._spelling(one, other) for one, other in zip(reading.rest, theirs, strict=False)]
            if len(pairs) == len(theirs) and all(pairs):
                yield from filter(None, pairs)
            else:
                yield Penalty(0.25, f"it is the form {' '.join(theirs)!r}")
        extra = reading.rest[len(theirs) :]
        if not extra:
            return
        entry = self._entries[name.group_id]
        if not has_latin_name(entry) or not looks_latin(name.epithet):
            yield Penalty(0.25, f"{' '.join(extra)!r} may make it another variety")
        elif rival := self._rival(name, extra):
            yield Penalty(DOUBT, f"{rival!r} may name another species")
        elif reading.has_subspecies and root(extra[0]) != root(name.epithet):
            yield Penalty(DOUBT, f"the subspecies {extra[0]!r} may count as a species of its own")
        else:
            yield Penalty(0.05, f"{' '.join(extra)!r} read as a variety, place or author")

    def _rival(self, name: LatinName, extra: tuple[str, ...]) -> str | None:
        """A further word that denies the name, or may be another species' epithet or genus."""
        entry = self._entries[name.group_id]
        own = {word for each in (entry.name, *entry.scientific_names) for word in words_of(each)}
        for word in extra:
            if word in DENYING_WORDS or word in ("or", "and"):
                return word
            if word not in own and looks_latin(word) and root(word) != root(name.epithet):
                is_genus = self._names.has_genus(word) and word != extra[-1]
                if is_genus or self._names.has_epithet(word) or self._names.near_epithet(name.genus, word, edits=1):
                    return word
        return None

    def _candidate(self, name: LatinName, match_type: str, *penalties: Penalty) -> Candidate:
        entry = self._entries[name.group_id]
        if name.text == entry.name:
            return candidate(entry, name.text, match_type or "canonical", *penalties)
        return candidate(entry, name.text, match_type or "synonym", *penalties, Penalty(0.01, "a former name of it"))

    @staticmethod
    def _spelling(typed: str, known: str) -> Penalty | None:
        found = compare(typed, known)
        if found is None or not found.weight:
            return found and Penalty(0.0, "")
        # English words one slip apart are simply different words.
        weight = found.weight + DOUBT * (typed in ENGLISH_WORDS)
        return Penalty(weight, f"{typed!r} {found.reason} {known!r}")
