"""Finds the stored species that a row names, or the name to give a new one."""

from collections.abc import Sequence
from typing import NamedTuple

from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import has_latin_name, words_of
from species_mcp.matching.authority import Authority
from species_mcp.matching.candidates import Candidate
from species_mcp.nomenclature.form import split_scientific_name
from species_mcp.nomenclature.parser import parse, shares_epithet
from species_mcp.nomenclature.penalties import RESEMBLES
from species_mcp.nomenclature.text import squash
from species_mcp.nomenclature.titles import LATIN_ENDING, cultivar_in, without_shop_words
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS
from species_mcp.services.catalogue.lookup import listed
from species_mcp.services.context import Reader
from species_mcp.services.importing.new_names import NewName, OtherNames, new_name
from species_mcp.services.importing.species_rows import Style
from species_mcp.taxonomy.identification import Identification


class Finding(NamedTuple):
    """The stored species that a row's name matched, or why it matched none."""

    entry: Entry | None = None
    # With an entry, why a name other than its canonical one matched. Without one, the entries that the name resembles.
    reason: str = ""
    is_ambiguous: bool = False
    # The match rests on an outside source alone, which makes the name a synonym of an entry with another epithet.
    is_lumped: bool = False


class Identifier:
    def __init__(self, reader: Reader) -> None:
        index = reader.index
        self._is_empty = not index.entries
        self._exact, self._latin = index.part(ExactNames), index.part(LatinNames)
        self._resolver, self._authority = reader.resolver, reader.authority

    def exactly(self, name: str) -> Entry | None:
        """Returns the species that has this canonical name."""
        holders = [] if self._is_empty else self._exact.canonical(name)
        return next((entry for entry in holders if entry.name == name), holders[0]) if holders else None

    def safely(self, name: str, species_type: str | None) -> Finding:
        """Returns the resolver's sure match, unless the name is of a subspecies, variety or locality of it."""
        if self._resolver.has_no_candidate(name, species_type):
            return Finding()
        resolution = self._resolver.resolve_row(name, "", species_type)
        status, candidates = resolution[:2]
        if status == "matched" and not _is_only_part_of(name, candidates[0], resolution.identification):
            entry, is_outside = candidates[0].entry, candidates[0].match_type == "reference"
            is_latin = resolution.identification is None or resolution.identification.match_kind != "everyday"
            reason = candidates[0].reason or "the same name, authors and marks aside"
            return Finding(entry, reason, is_lumped=is_outside and is_latin and not shares_epithet(name, entry.name))
        if status in ("genus_only", "none"):
            return Finding()
        holders = [each.entry for each in candidates if squash(each.matched_name) == squash(name)]
        if len(holders) > 1:
            return Finding(reason=listed(holders), is_ambiguous=True)
        return Finding(reason=listed([each.entry for each in candidates if each.confidence >= RESEMBLES]))

    def is_a_known_species(self, text: str) -> bool:
        found = self._authority.identify(text)
        return found is not None and found.is_recognised and found.taxon.is_species_or_below

    def new_name(self, typed: str, style: Style, species_type: str | None, titles: Sequence[str]) -> NewName:
        """Chooses a new species' canonical name, or raises ValueError. `titles` are the row's common names."""
        if self._authority.taxonomy.is_empty or style.is_own:
            return new_name(typed, style)
        first, _, rest = typed.partition(" ")
        found = self._authority.identify(typed, species_type)
        if found and found.is_recognised and found.match_kind == "everyday" and not found.taxon.is_species_or_below:
            raise ValueError(f"stands for {found.taxon.name}, not for one species")
        long = self._authority.taxonomy.file.short_forms.get(first.lower())
        if rest and long and self._authority.named(long):
            typed = f"{long.capitalize()} {rest}"
        found = self._authority.identify(typed, species_type)
        # A shop's title that was cut to two words is no name, but the whole title may be one.
        whole = next((title for title in titles if title.lower().startswith(typed.lower())), typed)
        if whole != typed and not (found and found.is_recognised and found.match_kind != "everyday"):
            found = self._authority.identify(typed := whole, species_type)
        if _holds_a_second_name(self._authority, typed):
            raise ValueError("holds more than one name")
        if scientific := self._name_behind(typed, found):
            name = parse(scientific)
            beside: OtherNames = (
                {} if squash(typed) == squash(scientific) else {"common_names": without_shop_words(typed)}
            )
            return NewName(*split_scientific_name(scientific), f"{name.key} {name.hybrid}", beside, is_translated=True)
        new = new_name(typed, style, self._is_only_a_common_name)
        # A misspelt row belongs with the row that spells the name rightly.
        if found and found.is_renaming and found.match_kind == "spelling" and shares_epithet(typed, found.taxon.name):
            return new._replace(key=f"{found.taxon.key} None")
        return new

    def _is_only_a_common_name(self, text: str) -> bool:
        return self._authority.taxonomy.is_everyday_name(text) and not self._authority.named(text)

    def _name_behind(self, typed: str, found: Identification | None) -> str | None:
        """Returns the species or cultivar that a trade name stands for, or None for a scientific name."""
        name = parse(typed)
        genus = next((each for each in self._authority.named(name.genus or "") if each.rank == "genus"), None)
        is_informal = (
            name.is_unspecified or name.codes or name.hybrid or (any(mark in typed for mark in "'\"‘“") and genus)
        )
        if (
            name.is_doubtful
            or (genus and is_informal)
            or (found and found.match_kind not in ("everyday", "genus") and not name.is_english and found.is_recognised)
        ):
            return None
        if found and found.is_sure and found.taxon.is_species_or_below:
            return None if found.match_kind != "everyday" and name.parts else found.taxon.name
        epithet = next((word for word in typed.split()[1:] if word[0] != "("), "")
        is_latin = epithet.islower() or LATIN_ENDING.search(epithet.lower())
        if genus and genus.species_type == "Plant" and not is_latin:
            return cultivar_in(typed)
        if genus or not name.epithet or self._latin.has_genus(name.genus_word or ""):
            return None
        if found and found.match_kind == "everyday" and not (typed == typed.capitalize() and name.latin_words == 2):
            raise ValueError(f"may be {' or '.join(each.name for each in found.taxa[:3])}; give the scientific name")
        # In a genus that nobody knows, only the conventional small letter sets an epithet apart from a trade name.
        if (found is None or found.match_kind == "genus") and epithet.istitle() and not name.parts:
            raise ValueError(
                "is no known species or trade name; if it is a new species, write its epithet in lower case"
            )
        return None


def _holds_a_second_name(authority: Authority, typed: str) -> bool:
    """True if the text is two species' names run together, as when a line break was lost."""
    words = typed.split()
    halves = " ".join(words[:2]), " ".join(words[2:])
    return len(words) == 4 and all(map(str.isalpha, words)) and all(map(authority.named, halves))


def _is_only_part_of(name: str, found: Candidate, known: Identification | None) -> bool:
    """True if the name is of a subspecies, variety or locality of the match, whose points it must not replace."""
    if known and found.match_type == "reference":
        is_below = known.is_narrower or known.taxon.species != known.taxon
        return is_below and not parse(found.entry.name).rest and has_latin_name(found.entry)
    if found.match_type in ("common_name", "code") or squash(name) == squash(found.matched_name):
        return False
    typed, matched = parse(name), parse(found.matched_name)
    if typed.species_key == matched.species_key:
        return False
    start = (matched.epithet_word or "")[:3]
    latin = [part for part in typed.parts or [typed] if start and (part.epithet_word or "")[:3] == start]
    own_words = {word for each in found.entry.all_names for word in words_of(each)} | ENGLISH_WORDS
    has_locality = any(own_words.isdisjoint(part.words) for part in typed.parts[1:] if part not in latin)
    return has_locality or any(len(part.rest) > len(matched.rest) for part in latin if part.key == part.species_key)
