"""Text that was damaged on its way here."""

import html
import re
from contextlib import suppress

from species_mcp.nomenclature.text import tidy

# UTF-8 read as a one-byte encoding always shows as one of these letters before another non-ASCII character.
_MISDECODED = re.compile("[\xc2-\xf4][^\x00-\x7f]|[\x80-\x9f]")
_LATIN_MISDECODED = re.compile("[ÂÃâ][^\x00-\x7f]")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,5}|#x[0-9a-fA-F]{2,4});")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f]")


def repair(text: str) -> str:
    """The text as it was meant: decoded properly, without entities or control characters, and tidy."""
    if text.isascii() and text.isprintable() and "&" not in text:
        return tidy(text)
    return tidy(_CONTROL.sub("", _ENTITY.sub(lambda entity: html.unescape(entity.group()), _decoded(text))))


def _decoded(text: str) -> str:
    """The plain case is undone directly, since loading ftfy takes as much memory as a club's whole index."""
    for encoding in ("cp1252", "latin-1") if _LATIN_MISDECODED.search(text) else ():
        with suppress(UnicodeError):
            return _decoded(text.encode(encoding).decode())
    if not _MISDECODED.search(text):
        return text
    from ftfy import fix_encoding

    return fix_encoding(text)
