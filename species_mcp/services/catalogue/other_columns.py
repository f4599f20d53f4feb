"""The cells of a breeding record that are no field of ours, such as a fry count, a witness or an article."""

import json
from collections.abc import Mapping
from contextlib import suppress

from species_mcp.nomenclature.text import name_key
from species_mcp.readers import read_flag


def decode(stored: str | None) -> dict[str, str]:
    """Returns a record's cells by their headers."""
    return json.loads(stored) if stored else {}


def encode(cells: Mapping[str, str]) -> str | None:
    return json.dumps(cells, ensure_ascii=False, separators=(",", ":"), sort_keys=True) if cells else None


def overlaid(stored: str | None, newer: str | None) -> str | None:
    """Lays newer cells over stored ones. A header keeps its stored spelling, whatever its case in the newer ones."""
    cells = decode(stored)
    spelt = {name_key(header): header for header in cells}
    return encode(cells | {spelt.get(name_key(header), header): text for header, text in decode(newer).items()})


def yes_or_no(text: str) -> bool | None:
    with suppress(ValueError):
        return read_flag(text)
    return None


def shown_differences(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    """Describes the cells that differ, before and after. Only a yes or a no is shown, since text may name a member."""
    before, after = decode(old), decode(new)

    def shown(cells: dict[str, str], others: dict[str, str], is_newer: bool) -> str | None:
        return (
            ", ".join(
                f"{header} ({'another' if is_newer and header in others else 'some'} text)"
                if (flag := yes_or_no(text)) is None
                else f"{header} ({'yes' if flag else 'no'})"
                for header, text in cells.items()
                if text != others.get(header)
            )
            or None
        )

    return shown(before, after, is_newer=False), shown(after, before, is_newer=True)
