"""Telling a file's format from what is in it, since its name often lies."""

import gzip
import io
import re
import zlib
from pathlib import Path

from species_mcp import limits
from species_mcp.files.decoding import decode
from species_mcp.files.delimited import read_text_table
from species_mcp.files.json_tables import read_json
from species_mcp.files.paths import explaining_failure
from species_mcp.files.sheets import HeaderScore, Sheet, Unreadable, filled_lines, over_limit

FORMATS = ("csv", "tsv", "xlsx", "xls", "ods", "json", "jsonl", "markdown")
GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?=\{\s*["\'}]|\[\s*[\[{"\]])')
_NO_TABLE = re.compile(r"\s*(?:%PDF|\{\\rtf|<\?xml|<!doctype|<html|<table)", re.IGNORECASE)
_EXPECTED = f"one of {', '.join(FORMATS)}; save it as one of those"


def read_file(
    path: Path, declared: str | None, encoding: str | None, score: HeaderScore, remarks: list[str]
) -> list[Sheet]:
    with explaining_failure(path, "read"):
        if path.stat().st_size > limits.FILE_BYTES:
            raise over_limit("has", limits.FILE_BYTES, "bytes")
        data = path.read_bytes()
    if data.startswith(GZIP_MAGIC):
        data = _unpacked(data)
    if data.startswith(_WORKBOOK_MAGIC):
        from species_mcp.files.workbooks import read_workbook

        return read_workbook(data, remarks)
    text, guessed = decode(data, encoding)
    if guessed:
        remarks.append(f"The file is not UTF-8, and was read as {guessed}. If accents are wrong, give `encoding`.")
    is_named_json = not {".json", ".jsonl", ".ndjson"}.isdisjoint(path.suffixes)
    return read_text(text, declared or ("json" if is_named_json else None), score)


def read_text(text: str, declared: str | None, score: HeaderScore) -> list[Sheet]:
    text = text.replace("\ufeff", "").rstrip("\x1a\0")
    if "\0" in text or _NO_TABLE.match(text):
        raise Unreadable("is not in a format that can be imported", _EXPECTED)
    start = _JSON_START.match(text)
    if declared in ("json", "jsonl") or (start and declared is None):
        return read_json(text[start.end() :].rstrip().removesuffix("```") if start and "`" in start[0] else text)
    return [Sheet("", filled_lines(read_text_table(text, score)))]


def _unpacked(data: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise Unreadable("is a damaged or incomplete gzip file", "a whole one") from None
    if len(unpacked) > limits.FILE_BYTES:
        raise over_limit("unpacks to", limits.FILE_BYTES, "bytes")
    return unpacked
