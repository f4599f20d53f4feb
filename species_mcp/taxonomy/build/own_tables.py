"""The tables that the project keeps by hand: the hobby layer, the classes, the short forms and the credits."""

import csv
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from species_mcp.errors import Invalid
from species_mcp.nomenclature.text import tidy
from species_mcp.taxonomy.taxa import FOLDER


class HobbyRow(NamedTuple):
    scientific_name: str
    common_names: list[str]
    strains: list[str]
    codes: list[str]
    former_names: list[str]


def hobby_files() -> list[Path]:
    return sorted(FOLDER.glob("hobby/*.csv"))


def read_hobby(path: Path) -> list[HobbyRow]:
    return [HobbyRow(name, *map(items_in, cells)) for name, *cells in read_table(path, HobbyRow._fields)]


def read_table(path: Path, header: Sequence[str] = ()) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        first, *rows = [*csv.reader(file)] or [[]]
    if header and tuple(first) != header:
        raise Invalid.field(path.name, "has other columns", ",".join(header))
    for number, row in enumerate(rows, 2):
        if row and (len(row) != len(first) or not row[0].strip()[:1].isalpha()):
            raise Invalid.field(
                path.name, f"row {number} is not a name and {len(first) - 1} more cells", ",".join(first)
            )
    return [list(map(tidy, row)) for row in rows if row]


def items_in(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split("|"))))


def digest() -> str:
    """A build records this, so that a test can tell when a table was edited and the build was not made again."""
    texts = (path.read_text(encoding="utf-8-sig") for path in (*sorted(FOLDER.glob("*.csv")), *hobby_files()))
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]
