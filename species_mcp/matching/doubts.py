"""What a typed text itself says against a candidate, however that was found."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.typed_names import TypedNames
from species_mcp.matching.candidates import Candidate
from species_mcp.nomenclature import penalties
from species_mcp.nomenclature.name import QUALIFIERS, Name
from species_mcp.nomenclature.parser import parse, plain_binomial
from species_mcp.nomenclature.penalties import Penalty
from species_mcp.nomenclature.readings import denying_words_in
from species_mcp.nomenclature.text import squash
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS


class _Case(NamedTuple):
    catalogue: CatalogueIndex
    text: str
    typed: Name
    found: Candidate
    # The entry's canonical name, and the one of its names that was matched.
    own: Name
    matched: Name

    @property
    def is_cross(self) -> bool:
        """True if only one of the typed name and the entry is a hybrid. A plant's hybrid sign alone does not count."""
        hybrids = {self.typed.hybrid, self.own.hybrid}
        return len(hybrids) > 1 and (self.found.entry.species_type != "Plant" or not hybrids <= {None, "named"})


def doubted(index: CatalogueIndex, text: str, typed: Name, found: Candidate) -> Candidate:
    if denials := denying_words_in(text):
        denials -= {word for name in found.entry.all_names for word in denying_words_in(name)}
        found = found.doubted(*(penalties.DENIAL.about(word) for word in sorted(denials)[:1]))
    is_simple = typed.epithet_word and not (typed.codes or typed.qualifier or typed.hybrid or typed.parts)
    if is_simple and plain_binomial(found.matched_name) and (not typed.strain or plain_binomial(found.entry.name)):
        return found
    case = _Case(index, text, typed, found, parse(found.entry.name), parse(found.matched_name))
    if case.own.key == typed.key and not case.is_cross and typed.qualifier == case.own.qualifier:
        return found
    return found.doubted(*(penalty for doubt in _DOUBTS for penalty in doubt(case)))


def _qualified_or_crossed(case: _Case) -> Iterator[Penalty]:
    typed, own, matched = case.typed, case.own, case.matched
    if typed.qualifier != own.qualifier and not (own.is_unspecified and typed.qualifier == matched.qualifier):
        if qualifier := typed.qualifier or matched.qualifier:
            yield penalties.QUALIFIED.about(QUALIFIERS[qualifier])
    elif case.is_cross and (typed.hybrid or matched.hybrid) and not (own.hybrid and typed.hybrid == matched.hybrid):
        yield penalties.HYBRID


def _another_strain(case: _Case) -> Iterator[Penalty]:
    """Penalises an entry for one strain when another strain was typed and only the species' name matched."""
    strain = next((part.strain for part in case.typed.parts or [case.typed] if part.strain and part.latin_words), ())
    if strain and case.own.strain and case.own.epithet and not case.matched.strain and strain != case.own.strain:
        yield penalties.OTHER_FORM.about(" ".join(case.own.rest))


def _another_code(case: _Case) -> Iterator[Penalty]:
    theirs = {code for name in case.found.entry.all_names for code in parse(name).codes} if case.typed.codes else set()
    for code in sorted(case.typed.codes - theirs):
        if theirs or case.catalogue.part(TypedNames).codes.get(code):
            yield penalties.OTHER_CODE.about(code.upper())
        elif not case.own.epithet:
            yield penalties.NO_CODE.about(code.upper())


def _only_a_genus(case: _Case) -> Iterator[Penalty]:
    typed, genus = case.typed, case.typed.genus_word
    is_a_long_name = squash(case.text) == squash(case.found.matched_name) and len(case.text.split()) > 2
    if not genus or typed.epithet_word or typed.rest or typed.codes or is_a_long_name:
        return
    members = set(case.catalogue.part(LatinNames).species_in(genus))
    if typed.is_unspecified and case.own.epithet and members and genus not in ENGLISH_WORDS:
        yield penalties.ONLY_GENUS
    elif members - {case.found.entry.group_id}:
        yield penalties.ALSO_A_GENUS.about(genus.capitalize())


_DOUBTS: list[Callable[[_Case], Iterator[Penalty]]] = [
    _qualified_or_crossed,
    _another_strain,
    _another_code,
    _only_a_genus,
]
