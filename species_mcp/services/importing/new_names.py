"""Turns the name in a row into the canonical name of a new species."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from species_mcp.nomenclature.form import epithet_form, genus_form, split_scientific_name
from species_mcp.nomenclature.name import Name
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.text import canonical_key, squash
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS
from species_mcp.services.importing.species_rows import Style

_CATCH_ALLS = frozenset({"all", "any", "other", "others", "misc", "unlisted", "except", "varieties"})
_MORE_THAN_A_NAME = re.compile(r" - |\.\.|^\w+ ?/|\(\w\)| pts?\b| points\b")
OtherNames = dict[Literal["synonyms", "common_names"], str]


class NewName(NamedTuple):
    genus: str
    epithet: str
    # Rows with equal keys make one species.
    key: str
    # A name that was written beside it, under the field that it belongs in.
    beside: OtherNames
    # The row had a trade name, and this is the name of its species.
    is_translated: bool = False


def new_name(typed: str, style: Style, is_common: Callable[[str], bool] = lambda text: False) -> NewName:
    """Splits a typed name into a genus and an epithet. Raises ValueError if it is not one species' name."""
    if style.is_export or (style.is_own and re.fullmatch("[A-Z][a-z]* [a-z]+", typed)):
        return NewName(*split_scientific_name(typed), canonical_key(typed), {})
    name, beside = _scientific_part(parse(typed), is_common)
    if name.qualifier in ("?", "auct."):
        raise ValueError("is marked as doubtful; say which species it is")
    genus, epithet = split_scientific_name(name.canonical)
    if not style.is_own:
        _require_latin(name, epithet.lower())
    if not squash(genus).isascii():
        raise ValueError("is not in Latin letters")
    try:
        genus = genus_form(genus)
    except ValueError:
        raise ValueError("does not start with a whole genus") from None
    # Before a fish's epithet the hybrid sign means a cross, which must not fold into its parent's row.
    key = canonical_key(name.canonical) if style.is_own else f"{name.key} {name.hybrid}"
    if epithet[0] in "(/" and not style.is_own:
        raise ValueError("has no epithet")
    return NewName(genus, epithet_form(epithet), key, beside)


def _scientific_part(name: Name, is_known_as_common: Callable[[str], bool]) -> tuple[Name, OtherNames]:
    """Splits "One (Another)" into the scientific name and the other name. A locality in brackets stays."""
    if len(name.parts) != 2 or name.is_doubtful or not name.spelling.endswith(f"({name.parts[1].spelling})"):
        return name, {}
    latin, other = sorted(name.parts, key=_likeness_to_latin, reverse=True)
    if not (latin.epithet and _likeness_to_latin(latin)):
        return name, {}
    if other.key == latin.key:
        return latin, {}
    if other.epithet == latin.epithet or _likeness_to_latin(other) == 3:
        return latin, {"synonyms": other.canonical}
    is_common = (
        other is name.parts[0] or not ENGLISH_WORDS.isdisjoint(other.words) or is_known_as_common(other.spelling)
    )
    return (latin, {"common_names": other.spelling}) if is_common else (name, {})


def _likeness_to_latin(name: Name) -> int:
    is_written_so = not name.is_english and name.epithet is not None and name.spelling == name.canonical
    return name.latin_words + (is_written_so and name.epithet == name.epithet_word)


def _require_latin(name: Name, epithet: str) -> None:
    if name.is_english and not (name.rest and name.genus_word not in ENGLISH_WORDS):
        raise ValueError("reads as a common name, not a scientific one")
    if name.qualifier == "complex" or not _CATCH_ALLS.isdisjoint(name.words):
        raise ValueError("stands for several species")
    if _MORE_THAN_A_NAME.search(epithet) or (not name.is_unspecified and re.search(r" \d{1,2}$", epithet)):
        raise ValueError("holds more than a name; give each thing a column of its own")
    genus = name.genus_word or ""
    if genus.isascii() and epithet.isalpha() and not (name.latin_words or genus.endswith("u")):
        raise ValueError("does not read as Latin; if it is, add it with create")
