"""The kinds of argument: how each is advertised, and how it is read from what clients really send."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from pydantic_core import CoreSchema, core_schema

from species_mcp import limits
from species_mcp.errors import quoted
from species_mcp.nomenclature import form
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.text import did_you_mean, is_storable
from species_mcp.nomenclature.urls import web_address
from species_mcp.readers import from_json_text, read_flag, read_integer, read_text
from species_mcp.store.tables import IUCN_CATEGORIES, IUCN_TRENDS, SPECIES_TYPES
from species_mcp.times import read_time


@dataclass(frozen=True, eq=False)
class Kind:
    """One kind of argument. Like the functions of `readers`, `read` raises ValueError with the cause."""

    read: Callable[[Any], Any]
    schema: Mapping[str, Any]
    expected: str

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.read)

    def then(self, check: Callable[[Any], Any], expected: str) -> "Kind":
        return replace(self, read=lambda value: check(self.read(value)), expected=expected)


def integer(lowest: int, highest: int, expected: str | None = None) -> Kind:
    read = partial(read_integer, lowest=lowest, highest=highest)
    return Kind(read, {"type": "integer"}, expected or f"an integer from {lowest:,} to {highest:,}")


def text(longest: int, expected: str | None = None, **options: bool) -> Kind:
    """Makes the kind for text, with the options of `read_text`. A number is read as its digits."""

    def read(value: Any) -> str:
        return read_text(quoted(value) if type(value) in (int, float) else value, longest, **options)

    return Kind(read, {"type": "string"}, expected or f"text of up to {longest:,} characters")


def choice(options: Sequence[str], **other_spellings: str) -> Kind:
    by_key = {option.casefold(): option for option in options} | other_spellings

    def read(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError("is not text")
        if (option := by_key.get(value.strip().casefold())) is None:
            raise ValueError("is unknown" + did_you_mean(value, options))
        return option

    return Kind(read, {"type": "string", "enum": list(options)}, f"one of {', '.join(options)}")


def list_of(item: Kind, longest: int, *, may_be_empty: bool = True, splits: bool = False) -> Kind:
    # Names and URLs may hold commas; numbers and fixed choices cannot.
    splits = splits or item.schema["type"] == "integer" or "enum" in item.schema

    def read(value: Any) -> list[Any]:
        if isinstance(value, str):
            value = _from_json(value) if _looks_like_json(value, item) else value.split(",") if splits else value
        values = value if isinstance(value, list) else [value]
        if len(values) > longest:
            raise ValueError(f"has more than {longest:,} items")
        if not values and not may_be_empty:
            raise ValueError("is empty")
        items, faults = [], []
        for place, each in enumerate(values):
            try:
                items.append(item.read(each))
            except ValueError as error:
                faults.append(f"item {place} ({quoted(each)}) that {error}")
        if faults:
            raise ValueError("has an " + ", and an ".join(faults[:5]) + (", and more" if len(faults) > 5 else ""))
        return items

    amount = f"up to {longest:,}" if may_be_empty else f"1 to {longest:,}"
    return Kind(read, {"type": "array", "items": item.schema}, f"a list of {amount} items, each {item.expected}")


def _looks_like_json(value: str, item: Kind) -> bool:
    return value.lstrip().startswith(("[", "{") if item.schema["type"] == "object" else "[")


def _from_json(value: str) -> Any:
    if isinstance(found := from_json_text(value), str):
        raise ValueError("is not valid JSON")
    return found


def _object(value: Any) -> dict[str, Any]:
    value = _from_json(value) if isinstance(value, str) else value
    if not isinstance(value, dict):
        raise ValueError("is not an object")
    if not all(map(is_storable, value)):
        raise ValueError("has a key with a control character")
    return value


def _typed_name(value: Any) -> str:
    """Reads any cell's value as a name, so that one odd cell does not fail a whole list."""
    if isinstance(value, list | dict):
        raise ValueError("is not text")
    typed = value if isinstance(value, str) else "" if value is None else quoted(value)
    return typed[: limits.NAME_CHARACTERS].encode(errors="replace").decode()


def _canonical_form(text: str) -> str:
    """Returns a name's genus and epithet without its authors. An abbreviated genus is refused."""
    genus, epithet = form.split_scientific_name(parse(text).canonical)
    return f"{form.genus_form(genus)} {form.epithet_form(epithet)}"


BOOLEAN = Kind(read_flag, {"type": "boolean"}, "true or false")
OBJECT = Kind(_object, {"type": "object"}, "an object")
ID = integer(1, limits.LARGEST_ID, "an id: a whole number from 1")
YEAR = integer(1_000, 9_999, "a year, such as 2026")
MOMENT = text(40).then(read_time, "a date or time, such as 2026-01-31 or 2026-01-31T18:00Z")
NAME = text(limits.NAME_CHARACTERS)
TYPED_NAME = Kind(_typed_name, {"type": "string"}, "any text")
URL = text(limits.URL_CHARACTERS).then(web_address, "an http or https URL")
SPECIES_TYPE = choice(SPECIES_TYPES, invertebrate="Invert")

Flag = Annotated[bool, BOOLEAN]
Id = Annotated[int, ID]
Ids = Annotated[list[int], list_of(ID, limits.IDS_PER_CALL, may_be_empty=False)]
Points = Annotated[int, integer(1, limits.MOST_POINTS)]
Limit = Annotated[int, integer(1, limits.LARGEST_PAGE)]
Offset = Annotated[int, integer(0, limits.LARGEST_ID // 2, "an integer from 0")]
Text = Annotated[str, text(limits.TEXT_CHARACTERS, may_be_empty=True)]
Name = Annotated[str, NAME]
Names = Annotated[list[str], list_of(NAME, limits.LIST_ITEMS)]
Genus = Annotated[str, NAME.then(form.genus_form, "a genus, such as Corydoras")]
Epithet = Annotated[str, NAME.then(form.epithet_form, "an epithet, such as panda, sp. L144 or barteri var. nana")]
ScientificName = Annotated[str, NAME.then(form.scientific_form, "a genus and an epithet, such as Corydoras panda")]
SpeciesName = Annotated[str, NAME.then(_canonical_form, "a genus and an epithet, such as Corydoras panda")]
SpeciesType = Annotated[str, SPECIES_TYPE]
ClassName = Annotated[str, text(limits.CLASS_CHARACTERS, "a class from species://classes")]
IucnCategory = Annotated[str, choice(IUCN_CATEGORIES)]
IucnTrend = Annotated[str, choice(IUCN_TRENDS)]
Urls = Annotated[list[str], list_of(URL, limits.URLS_PER_CALL)]
Moment = Annotated[str, MOMENT]
Object = Annotated[dict[str, Any], OBJECT]
FilePath = Annotated[str, text(limits.TEXT_CHARACTERS, "a path inside the data folder", verbatim=True)]
Encoding = Annotated[str, text(40, "an encoding, such as cp1250")]
