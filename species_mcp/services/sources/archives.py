"""Streaming the taxon rows out of a Darwin Core Archive or a single table."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from species_mcp import limits
from species_mcp.files.delimited import read_text_table, separated
from species_mcp.files.formats import WORKBOOK_MAGIC, decoded, read_file, unpacked
from species_mcp.files.sheets import HEADER_WITHIN, Line, Unreadable, header_index, over_limit
from species_mcp.nomenclature.text import squash

# For each field, the terms and headers that mean it, the surest first.
_TERMS = {
    "id": "taxonid id aphiaid plantnameid syncode",
    "name": "scientificname latinname taxonname canonicalname synonym oldname species name",
    "accepted_id": "acceptednameusageid acceptedid acceptedtaxonid validaphiaid aphiaidaccepted acceptedplantnameid",
    # In a ColDP archive, a synonym's parent is its accepted name.
    "parent_id": "parentid",
    "accepted_name": "acceptednameusage acceptedname acceptedscientificname scientificnameaccepted validname accepted "
    "currentname newname",
    "status": "taxonomicstatus taxonstatus status",
    "provisional": "provisional",
    "rank": "taxonrank rank",
    "authors": "scientificnameauthorship authorship taxonauthors authority author",
    "genus": "genericname genus",
    "epithet": "specificepithet",
    "infraspecific": "infraspecificepithet",
    "kingdom": "kingdom",
    "family": "family",
}
_EMPTY = frozenset({"", "-", "NA", "N/A", "n/a", "NULL", "null", "\\N"})
_CORE = re.compile(r"(?:^|_)(?:taxon|taxa|classification|name[-_ ]?usage)\.|^wcvp_names")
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
    # Filled while it is read: each header that was understood, with its field.
    columns: dict[str, str]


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
    if not stream.peek(4).startswith(WORKBOOK_MAGIC):
        return Checklist(_table(read_text_table(_lines(stream, file), _score), file))
    zipped = files.enter_context(zipfile.ZipFile(stream)) if stream.peek(2).startswith(b"PK") else None
    if zipped and {"xl/workbook.xml", "content.xml"}.isdisjoint(zipped.namelist()):
        return _from_archive(_Archive(file, zipped.namelist(), lambda name: files.enter_context(zipped.open(name))))
    sheets = read_file(path, None, None, _score, file.remarks)
    return Checklist(
        _table(iter(next((each.lines for each in sheets if header_index(each.lines, _score) is not None), [])), file)
    )


def _from_archive(archive: _Archive) -> Checklist:
    shown = [name for name in archive.names if not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))]
    by_base = {PurePosixPath(name).name.lower(): name for name in sorted(shown, key=len, reverse=True)}
    about = _xml(archive, by_base["meta.xml"]).get("metadata", "eml.xml") if "meta.xml" in by_base else "eml.xml"
    described = (by_base.get(name) for name in (PurePosixPath(about).name.lower(), "metadata.yaml", "metadata.yml"))
    published = next((_published(archive, name) for name in described if name), None)
    if "meta.xml" in by_base:
        return Checklist(_described(archive, by_base["meta.xml"]), published)
    tables = {base: name for base, name in by_base.items() if re.search(r"\.(?:txt|csv|tsv|tab)(?:\.gz)?$", base)}
    # ColDP allows NameUsage, name-usage and name_usage alike.
    by_stem = {squash(base.partition(".")[0]): name for base, name in tables.items()}
    if "nameusage" not in by_stem and {"name", "taxon"} <= by_stem.keys():
        return Checklist(_joined(archive, by_stem), published)
    cores = [base for base in tables if _CORE.search(base)] or list(tables)
    if len(cores) != 1:
        raise Unreadable(
            "has no meta.xml, and no one table that is plainly the taxa", "one named taxon.txt or taxon.csv"
        )
    return Checklist(
        _table(read_text_table(_lines(archive.open(by_base[cores[0]]), archive.file), _score), archive.file), published
    )


def _joined(archive: _Archive, tables: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Joins the tables of a ColDP archive that keeps its names apart from its taxa and synonyms."""

    def usages(stem: str) -> Iterator[dict[str, str]]:
        lines = read_text_table(_lines(archive.open(tables[stem]), archive.file), len) if stem in tables else iter([])
        keys = [squash(term.rpartition(":")[2]) for term in next(lines, (0, []))[1]]
        return _fields(lines, {key: place for place, key in enumerate(keys)}, {})

    uses: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in usages("taxon"):
        uses[row.get("nameid", "")].append(
            {"status": "accepted"} | {field: row.get(field, "") for field in ("id", "family", "provisional")}
        )
    for row in usages("synonym"):
        uses[row.get("nameid", "")].append(
            {"accepted_id": row.get("taxonid", ""), "status": row.get("status", "synonym")}
        )
    for name in _table(read_text_table(_lines(archive.open(tables["name"]), archive.file), _score), archive.file):
        yield from ({**name, "id": "", **use} for use in uses.get(name.get("id", ""), ()))


def _xml(archive: _Archive, name: str) -> Element:
    try:
        root: Element = ElementTree.fromstring(archive.open(name).read(_LARGEST_XML).lstrip())
    except (ParseError, ValueError, LookupError):
        raise Unreadable(f"has a {PurePosixPath(name).name} that is not plain, valid XML", _EXPECTED) from None
    return root


def _published(archive: _Archive, name: str) -> str | None:
    found = re.search(rb"""(?:pubDate>|\bissued:)[\s"']*(\d{4}(?:-\d\d){0,2})""", archive.open(name).read(_LARGEST_XML))
    return found[1].decode() if found else None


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
    archive.file.columns.update(
        {each.get("term", "id").rpartition("/")[2][:100]: field for field, each in chosen.items()}
    )
    ending = core.get("linesTerminatedBy", "").replace("\\n", "\n").replace("\\r", "\r")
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
        lines = _lines(archive.open(name), archive.file, core.get("encoding"), ending if ending.strip("\r\n") else None)
        lines = islice(lines, int(skipped), None)
        yield from _fields(separated(mark, lines, quote), places, defaults)


def _table(lines: Iterator[Line], file: ChecklistFile) -> Iterator[dict[str, str]]:
    top = list(islice(lines, HEADER_WITHIN))
    if (header := header_index(top, _score)) is None:
        raise Unreadable("has no header that names a column of species", _EXPECTED)
    places = _places(top[header][1])
    file.columns.update({top[header][1][place][:100]: field for field, place in places.items()})
    return _fields(chain(top[header + 1 :], lines), places, {})


def _score(cells: Sequence[str]) -> int:
    return len(_places(cells))


def _places(terms: Sequence[str]) -> dict[str, int]:
    """Maps each field to its column among the terms. The map is empty if no column holds the species' name."""
    keys = [squash(re.split("[/:]", term)[-1]) for term in terms]
    found = {field: [keys.index(term) for term in known.split() if term in keys] for field, known in _TERMS.items()}
    places = {field: some[0] for field, some in found.items() if some}
    # rfishbase puts each name under "synonym", and the accepted one under "Species".
    if "name" in places and keys[places["name"]] == "synonym" and "species" in keys:
        places.setdefault("accepted_name", keys.index("species"))
    if "genus" in places and "name" in places and keys[places["name"]] == "species":
        places["epithet"] = places.pop("name")
        places |= {"name": keys.index("name")} if "name" in keys else {}
    return places if "name" in places or {"genus", "epithet"} <= places.keys() else {}


def _lines(
    stream: IO[bytes], file: ChecklistFile, declared: str | None = None, ending: str | None = None
) -> Iterator[str]:
    """Splits a table's text into lines. `ending` is what ends them, if that is not a line break."""
    text, size = _text(unpacked(stream), file.encoding or declared, file.remarks), 0
    longest = limits.CHECKLIST_LINE_CHARACTERS + 1
    for line in _ending_in(ending, text, longest) if ending else iter(partial(text.readline, longest), ""):
        if len(line) > limits.CHECKLIST_LINE_CHARACTERS:
            raise over_limit("has a line of", limits.CHECKLIST_LINE_CHARACTERS, "characters")
        if (size := size + len(line)) > limits.CHECKLIST_BYTES:
            raise over_limit("unpacks to", limits.CHECKLIST_BYTES, "bytes")
        yield line.replace("\0", "").removeprefix("\ufeff")


def _text(stream: IO[bytes], encoding: str | None, remarks: list[str]) -> IO[str]:
    """Decodes a table as an import does. One too large to hold is streamed, in the UTF-8 that publishers use."""
    if len(data := stream.read(limits.CHECKLIST_HELD_BYTES + 1)) <= limits.CHECKLIST_HELD_BYTES:
        return io.StringIO(decoded(data, encoding, remarks), newline="")
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding or "utf-8", newline="")


def _ending_in(ending: str, text: IO[str], longest: int) -> Iterator[str]:
    rest = ""
    while len(rest) < longest and (chunk := text.read(longest)):
        *whole, rest = (rest + chunk).split(ending)
        yield from (" ".join(line.strip("\r\n").splitlines()) for line in whole)
    yield rest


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
