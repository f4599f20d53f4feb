"""How two spellings of a Latin word differ, and how likely it is that they are one word."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS

_ENDING = re.compile(r"(?<=...)(?:orum|arum|ii|iae|ae|ai|ei|us|um|is|os|on|es|as|a|e|i)$")
_SOUNDS = {"ae": "e", "oe": "e", "ph": "f", "th": "t", "rh": "r", "ch": "c", "qu": "c", "ue": "u", "ou": "u"}
_DIGRAPH = re.compile("|".join(_SOUNDS))
_LETTERS = str.maketrans("yjkzw", "iicsv")
_DOUBLED = re.compile(r"(.)(?=\1)")
_LATIN_ENDING = re.compile(r"(?:[aeiosx]|um|on|er|or|ur|ar|en|ol|al)$")
# Beginnings a letter or two apart that name different species, by the hundred. As `sound` spells them.
_CONTRASTS = (
    ("macr", "micr"),
    ("hipo", "hiper"),
    ("uni", "bi", "tri"),
    ("mono", "di", "tri"),
    ("sub", "semi", "supra"),
    ("inter", "intra"),
    ("lati", "alti"),
    ("albi", "alti"),
    ("", "a", "e", "in", "im", "bi", "di", "tri", "uni", "sub", "eu", "neo", "pro", "para"),
)


# Below this weight, two spellings differ only in their ending or in letters that sound alike.
SAME_WORD = 0.07


class Penalty(NamedTuple):
    """One named reason for doubt. A match's confidence is 1 less the sum of their weights."""

    weight: float
    reason: str


class Difference(NamedTuple):
    """How two spellings differ, and how much doubt that leaves that they are one word."""

    weight: float
    reason: str
    ending: bool = False
    sound: bool = False


def stem(word: str) -> str:
    """The word without its gender or case ending."""
    if word.endswith(("ifer", "iger")):
        return word
    if word.endswith("trix"):
        return word[:-4] + "tor"
    if len(word) > 4 and word.endswith("er"):
        return word[:-2] + "r"
    return _ENDING.sub("", word)


def sound(word: str) -> str:
    """Equal for words that are said alike."""
    word = word.translate(_LETTERS)
    for digraph, letter in _SOUNDS.items() if _DIGRAPH.search(word) else ():
        word = word.replace(digraph, letter)
    return _DOUBLED.sub("", word)


@lru_cache(maxsize=4096)
def _forms(word: str) -> tuple[str, str, str]:
    stemmed = stem(word)
    return stemmed, sound(word), sound(stemmed)


def root(word: str) -> str:
    """Equal for words that differ only in their ending and in letters that sound alike."""
    return sound(stem(word))


def looks_latin(word: str) -> bool:
    return word.isalpha() and word not in ENGLISH_WORDS and _LATIN_ENDING.search(word) is not None


def most_edits(word: str) -> int:
    """How far to look for other spellings. `compare` decides what each is worth."""
    return 1 if len(word) < 4 else 2 if len(word) < 6 else 3 if len(word) < 9 else 4


@lru_cache(maxsize=256)
def compare(typed: str, known: str) -> Difference | None:
    """The doubt in taking one word for the other, or None if they are different words."""
    if typed == known:
        return Difference(0.0, "")
    (typed_stem, typed_sound, typed_root), (known_stem, known_sound, known_root) = _forms(typed), _forms(known)
    edits, length = OSA.distance(typed, known), max(len(typed), len(known))
    # Among equally likely kinds of mistake, the nearer spelling comes first.
    extra = 0.004 * edits + (0.2 if min(len(typed), len(known)) < 4 else 0)
    if typed_stem == known_stem:
        return Difference(0.02 + extra, "has another ending than", ending=True)
    if typed_sound == known_sound:
        return Difference(0.025 + extra, "sounds like", sound=True)
    if typed_root == known_root:
        return Difference(0.04 + extra, "sounds like, apart from its ending,", ending=True, sound=True)
    slips = min(edits, OSA.distance(typed_root, known_root), OSA.distance(typed_sound, known_sound))
    if slips > 3 or slips > length * 0.4:
        return None
    if _contrast(typed_root, known_root):
        return Difference(0.3 + extra, "has another prefix than")
    extra += 0.07 * (typed_sound[0] != known_sound[0]) + (0.01 if slips == 1 else 0.03) * (edits - slips)
    if slips == 1:
        # One replaced letter turns a short word, or a surname, into another: albus and altus, leleupi and leloupi.
        is_replacement = edits == 1 and len(typed) == len(known) and sorted(typed) != sorted(known)
        brevity = 0.07 * (is_replacement and length < (8 if known.endswith(("i", "ae")) else 6)) + 0.015 * max(
            8 - length, 0
        )
        return Difference(0.07 + brevity + extra, "is one slip from")
    return Difference(0.1 * slips - 0.08 + 0.02 * max(10 - length, 0) + extra, f"is {slips} slips from")


def _contrast(one: str, other: str) -> bool:
    if one[:4] == other[:4] or one[-3:] != other[-3:]:
        return False
    for beginnings in _CONTRASTS:
        rests = {one[len(each) :] for each in beginnings if one.startswith(each)}
        if any(other[len(each) :] in rests for each in beginnings if other.startswith(each)):
            return True
    return False
