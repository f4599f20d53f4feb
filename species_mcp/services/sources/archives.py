"""Streaming the taxon rows out of a Darwin Core Archive or a single table."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from species_mcp import limits
from species_mcp.files.delimited import read_text_table, separated
from species_mcp.files.reading import read_file
from species_mcp.files.sheets import HEADER_WITHIN, Line, Unreadable, header_index, over_limit
from species_mcp.files.streams import as_text, unpacked
from species_mcp.nomenclature.text import squash

# For each field, the terms and headers that mean it, the surest first.
_TERMS = {
    "id": "taxonid id aphiaid",
    "name": "scientificname latinname taxonname canonicalname synonym oldname species name",
    "accepted_id": "acceptednameusageid acceptedid acceptedtaxonid validaphiaid",
    "accepted_name": "acceptednameusage acceptedname acceptedscientificname validname accepted currentname newname",
    "status": "taxonomicstatus taxonstatus status",
    "rank": "taxonrank rank",
    "authors": "scientificnameauthorship authorship authority author",
    "genus": "genericname genus",
    "epithet": "specificepithet",
    "infraspecific": "infraspecificepithet",
    "kingdom": "kingdom",
    "family": "family",
}
_EMPTY = frozenset({"", "-", "NA", "N/A", "n/a", "NULL", "null", "\\N"})
_LARGEST_XML = 5_000_000
_EXPECTED = "a Darwin Core Archive, or a table with a scientificName or name column"


class Checklist(NamedTuple):
    # Each row's fields, under the keys of `_TERMS`.
    rows: Iterator[dict[str, str]]
    published: str | None = None


class ChecklistFile(NamedTuple):
    path: Path
    # Refuses a file of a folder that a link takes outside the data folder.
    allowed: Callable[[Path], Path]
    encoding: str | None
    remarks: list[str]


class _Archive(NamedTuple):
    file: ChecklistFile
    names: Sequence[str]
    open: Callable[[str], IO[bytes]]


def open_checklist(file: ChecklistFile, files: ExitStack) -> Checklist:
    path, allowed = file.path, file.allowed
    if path.is_dir():
        found = (each for pattern in ("*", "*/*") for each in path.glob(pattern) if each.is_file())
        names = [each.relative_to(path).as_posix() for each in islice(found, 10_000)]
        return _from_archive(_Archive(file, names, lambda name: files.enter_context(allowed(path / name).open("rb"))))
    stream = files.enter_context(path.open("rb"))
    if stream.peek(2)[:2] != b"PK":
        return Checklist(_table(read_text_table(_lines(stream, file), _score)))
    zipped = files.enter_context(zipfile.ZipFile(stream))
    if {"xl/workbook.xml", "content.xml"}.isdisjoint(zipped.namelist()):
        return _from_archive(_Archive(file, zipped.namelist(), lambda name: files.enter_context(zipped.open(name))))
    return Checklist(_table(line for sheet in read_file(path, None, None, _score, [])[:1] for line in sheet.lines))


def _from_archive(archive: _Archive) -> Checklist:
    shown = [name for name in archive.names if not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))]
    by_base = {PurePosixPath(name).name.lower(): name for name in sorted(shown, key=len, reverse=True)}
    published = _published(archive, by_base["eml.xml"]) if "eml.xml" in by_base else None
    if "meta.xml" in by_base:
        return Checklist(_described(archive, by_base["meta.xml"]), published)
    tables = [base for base in by_base if re.search(r"\.(?:txt|csv|tsv|tab)(?:\.gz)?$", base)]
    cores = [base for base in tables if re.search(r"(?:^|_)(?:taxon|taxa|classification)\.", base)] or tables
    if len(cores) != 1:
        raise Unreadable(
            "has no meta.xml, and no one table that is plainly the taxa", "one named taxon.txt or taxon.csv"
        )
    return Checklist(_table(read_text_table(_lines(archive.open(by_base[cores[0]]), archive.file), _score)), published)


def _xml(archive: _Archive, name: str) -> Element:
    try:
        root: Element = ElementTree.fromstring(archive.open(name).read(_LARGEST_XML).lstrip())
    except (ParseError, ValueError, LookupError):
        raise Unreadable(f"has a {PurePosixPath(name).name} that is not plain, valid XML", _EXPECTED) from None
    return root


def _published(archive: _Archive, name: str) -> str | None:
    try:
        date = re.search(r"\d{4}(?:-\d\d){0,2}", _xml(archive, name).findtext(".//{*}pubDate") or "")
    except Unreadable:
        return None
    return date[0] if date else None


def _described(archive: _Archive, meta: str) -> Iterator[dict[str, str]]:
    core = _xml(archive, meta).find("{*}core")
    if core is None or not core.get("rowType", "Taxon").lower().endswith("taxon"):
        raise Unreadable("has a meta.xml whose core is not a list of taxa", "a checklist, not occurrences or events")
    declared = core.findall("{*}field")
    chosen = {field: declared[place] for field, place in _places([each.get("term", "") for each in declared]).items()}
    if not chosen:
        raise Unreadable("has a meta.xml that describes no scientificName", _EXPECTED)
    if "id" not in chosen and (own_id := core.find("{*}id")) is not None:
        chosen["id"] = own_id
    places = {field: int(each.attrib["index"]) for field, each in chosen.items() if each.get("index", "").isdigit()}
    defaults = {field: each.attrib["default"] for field, each in chosen.items() if each.get("default")}
    mark = core.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
    # The standard's default is a quotation mark, but tab-separated archives that leave it out do not mean one.
    quote, skipped = core.get("fieldsEnclosedBy", '"' * (mark != "\t")), core.get("ignoreHeaderLines", "0")
    if len(mark) != 1 or len(quote) > 1 or not skipped.isdigit():
        raise Unreadable("has a meta.xml with an unusable separator, quote or header count", _EXPECTED)
    for location in core.findall("{*}files/{*}location"):
        name = (PurePosixPath(meta).parent / (location.text or "").strip()).as_posix()
        if name not in archive.names:
            raise Unreadable(f"lacks the file {name[:80]!r} that its meta.xml names", "a whole archive")
        lines = islice(_lines(archive.open(name), archive.file, core.get("encoding")), int(skipped), None)
        yield from _fields(separated(mark, lines, quote), places, defaults)


def _table(lines: Iterator[Line]) -> Iterator[dict[str, str]]:
    top = list(islice(lines, HEADER_WITHIN))
    if (header := header_index(top, _score)) is None:
        raise Unreadable("has no header that names a column of species", _EXPECTED)
    return _fields(chain(top[header + 1 :], lines), _places(top[header][1]), {})


def _score(cells: Sequence[str]) -> int:
    return len(_places(cells))


def _places(terms: Sequence[str]) -> dict[str, int]:
    """Each field's place among the terms. It is empty if none of them holds the species' name."""
    keys = [squash(re.split("[/:]", term)[-1]) for term in terms]
    found = {field: [keys.index(term) for term in known.split() if term in keys] for field, known in _TERMS.items()}
    places = {field: some[0] for field, some in found.items() if some}
    if "genus" in places and "name" in places and keys[places["name"]] == "species":
        places["epithet"] = places.pop("name")
        places |= {"name": keys.index("name")} if "name" in keys else {}
    return places if "name" in places or {"genus", "epithet"} <= places.keys() else {}


def _lines(stream: IO[bytes], file: ChecklistFile, declared: str | None = None) -> Iterator[str]:
    text, size = as_text(unpacked(stream), file.encoding or declared, file.remarks), 0
    while line := text.readline(limits.CHECKLIST_LINE_CHARACTERS + 1):
        if len(line) > limits.CHECKLIST_LINE_CHARACTERS:
            raise over_limit("has a line of", limits.CHECKLIST_LINE_CHARACTERS, "characters")
        if (size := size + len(line)) > limits.CHECKLIST_BYTES:
            raise over_limit("unpacks to", limits.CHECKLIST_BYTES, "bytes")
        yield line.replace("\0", "").removeprefix("\ufeff")


def _fields(lines: Iterable[Line], places: Mapping[str, int], defaults: Mapping[str, str]) -> Iterator[dict[str, str]]:
    for count, (_, cells) in enumerate(lines):
        if count >= limits.CHECKLIST_ROWS:
            raise over_limit("has", limits.CHECKLIST_ROWS, "rows")
        found = {
            field: text
            for field, place in places.items()
            if place < len(cells) and (text := cells[place].strip('" \t\r\n')) not in _EMPTY
        }
        if found:
            yield {**defaults, **found}
