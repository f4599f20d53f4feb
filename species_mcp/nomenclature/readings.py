"""Reading the words around a name: those that stand before its genus, and those that deny it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from species_mcp.nomenclature.name import Name
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.vocabulary import DENYING_WORDS, MIXING_WORDS

_MOST_WORDS_BEFORE = 8
_DENIAL = re.compile(rf"(?<!colour )(?<!color )\b(?:{'|'.join(sorted(DENYING_WORDS | MIXING_WORDS))})\b(?! colou?r)")


class Reading(NamedTuple):
    name: Name
    # The words that stood before the genus. There are none if genus and epithet were swapped.
    skipped: Sequence[str] = ()


def other_readings(words: Sequence[str], is_genus: Callable[[str], bool]) -> Iterator[Reading]:
    """Yields a scientific name that is written back to front, or after other words."""
    if len(words) == 2 and looks_latin(words[0]) and not is_genus(words[0]):
        yield Reading(parse(f"{words[1]} {words[0]}"))
    for start in range(1, min(len(words) - 1, _MOST_WORDS_BEFORE)):
        if is_genus(words[start]) and words[start] != words[0]:
            yield Reading(parse(" ".join(words[start:])), words[:start])


def denying_words_in(text: str) -> set[str]:
    """Returns the words that say that a text is not simply the species that it names. A mix of colours still is."""
    return set(_DENIAL.findall(text.lower()))
