"""Excel and OpenDocument workbooks as sheets."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from species_mcp import limits
from species_mcp.files.sheets import Line, Sheet, Unreadable, cell_text, filled_lines, over_limit

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
_DAMAGED = "is not a workbook, or is damaged or has a password", "an xlsx, xls or ods file that opens without one"
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^>]*(?<!/)>""")
_XLSX_ERROR = re.compile(rb"""<(?:\w+:)?c (?=[^>]*\bt=["']e["'])[^>]*?\br=["'](\w+)""")
_XLSX_UNCALCULATED = re.compile(rb"""\br=["'](\w+)["'](?![^>]*t=["']str)[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>""")
_ODS_PART = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?: [^>]*)?)/?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')


def read_workbook(data: bytes, remarks: list[str]) -> list[Sheet]:
    try:
        if data.startswith(b"PK"):
            _inspect(zipfile.ZipFile(io.BytesIO(data)), remarks)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            Sheet(
                sheet.name,
                filled_lines(_lines(workbook.get_sheet_by_name(sheet.name))),
                sheet.visible != SheetVisibleEnum.Visible,
            )
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, OSError, ValueError, *ZIP_ERRORS):
        raise Unreadable(*_DAMAGED) from None
    except BaseException as error:
        # The reader is written in Rust, and its panics are no Exception.
        if type(error).__name__ == "PanicException":
            raise Unreadable(*_DAMAGED) from None
        raise


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # A cell that is merged down a column gives its value to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left] if any(row) else ""
    for number, row in enumerate(rows, 1):
        yield number, list(map(cell_text, row))


def _inspect(archive: zipfile.ZipFile, remarks: list[str]) -> None:
    """The reader lays out every cell up to the furthest filled one, so one far cell could take all memory."""
    if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
        raise over_limit("unpacks to", limits.UNPACKED_BYTES, "bytes")
    for name in archive.namelist():
        xml = archive.read(name)
        if (_ods_extent(xml) if name == "content.xml" else _xlsx_extent(xml)) > limits.SHEET_CELLS:
            issue = f"has a sheet that spans more than {limits.SHEET_CELLS:,} cells"
            raise Unreadable(issue, "a smaller one; look for a stray value far below or beside the table")
        valueless = _XLSX_ERROR.findall(xml) if b't="e"' in xml else []
        valueless += _XLSX_UNCALCULATED.findall(xml) if b"<f>" in xml else []
        if valueless:
            cells = b", ".join(valueless[:5]).decode() + (", and more" if len(valueless) > 5 else "")
            remarks.append(f"Formulas with an error or no saved result were read as empty: {cells}.")


def _xlsx_extent(xml: bytes) -> int:
    height, letters = 0, set()
    for cell in _XLSX_CELL.finditer(xml):
        letters.add(cell[1])
        height = max(height, int(cell[2]))
    numbers = (sum((byte & 31) * 26**place for place, byte in enumerate(column[:8][::-1])) for column in letters)
    return height * int(max(numbers, default=0))


def _ods_extent(xml: bytes) -> int:
    row = column = height = width = 0
    for part in _ODS_PART.finditer(xml):
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(part[2])) else 1
        if part[1] == b"table":
            row = 0
        elif part[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"office:" in part[2]:
                height, width = max(height, row), max(width, column)
    return height * width
