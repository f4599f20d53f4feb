"""Reading a name as people type it. The parser knows no species: any two words may be a genus and an epithet."""

import re
from typing import NamedTuple

from species_mcp.nomenclature.garbling import repair
from species_mcp.nomenclature.text import fold
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS, SHOP_PHRASES, SHOP_WORDS

_UNSPECIFIED = {"sp", "spp", "spec", "species", "indet"}
_QUALIFIERS = {"cf": "cf", "cfr": "cf", "aff": "aff", "nr": "aff"}
_RANKS = {"var", "variety", "f", "fo", "forma", "form", "ssp", "subsp", "cv"}
_HYBRID = {"hybrid", "hybrids"}
_MARKERS = frozenset({*_UNSPECIFIED, *_QUALIFIERS, *_RANKS, *_HYBRID, "x", "cross"})
_SPECIAL = _MARKERS | SHOP_WORDS | {"on", "culture", "cultured", "vitro", "bred", "raised", "caught", "choice", "live"}
_SPECIAL |= {"farmer", "bare", "or", "aka", "syn"}

_PLAIN = re.compile(r"[A-Za-z]{2,}(?:[ -][A-Za-z]{2,}|'s)*")
_WORD = re.compile(r"[^\W_]+")
_CODE = re.compile(r"\b(lda|cw|l|c)[ .#-]{0,2}0*(\d{1,3}[a-z]?)\b")
_CODE_WORD = re.compile(r"(?:lda|cw|l|c)\d{1,3}[a-z]?")
_YEAR = r"(?:17[5-9]\d|1[89]\d\d|20[0-4]\d)\b"
_BRACKETED_AUTHORS = re.compile(rf"[(\[][^()\[\]]*\b{_YEAR}[^()\[\]]*[)\]]")
_AUTHOR = r"(?:(?:de|da|van|von|der|den|la|le) ){0,2}[a-z'.-]+"
_BARE_AUTHORS = re.compile(rf"(?: {_AUTHOR}(?:(?:,| &| and| et| in| ex) {_AUTHOR}){{0,6}})?,? {_YEAR}")
_BINOMIAL = re.compile(r"\W*[a-z]+\.? (?:\([a-z]+\) )?(?:(?:cf|aff)\.? )?[a-z-]+")
_SUBGENUS = re.compile(r"^([a-z]+) \((?!(?:cf|aff|sp)\))[a-z]+\) (?=[a-z])")
_MEASURE = re.compile(
    r"""\b\d[\d.,/ -]{0,9}(?:cm\b|mm\b|in\b|inch(?:es)?\b|"|'')|\bx ?\d{1,3}\b|\b\d{1,3} ?x\b|\$[\d.]+"""
)
_BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_SEPARATOR = re.compile(r"[/|=;,:]| - | (?:or|aka|a\.k\.a\.|syn\.?) ")
_SHOP_PHRASE = re.compile(r"\b(?:" + "|".join(SHOP_PHRASES) + r")\b")
# A place or a cultivar has a capital, and a variety its "var.".
_SUBSPECIES = re.compile(r"\s*[A-Z][a-z]+ [a-z]+ (?:(?:ssp|subsp)\.? \w|[a-z]{3,}(?:i|ae|us|is|um|ata|ica|ense)\b)")
# In "X-ray tetra" and "Erimystax x-punctatus" the letter is no hybrid sign.
_LETTER_X = re.compile(r"\bx(?: (?=ray)|-(?=[a-z]{3}))")


class Reading(NamedTuple):
    """Words are folded. Authors, ranks and shop words are gone, and trade codes have one spelling, such as `l46`."""

    words: tuple[str, ...]
    genus: str | None = None
    epithet: str | None = None
    # What follows the epithet, or `sp.`: a subspecies, variety, cultivar or locality.
    rest: tuple[str, ...] = ()
    codes: frozenset[str] = frozenset()
    qualifier: str | None = None
    is_unspecified: bool = False
    is_hybrid: bool = False
    is_abbreviated: bool = False
    has_subspecies: bool = False

    @property
    def key(self) -> str:
        return "".join(self.words)

    @property
    def is_doubtful(self) -> bool:
        """True if it says that it is not simply the species that it names."""
        return self.is_hybrid or self.qualifier is not None


class ParsedName(NamedTuple):
    whole: Reading
    # The names in "Common (Scientific)" or "One / Another", if there are several.
    parts: tuple[Reading, ...] = ()


def is_plain(text: str) -> bool:
    """True for the great majority of names: ordinary words, none of which the parser would drop or change."""
    return _PLAIN.fullmatch(text) is not None and _SPECIAL.isdisjoint(text.lower().replace("-", " ").split())


def plain_binomial(text: str) -> tuple[str, str] | None:
    """The two words of a name that needs no more reading than that."""
    genus, _, epithet = text.lower().partition(" ")
    is_simple = text.isascii() and genus.isalpha() and epithet.isalpha() and len(genus) > 2 and len(epithet) > 1
    return (genus, epithet) if is_simple and genus not in _SPECIAL and epithet not in _SPECIAL else None


def parse(text: str) -> ParsedName:
    if words := plain_binomial(text):
        return ParsedName(Reading(words, *words))
    folded = _LETTER_X.sub("x", fold(repair(text).replace("×", " x ")))
    folded = _SUBGENUS.sub(r"\1 ", _without_authors(_MEASURE.sub(" ", _CODE.sub(r"\1\2", folded))))
    pieces = [_BRACKETED.sub(" ", folded), *_BRACKETED.findall(folded)]
    parts = [reading for piece in pieces for part in _SEPARATOR.split(piece) if (reading := _read(part)).words]
    if len(parts) == 1:
        return ParsedName(parts[0]._replace(has_subspecies=bool(parts[0].rest and _SUBSPECIES.match(text))))
    return ParsedName(_read(folded), tuple(parts))


def read_words(words: tuple[str, ...]) -> Reading:
    """The parts of a name, from words that have been cleaned."""
    codes = frozenset(word for word in words if _CODE_WORD.fullmatch(word))
    qualifier = next((word for word in words if word in ("cf", "aff")), None)
    is_hybrid = len(words) > 1 and ("x" in words[1:] or "hybrid" in words or (words[0] == "x" and len(words) > 2))
    naming = [word for word in words if word not in codes and word not in ("cf", "aff", "hybrid")]
    # A lone "x" is the hybrid sign, except where it abbreviates a genus.
    naming = [word for place, word in enumerate(naming) if word != "x" or (place == 0 and not is_hybrid)]
    genus = naming[0] if naming and naming[0].isalpha() and naming[0] != "sp" else None
    is_unspecified = "sp" in naming[:2] and not (qualifier and len(naming) > 2)
    after = [word for word in naming[genus is not None :] if word != "sp"]
    epithet = after[0] if genus and after and after[0].isalpha() and not is_unspecified else None
    rest = tuple(after[epithet is not None :])
    is_abbreviated = genus is not None and epithet is not None and len(genus) <= 2
    return Reading(words, genus, epithet, rest, codes, qualifier, is_unspecified, is_hybrid, is_abbreviated)


def _without_authors(folded: str) -> str:
    # In "sp. Beira 1998" the year is part of the only name that it has.
    if not re.search(_YEAR, folded) or not _UNSPECIFIED.isdisjoint(_WORD.findall(folded)):
        return folded
    folded = _BRACKETED_AUTHORS.sub(" ", folded)
    start = binomial.end() if (binomial := _BINOMIAL.match(folded)) else len(folded)
    return folded[:start] + _BARE_AUTHORS.sub(" ", folded[start:])


def _read(text: str) -> Reading:
    words = _SHOP_PHRASE.sub(" ", " ".join(_WORD.findall(text.replace("'s ", "s ").replace("'", "")))).split()
    while words and words[-1] in SHOP_WORDS:
        words.pop()
    cleaned: list[str] = []
    for place, word in enumerate(words):
        following = words[place + 1] if place + 1 < len(words) else ""
        if word in _UNSPECIFIED and place:
            # "Ancistrus sp. L144" and "Ancistrus L144" are one name.
            cleaned += [] if _CODE_WORD.fullmatch(following) else ["sp"]
        elif word in _HYBRID or (word == "cross" and place and not following and words[place - 1] not in ENGLISH_WORDS):
            cleaned.append("hybrid")
        elif word not in _RANKS or place < (1 if word == "cv" else 2):
            cleaned.append(_QUALIFIERS.get(word, word))
    return read_words(tuple(cleaned))


class BareName(NamedTuple):
    genus: str | None
    epithet: str | None
    canonical: str


def parse_name(text: str) -> BareName:
    """A scientific name's parts, without authors and subgenus."""
    reading = parse(text).whole
    genus = reading.genus and reading.genus.capitalize()
    return BareName(genus, reading.epithet, " ".join(reading.words).capitalize())
