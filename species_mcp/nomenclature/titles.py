"""Taking a shop's title apart. Unlike the parser, this leaves every letter of the names in it as it was."""

import re

from species_mcp.nomenclature.form import is_scientific
from species_mcp.nomenclature.tokens import QUOTES, SHOP_PHRASE, SIZE
from species_mcp.nomenclature.vocabulary import JOINING_WORDS, MERCHANDISE, SHOP_WORDS, VAGUE_WORDS

# Endings that an epithet has and a trade name hardly ever does.
LATIN_ENDING = re.compile(r"(?:ii|ae|ensis|ense|oides|escens|iana|foli(?:a|us|um)|flora|phylla|ata|osa|ica|us|um)$")
_NO_CULTIVAR = JOINING_WORDS | SHOP_WORDS | VAGUE_WORDS | MERCHANDISE
_WORD = rf"(?:{'|'.join(sorted(SHOP_WORDS))}|regular)\b"
_PHRASE = re.compile(f"{SHOP_PHRASE}|{SIZE}", re.IGNORECASE)
# Shop words and loose marks before a bracket, a slash or the end, and brackets that hold nothing else.
_LOOSE = re.compile(rf"\s?[(\[](?:{_WORD}|[\s,–-])*+[)\]]|(?:[\s,–-]++(?:{_WORD})?)++(?=$|[)\]])", re.IGNORECASE)
_BEFORE_A_MARK = re.compile(rf"(?: {_WORD})++(?= [/|(\[])", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r"[/|()\[\]]| [–-] ")


def without_shop_words(title: str) -> str:
    text = " ".join(_PHRASE.sub(" ", title).split())
    while (shorter := _BEFORE_A_MARK.sub("", _LOOSE.sub("", text))) != text:
        text = shorter
    return text


def pieces_of(title: str) -> list[str]:
    return list(filter(None, (piece.strip(" ,") for piece in _BETWEEN_NAMES.split(title))))


def cultivar_in(title: str) -> str | None:
    """Makes a cultivar's name from a title that starts with a genus: "Anubias coin leaf" gives Anubias 'Coin Leaf'."""
    first_name = next(iter(pieces_of(without_shop_words(title))), "")
    genus, *words = [word.strip(QUOTES) for word in first_name.split()] or [""]
    marker = "sp. " if words and words[0].lower().rstrip(".") == "sp" else ""
    if not (words := words[bool(marker) :]):
        return f"{genus.capitalize()} sp." if marker else None
    if _NO_CULTIVAR.issuperset(map(str.lower, words)) or words[0].lower() in JOINING_WORDS:
        return None
    cultivar = " ".join(word if word in JOINING_WORDS else word[:1].upper() + word[1:] for word in words)
    return name if is_scientific(name := f"{genus.capitalize()} {marker}'{cultivar}'") else None
