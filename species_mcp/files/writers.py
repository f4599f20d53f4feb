"""Writing rows as CSV, a workbook or JSON, and text as Markdown. Text stays text in each."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from species_mcp import limits
from species_mcp.errors import Invalid
from species_mcp.files.delimited import guard_formula
from species_mcp.files.lists import join_list

Rows = Sequence[Mapping[str, Any]]

_MARKDOWN_MARK = re.compile(r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)|^#")
# Excel reads _x0041_ as the letter A, unless its first underscore is written so too.
_EXCEL_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_WIDEST_COLUMN = 50


def csv_text(columns: Sequence[str], table: Rows) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    for fields in table:
        cells = (_cell(fields[column]) for column in columns)
        writer.writerow([guard_formula(cell) if isinstance(cell, str) else cell for cell in cells])
    return text.getvalue()


def json_text(table: Rows) -> str:
    """Writes rows as a JSON array with one row a line, so that two exports can be compared."""
    return "[\n" + ",\n".join(json.dumps(fields, ensure_ascii=False, default=str) for fields in table) + "\n]\n"


def markdown_text(text: object) -> str:
    return _MARKDOWN_MARK.sub(r"\\\g<0>", " ".join(str(text).split()))


def write_workbook(file: BinaryIO, sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> None:
    """Writes an .xlsx file. `sheets` maps each title to that sheet's columns and rows."""
    from openpyxl import Workbook

    tables = [(title, columns, list(_workbook_rows(columns, rows))) for title, (columns, rows) in sheets.items()]
    workbook = Workbook(write_only=True)
    for title, columns, rows in tables:
        _fill_sheet(workbook.create_sheet(title), columns, rows)
    workbook.save(file)


def _fill_sheet(sheet: Any, columns: Sequence[str], rows: list[list[Any]]) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{len(rows) + 1}"
    for place, column in enumerate(columns):
        longest = max((len(str(row[place] or "")) for row in rows), default=0)
        width = min(max(longest, len(column) + 3), _WIDEST_COLUMN)
        sheet.column_dimensions[get_column_letter(place + 1)].width = width + 1

    def text_cell(value: str, font: Font | None = None) -> Any:
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        if font:
            cell.font = font
        else:
            cell.quotePrefix = True
        return cell

    sheet.append([text_cell(column, Font(bold=True)) for column in columns])
    for row in rows:
        sheet.append([text_cell(cell) if isinstance(cell, str) and cell[:1] in "=+-@#'" else cell for cell in row])


def _workbook_rows(columns: Sequence[str], table: Rows) -> Iterator[list[Any]]:
    for fields in table:
        cells = [_cell(fields[column]) for column in columns]
        cells = [(_EXCEL_ESCAPE.sub("_x005F_", cell) or None) if isinstance(cell, str) else cell for cell in cells]
        if any(isinstance(cell, str) and len(cell) > limits.CELL_CHARACTERS for cell in cells):
            raise Invalid.field("format", f"{cells[0]} has more text than a workbook's cell can hold", "json")
        yield cells


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    return join_list(value) if isinstance(value, list) else value
