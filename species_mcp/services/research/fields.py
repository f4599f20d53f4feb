"""The fields of a profile. They come from a CSV file, which an operator can replace."""

import csv
import math
import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from species_mcp.errors import Invalid, quoted
from species_mcp.store.tables import SPECIES_TYPES

KINDS = ("text", "list", "number", "range", "status")
_SETTING = "SPECIES_MCP_RESEARCH_FIELDS"
_COLUMNS = "claim_type, group, kind, unit, lowest, highest, species_types, description"


class ProfileField(NamedTuple):
    claim_type: str
    group: str
    kind: str
    unit: str | None
    description: str
    lowest: float = -math.inf
    highest: float = math.inf

    def shown(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in ("claim_type", "group", "kind", "unit", "description")}


ProfileFields = dict[str, ProfileField]


@cache
def field_definitions(path: Path | None) -> dict[str | None, ProfileFields]:
    """Reads the profile fields of each species type. Those under None belong to any type."""
    source = path.expanduser() if path else files("species_mcp").joinpath("data/research_fields.csv")
    by_type: dict[str | None, ProfileFields] = {species_type: {} for species_type in (None, *SPECIES_TYPES)}
    try:
        rows = list(csv.DictReader(source.read_text(encoding="utf-8-sig").splitlines(), restval=""))
    except (OSError, UnicodeError, csv.Error):
        raise Invalid.field(_SETTING, f"{path} cannot be read", "a UTF-8 CSV file") from None
    for number, row in enumerate(rows, 2):
        try:
            field = _field({name: text.strip() for name, text in row.items() if name})
            types = row["species_types"].split("|") if row.get("species_types") else SPECIES_TYPES
            for species_type in filter(None, map(str.strip, types)):
                if species_type not in SPECIES_TYPES or field.claim_type in by_type[species_type]:
                    raise ValueError(f"its type {quoted(species_type)} is unknown, or has this field already")
                by_type[species_type][field.claim_type] = field
        except ValueError as error:
            raise Invalid.field(_SETTING, f"row {number}: {error}", f"the columns {_COLUMNS}") from None
        by_type[None].setdefault(field.claim_type, field)
    if not rows:
        raise Invalid.field(_SETTING, f"{path} has no fields", f"the columns {_COLUMNS}")
    return by_type


def fields_of_type(path: Path | None, species_type: str | None) -> ProfileFields:
    definitions = field_definitions(path)
    return definitions.get(species_type, definitions[None])


def _field(row: dict[str, str]) -> ProfileField:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", row.get("claim_type", "")):
        raise ValueError("its claim_type is not a name in lower case, such as native_range")
    if row.get("kind") not in KINDS:
        raise ValueError(f"its kind is not one of {', '.join(KINDS)}")
    bounds = float(row.get("lowest") or "-inf"), float(row.get("highest") or "inf")
    unit, description = row.get("unit") or None, row.get("description", "")
    return ProfileField(row["claim_type"], row.get("group", ""), row["kind"], unit, description, *bounds)
