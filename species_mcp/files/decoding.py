"""From bytes to text, in the encodings that spreadsheets save."""

import codecs
import re

from species_mcp.files.sheets import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
# In Western text, what is not ASCII is mostly a small accented letter or an apostrophe after a small letter.
_NATURAL = re.compile("(?<=[A-Za-z])[à-öø-ÿ’]|(?<![A-Za-z])[“‘À-Ö](?=[A-Za-z])|(?<=[A-Za-z])”|\xa0| [–—×] ")


def encoding_by_its_start(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    for place, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if start[place:200:2].count(0) > len(start[:200]) // 4 > start[1 - place : 200 : 2].count(0):
            return encoding
    return "utf-8-sig"


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str | None]:
    """The text, and the encoding if it had to be guessed."""
    chosen = encoding or encoding_by_its_start(data)
    try:
        return data.decode(chosen), None
    except LookupError:
        raise Unreadable(f"cannot be read as {chosen!r}", "an `encoding` such as utf-8 or cp1250") from None
    except UnicodeError:
        if encoding or chosen != "utf-8-sig":
            raise Unreadable(f"is not valid {chosen}", "whole text, or another `encoding`") from None
    # Files that were pasted together mix UTF-8 with a one-byte encoding, so only the stray bytes are guessed at.
    text = data.decode(chosen, "surrogateescape")
    readings = {legacy: _with_strays_as(text, legacy) for legacy in ("cp1252", "mac_roman")}
    guess = max(readings, key=lambda legacy: len(_NATURAL.findall(readings[legacy])))
    return readings[guess], guess


def _with_strays_as(text: str, encoding: str) -> str:
    return _STRAY_BYTE.sub(lambda stray: bytes([ord(stray[0]) - 0xDC00]).decode(encoding, "replace"), text)
