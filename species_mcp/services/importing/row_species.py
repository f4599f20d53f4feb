"""Finds the stored species that a row names."""

from typing import NamedTuple

from species_mcp.index.entries import Entry
from species_mcp.index.typed_names import has_latin_name
from species_mcp.matching.candidates import Candidate
from species_mcp.nomenclature.parser import parse, shares_epithet
from species_mcp.nomenclature.penalties import RESEMBLES
from species_mcp.nomenclature.text import squash
from species_mcp.nomenclature.titles import without_remarks
from species_mcp.services.catalogue.lookup import listed
from species_mcp.services.context import Reader
from species_mcp.services.sheets.name_gate import NameGate, Style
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
    def __init__(self, reader: Reader, gate: NameGate) -> None:
        self._is_empty, self._exact = not reader.index.entries, reader.exact_names
        self._resolver, self._gate = reader.resolver, gate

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
        if status == "matched" and not self._is_only_part_of(name, candidates[0], resolution.identification):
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

    def _is_only_part_of(self, name: str, found: Candidate, known: Identification | None) -> bool:
        """True if the name is of a subspecies, variety or locality of the match, whose points it must not replace."""
        typed, matched = parse(without_remarks(name)[0]), parse(found.matched_name)
        is_same = squash(name) == squash(found.matched_name) or typed.species_key == matched.species_key
        try:
            if typed.parts and not is_same and self._gate.admit(name, Style(is_scientific=True), None).strain:
                return True
        except ValueError:
            return True
        if known and found.match_type == "reference":
            is_below = known.is_narrower or known.taxon.species != known.taxon
            return is_below and not parse(found.entry.name).rest and has_latin_name(found.entry)
        start = (matched.epithet_word or "")[:3]
        latin = [part for part in typed.parts or [typed] if start and (part.epithet_word or "")[:3] == start]
        is_longer = any(len(part.rest) > len(matched.rest) for part in latin if part.key == part.species_key)
        return is_longer and not is_same and found.match_type not in ("common_name", "code")
