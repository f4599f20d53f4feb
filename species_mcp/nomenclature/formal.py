"""Formal names, which are the ones that outside sources know."""

from species_mcp.nomenclature.parser import parse, plain_binomial
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.text import fold
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS

_RANKS = frozenset({"x", "var.", "f.", "subsp.", "ssp.", "subvar.", "subf.", "nothosubsp.", "nothovar."})


def reference_key(name: str) -> str:
    """Equal for one formal name, whatever its rank words and hyphens."""
    words = fold(name.replace("×", " ")).replace("-", "").split()
    return " ".join(word for word in words if word not in _RANKS)


def is_formal(name: str) -> bool:
    """True for a name that an authority could know: no sp., cf., cultivar, locality or English."""
    if words := plain_binomial(name):
        return ENGLISH_WORDS.isdisjoint(words)
    reading = parse(name).whole
    words_given = reference_key(name).split()
    is_plain = name[1:].islower() and 1 < len(words_given) < 4 and all(map(str.isalpha, words_given))
    is_latin = ENGLISH_WORDS.isdisjoint(words_given) and all(map(looks_latin, words_given[2:]))
    return is_plain and is_latin and not (reading.qualifier or reading.is_unspecified)
