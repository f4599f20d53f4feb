"""Taking the authors off a scientific name, and leaving the rest as it is spelt."""

import re

_CITATION_YEAR = re.compile(r"\b(?:17[5-9]\d|1[89]\d\d|20[0-4]\d)[a-z]?[)\]]*$")
_RANKS = {"var.": "var.", "f.": "f.", "fo.": "f.", "forma": "f.", "subsp.": "subsp.", "ssp.": "subsp."}
_RANKS |= {rank: rank for rank in ("subvar.", "subf.", "nothosubsp.", "nothovar.")}
_PARTICLES = frozenset(
    [
        "al.",
        "auct.",
        "auct",
        "auctt.",
        "bis",
        "d",
        "da",
        "das",
        "de",
        "del",
        "dela",
        "della",
        "den",
        "der",
        "des",
        "di",
        "do",
        "dos",
        "du",
        "emend.",
        "et",
        "ex",
        "fil.",
        "hort.",
        "in",
        "la",
        "le",
        "nom.",
        "non",
        "nec",
        "not",
        "or",
        "partim",
        "pro",
        "p.p.",
        "s.l.",
        "s.s.",
        "sensu",
        "ten",
        "ter",
        "van",
        "vanden",
        "vander",
        "von",
        "y",
        "zur",
        "&",
    ]
)
_EPITHET = re.compile(r"×?[^\W\d_][^\W\d_-]*(?:-[^\W\d_]+)*")


def bare_name(name: str) -> str:
    """For formal names, where whatever is neither an epithet nor a rank is an author or a subgenus."""
    words = re.sub(r"^([×x+]) ", "×", name).split()
    if len(words) > 2 and re.fullmatch(r"\([A-Z][a-z]+\)", words[1]) and _is_epithet(words[2]):
        del words[1]
    kept, after_authors = words[:1], False
    for place, word in enumerate(words[1:], 1):
        following = words[place + 1] if place + 1 < len(words) else ""
        if word in _RANKS and _is_epithet(following):
            kept.append(_RANKS[word])
            after_authors = False
        elif word in ("×", "x") and not after_authors:
            kept.append("×")
            if following.istitle():
                return " ".join([*kept, bare_name(" ".join(words[place + 1 :]))])
        elif not after_authors and (
            _is_epithet(word) or (place == 1 and word in _PARTICLES and _is_a_whole_epithet(word, following))
        ):
            kept.append(word)
        else:
            after_authors = True
    return " ".join(kept)


def without_authors(name: str) -> str:
    """For what hobbyists write, where a capitalised word may be a place: only a citation that is plainly one goes."""
    if _CITATION_YEAR.search(name) or name.endswith(" L."):
        bare = bare_name(name)
        is_cited = name.endswith((")", " L.")) or re.search(r", ?\d{4}", name)
        return bare if " " in bare and is_cited and not re.search(r"\b(?:sp|cf|aff)\b|[\"“‘]", name) else name
    return name


def _is_epithet(word: str) -> bool:
    return word.islower() and word not in _PARTICLES and _EPITHET.fullmatch(word) is not None


def _is_a_whole_epithet(word: str, following: str) -> bool:
    """A few species are called "bis" or "do"; an author's particle is followed by the surname."""
    return word.isalpha() and not following[:1].isupper()
