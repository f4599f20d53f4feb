"""Refusing a workbook that would take too much memory to read, since the reader lays out every cell and text."""

import re
import zipfile
from typing import NamedTuple

from species_mcp import limits
from species_mcp.files.sheets import Unreadable, over_limit

_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")
_XLSX_SHARED = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_XLSX_STRING = re.compile(rb"<(?:\w+:)?si[ >/]")
_ODS_PART = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?:\s[^<>]*)?)/?>")
_ODS_REPEATS = re.compile(rb"""-repeated\s*=\s*["']\+?(\d{1,30})""")
_ODS_SPACES = re.compile(rb"""text:c\s*=\s*["']\+?(\d{1,30})""")
# In the older Excel format: the start of a cell that uses a shared string, and a long run of text in one or two bytes.
_XLS_SHARED = b"\xfd\x00\x0a\x00"
_XLS_TEXT = re.compile(rb"[^\x00]{1000,}|(?:[^\x00]\x00){1000,}")
# A sheet that spans more cells than this must have this share of them filled.
_SMALL_SHEET, _LEAST_FILLED = 2_000_000, 0.05


class Extent(NamedTuple):
    span: int
    filled: int
    characters: int


def check_zipped(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
        raise over_limit("unpacks to", limits.UNPACKED_BYTES, "bytes")
    shared = (archive.read(name) for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
    lengths = [len(each) for xml in shared for each in _XLSX_STRING.split(xml)[1:]]
    parts = ((name, archive.read(name)) for name in archive.namelist())
    _check([_ods_extent(xml) if name == "content.xml" else _xlsx_extent(xml, lengths) for name, xml in parts])


def check_xls(data: bytes) -> None:
    """Refuses an .xls file that may expand too far, estimated as if every text cell held the longest text."""
    longest = max(map(len, _XLS_TEXT.findall(data)), default=0)
    _check([Extent(0, 0, data.count(_XLS_SHARED) * longest // 4)])


def _check(sheets: list[Extent]) -> None:
    span, filled, characters = (sum(column) for column in zip(*sheets, Extent(0, 0, 0), strict=True))
    if span > limits.SHEET_CELLS or (span > _SMALL_SHEET and filled < _LEAST_FILLED * span):
        most = limits.SHEET_CELLS if span > limits.SHEET_CELLS else _SMALL_SHEET
        issue = f"has sheets that span more than {most:,} cells"
        raise Unreadable(issue, "smaller ones; look for a stray value far below or beside the table")
    if characters > limits.TABLE_CHARACTERS:
        raise over_limit("expands to", limits.TABLE_CHARACTERS, "characters")


def _xlsx_extent(xml: bytes, lengths: list[int]) -> Extent:
    height, filled, letters = 0, 0, set()
    for cell in _XLSX_CELL.finditer(xml):
        letters.add(cell[1])
        height, filled = max(height, int(cell[2])), filled + 1
    numbers = (sum((byte & 31) * 26**place for place, byte in enumerate(column[:8][::-1])) for column in letters)
    used = (int(found[1]) for found in _XLSX_SHARED.finditer(xml))
    return Extent(height * int(max(numbers, default=0)), filled, sum(lengths[at] for at in used if at < len(lengths)))


def _ods_extent(xml: bytes) -> Extent:
    row = column = height = width = span = filled = characters = 0
    row_repeats, copies, end = 1, 0, 0
    for part in _ODS_PART.finditer(xml + b"<table:table>"):
        # All that stands between two of these parts is the text of the cell before it.
        text = xml[end : part.start()] if copies else b""
        characters += copies * (len(text) + sum(map(int, _ODS_SPACES.findall(text))))
        repeats, copies, end = int(found[1]) if (found := _ODS_REPEATS.search(part[2])) else 1, 0, part.start()
        if part[1] == b"table":
            span, row, height, width = span + height * width, 0, 0, 0
        elif part[1] == b"table-row":
            row, column, row_repeats = row + repeats, 0, repeats
        else:
            column += repeats
            if b"office:" in part[2]:
                height, width, copies = max(height, row), max(width, column), repeats * row_repeats
                filled += copies
    return Extent(span, filled, characters)
