"""Checking insights. Every problem is found in one pass, and each says what would be right."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Annotated, Any, Self, cast

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError, ValidationInfo, model_validator

from species_mcp import limits
from species_mcp.errors import Invalid, Problem, quoted
from species_mcp.nomenclature.red_list import CATEGORY_NAMES, category_named
from species_mcp.nomenclature.text import did_you_mean, tidy
from species_mcp.nomenclature.urls import web_address
from species_mcp.readers import from_json_text, read_integer, read_number, read_text
from species_mcp.services.research.fields import ProfileField, ProfileFields
from species_mcp.services.research.insights import PROVENANCE, InsightFields
from species_mcp.services.research.units import SUBMITTED, in_unit, unit_key
from species_mcp.times import read_time

VALUE_SHAPES = {
    "text": '{"text": "…"}',
    "list": '{"items": ["…"]}',
    "number": '{"value": 1.5, "unit": UNIT, "note": "optional"}',
    "range": '{"min": 1, "max": 2, "unit": UNIT, "note": "optional"}',
    "status": '{"iucn_status": "LC", "full_name": "Least Concern", "year_assessed": 2020}',
}
_DOI = re.compile(r"(?:doi: ?|https?://(?:dx\.)?doi\.org/)?10\.\d{3,9}/\S+", re.IGNORECASE)
_METHODOLOGY = re.compile("extraction|model_inference")
_MOST_PROBLEMS = 200
_text = partial(read_text, longest=limits.NAME_CHARACTERS)


class _Wrong(ValueError):
    """A fault in an insight. Its arguments are what is wrong, what would be right, and perhaps the key at fault."""


def _read_by(read: Callable[[Any], Any], expected: str) -> PlainValidator:
    def validate(value: Any) -> Any:
        try:
            return read(value)
        except ValueError as error:
            raise _Wrong(f"{quoted(value)} {error}", expected) from None

    return PlainValidator(validate)


def _known(value: Any) -> Any:
    if value is None:
        raise ValueError("is unknown")
    return value[0] if isinstance(value, re.Match) else value


def _list(value: Any, shortest: int, longest: int) -> list[Any]:
    if not isinstance(value, list) or not shortest <= len(value) <= longest:
        raise ValueError("is not a list of that length")
    return value


def _items(value: Any) -> list[str]:
    items = _list(value, 1, limits.INSIGHT_ITEMS)
    return list(dict.fromkeys(read_text(item, limits.TEXT_CHARACTERS) for item in items))


def _prose(value: Any) -> str:
    """Reads a text that keeps its line breaks, with at most one empty line between paragraphs."""
    read_text(value, limits.INSIGHT_CHARACTERS)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(map(tidy, value.splitlines()))).strip()
    return read_text(text, limits.INSIGHT_CHARACTERS, verbatim=True)


def _past(value: Any) -> str:
    if read_time(_text(value))[:10] > (date.today() + timedelta(days=1)).isoformat():
        raise ValueError("is in the future")
    return _text(value)


def _amount(value: Any, info: ValidationInfo) -> Any:
    field = cast(ProfileField, info.context)
    expected = f"a number from {field.lowest:g} to {field.highest:g} {field.unit or ''}".strip()
    return cast(Any, _read_by(lambda each: read_number(each, field.lowest, field.highest), expected).func)(value)


def _text_up_to(longest: int) -> PlainValidator:
    return _read_by(partial(read_text, longest=longest), f"text of up to {longest:,} characters")


Short = Annotated[str, _text_up_to(limits.NAME_CHARACTERS)]
Prose = Annotated[str, _read_by(_prose, f"text of up to {limits.INSIGHT_CHARACTERS:,} characters")]
Fraction = Annotated[float, _read_by(lambda value: float(read_number(value, 0, 1)), "a number from 0 to 1")]
Moment = Annotated[str, _read_by(lambda value: read_time(_past(value)), "an ISO time")]
Amount = Annotated[Any, PlainValidator(_amount)]
Url = Annotated[
    str, _read_by(lambda value: web_address(read_text(value, limits.URL_CHARACTERS)), "an http or https URL")
]
Doi = Annotated[str, _read_by(lambda value: _known(_DOI.fullmatch(_text(value))), "a DOI such as 10.1000/182")]
Category = Annotated[
    str, _read_by(lambda value: _known(category_named(_text(value))), f"one of {', '.join(CATEGORY_NAMES)}")
]
Year = Annotated[
    int, _read_by(lambda value: read_integer(value, 1960, date.today().year + 1), "a year from 1960 to now")
]
Methodology = Annotated[
    str, _read_by(lambda value: _known(_METHODOLOGY.fullmatch(_text(value).lower())), "extraction or model_inference")
]


class _Object(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Source(_Object):
    url: Url | None = None
    title: Prose | None = None
    type: Short | None = None
    accessed_date: Annotated[str, _read_by(_past, "a date such as 2026-01-31")] | None = None
    credibility: Fraction | None = None
    doi: Doi | None = None

    @model_validator(mode="after")
    def _can_be_looked_up(self) -> Self:
        if not (self.url or self.doi or self.title):
            raise _Wrong("names nothing that a reader could look up", "a url, a doi or a title")
        return self


class _Text(_Object):
    text: Prose


class _Items(_Object):
    items: Annotated[list[str], _read_by(_items, f"a list of 1 to {limits.INSIGHT_ITEMS} texts")]


class _Number(_Object):
    value: Amount
    unit: Short | None = None
    note: Prose | None = None


class _Range(_Number):
    min: Amount
    max: Amount
    value: Amount = None

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if not self.min <= (self.min if self.value is None else self.value) <= self.max:
            expected = "min no greater than max, and any value between"
            raise _Wrong(f"is an impossible range, from {self.min} to {self.max}", expected)
        return self


class _Status(_Object):
    iucn_status: Category
    full_name: Short | None = None
    year_assessed: Year | None = None

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if category_named(self.full_name or "") not in (None, self.iucn_status):
            raise _Wrong("names another category than iucn_status", CATEGORY_NAMES[self.iucn_status], "full_name")
        return self


class _Claim(_Object):
    """The shape of one insight.

    Its value and sources are checked later, since the value's shape depends on the field.
    """

    claim_type: Short = Field(description="a claim_type from species://research/fields/{type}, once")
    claim_value: Any = Field(description="an object in the shape of its field's kind")
    confidence: Fraction = Field(description="a number from 0 to 1")
    methodology: Methodology = Field(description="extraction or model_inference")
    sources: Annotated[
        Any,
        _read_by(
            lambda value: _list(value, 0, limits.SOURCES_PER_INSIGHT),
            f"a list of up to {limits.SOURCES_PER_INSIGHT} sources",
        ),
    ] = None
    researcher: Short | None = None
    run_id: Short | None = None
    research_version: (
        Annotated[int, _read_by(partial(read_integer, lowest=1, highest=10**9), "a whole number from 1")] | None
    ) = None
    created_at: Moment | None = None
    superseded_at: Moment | None = None


_VALUE_MODELS: dict[str, type[_Object]] = {
    "range": _Range,
    "text": _Text,
    "list": _Items,
    "number": _Number,
    "status": _Status,
}


def checked_insights(
    sent: Sequence[Any], fields: ProfileFields, *, with_provenance: bool = False
) -> list[InsightFields]:
    """Returns the insights checked, or raises Invalid with every problem. `with_provenance` keeps their history."""
    insights, problems, seen = [], list[Problem](), set[str]()
    for place, each in enumerate(sent):
        path, given = f"insights[{place}]", _filled(each)
        if not isinstance(given, dict):
            _validated(_Claim, path, given, problems)
            continue
        given = {key: value for key, value in given.items() if with_provenance or key not in PROVENANCE}
        sources = from_json_text(given.get("sources", []))
        given["sources"] = [sources] if isinstance(sources, dict) else sources
        found = _validated(_Claim, path, given, problems)
        name, value = str(given.get("claim_type", "")).strip().lower(), _filled(given.get("claim_value"))
        # What an export brings was valid under the definitions of its day, which may have changed since.
        field = _field_fitting(name, value) if "created_at" in given else fields.get(name)
        if name and (field is None or (name in seen and not with_provenance)):
            issue = "is given twice" if field else "is not a field of this type" + did_you_mean(name, fields)
            expected = _Claim.model_fields["claim_type"].description
            problems.append(_problem(f"{path}.claim_type", f"{quoted(name)} {issue}", expected))
        elif field and "claim_value" in given:
            found |= {"claim_type": name, "claim_value": _value(f"{path}.claim_value", value, field, problems)}
        seen.add(name)
        insights.append(cast(InsightFields, found | {"sources": _sources(f"{path}.sources", given, problems)}))
    if problems:
        raise Invalid.of(problems[:_MOST_PROBLEMS])
    return insights


def _sources(path: str, insight: dict[str, Any], problems: list[Problem]) -> list[dict[str, Any]]:
    sources = insight["sources"]
    if sources == [] and str(insight.get("methodology")).strip().lower() == "extraction":
        expected = "a source, or methodology model_inference"
        problems.append(_problem(path, "is empty, but an extraction needs a source", expected))
    listed = sources if isinstance(sources, list) and len(sources) <= limits.SOURCES_PER_INSIGHT else []
    return [_validated(_Source, f"{path}[{n}]", _filled(each), problems) for n, each in enumerate(listed)]


def _value(path: str, given: Any, field: ProfileField, problems: list[Problem]) -> dict[str, Any]:
    model = _VALUE_MODELS[field.kind]
    if not isinstance(given, dict) or given.keys().isdisjoint(_required(model)):
        shape = VALUE_SHAPES[field.kind].replace("UNIT", json.dumps(field.unit, ensure_ascii=False))
        problems.append(_problem(path, f"is of the wrong kind: {field.claim_type} is a {field.kind} field", shape))
        return {}
    if not issubclass(model, _Number):
        return _validated(model, path, given, problems, field)
    given = in_unit(given, field.unit or "")
    submitted = {SUBMITTED: given.pop(SUBMITTED)} if SUBMITTED in given else {}
    found = _validated(model, path, given, problems, field)
    if isinstance(unit := given.get("unit"), str) and unit_key(unit) != unit_key(field.unit or ""):
        expected = f"the value converted to {field.unit}" if field.unit else "no unit"
        problems.append(_problem(f"{path}.unit", f"{quoted(unit)} is not the field's unit", expected))
    return found | ({"unit": field.unit} if field.unit else {}) | submitted


def _validated(
    model: type[_Object], path: str, given: Any, problems: list[Problem], context: Any = None
) -> dict[str, Any]:
    """Checks an object against a model and returns its given fields, or else adds what is wrong to the problems."""
    try:
        return {key: value for key, value in model.model_validate(given, context=context) if value is not None}
    except ValidationError as refusal:
        problems += _problems(model, path, refusal)
        return {}


def _problems(model: type[_Object], path: str, refusal: ValidationError) -> Iterator[Problem]:
    keys = ", ".join(key for key in model.model_fields if key not in PROVENANCE)
    for error in refusal.errors()[:20]:
        key = str(error["loc"][0]) if error["loc"] else ""
        place = f"{path}.{quoted(key, 40)[1:-1]}" if key else path
        if isinstance(wrong := error.get("ctx", {}).get("error"), _Wrong):
            yield _problem(".".join([place, *wrong.args[2:]]), *wrong.args[:2])
        elif error["type"] == "missing":
            yield _problem(place, "is required", model.model_fields[key].description or "a value")
        elif key:
            yield _problem(place, "is unknown" + did_you_mean(key, model.model_fields), f"only {keys}")
        else:
            yield _problem(place, f"{quoted(error['input'])} is not an object", f"an object with {keys}")


def _problem(path: str, issue: str, expected: str | None) -> Problem:
    return Problem(field=path, issue=issue, expected=expected or "")


def _filled(value: Any) -> Any:
    """Returns an object, which may have come as JSON text, without its null and empty values."""
    found = from_json_text(value)
    return {key: item for key, item in found.items() if item not in (None, "")} if isinstance(found, dict) else value


def _required(model: type[_Object]) -> list[str]:
    return [key for key, field in model.model_fields.items() if field.is_required()]


def _field_fitting(claim_type: str, value: Any) -> ProfileField:
    given = value if isinstance(value, dict) else {}
    kind = next((kind for kind, model in _VALUE_MODELS.items() if _required(model)[0] in given), "text")
    return ProfileField(claim_type, "", kind, str(given.get("unit") or "")[:100] or None, "")
