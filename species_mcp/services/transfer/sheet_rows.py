"""Finding the rows with data in sheets that also hold titles, headings, repeated headers, totals and notes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from species_mcp import limits
from species_mcp.errors import Invalid, quoted
from species_mcp.files.sheets import HEADER_WITHIN, Line, Sheet, header_index
from species_mcp.nomenclature.form import is_scientific
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.text import did_you_mean, name_key
from species_mcp.services.catalogue.classes import Classes, covers
from species_mcp.services.transfer.cells import BLANKS, class_named, type_named
from species_mcp.services.transfer.columns import EPITHET, GENUS, IGNORE, NAME, Header, Headings, position_of
from species_mcp.services.transfer.report import Place, Report

EVERY_SHEET = "*"
_NAMING = (NAME, GENUS, EPITHET, "common_names", "common_name")
_TOTAL = re.compile(r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|count|average|number of)\b|.* total:?$", re.IGNORECASE)
_FOOTER = re.compile(
    r"#|//|[\W_]{2,}$|\W*(?:last (?:updated?|revised|modified)|updated|revised|printed|page|notes?|sources?|exported"
    r"|generated|copyright|compiled|prepared|end|approved|see|please|continued)\b",
    re.IGNORECASE,
)
_SENTENCE_OR_COUNT = re.compile(r"(?:\S+ ){4,}\S+[.!]|[\d.,]+(?: (?:species|entries|rows|records)\b.*)?", re.DOTALL)
_HEADING = re.compile(
    r"\W*(?:(?:class|type|group|category)\b\s*\w{0,2}\s*[:.–—-]|\w{1,2} ?[.)–—-] )?\W*(.*?)(?:\(\d+[^()]*\))?\W*",
    re.I | re.S,
)


class SheetRow(NamedTuple):
    place: Place
    cells: list[Any]
    header: Header
    # The type and class that the sheet's name and the headings above give it.
    section: Mapping[str, str]


class RowFinder:
    def __init__(self, headings: Headings, classes: Classes, is_known: Callable[[str], bool], report: Report) -> None:
        self._is_known = is_known
        self._headings = headings
        self._classes = classes
        self._report = report

    def sheet_rows(self, sheets: Sequence[Sheet], wanted: str | None) -> list[SheetRow]:
        chosen = self._chosen(sheets, wanted)
        found = [
            sheet_row for sheet in chosen for sheet_row in self._in_sheet(sheet, sheet.name if len(chosen) > 1 else "")
        ]
        seen = {name_key(header) for header in (*self._report.columns, *self._report.unused_columns)}
        for header, field in self._headings.chosen.items():
            if (
                position_of(header) is None
                and not any(self._is_same(header, each) for each in seen)
                and field != IGNORE
            ):
                expected = (
                    f"one of {', '.join(map(quoted, [*self._report.columns, *self._report.unused_columns][:40]))}"
                )
                raise Invalid.field("columns", f"the file has no column {quoted(header)}", expected)
        return found

    def _is_same(self, header: str, other: str) -> bool:
        return self._headings.meaning(header) == self._headings.meaning(other)

    def _chosen(self, sheets: Sequence[Sheet], wanted: str | None) -> list[Sheet]:
        names = [sheet.name for sheet in sheets if sheet.name]
        if names and wanted not in (None, EVERY_SHEET):
            assert wanted is not None
            by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
            by_name |= {name_key(sheet.name): sheet for sheet in sheets}
            if name_key(wanted) not in by_name:
                issue = f"there is no sheet {quoted(wanted)}" + did_you_mean(wanted, names)
                raise Invalid.field("sheet", issue, f"one of {', '.join(map(quoted, names[:40]))}")
            return [by_name[name_key(wanted)]]
        filled = [sheet for sheet in sheets if sheet.lines]
        shown = [sheet for sheet in filled if not sheet.is_hidden]
        tables = [sheet for sheet in shown if self._header_of(sheet.lines) is not None] or shown[:1]
        if not tables:
            raise Invalid.field("rows", "the file has none", "a header and at least one row")
        # Sheets named after classes are parts of one list. Any others may be versions of it.
        if len(tables) > 1 and wanted is None and not all(self._heading(sheet.name) for sheet in tables):
            listed = ", ".join(quoted(sheet.name) for sheet in tables[:40])
            raise Invalid.field(
                "sheet", f"several sheets hold a table: {listed}", f"one of them, or {EVERY_SHEET} for all"
            )
        for sheet in filled:
            if not any(sheet is table for table in tables):
                why = "is hidden" if sheet.is_hidden else "has no column of names"
                self._report.caution("Sheets that were not read", f"{quoted(sheet.name)} {why}")
        return tables

    def _header_of(self, lines: Sequence[Line]) -> int | None:
        def score(cells: Sequence[Any]) -> int:
            found = self._headings.score(cells)
            return found if found and any(map(self._headings.header(cells).has, _NAMING)) else 0

        return header_index(lines, score)

    def _in_sheet(self, sheet: Sheet, label: str) -> Iterator[SheetRow]:
        at = self._header_of(sheet.lines)
        header = self._headings.header(sheet.lines[at][1]) if at is not None else self._without_header(sheet.lines)
        start = 0 if at is None else at + 1
        self._describe(header, sheet.lines[start:])
        section = self._heading(sheet.name)
        for number, cells in sheet.lines[: at or 0]:
            filled = [cell for cell in cells if cell]
            section |= (heading := self._heading(filled[0]) if len(filled) == 1 else {})
            if (
                not heading
                and len(filled) > 1
                and any(isinstance(cell, str) and _reads_as_name(cell) for cell in filled)
            ):
                self._report.note("ignored_rows", Place(number, label), "it is above the header")
        lone = (cell for _, cells in sheet.lines[start:] if sum(map(bool, cells)) == 1 for cell in cells if cell)
        has_class_headings = "program_class" in section or any("program_class" in self._heading(cell) for cell in lone)
        for number, cells in sheet.lines[start:]:
            filled, place = [cell for cell in cells if cell], Place(number, label)
            first = filled[0] if isinstance(filled[0], str) else ""
            if sheet.is_all_records:
                yield SheetRow(place, cells, header, section)
            elif self._has_only_a_heading(filled, header) and (heading := self._heading(first)):
                section = heading if "species_type" in heading else {**section, **heading}
            elif self._headings.is_header_word(first) and self._is_header(cells, header):
                header = self._headings.header(cells)
                self._describe(header, [])
            elif _is_a_footer(cells, filled, header):
                self._report.note("ignored_rows", place, quoted(first, 60))
            elif self._is_a_remark(filled, first, header, has_class_headings):
                # The rows under a heading that is no class must not inherit the class before it.
                if has_class_headings and not _SENTENCE_OR_COUNT.fullmatch(first):
                    section = {**section, "program_class": first[: limits.CLASS_CHARACTERS]}
                self._report.note("ignored_rows", place, quoted(first, 60))
            else:
                yield SheetRow(place, cells, header, section)

    def _has_only_a_heading(self, filled: list[Any], header: Header) -> bool:
        """A heading may have a count beside it, or stand in the first cell of a repeated header."""
        return len(filled) == 1 or (len(filled) == 2 and str(filled[1]).isdigit()) or filled[-1] in header.headers

    def _without_header(self, lines: Sequence[Line]) -> Header:
        header = self._headings.header([])
        if any(map(header.has, _NAMING)):
            return header
        places = {place for _, cells in lines for place, cell in enumerate(cells) if cell}
        if len(places) == 1 and any(_reads_as_name(str(cells[min(places)])) for _, cells in lines[:HEADER_WITHIN]):
            return Header((), ((NAME, min(places)),))
        number, cells = max(lines[:HEADER_WITHIN] or [(1, [])], key=lambda line: sum(map(bool, line[1])))
        sample = ", ".join(quoted(cell, 30) for cell in cells[:12] if cell)
        expected = f'a header or a column\'s number for each field, such as {{"1": "{NAME}"}}'
        raise Invalid.field("columns", f"no header names a column of species (row {number} has {sample})", expected)

    def _describe(self, header: Header, lines: Sequence[Line]) -> None:
        self._report.columns |= {header.label(place)[:100]: field for field, place in header.places}
        used = {place for _, place in header.places}
        filled = {
            place for _, cells in lines[:1_000] if sum(map(bool, cells)) > 1 for place, c in enumerate(cells) if c
        }
        for place in sorted({*filled, *(place for place, text in enumerate(header.headers) if text)} - used):
            if (label := header.label(place)[:100]) not in self._report.unused_columns:
                self._report.unused_columns.append(label)

    def _is_header(self, cells: list[Any], header: Header) -> bool:
        words = [cell for cell in cells if cell]
        is_repeat = [name_key(str(cell)) for cell in words] == [name_key(each) for each in header.headers if each]
        known = sum(self._headings.meaning(cell) is not None for cell in words)
        is_another = known > max(1, len(words) / 2) and not any(_reads_as_name(str(cell)) for cell in words)
        return is_repeat or (is_another and any(map(self._headings.header(cells).has, _NAMING)))

    def _is_a_remark(self, filled: list[Any], first: str, header: Header, has_class_headings: bool) -> bool:
        """True for a note, or a heading that names no class."""
        if len(filled) > 1:
            is_counted = has_class_headings and len(filled) == 2 and str(filled[1]).isdigit()
            return is_counted and " " not in first and first.endswith(("s", "fish")) and not self._is_known(first)
        if not first or _reads_as_name(first.strip("*†‡?! ")) or self._is_known(first):
            return False
        # In a plain list of names, a short line is a name that someone should look at.
        return has_class_headings or len(header.headers) > 1 or _SENTENCE_OR_COUNT.fullmatch(first) is not None

    def _heading(self, text: Any) -> dict[str, str]:
        found = _HEADING.fullmatch(text) if isinstance(text, str) and len(text) < 100 else None
        for words in (text, found[1]) if found else ():
            if program_class := class_named(self._classes, None, words):
                return {"program_class": program_class}
            if species_type := type_named(words):
                return {"species_type": species_type}
            if words and any(covers(words, name) for name in self._classes.of(None)):
                return {"program_class": words}
        return {}


def _reads_as_name(text: str) -> bool:
    name, words = parse(text), text.split()
    if not 1 < len(words) < 9 or name.is_english or not is_scientific(" ".join(words)):
        return False
    is_plain = len(words) == 2 and text == text.capitalize()
    return (
        is_plain
        or name.latin_words == 2
        or bool(name.is_unspecified or name.qualifier in ("cf.", "aff.") or name.hybrid)
    )


def _is_a_footer(cells: list[Any], filled: list[Any], header: Header) -> bool:
    """A total, a comment or a date of printing. A member called Page is none, since that row names a species."""
    naming = (cells[place] for field in _NAMING for place in header.places_of.get(field, ()) if place < len(cells))
    name = next((cell for cell in naming if cell and (not isinstance(cell, str) or cell not in BLANKS)), "")
    texts = [name] if isinstance(name, str) and name[:1].isalpha() else [filled[0], name]
    return any(isinstance(text, str) and text and (_TOTAL.match(text) or _FOOTER.match(text)) for text in texts)
