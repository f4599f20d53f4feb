"""Finding the authors and years in a scientific name.

Each token gets a letter for its shape, and a citation is a pattern of those letters:
K is a known or typical surname, A an abbreviated name, E a capitalised English word and N any other capitalised word.
p is a particle such as "van", s a suffix such as "fil.", & a joining word and Y a year. m marks a misapplied name, r is
a rank, and w is anything else. Brackets and commas stand for themselves.
"""

import re

from species_mcp.nomenclature.text import fold
from species_mcp.nomenclature.tokens import is_quoted, words_in
from species_mcp.nomenclature.vocabulary import AUTHORS, ENGLISH_WORDS, RANKS

_SHAPES = {
    word: shape
    for shape, words in {
        "p": "d v da das de del dela della den der des di do dos du la le ten ter van vanden vander von zur",
        "s": "al bis emend fil hort illeg inval jr nom nov nud partim pro",
        "&": "& and et ex in y",
        "m": "auct auctt nec non sensu",
    }.items()
    for word in words.split()
}
_NO_AUTHORS = {"st", "mt", "no", "nr", "is", "sp", "spp", "spec", "cf", "aff", "cv", "lk", "loc", "prov"}
_YEAR = re.compile(r"(?:17[5-9]\d|1[89]\d\d|20[0-4]\d)[a-z]?\.?")
_SURNAME = re.compile(r"(?:mc|[od]')\w{3,}|\w{3,}(?:sson|dson|sen|mann|berg|stein|sk[iy]|ov|off|elli|ault)")
_CITATION = re.compile(r"\([KANEpsm&,Y]+\)(?:,?Y)?|,?(?:[KANEpsm&,]*[KANEsm])(?:,?\(Y\)|,?Y)?|,?Y")
_UP_TO_A_RANK = re.compile(r"[^r]*")
# A word with an earlier year is an author. With a later one, it may say where and when a strain was collected.
_FIRST_STRAINS = "1960"


class Citations:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        has_capitals = not all(token == token.lower() for token in tokens) or not any(map(_YEAR.fullmatch, tokens))
        self.shapes = "".join(map(_shape, tokens, [*tokens[1:], ""], [has_capitals] * len(tokens)))
        self._last_end = -1

    def end_in_formal_name(self, start: int) -> int:
        """Returns where the authors end in a source's name, which is at the next rank or the name's end."""
        found = _UP_TO_A_RANK.match(self.shapes, start)
        return found.end() if found else start

    def end(self, start: int, *, after_genus: bool, after_latin: bool) -> int:
        """Returns where a citation that begins at `start` ends, or `start` if the words may be a place instead."""
        found = _CITATION.match(self.shapes, start)
        if found is None:
            return start
        shape, following = found[0], self.shapes[found.end() : found.end() + 1]
        if after_genus:
            is_cited = "Y" in shape and re.match(r"\(?[KAN][,&]", shape) is not None
        elif "Y" in shape:
            year = self._tokens[start + shape.index("Y")]
            is_cited = ",Y" in shape or (after_latin and (year < _FIRST_STRAINS or not set(shape) <= {*"NEY"}))
        else:
            # A botanical citation has the first author in brackets, and the one who moved the species after them.
            is_botanical = (shape[0] == "(" and following in [*"KANp"]) or (
                start == self._last_end and self.shapes[start - 2 : start] != "Y)" and self.shapes[start - 1] == ")"
            )
            is_only_names = "E" not in shape and (is_botanical or following == "r" or "&" in shape or "N" not in shape)
            is_only_names = is_only_names or shape[0] == "p"
            is_cited = after_latin and (is_only_names or "A" in shape or bool(re.search("m[KN]", shape)))
        if is_cited:
            self._last_end = found.end()
        return found.end() if is_cited else start


def _shape(token: str, following: str, has_capitals: bool) -> str:
    word = token.lower().rstrip(".")
    if token in "(),":
        return token
    if word in RANKS:
        # "f." is a form before an epithet, and otherwise means that the author is the son.
        return "r" if following.islower() and following.rstrip(".") not in _SHAPES else "s" if token == "f." else "w"
    if word in _SHAPES and (token.islower() or word in ("&", "jr", "auct")):
        return _SHAPES[word]
    if _YEAR.fullmatch(token):
        return "Y"
    # "TAN 95-8" is a collection's code.
    if token.isupper() and following[:1].isdigit() and not _YEAR.fullmatch(following):
        return "w"
    words = words_in(token)
    is_capitalised = token[0].isupper() or token[2:3].isupper() or not has_capitals
    if is_quoted(token) or not (is_capitalised and "".join(words).isalpha()) or word in _NO_AUTHORS:
        return "w"
    if word in ENGLISH_WORDS:
        return "E"
    return "A" if token.endswith(".") else "K" if "".join(words) in AUTHORS or _SURNAME.fullmatch(fold(token)) else "N"
