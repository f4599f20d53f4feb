"""Repairing text that a wrong encoding or keyboard layout has damaged."""

import re
from functools import lru_cache

from species_mcp.nomenclature.text import tidy

# Cyrillic and Greek letters that look like Latin ones, and that another keyboard layout leaves in a Latin word.
_LOOKALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0458\u0455\u03bf"
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0425\u0406\u0391\u0392\u0395\u039f",
    "aeopcyxijsoABEKMHOPCTXIABEO",
)
_WORD = re.compile(r"[^\W\d_]+")


def in_latin_letters(text: str) -> str:
    """Replaces Cyrillic and Greek lookalikes with Latin letters, in each word that is mostly Latin already."""

    def mended(word: re.Match[str]) -> str:
        latin = word[0].translate(_LOOKALIKES)
        return latin if latin.isascii() and 2 * sum(map(str.isascii, word[0])) >= len(latin) else word[0]

    return text if text.isascii() else _WORD.sub(mended, text)


def repair(text: str) -> str:
    """Undoes wrong decoding and HTML entities, drops control characters, and tidies the spaces."""
    return tidy(text if text.isascii() and text.isprintable() and "&" not in text else _mended(text))


@lru_cache(maxsize=1024)
def _mended(text: str) -> str:
    from ftfy import fix_text

    # Curly quotes, ligatures and wide letters are not damage.
    decoded = fix_text(
        text, unescape_html=True, uncurl_quotes=False, fix_latin_ligatures=False, fix_character_width=False
    )
    return in_latin_letters(decoded)
