"""Stored values, exactly as the driver gives them."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Self

# A row by column name, and a row by position.
Row = dict[str, Any]
Values = tuple[Any, ...]


class Undecodable(str):
    """Stored text that is not valid UTF-8. It reads with U+FFFD for each bad byte, and is written back as it was."""

    raw: bytes

    def __new__(cls, raw: bytes) -> Self:
        text = super().__new__(cls, raw.decode(errors="replace"))
        text.raw = raw
        return text


def stored_text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return Undecodable(raw)


def as_text(value: object) -> str:
    """Converts any stored value to a plain string. NULL is empty."""
    return value.decode(errors="replace") if isinstance(value, bytes) else "" if value is None else str(value)


def has_undecodable(rows: Iterable[Values]) -> bool:
    return Undecodable in set(map(type, chain.from_iterable(rows)))


def is_set(flag: object) -> bool:
    """Reads a stored flag. SQLite keeps whatever it is given, so a flag may be text."""
    return flag.lower() not in ("", "0", "false") if isinstance(flag, str) else bool(flag)
