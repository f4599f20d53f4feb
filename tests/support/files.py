"""Small files in each format."""

import csv
import io
import zipfile
from xml.sax.saxutils import escape

from openpyxl import Workbook


def delimited(rows, mark=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=mark, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def workbook(change=lambda book: None, **sheets):
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(saved)
    return saved.getvalue()


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def open_document(rows, after=""):
    def cell(value):
        return f'<table:table-cell office:value-type="string"><text:p>{escape(str(value))}</text:p></table:table-cell>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    table = f'<table:table table:name="List">{body}{after}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest></manifest:manifest>",
            "content.xml": f"<office:document-content><office:body>{table}</office:body></office:document-content>",
        }
    )


def old_workbook(rows):
    import xlwt

    book, saved = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("List")
    for number, row in enumerate(rows):
        for place, value in enumerate(row):
            sheet.write(number, place, value)
    book.save(saved)
    return saved.getvalue()
