"""What an outside source says of one name, and the key under which names are compared with it."""

from typing import Literal, NamedTuple

from species_mcp.nomenclature.parser import parse, plain_binomial
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.text import fold
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS

# `ambiguous` is a synonym in part only, `doubtful` is neither accepted nor placed, and `misspelt` is a service's guess.
Status = Literal["accepted", "synonym", "ambiguous", "misapplied", "doubtful", "misspelt", "unknown"]

_RANKS = frozenset({"x", "var.", "f.", "subsp.", "ssp.", "subvar.", "subf.", "nothosubsp.", "nothovar."})
_PLANT_KINGDOMS = ("plant", "chromista", "viridiplantae")
_ANIMAL_KINGDOMS = ("animal", "metazoa")


class Usage(NamedTuple):
    """Names are without their authors."""

    name: str
    status: Status
    accepted_name: str | None = None
    kingdom: str | None = None
    family: str | None = None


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


def kingdom_of(species_type: str | None) -> str | None:
    return species_type and ("Plantae" if species_type == "Plant" else "Animalia")


def fits_kingdom(kingdom: str | None, species_type: str | None) -> bool:
    """A plant and an animal may have the same name."""
    fitting = _PLANT_KINGDOMS if species_type == "Plant" else _ANIMAL_KINGDOMS
    return not (kingdom and species_type) or kingdom.lower().startswith(fitting)


def status_named(text: str, *, has_other_name: bool) -> Status:
    """Sources use an open set of words. What counts is whether they point to another name."""
    words = text.lower().replace("_", " ").strip()
    if "misappl" in words or "misident" in words:
        return "misapplied"
    if not has_other_name:
        return (
            "accepted"
            if words in ("", "accepted", "valid", "accepted name", "current", "alternate representation")
            else "doubtful"
        )
    if any(mark in words for mark in ("ambiguous", "parte", "partial", "doubt", "question", "uncertain")):
        return "ambiguous"
    return "doubtful" if words in ("accepted", "valid") else "synonym"
