"""Names that stand for a whole genus or family."""

import re

from species_mcp.index.latin_names import LatinNames
from species_mcp.services.context import Reader

_ALL = r"(?:all|any)(?: other)?(?: (?:species|spp\.?|varieties|others|types))?"
_WHOLE = re.compile(
    rf"{_ALL}(?: (?:of|in))?(?: the genus)? (?P<after>\w+)(?: species| spp\.?)?"
    r"|(?P<plural>\w+) spp\.?"
    rf"|(?:genus )?(?P<before>\w+)(?: species| spp?\.?)?\s?[,:(–—-]?\s?(?:{_ALL}|other species|others|whole genus)\)?",
    re.IGNORECASE,
)
_ONE_WORD = re.compile(r"(?:(?:sub)?family |order |tribe |genus )?(\w+)", re.IGNORECASE)


def group_named(reader: Reader, text: str) -> tuple[str, bool] | None:
    """The genus or higher taxon that a row's name stands for, and whether the row covers all of it."""
    whole = _WHOLE.fullmatch(text)
    found = whole or _ONE_WORD.fullmatch(text)
    if found is None:
        return None
    word = next(filter(None, found.groups())).capitalize()
    taxa = reader.authority.named(word)
    if not (taxa or reader.index.part(LatinNames).has_genus(word.lower())):
        return None
    return word, bool(whole) or any(each.rank != "genus" for each in taxa)
