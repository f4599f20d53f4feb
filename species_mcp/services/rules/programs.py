"""An award programme: the document in which a club says how its members earn points, levels and awards."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError, model_validator
from sqlmodel import col, select

from species_mcp import limits
from species_mcp.errors import Invalid, Problem, quoted
from species_mcp.nomenclature.text import did_you_mean, name_key
from species_mcp.readers import read_integer, read_text
from species_mcp.services.context import Reader
from species_mcp.store.tables import SPECIES_TYPES, StoredProgram

CLUB_FIRST, CARES = "club_first", "cares"
MEASURES = ("points", "species", "breedings", "awards")
FILTERS = ("base_points", "species_type", "program_class", "taxon", "not_taxon")
_LARGEST_MINIMUM = 1_000_000


class _Fault(ValueError):
    """What is wrong with one part of a programme. `key` is where, if that is inside the part."""

    def __init__(self, issue: str, expected: str, key: str = "") -> None:
        self.issue, self.expected, self.key = issue, expected, key


def _value(read: Callable[[Any], Any], expected: str, *, or_list: bool = False) -> PlainValidator:
    """Makes a validator of a reader. With `or_list` it also takes a list of such values."""

    def one(value: Any) -> Any:
        try:
            return read(value)
        except ValueError as error:
            raise _Fault(f"{quoted(value)} {error}", expected + ", or a list of them" * or_list) from None

    return PlainValidator(lambda value: [*map(one, value)] if or_list and value and type(value) is list else one(value))


def _number(highest: int, **options: bool) -> PlainValidator:
    return _value(partial(read_integer, lowest=1, highest=highest), f"an integer from 1 to {highest:,}", **options)


def _choice(*choices: str, **options: bool) -> PlainValidator:
    def read(value: Any) -> str:
        if found := [each for each in choices if name_key(each) == name_key(str(value))]:
            return found[0]
        raise ValueError("is unknown" + did_you_mean(str(value), choices))

    return _value(read, f"one of {', '.join(choices)}", **options)


def as_list(value: Any) -> list[Any]:
    """Reads a key that takes one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


_text = partial(read_text, longest=limits.CLASS_CHARACTERS)
_Text = Annotated[str, _value(_text, "text")]
_Texts = Annotated[Any, _value(_text, "a name", or_list=True)]
_Types = Annotated[Any, _choice(*SPECIES_TYPES, or_list=True)]
_Minimum = Annotated[int, _number(_LARGEST_MINIMUM)]
_Points = Annotated[int, _number(limits.MOST_POINTS)]
_Needs = Annotated[list["Requirement"], BeforeValidator(as_list), Field(min_length=1)]


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> dict[str, Any]:
        keys = ", ".join(cls.model_fields)
        if not isinstance(given, dict):
            raise _Fault(f"{quoted(given)} is not an object", f"an object with some of {keys}")
        for key in (quoted(str(key))[1:-1] for key in given if key not in cls.model_fields):
            raise _Fault("is no key here" + did_you_mean(key, cls.model_fields), f"one of {keys}", key)
        return {key: value for key, value in given.items() if value not in (None, "")}

    def document(self) -> dict[str, Any]:
        """Returns the keys that were given, as JSON values."""
        return self.model_dump(exclude_unset=True)

    def _require_one_of(self, *keys: str) -> None:
        if len(given := [key for key in keys if key in self.model_fields_set]) != 1:
            issue = f"has both {given[0]} and {given[1]}" if given else "has no amount"
            raise _Fault(issue, f"exactly one of {', '.join(keys)}")


class Requirement(_Part):
    """A minimum that a member must reach among the records that pass its filters, or else a choice of such."""

    any: _Needs | None = None
    points: _Minimum | None = None
    species: _Minimum | None = None
    breedings: _Minimum | None = None
    awards: _Minimum | None = None
    base_points: Annotated[Any, _number(limits.MOST_POINTS, or_list=True)] = None
    species_type: _Types = None
    program_class: _Texts = None
    taxon: _Texts = None
    not_taxon: _Texts = None

    @model_validator(mode="after")
    def _has_one_minimum(self) -> Self:
        self._require_one_of("any", *MEASURES)
        if any(each.any for each in self.any or ()):
            raise _Fault("holds another any", "one list of choices", "any")
        if self.filters and (self.any or self.awards):
            issue = f"cannot go with {'any' if self.any else 'awards'}"
            raise _Fault(issue, "a filter only beside points, species or breedings", next(iter(self.filters)))
        return self

    @property
    def filters(self) -> dict[str, list[Any]]:
        return {name: as_list(getattr(self, name)) for name in FILTERS if name in self.model_fields_set}

    @property
    def minimum(self) -> tuple[str, int]:
        """Returns what is measured and how much of it is needed. A choice has none."""
        return next((name, amount) for name in MEASURES if (amount := getattr(self, name)))

    @property
    def counts_awards(self) -> bool:
        return bool(self.awards) or any(each.counts_awards for each in self.any or ())

    def in_words(self, still: int | None = None) -> str:
        """Describes the requirement, or with `still` the amount that is left of it."""
        if self.any:
            return " or ".join(each.in_words() for each in self.any)
        (measure, amount), filters = self.minimum, self.filters
        noun = measure.removesuffix("s") if (still or amount) == 1 and measure != "species" else measure
        noun = f"base {noun}" if filters and self.points else noun
        phrases = ("worth {}", "of the type {}", "in the class {}", "among {}", "outside {}")
        narrowed = [
            phrase.format(_either(filters[name]))
            for name, phrase in zip(FILTERS, phrases, strict=True)
            if name in filters
        ]
        of_species = {"points": "from species", "breedings": "of species"}.get(measure, "") if filters else ""
        return " ".join(filter(None, (f"{still:,} more" if still else f"{amount:,}", noun, of_species, *narrowed)))


def _either(values: list[Any]) -> str:
    return " or ".join(filter(None, (", ".join(map(str, values[:-1])), str(values[-1]))))


class Bonus(_Part):
    name: _Text
    when: _Text
    add: _Points | None = None
    add_times: Annotated[int, _number(100)] | None = None

    @model_validator(mode="after")
    def _has_one_amount(self) -> Self:
        self._require_one_of("add", "add_times")
        return self

    @property
    def column(self) -> str | None:
        """The header of the records' column that earns the bonus, unless the server works that out."""
        return None if self.when.lower() in (CLUB_FIRST, CARES) else self.when

    def in_words(self) -> str:
        again = "the base points again" if self.add_times == 1 else f"{self.add_times} times the base points more"
        causes = {CLUB_FIRST: "the club’s first breeding of a species", CARES: "a CARES species"}
        cause = causes.get(self.when.lower(), f"a yes under “{self.when}”")
        return f"{f'{self.add} more' if self.add else again} for {cause}"


class Honour(_Part):
    """A level or an award."""

    name: _Text
    needs: _Needs

    def in_words(self) -> str:
        return "; ".join(each.in_words() for each in self.needs)


class Program(_Part):
    name: _Text
    species_types: _Types = None
    year_starts: Annotated[int, _number(12)] = 1
    credit_per: Annotated[str, _choice("species", "subspecies", "variety")] = "species"
    credit_again: Annotated[str, _choice("never", "each_year", "always")] = "never"
    bonuses: list[Bonus] = []
    levels: list[Honour] = []
    awards: list[Honour] = []

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        for key in ("bonuses", "levels", "awards"):
            seen = Counter[str]()
            for place, each in enumerate(getattr(self, key)):
                seen[name_key(each.name)] += 1
                if seen[name_key(each.name)] > 1:
                    raise _Fault(f"{quoted(each.name)} is used twice", "a name of its own", f"{key}[{place}].name")
        return self

    @property
    def types(self) -> list[str]:
        return as_list(self.species_types) or list(SPECIES_TYPES)

    def year_of(self, day: str) -> int:
        """Returns the award year that a day lies in, which is named after the calendar year in which it starts."""
        return int(day[:4]) - (int(day[5:7]) < self.year_starts)


def read_program(document: Mapping[str, Any]) -> Program:
    """Validates a programme. The refusal names the key of every fault."""
    if len(json.dumps(document, default=str)) > limits.PROGRAM_CHARACTERS:
        raise Invalid.field("program", "is too long", f"up to {limits.PROGRAM_CHARACTERS:,} characters of JSON")
    try:
        return Program.model_validate(dict(document))
    except ValidationError as error:
        raise Invalid.of([_problem(each) for each in error.errors()[:50]]) from None


def _problem(error: Mapping[str, Any]) -> Problem:
    usual = {"missing": _Fault("is missing", "a value"), "too_short": _Fault("is empty", "at least one requirement")}
    fault = error.get("ctx", {}).get("error") or usual.get(error["type"], _Fault("is not a list", "a flat list"))
    path = "".join(
        f"[{part}]" if isinstance(part, int) else f".{part}" for part in (*error["loc"], fault.key) if part != ""
    )
    return Problem(field=f"program{path}", issue=fault.issue, expected=fault.expected)


def requirements_in(document: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each requirement in a programme's document, choices included, with the key at which it stands."""

    def below(path: str, needs: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
        for place, each in enumerate(needs):
            yield f"{path}[{place}]", each
            yield from below(f"{path}[{place}].any", each.get("any", []))

    for key in ("levels", "awards"):
        for place, honour in enumerate(document.get(key, ())):
            yield from below(f"program.{key}[{place}].needs", honour["needs"])


def types_concerned(document: Mapping[str, Any], requirement: Mapping[str, Any]) -> list[str]:
    """Lists the species types whose classes a requirement can mean."""
    return as_list(requirement.get("species_type") or document.get("species_types")) or list(SPECIES_TYPES)


def program_rows(reader: Reader) -> list[StoredProgram]:
    return reader.db.all(select(StoredProgram).order_by(col(StoredProgram.id)))


def stored_programs(reader: Reader) -> list[Program]:
    return [Program.model_validate_json(each.document) for each in program_rows(reader)]
