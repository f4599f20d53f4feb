"""Several values in one cell, separated by bars. `\\|` is a literal bar and `\\\\` a backslash."""

import re
from collections.abc import Iterable

_ITEM = re.compile(r"(?:\\[\\|]|[^|])+")
_ESCAPED = re.compile(r"\\([\\|])")


def join_list(items: Iterable[str]) -> str:
    return "|".join(item.replace("\\", "\\\\").replace("|", "\\|") for item in items)


def split_list(cell: str) -> list[str]:
    if "\\" not in cell:
        return cell.split("|")
    return [_ESCAPED.sub(r"\1", item) for item in _ITEM.findall(cell)]
