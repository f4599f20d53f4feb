"""Reading one value as clients and people really send it: in an argument, a spreadsheet's cell or an insight.

Each reader raises ValueError with a predicate, such as "is empty", that can follow the value in a sentence.
"""

import json
import math
from typing import Any

from species_mcp.nomenclature.text import is_storable, tidy

_YES = ("true", "yes", "y", "t", "x", "1", "1.0", "✓", "✔", "✔️", "✅", "☑", "√", "cares", "checked", "wahr", "vrai")
_NO = ("false", "no", "n", "f", "0", "0.0", "✗", "✘", "❌", "☐", "unchecked", "falsch", "faux")
_FLAGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)


def read_text(value: Any, longest: int, *, may_be_empty: bool = False, verbatim: bool = False) -> str:
    """Checks and tidies a text. With `verbatim` it is only checked."""
    if not isinstance(value, str):
        raise ValueError("is not text")
    text = value if verbatim or len(value) > 10 * longest else tidy(value)
    if len(text) > longest:
        raise ValueError(f"is longer than {longest:,} characters")
    if not (text.isprintable() or is_storable(text)):
        raise ValueError("holds a control character")
    if not (text or may_be_empty):
        raise ValueError("is empty")
    return text


def read_number(value: Any, lowest: float, highest: float) -> float:
    """Reads a number within a range. A whole number stays an int."""
    number = from_json_text(value.strip().lstrip("+")) if isinstance(value, str) and len(value) < 40 else value
    if type(number) not in (int, float) or (type(number) is float and not math.isfinite(number)):
        raise ValueError("is not a number")
    if not lowest <= number <= highest or abs(number) > 10**300:
        raise ValueError("is out of range")
    return number  # type: ignore[no-any-return]


def read_integer(value: Any, lowest: int, highest: int) -> int:
    if isinstance(value, str):
        digits, _, decimals = value.strip().partition(".")
        unsigned = digits[1:] if digits.startswith(("+", "-")) else digits
        if unsigned.isascii() and unsigned.isdigit() and len(digits) < 40 and not decimals.strip("0"):
            value = int(digits)
    if not (type(value) is int or (type(value) is float and value.is_integer())):
        raise ValueError("is not a whole number")
    return int(read_number(value, lowest, highest))


def read_flag(value: Any) -> bool:
    if isinstance(value, str | float) or value in (0, 1):
        found = _FLAGS.get(str(value).strip().lower())
        if found is not None:
            return found
    raise ValueError("is neither true nor false")


def from_json_text(value: Any) -> Any:
    """Parses a value that a client sent as JSON text. Anything else comes back as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
