"""The forms in which text is stored and compared, from the strictest to the loosest."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff\ufffe\uffff]")
_NOT_A_LETTER = re.compile(r"[\W_]+")
# Accents, and the optional vowel points of Hebrew and Arabic. In other scripts a sign may make another word.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")
# Letters and marks that Unicode does not decompose into a plain letter and an accent.
_PLAIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ł": "l", "ı": "i", "×": "x"}
    | dict.fromkeys("‘’‚`´", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
)
_HIRAGANA = {katakana: katakana - 0x60 for katakana in range(ord("ァ"), ord("ヶ") + 1)}


def tidy(text: str) -> str:
    """Returns text as it is stored: trimmed, in Unicode's NFC form, with single plain spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def is_storable(text: str) -> bool:
    return _UNSTORABLE.search(text) is None


def storable(text: str) -> str:
    """Removes the control characters that another program may have stored."""
    return text if text.isprintable() else _UNSTORABLE.sub("", tidy(text))


def name_key(name: str) -> str:
    """Returns a key that is equal for names that differ only in letter case or spacing."""
    return tidy(name).casefold()


def canonical_key(name: str) -> str:
    """Returns a key like `name_key` that also ignores spaces in the epithet, as in `sp. L144` and `sp.L144`."""
    genus, _, epithet = name_key(name).partition(" ")
    return f"{genus} {epithet.replace(' ', '')}"


def fold(text: str) -> str:
    """Returns text as it is searched: in lower case, without accents or typographic marks."""
    if text.isascii():
        return " ".join(text.lower().split())
    decomposed = unicodedata.normalize("NFKD", tidy(text).casefold().translate(_PLAIN))
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", decomposed).translate(_HIRAGANA))
    return " ".join(plain.lower().split())


def folded_words(text: str) -> list[str]:
    """Folds the text and splits it into runs of letters and digits, which keep their vowel signs."""
    folded = fold(text)
    if folded.isascii():
        return _NOT_A_LETTER.sub(" ", folded).split()
    return "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in folded).split()


def squash(text: str) -> str:
    """Folds the text and removes everything but its letters and digits."""
    letters = text.lower().replace(" ", "")
    return letters if letters.isascii() and letters.isalnum() else "".join(folded_words(text))


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """Returns the choice that is most like `word`, or None if none is close."""
    from rapidfuzz import fuzz, process

    folded = {choice: fold(choice) for choice in choices}
    best = process.extractOne(fold(word[:100]), folded, scorer=fuzz.WRatio, score_cutoff=70)
    return best[2] if best else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Returns a "did you mean" phrase to append to an error, or an empty text if no choice is close."""
    guess = nearest(word, choices)
    return f" (did you mean {guess!r}?)" if guess else ""
