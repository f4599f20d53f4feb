"""Reading a cell as people fill it. Each reader raises ValueError with a predicate, such as "is not a number"."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any

from species_mcp import limits
from species_mcp.files.lists import split_list
from species_mcp.files.sheets import cell_text
from species_mcp.nomenclature.garbling import repair
from species_mcp.nomenclature.red_list import category_named
from species_mcp.nomenclature.text import fold, is_storable, tidy
from species_mcp.nomenclature.urls import web_address
from species_mcp.services.classes import Classes, class_key
from species_mcp.store.tables import IUCN_CATEGORIES, IUCN_TRENDS, SPECIES_TYPES

# Ways of leaving a cell empty.
BLANKS = frozenset(
    {"", "-", "--", "–", "—", "n/a", "N/A", "n.a.", "NA", "#N/A", "null", "NULL", "None", "none", "NaN", "nan"}
)

_DITTO = frozenset({'"', '""', "''", "”", "“", "〃", "ditto", "Ditto", "DITTO", "do.", "same", "Same"})
_YES = ("true", "yes", "y", "t", "x", "1", "1.0", "✓", "✔", "✔️", "✅", "☑", "√", "cares", "checked", "wahr", "vrai")
_NO = ("false", "no", "n", "f", "0", "0.0", "✗", "✘", "❌", "☐", "unchecked", "falsch", "faux")
_FLAGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_POINTS = re.compile(r"'?\+?([0-9]{1,9})(?:[.,]0{1,2}|[.,]0{4,})? ?(?:points?|pts?\.?|p)?")
_TYPES = {
    word + ending: species_type
    for species_type in SPECIES_TYPES
    for word in (species_type.lower(), *["invertebrate"] * (species_type == "Invert"))
    for ending in ("", "s", "es")
}
_NEXT_URL = re.compile(r"[\s,;]{1,9}(?=https?://)")
_EXPONENT = re.compile(r"[0-9](?:\.[0-9]{1,20})?e\+?0?[0-9]")
_TAG = re.compile(r"</?(?:i|em|b|strong|u|span)>", re.IGNORECASE)


def text(cell: Any, longest: int = limits.NAME_CHARACTERS) -> str:
    if not isinstance(cell, str):
        raise ValueError("is not text")
    tidied = tidy(cell)
    if len(tidied) > longest:
        raise ValueError(f"is longer than {longest:,} characters")
    if tidied in _DITTO:
        raise ValueError("is a ditto mark; write the value out")
    if not (tidied.isprintable() or is_storable(tidied)):
        raise ValueError("holds a control character")
    return tidied


def latin_name(cell: Any) -> str:
    """A line break may wrap the name after its genus. Anywhere else it may start a note, or a second name."""
    if isinstance(cell, str) and "\n" in cell and " " in cell.partition("\n")[0].strip():
        raise ValueError("has more than one line")
    name = text(cell)
    return repair(_TAG.sub("", name)) if "<" in name else name


def flag(cell: str) -> bool:
    if (found := _FLAGS.get(cell.lower())) is None:
        raise ValueError("is neither yes nor no")
    return found


def points(cell: str, lowest: int = 1) -> int:
    found = _POINTS.fullmatch(str(float(cell)) if _EXPONENT.fullmatch(cell.lower()) else cell.lower())
    if found is None or not lowest <= int(found[1]) <= limits.MOST_POINTS:
        raise ValueError(f"is not a whole number from {lowest} to {limits.MOST_POINTS:,}")
    return int(found[1])


def type_named(cell: str) -> str | None:
    return _TYPES.get(fold(cell))


def species_type(cell: str) -> str:
    if (found := type_named(cell)) is None:
        raise ValueError(f"is not one of {', '.join(SPECIES_TYPES)} (`columns` can give the column another meaning)")
    return found


def class_named(classes: Classes, species_type: str | None, cell: str) -> str | None:
    """Also reads "Livebearer" and "New World Cichlids"."""
    if spelled := classes.spelling(species_type, cell):
        return spelled
    alike = [name for name in classes.of(species_type) if _class_words(name) == _class_words(cell)]
    return alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=1024)
def _class_words(name: str) -> frozenset[str]:
    return frozenset(
        re.sub("(?<=[hi])es$|s$|y$", "", word).removesuffix("i") for word in re.findall(r"\w+", fold(name))
    ) - {"and"}


def iucn_category(cell: str) -> str:
    if (found := category_named(cell)) is None:
        raise ValueError(f"is not one of {', '.join(IUCN_CATEGORIES)}")
    return found


def iucn_trend(cell: str) -> str:
    if cell.capitalize() not in IUCN_TRENDS:
        raise ValueError(f"is not one of {', '.join(IUCN_TRENDS)}")
    return cell.capitalize()


def iucn_id(cell: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,18})(?:[.,]0{1,2})?", cell)):
        raise ValueError("is not a whole number")
    return int(found[1])


def moment(cell: str) -> str:
    try:
        datetime.fromisoformat(cell)
    except ValueError:
        raise ValueError("is not an ISO date or time") from None
    return cell


def names(cell: Any, *, bars_only: bool) -> list[str]:
    if isinstance(cell, str):
        items = split_list(cell) if bars_only or "|" in cell else re.split(r"[;\r\n]", cell)
    else:
        items = _json_items(cell)
    return [name for name in map(text, items) if name]


def urls(cell: Any, *, bars_only: bool) -> list[str]:
    items = split_list(cell) if isinstance(cell, str) else _json_items(cell)
    parts = items if bars_only else [part for item in items for part in _NEXT_URL.split(str(item))]
    return [web_address(url) for url in (text(part, limits.URL_CHARACTERS) for part in parts) if url]


def _json_items(cell: Any) -> list[Any]:
    """A name may come as `get` gives it, in an object with its id."""
    items = cell if isinstance(cell, list) else [cell]
    keys = ("common_name", "scientific_name", "name", "url")
    items = [
        next((item[key] for key in keys if key in item), item) if isinstance(item, dict) else item for item in items
    ]
    return [item if isinstance(item, list | dict) else cell_text(item) for item in items]


def remembered(read: Callable[[str], Any]) -> Callable[[Any], Any]:
    """For a column of few distinct values."""
    known = lru_cache(maxsize=1024)(lambda cell: read(text(cell)))
    return lambda cell: known(cell) if isinstance(cell, str) else text(cell)


def covers(name: str, program_class: str) -> bool:
    """True for the class itself, and for "Cichlids" and each "Cichlids - …"."""
    return f"{class_key(program_class)} - ".startswith((f"{class_key(name)} - ", f"{class_key(name)}s - "))
