"""Reading a name as people type it, or as a source lists it."""

import re
from collections.abc import Callable
from functools import lru_cache

from species_mcp.nomenclature.authors import Citations
from species_mcp.nomenclature.name import QUALIFIERS, Hybrid, Name
from species_mcp.nomenclature.penalties import DOUBT
from species_mcp.nomenclature.spelling import compare, looks_latin
from species_mcp.nomenclature.tokens import CODE, MARKS, SEPARATORS, is_quoted, text_of, tokens_of, words_in
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS, RANKS, SHOP_WORDS

# For each word with a meaning of its own: how it is shown, and how many words of the name must come before it.
_MARKERS = {
    word: (shown, place)
    for shown, place, words in (
        ("sp.", 1, "sp spp spec species indet"),
        ("cf.", 0, "cf cfr"),
        ("aff.", 0, "aff nr"),
        ("?", 0, "maybe perhaps possibly presumably probably uncertain unconfirmed unverified"),
        ("complex", 2, "complex group agg"),
        ("cv.", 1, "cv"),
        ("hybrid", 0, "hybrid hybrids"),
        ("×", 1, "x"),
        *((marker, 1, marker.rstrip(".")) for marker in ("or", "aka", "syn.")),
        *((shown, 2, word) for word, shown in RANKS.items()),
    )
    for word in words.split()
}
_RANK_MARKERS = frozenset({*RANKS.values(), "cv."})
_LOOSE_ENDS = SEPARATORS | _RANK_MARKERS
_NOT_NAMING = MARKS | _RANK_MARKERS | {*QUALIFIERS, "sp.", "×", "hybrid"}
_SPECIAL = {*_MARKERS, *SHOP_WORDS, "on", "culture", "cultured", "vitro", "bred", "raised", "caught", "choice", "live"}
_SPECIAL |= {"farmer", "bare", "discount", "stock", "colors", "colours", "pick", "cross", "auct", "sensu"}
_PLAIN = re.compile(r"[A-Za-z]{2,}(?:[ -][A-Za-z]{2,}|'s)*")
_PLAIN_LATIN = re.compile(r"[A-Za-z]{3,} [a-z]{2,}(?: [a-z]{5,}[aeis])?")
_MOST_PASSES = 5


def is_plain(text: str) -> bool:
    """True for the great majority of common names: ordinary words, with no mark, marker or shop word among them."""
    return _PLAIN.fullmatch(text) is not None and _SPECIAL.isdisjoint(text.lower().replace("-", " ").split())


def plain_binomial(text: str) -> tuple[str, str] | None:
    """Returns genus and epithet in lower case if the text is just two plain words, and otherwise None."""
    genus, _, epithet = text.lower().partition(" ")
    is_simple = text.isascii() and genus.isalpha() and epithet.isalpha() and len(genus) > 2 and len(epithet) > 1
    return (genus, epithet) if is_simple and genus not in _SPECIAL and epithet not in _SPECIAL else None


def key_of(text: str) -> str:
    """Returns `parse(text).key`, without parsing a plain binomial."""
    return text.lower() if plain_binomial(text) else parse(text).key


def parse(text: str) -> Name:
    """Reads any text as a name. Nothing is refused: text without a word gives a name without words."""
    if not _PLAIN_LATIN.fullmatch(text) or not _SPECIAL.isdisjoint(words := tuple(text.lower().split())):
        return _parsed(text, False)
    if words[2:] and words[2] in ENGLISH_WORDS:
        return _parsed(text, False)
    # Nearly all scientific names are two or three plain words, which are read ten times quicker this way.
    genus = words[0].capitalize()
    return Name(text.capitalize(), text, text.lower(), words, words[0], words[1], genus, words[1], None, words[2:])


def shares_epithet(one: str, other: str) -> bool:
    """True if two names end in one epithet, its ending and a slip aside."""
    ours, theirs = ((name.epithet_word or "", *name.infraspecific)[-1] for name in (parse(one), parse(other)))
    return (difference := compare(ours, theirs)) is not None and difference.weight < DOUBT


def parse_formal(text: str) -> Name:
    """Reads a source's name, which has no strains, so that every capitalised word after the genus is an author."""
    return parse(text) if plain_binomial(text) and text == text.capitalize() else _parsed(text, True)


@lru_cache(maxsize=2048)
def _parsed(text: str, is_formal: bool) -> Name:
    subgenera: list[str] = []
    authors: list[str] = []
    # Leaving something out may bring other things together, so it is read again until nothing changes.
    for _ in range(_MOST_PASSES):
        tokens = _without_authors(tokens_of(text, is_formal=is_formal), subgenera, authors, is_formal)
        tokens = tokens if is_formal else _without_shop_words(tokens)
        text, before = text_of(tokens), text
        if text == before or is_formal or plain_binomial(text):
            break
    whole = _name(tokens)._replace(subgenus=next(iter(subgenera), None), authors=" ".join(authors) or None)
    if len(pieces := _pieces(tokens)) < 2:
        return whole
    parts = list(map(_name, pieces))
    # In "aeneus/paleatus" the lone epithet is a second guess at the species.
    guesses = [
        parts[0].latin_words and parts[0].epithet and len(each.words) == 1 and each.spelling.islower()
        for each in parts[1:]
    ]
    if any(guesses) and {"/", "or"} & {*tokens} and looks_latin(parts[1].words[0]):
        whole = whole._replace(qualifier="?")
    return whole._replace(parts=tuple(parts))


def _without_authors(tokens: list[str], subgenera: list[str], authors: list[str], is_formal: bool) -> list[str]:
    """Moves subgenus and authors into the given lists, and returns the other tokens with their markers respelt."""
    citations, kept, naming, at = Citations(tokens), list[str](), list[str](), 0
    while at < len(tokens):
        token, following, end = tokens[at], tokens[at + 1 : at + 4], at
        marker, place = _MARKERS.get(token.lower().rstrip("."), (token, 99))
        is_marker = len(naming) >= place and (not is_formal or citations.shapes[at] == "r" or marker == "×")
        if len(naming) == 1 and token == "(" and _is_subgenus(following):
            subgenera.append(following[0])
            at += 3
            continue
        if is_formal and naming and not (is_marker or token == "×" or _continues_formal(citations, tokens, at, kept)):
            end = max(citations.end_in_formal_name(at), at + 1)
        elif naming and not (is_formal or is_marker):
            after_latin = len(naming) > 1 and "sp." not in naming and _may_be_latin(*naming[:2])
            end = citations.end(at, after_genus=len(naming) == 1, after_latin=after_latin)
        if end > at:
            authors += [] if tokens[at:end] == ["auct."] else [text_of(tokens[at:end])]
            kept += ["auct."] if "m" in citations.shapes[at:end] and not is_formal else []
            at = end
            continue
        token = marker if is_marker else _respelt(token, following, naming, is_first=not kept)
        if token in SEPARATORS or token == "(" or (token == "×" and len(naming) > 1 and _starts_a_name(following)):
            naming = []
        elif token not in _NOT_NAMING or token == "sp.":
            naming.append(token)
        kept.append(token)
        at += 1
    return kept


def _respelt(token: str, following: list[str], naming: list[str], *, is_first: bool) -> str:
    """Turns a final "cross" and a leading "x" into hybrid markers, and drops a stray full stop."""
    if token.lower() == "cross":
        return "hybrid" if naming and not following and naming[-1].lower() not in ENGLISH_WORDS else token
    if token.lower() == "x" and is_first and len(following) > 1:
        return "×"
    return token.removesuffix(".") if len(token.casefold()) > 3 and (len(naming) < 2 or token.islower()) else token


def _is_subgenus(following: list[str]) -> bool:
    if len(following) < 3 or following[1] != ")":
        return False
    return following[0].isalpha() and following[0].lower() not in ENGLISH_WORDS and following[2][0].isalpha()


def _continues_formal(citations: Citations, tokens: list[str], at: int, kept: list[str]) -> bool:
    """True if a token is an epithet and no author. "Do" may be either, but as a particle it precedes a surname."""
    if citations.shapes[at] in "ps&m":
        return len(kept) == 1 and tokens[at].isalpha() and not "".join(tokens[at + 1 : at + 2])[:1].isupper()
    return tokens[at].islower() and tokens[at].replace("-", "").isalpha()


def _may_be_latin(genus: str, epithet: str) -> bool:
    is_english = genus.lower() in ENGLISH_WORDS or epithet.lower() in ENGLISH_WORDS
    return not is_english and _as_epithet(epithet).islower()


def _as_epithet(word: str) -> str:
    """Puts a word in lower case, unless it may be the name of a cultivar."""
    return word.lower() if word.isupper() or looks_latin("".join(words_in(word))) else word


def _starts_a_name(tokens: list[str]) -> bool:
    return len(tokens) > 1 and tokens[0][0].isupper() and tokens[1].islower()


def _without_shop_words(tokens: list[str]) -> list[str]:
    """Drops the shop words, marks and ranks that are left at the end of each name."""
    kept: list[str] = []
    for token in [*tokens, ""]:
        if token in SEPARATORS or token in ("(", ")", ""):
            loose = _LOOSE_ENDS if token else {*_LOOSE_ENDS, "("}
            while kept and (kept[-1] in loose or _ends_in_a_shop_word(kept)):
                kept.pop()
        if token == ")" and kept[-1:] == ["("]:
            kept.pop()
        elif token and (token not in SEPARATORS or kept[-1:] not in ([], ["("])):
            kept.append(token)
    return kept


def _ends_in_a_shop_word(tokens: list[str]) -> bool:
    """True if the last token is a shop word, unless it is the epithet, as in Parotocinclus jumbo."""
    first, last = tokens[0], tokens[-1]
    is_binomial = len(tokens) == 2 and first.istitle() and last.islower()
    return last.lower() in SHOP_WORDS and not (is_binomial and looks_latin(first.lower()) and looks_latin(last))


def _pieces(tokens: list[str]) -> list[list[str]]:
    """Splits tokens into names at separators and brackets. The names outside brackets come first."""
    outside, inside, depth = [list[str]()], list[list[str]](), 0
    for token in tokens:
        depth = max(depth + (token == "(") - (token == ")"), 0)
        if token == "(" or token in SEPARATORS:
            (inside if depth else outside).append([])
        elif token != ")":
            (inside if depth else outside)[-1].append(token)
    return [piece for piece in outside + inside if any(token not in _NOT_NAMING for token in piece)]


def _name(tokens: list[str]) -> Name:
    """Reads tokens as one name. Each step takes its words off `unread`, and corrects their form in `shown`."""
    shown = list(tokens)
    unread = [at for at, token in enumerate(tokens) if token not in _NOT_NAMING and not _is_code(token)]
    qualifier = next((token for token in tokens if token in QUALIFIERS), None)
    genus = _take_word(shown, unread, str.capitalize)
    before_epithet = tokens[: unread[0]] if unread else tokens
    is_unspecified = "sp." in before_epithet and not (unread and qualifier in before_epithet)
    may_have_epithet = genus and not is_unspecified and "cv." not in before_epithet
    epithet = _take_word(shown, unread, _as_epithet) if may_have_epithet else None
    hybrid, first_parent_end = _hybrid(tokens, len(before_epithet) if epithet else 0)
    if hybrid == "formula" and genus:
        _drop_repeated_genus(tokens, shown, unread, genus, first_parent_end + 1)
    infraspecific = _take_infraspecific(tokens, unread, first_parent_end) if epithet else ()
    shown = list(filter(None, shown))
    words = _words(shown)
    codes = frozenset(filter(CODE.fullmatch, words))
    strain = tuple(word for at in unread for word in words_in(tokens[at]) if word not in codes)
    genus_word, epithet_word = genus and "".join(words_in(genus)), epithet and "".join(words_in(epithet))
    second_word = epithet_word or ("sp" if genus and (strain or is_unspecified) and not codes else None)
    key = [genus_word, second_word, *infraspecific, "x" if hybrid == "formula" else None, *strain, *sorted(codes)]
    key += ["hybrid" if hybrid == "unspecified" else None, qualifier and qualifier.rstrip(".")]
    rank = next((token for token in tokens if token in _RANK_MARKERS), None) if infraspecific else None
    canonical, spelling = text_of(shown), text_of(tokens)
    return Name(
        *(canonical, spelling, " ".join(filter(None, key)), words, genus_word, epithet_word, genus, epithet, None),
        *(infraspecific, rank, strain, codes, qualifier, hybrid, is_unspecified),
    )


def _take_word(shown: list[str], unread: list[int], form: Callable[[str], str]) -> str | None:
    """Takes the next unread token if it is a word, and returns it in the given form."""
    if not (unread and _is_a_word(shown[unread[0]])):
        return None
    at = unread.pop(0)
    shown[at] = form(shown[at])
    return shown[at]


def _hybrid(tokens: list[str], epithet_at: int) -> tuple[Hybrid | None, int]:
    """Returns the kind of hybrid, and where the first parent of a formula ends, or else where the name does."""
    if "hybrid" in tokens and len(tokens) > 1:
        return "unspecified", len(tokens)
    if "×" not in tokens:
        return None, len(tokens)
    sign = len(tokens) - tokens[::-1].index("×") - 1
    return ("named", len(tokens)) if sign < epithet_at else ("formula", sign)


def _drop_repeated_genus(tokens: list[str], shown: list[str], unread: list[int], genus: str, at: int) -> None:
    """Drops the genus of a hybrid's second parent, if it repeats or abbreviates the first parent's."""
    is_repeated = {at, at + 1} <= {*unread} and tokens[at].capitalize() in (genus, f"{genus[0]}.", f"{genus[:2]}.")
    if is_repeated and _is_below_the_species(tokens, at + 1):
        unread.remove(at)
        shown[at] = ""


def _take_infraspecific(tokens: list[str], unread: list[int], end: int) -> tuple[str, ...]:
    """Takes the Latin words below the species that stand before `end`, and returns them folded."""
    words = []
    while unread and unread[0] < end and _is_below_the_species(tokens, unread[0]):
        words.append("".join(words_in(tokens[unread.pop(0)])))
    return tuple(words)


def _is_code(token: str) -> bool:
    return len(words := words_in(token)) == 1 and CODE.fullmatch(words[0]) is not None


def _is_a_word(token: str) -> bool:
    return not is_quoted(token) and not any(map(str.isdigit, token))


def _is_below_the_species(tokens: list[str], at: int) -> bool:
    token, before = tokens[at], tokens[at - 1]
    if before in RANKS.values():
        return _is_a_word(token)
    return _is_a_word(token) and token.islower() and token not in ENGLISH_WORDS and before not in {*MARKS, "cv."}


def _words(tokens: list[str]) -> tuple[str, ...]:
    words: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        # "Ancistrus sp. L144" and "Ancistrus L144" are one name.
        if token not in _RANK_MARKERS and not (token == "sp." and _is_code(following)):
            words += words_in(token)
    return tuple(words)
