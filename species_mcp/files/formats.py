"""Telling a file's format from what is in it, since its name often lies."""

import io
import re
from pathlib import Path

from species_mcp import limits
from species_mcp.files.delimited import read_text_table
from species_mcp.files.html_tables import read_html
from species_mcp.files.json_tables import read_json
from species_mcp.files.paths import explaining_failure
from species_mcp.files.sheets import HeaderScore, Sheet, Unreadable, filled_lines, over_limit
from species_mcp.files.streams import as_text, explaining_damage, unpacked

FORMATS = ("csv", "tsv", "xlsx", "xls", "ods", "json", "jsonl", "markdown", "html")
_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?=\{\s*["\'}]|\[\s*[\[{"\]])')
_WEB_PAGE = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|html|head|body|meta|table|t[rhb]|div|h\d|p\b)", re.IGNORECASE
)
_NO_TABLE = re.compile(r"\s*(?:%PDF|\{\\rtf|<\?xml|<!doctype)", re.IGNORECASE)
_EXPECTED = f"one of {', '.join(FORMATS)}; save it as one of those"


def read_file(
    path: Path, declared: str | None, encoding: str | None, score: HeaderScore, remarks: list[str]
) -> list[Sheet]:
    with explaining_failure(path, "read"), explaining_damage(), path.open("rb") as file:
        if path.stat().st_size > limits.FILE_BYTES:
            raise over_limit("has", limits.FILE_BYTES, "bytes")
        if len(data := unpacked(file).read(limits.FILE_BYTES + 1)) > limits.FILE_BYTES:
            raise over_limit("unpacks to", limits.FILE_BYTES, "bytes")
        if data.startswith(WORKBOOK_MAGIC):
            from species_mcp.files.workbooks import read_workbook

            return read_workbook(data, remarks)
        text = as_text(io.BufferedReader(io.BytesIO(data), len(data) + 1), encoding, remarks).read()
    is_named_json = not {".json", ".jsonl", ".ndjson"}.isdisjoint(path.suffixes)
    return read_text(text, declared or ("json" if is_named_json else None), score)


def read_text(text: str, declared: str | None, score: HeaderScore) -> list[Sheet]:
    text = text.replace("\ufeff", "").rstrip("\x1a\0")
    if "\0" not in text and (declared == "html" or _WEB_PAGE.match(text)):
        return read_html(text)
    if max(text.count("\n"), text.count("\r")) > limits.TEXT_LINES:
        raise over_limit("has", limits.TEXT_LINES, "lines")
    if max(map(text.count, ",;\t|")) > limits.SHEET_CELLS:
        raise over_limit("has", limits.SHEET_CELLS, "cells")
    if "\0" in text or _NO_TABLE.match(text):
        raise Unreadable("is not in a format that can be imported", _EXPECTED)
    start = _JSON_START.match(text)
    if declared in ("json", "jsonl") or (start and declared is None):
        return read_json(text[start.end() :].rstrip().removesuffix("```") if start and "`" in start[0] else text)
    return [Sheet("", filled_lines(read_text_table((line[0] for line in _LINE.finditer(text)), score)))]
