"""Cutting a typed name into tokens: words, quoted strains and marks. What shops and web pages add is left out."""

import re
from functools import lru_cache

from species_mcp.nomenclature.garbled_text import repair
from species_mcp.nomenclature.text import folded_words
from species_mcp.nomenclature.vocabulary import SHOP_PHRASES, SHOP_WORDS

QUOTES = "\"“”„'‘’"
SEPARATORS = frozenset({"/", "|", "=", ";", ",", ":", "-", "or", "aka", "syn."})
MARKS = SEPARATORS | {"(", ")", "&"}
CODE = re.compile(r"(?:lda|cw|l|c)\d{1,3}[a-z]?")

_QUOTED = rf"""(?<![^\s(.])[{QUOTES}][^"“”\s][^"“”]{{0,100}}?["“”'’](?![^\s)\],;.?*])"""
SHOP_PHRASE = r"\b(?:" + "|".join(phrase.replace(" ", "[ -]") for phrase in SHOP_PHRASES) + r")\b"
SIZE = r"""\b\d[\d.,/ -]{0,9}(?:cm\b|mm\b|in\b|inch(?:es)?\b|["”](?!\w))"""
_NOISE = (
    r"</?[a-z]{1,6}>|\((?:\d{1,2}|[a-z]|note \d+|citation needed|synonym|accepted|valid)\)|[¹²³⁰-⁹]",
    SIZE,
    r"""(?<!\w)[x×] ?\d{1,3}\b|\b\d{1,3} ?[x×](?!\w)|\$[\d.]+""",
    r"\b(?:sensu stricto|s\. ?s(?:tr)?\.|nomen [a-z]+um\b|(?:sp|comb)\. ?nov\b|n\. ?sp\.$)",
    SHOP_PHRASE,
)
_QUOTED_OR_NOISE = re.compile(f"({_QUOTED})|{'|'.join(_NOISE)}", re.IGNORECASE)
# Straight after a genus, "sp. nov." stands for a species that has no name yet.
_NEW_SPECIES = re.compile(r"^(\w+ sp\.) ?nov\b\.?")
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b(lda|cw|l|c)[ .#-]{1,2}(\d{1,3}[a-z]?)\b", r"\1\2"),
        (r"\bx (?=ray)", "X-"),
        (r"\b(?:sensu lato\b|s\. ?l\.|species (?:complex|group)\b)", "complex"),
        (rf"(?<=[a-z])-(complex|group|{'|'.join(sorted(SHOP_WORDS))})\b", r" \1"),
        (r"[(\[] ?((?:cf|aff|sp|hybrid|complex)\.?|\?) ?[)\]]", r" \1 "),
        (r"\ba\.k\.a\.", "aka"),
        (r"(?<=[a-z]{3})(?<!wild)-type\b", " complex"),
        (r"(?<=[a-z]{4})(?=1[789]\d\d\b)", " "),
        (r"\. ?: ?(?=[a-z]+\.)", ". & "),
        (r"(?<=, 1[789]\d)\?", "0"),
        (r"(?<=, \d{4})(?:[-/]\d{1,4}|\?|: ?\d+)", ""),
    )
]
_SIMPLER_MARKS = str.maketrans("[{]}‐‑‒–—−`´", "(())------''")
_LETTER = r"[^\s!-/:-@\[-`{-~“”„‘’×]"
_TOKEN = re.compile(rf"{_QUOTED}|{_LETTER}+(?:(?:['‘’-]|(?<=\d)[./](?=\d)){_LETTER}+)*\.?|[()/|=;,:&?×]|(?<= )-(?= )")
_ZEROS_OF_A_CODE = re.compile(r"^(lda|cw|l|c)0{1,2}(?=\d{1,3}[a-z]?$)")


def tokens_of(text: str, *, is_formal: bool = False) -> list[str]:
    text = repair(text).translate(_SIMPLER_MARKS).replace("''", '"')
    if not is_formal:
        text = _NEW_SPECIES.sub(r"\1", text)
        text = _QUOTED_OR_NOISE.sub(lambda found: found[1] or " ", text)
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
    tokens = _TOKEN.findall(text)
    if tokens and is_quoted(tokens[0]):
        # Quotation marks around a genus, or around the whole name, make no strain.
        tokens[:1] = _TOKEN.findall(tokens[0].strip(QUOTES))
    return [token for token in tokens if token in MARKS or token in "?×" or words_in(token)]


def is_quoted(token: str) -> bool:
    return token[0] in QUOTES


@lru_cache(maxsize=4096)
def words_in(token: str) -> tuple[str, ...]:
    if token.isascii() and token.isalpha():
        return (token.lower(),)
    # In "X-ray tetra" and "Erimystax x-punctatus" the letter is no word of its own.
    joined = re.sub(r"['‘’]|(?<=^[Xx])-", "", token)
    return tuple(_ZEROS_OF_A_CODE.sub(r"\1", word) for word in folded_words(joined))


def text_of(tokens: list[str]) -> str:
    return re.sub(r"(?<=\() | (?=[),;:?])|(?<=^×) ", "", " ".join(tokens))
