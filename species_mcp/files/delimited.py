"""Tables in plain text: separated by a mark, aligned with spaces, or in Markdown."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from species_mcp import limits
from species_mcp.files.sheets import HeaderScore, Line, cell_too_long

_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*$', re.IGNORECASE)
_BAR = re.compile(r"((?:\\.|[^|\\])*\\?)(?:\||$)")
_EMPHASIS = re.compile(r"(?<![\\\w])(\*{1,3}|_{1,3}|`)(?=\S)(.+?)(?<=[^\s\\])\1(?!\w)")
_LINK = re.compile(r"(?<!\\)\[([^\[\]]*)\]\([^()\s]*\)")
# Escaped bars and backslashes stay so, for whoever splits the cell into a list.
_ESCAPE = re.compile(r"(\\[\\|])|\\([^\w\s]|_)")
_ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_FORMULA = re.compile(r"'*[=+@\t\r-]")
_SAMPLE_LINES = 200

Splitter = Callable[[list[str]], Iterator[Line]]


def guard_formula(cell: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe as text. Reading takes it off again."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def read_text_table(text: str, score: HeaderScore) -> Iterator[Line]:
    lines = _LINE.findall(text)
    if lines and (declared := _DECLARED.match(lines[0])):
        return _separated(declared[1], ["\n", *lines[1:]])
    sample = list(islice((line[: limits.CELL_CHARACTERS] for line in lines if line.strip(",;\t\r\n ")), _SAMPLE_LINES))
    may_be_markdown = any(("|" in line and _is_rule(line)) or line.startswith("| ") for line in sample)
    if may_be_markdown and _fit(_markdown, sample, score) >= _fit(partial(_separated, ","), sample, score):
        return _markdown(lines)
    splitters: list[Splitter] = [*(partial(_separated, mark) for mark in "\t,;|"), _aligned]
    fits = [_fit(splitter, sample, score) for splitter in splitters]
    if max(fits)[1] == 0:
        return _one_column(lines)
    return splitters[fits.index(max(fits))](lines)


def _fit(splitter: Splitter, sample: list[str], score: HeaderScore) -> tuple[int, int]:
    """How good a header it finds, and how many rows it cuts to that width."""
    rows = [cells for _, cells in splitter(sample)]
    widths = Counter(map(len, rows))
    header = max(rows, key=score, default=[])
    if score(header):
        return score(header), widths[len(header)] * (len(header) > 1)
    return 0, max((count for width, count in widths.items() if width > 1 and count > len(rows) / 2), default=0)


def _separated(mark: str, lines: list[str]) -> Iterator[Line]:
    """Rows are numbered as a spreadsheet shows them, so a cell with line breaks counts once."""
    number = start = 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader, done = csv.reader(rest, delimiter=mark, skipinitialspace=True, strict=True), 0
        try:
            for cells in reader:
                number, done = number + 1, reader.line_num
                yield number, [_unguarded(cell) if cell[:1] == "'" else cell.strip() for cell in cells]
            return
        except csv.Error:
            # A stray quotation mark must not swallow the rows below it.
            number += 1
            yield number, _loosely(mark, lines[start + done], number)
            start += done + 1


def _loosely(mark: str, line: str, number: int) -> list[str]:
    if len(line) > csv.field_size_limit():
        raise cell_too_long(number)
    end = f"(?:{re.escape(mark)}|$)"
    cells = re.findall(f' *"((?:[^"]|"")*)" *{end}|([^{re.escape(mark)}]*){end}', line.rstrip("\r\n"))
    return [(inside.replace('""', '"') or bare).strip() for inside, bare in cells]


def _unguarded(cell: str) -> str:
    return (cell[1:] if _FORMULA.match(cell) else cell).strip()


def _one_column(lines: list[str]) -> Iterator[Line]:
    for number, cells in _separated("\x1f", lines):
        yield number, [cell[bullet.end() :] if (bullet := _BULLET.match(cell)) else cell for cell in cells]


def _aligned(lines: list[str]) -> Iterator[Line]:
    """A row with an empty cell has its others under the nearest columns of the last full row."""
    starts: list[int] = []
    for number, line in enumerate(lines, 1):
        found = [] if _is_rule(line) else list(_ALIGNED_CELL.finditer(line.expandtabs()))
        if len(starts) <= len(found) < 100:
            starts = [cell.start() for cell in found]
        cells = [""] * max(len(starts), len(found))
        for place, cell in enumerate(found):
            if len(found) < len(starts):
                place = min(range(len(starts)), key=lambda column: abs(starts[column] - cell.start()))
            cells[place] = f"{cells[place]} {cell[0]}".strip()
        yield number, cells


def _markdown(lines: list[str]) -> Iterator[Line]:
    for number, line in enumerate(map(str.strip, lines), 1):
        if len(line) > 4 * limits.CELL_CHARACTERS:
            raise cell_too_long(number)
        if not _is_rule(line) and not line.startswith("```"):
            cells = _BAR.findall(line.removeprefix("|"))[:-1] if "|" in line else [line.lstrip("# ")]
            yield number, [_unmarked(cell.strip()) for cell in cells]


def _unmarked(cell: str) -> str:
    plain = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", cell)) if len(cell) < 2_000 and "://" not in cell[:8] else cell
    return _ESCAPE.sub(lambda escape: escape[1] or escape[2], re.sub(r"(?<!\\)<br ?/?>", "\n", plain))


def _is_rule(line: str) -> bool:
    return not line.strip("|:+=- \t\r\n") and ("--" in line or "==" in line or ("-" in line and "|" in line))
