"""Telling a file's format from what is in it, since its name often lies."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from species_mcp import limits
from species_mcp.files.delimited import read_text_table
from species_mcp.files.json_tables import read_json
from species_mcp.files.paths import explaining_failure
from species_mcp.files.sheets import HeaderScore, Sheet, Unreadable, filled_lines, over_limit
from species_mcp.files.web_pages import read_html

FORMATS = ("csv", "tsv", "xlsx", "xls", "ods", "json", "jsonl", "markdown", "html")
_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?=\{\s*["\'}]|\[\s*[\[{"\]])')
# A page starts with a tag or with the header of Windows' clipboard, and has a tag that lays text out.
_MARKUP_START = re.compile(r"\s*(?:<[!?a-z]|Version:[\d.]+\s+StartHTML)", re.IGNORECASE)
_LAYOUT_TAG = re.compile(r"<(?:html|body|t[rdh]|div|h\d|p|pre|li|br)[\s/>]", re.IGNORECASE)
_OTHER_KINDS = {
    "a PDF": rb"\s*%PDF-",
    "a Word document": rb"\{\\rtf|PK\x03\x04.*word/document\.xml|\xd0\xcf.*W\0o\0r\0d\0D\0o\0c\0",
    "an OpenDocument text": rb"PK\x03\x04.{,99}opendocument\.text",
    "a Numbers or Pages document": rb"PK\x03\x04.*Index/Document\.iwa",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0|....ftyp(?:hei|mif|avif)",
}
# A workbook may have a document inside it.
_HAS_SHEETS = rb"xl/workbook|W\0o\0r\0k\0b\0o\0o\0k\0"
_EXPECTED = f"one of {', '.join(FORMATS)}; or read its table yourself, and send that as `content`"


def read_file(
    path: Path, declared: str | None, encoding: str | None, score: HeaderScore, remarks: list[str]
) -> list[Sheet]:
    with explaining_failure(path, "read"), explaining_damage(), path.open("rb") as file:
        if path.stat().st_size > limits.FILE_BYTES:
            raise over_limit("has", limits.FILE_BYTES, "bytes")
        if len(data := unpacked(file).read(limits.FILE_BYTES + 1)) > limits.FILE_BYTES:
            raise over_limit("unpacks to", limits.FILE_BYTES, "bytes")
        for kind, signature in _OTHER_KINDS.items():
            if re.match(signature, data, re.DOTALL) and not re.search(_HAS_SHEETS, data):
                raise Unreadable(f"is {kind}, which cannot be imported", _EXPECTED)
        if data.startswith(WORKBOOK_MAGIC):
            from species_mcp.files.workbooks import read_workbook

            return read_workbook(data, remarks)
        named = "json" if {".json", ".jsonl", ".ndjson"} & {*path.suffixes} else None
        text = decoded(data, encoding, remarks)
    return read_text(text, declared or named, score)


def read_text(text: str, declared: str | None, score: HeaderScore) -> list[Sheet]:
    text = text.replace("\ufeff", "").rstrip("\x1a\0")
    if "\0" in text:
        raise Unreadable("is not text, or is UTF-16 that needs its `encoding`", _EXPECTED)
    if declared == "html" or (_MARKUP_START.match(text) and _LAYOUT_TAG.search(text)):
        return read_html(text)
    if max(text.count("\n"), text.count("\r")) > limits.TEXT_LINES:
        raise over_limit("has", limits.TEXT_LINES, "lines")
    if max(map(text.count, ",;\t|")) > limits.SHEET_CELLS:
        raise over_limit("has", limits.SHEET_CELLS, "cells")
    if re.match(r"\s*(?:%PDF|\{\\rtf|<\?xml|<!doctype)", text, re.IGNORECASE):
        raise Unreadable("is not in a format that can be imported", _EXPECTED)
    start = _JSON_START.match(text)
    if declared in ("json", "jsonl") or (start and declared is None):
        unfenced = text[start.end() :].rstrip().removesuffix("```") if start and "`" in start[0] else text
        return read_json(unfenced, score)
    return [Sheet("", filled_lines(read_text_table((line[0] for line in _LINE.finditer(text)), score)))]


def unpacked(stream: Any) -> Any:
    """Returns an open file or an archive's member, decompressed if it is gzipped."""
    return gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream


def decoded(data: bytes, encoding: str | None, remarks: list[str]) -> str:
    from ftfy import guess_bytes

    text, used = (data.decode(encoding), encoding) if encoding else guess_bytes(data)
    if not encoding and not (name := used.removeprefix("sloppy-")).startswith("utf"):
        remarks.append(f"The file is not UTF-8, and was read as {name}. If accents are wrong, give `encoding`.")
    return text


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Unreadable("is a damaged or incomplete gzip file", "a whole file") from None
    except (KeyError, IndexError):
        raise
    except (UnicodeError, LookupError) as error:
        issue = f"cannot be read as {getattr(error, 'encoding', 'that encoding')}"
        raise Unreadable(issue, "its `encoding`, such as utf-8 or cp1250") from None
