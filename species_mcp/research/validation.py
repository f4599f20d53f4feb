"""Checking insights. Every problem is found in one pass, and each says what would be right."""

import json
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, cast

from species_mcp import limits
from species_mcp.errors import Invalid, Problem, quoted
from species_mcp.nomenclature.red_list import CATEGORY_NAMES, category_named
from species_mcp.nomenclature.text import did_you_mean, is_storable, squash, tidy
from species_mcp.nomenclature.urls import web_address
from species_mcp.research.fields import Field, Fields
from species_mcp.services.insights import PROVENANCE, Insight
from species_mcp.times import timestamp

METHODOLOGIES = ("extraction", "model_inference")
VALUE_SHAPES = {
    "text": '{"text": "…"}',
    "list": '{"items": ["…"]}',
    "number": '{"value": 1.5, "unit": UNIT, "note": "optional"}',
    "range": '{"min": 1, "max": 2, "unit": UNIT, "note": "optional"}',
    "status": '{"iucn_status": "LC", "full_name": "Least Concern", "year_assessed": 2020}',
}
# The keys that each kind needs, and those that it may have.
_VALUE_KEYS = {
    "text": (("text",), ()),
    "list": (("items",), ()),
    "number": (("value",), ("unit", "note")),
    "range": (("min", "max"), ("value", "unit", "note")),
    "status": (("iucn_status",), ("full_name", "year_assessed")),
}
_UNIT_WORDS = {
    "celsius": "c",
    "degc": "c",
    "degreesc": "c",
    "litre": "l",
    "liter": "l",
    "centimetre": "cm",
    "centimeter": "cm",
    "yr": "year",
    "ppm": "mgl",
    "dh": "dgh",
}
_DOI = re.compile(r"(?:doi: ?|https?://(?:dx\.)?doi\.org/)?10\.\d{3,9}/\S+", re.IGNORECASE)
_MOST_PROBLEMS = 200

Rule = tuple[Callable[[Any], Any], str]


def _text(value: Any, longest: int = limits.NAME_CHARACTERS) -> str:
    if not isinstance(value, str):
        raise ValueError("is not text")
    if len(value) > longest or not is_storable(text := tidy(value)) or not text:
        raise ValueError("is empty, too long or holds a control character")
    return text


def _number(value: Any, lowest: float, highest: float) -> float:
    try:
        number = json.loads(value) if isinstance(value, str) and len(value) < 40 else value
        is_number = type(number) in (int, float) and math.isfinite(number)
    except (ValueError, OverflowError):
        is_number = False
    if not is_number:
        raise ValueError("is not a number")
    if not lowest <= number <= highest:
        raise ValueError("is impossible")
    return cast(float, number)


def _whole(value: Any, lowest: int, highest: int) -> int:
    if (number := _number(value, lowest, highest)) != int(number):
        raise ValueError("is not a whole number")
    return int(number)


def _items(value: Any) -> list[str]:
    if not isinstance(value, list) or not 0 < len(value) <= limits.INSIGHT_ITEMS:
        raise ValueError("is not a list of that length")
    return list(dict.fromkeys(_text(item, limits.TEXT_CHARACTERS) for item in value))


def _one_of(value: Any, read: Callable[[str], str | None]) -> str:
    if (found := read(_text(value))) is None:
        raise ValueError("is unknown")
    return found


def _past_day(value: Any) -> str:
    try:
        day = datetime.fromisoformat(text := _text(value)).date()
    except ValueError:
        raise ValueError("is not an ISO date") from None
    if day > date.today() + timedelta(days=1):
        raise ValueError("is in the future")
    return text


def _moment(value: Any) -> str:
    moment = datetime.fromisoformat(_past_day(value))
    return timestamp(moment if moment.tzinfo and moment.year > 1 else moment.replace(tzinfo=UTC))


def _unit_key(unit: str) -> str:
    key = squash(unit).removesuffix("s")
    return _UNIT_WORDS.get(key, _UNIT_WORDS.get(f"{key}s", key))


_NAME: Rule = (_text, f"text of up to {limits.NAME_CHARACTERS} characters")
_PROSE: Rule = (
    lambda value: _text(value, limits.INSIGHT_CHARACTERS),
    f"text of up to {limits.INSIGHT_CHARACTERS:,} characters",
)
_FRACTION: Rule = (lambda value: float(_number(value, 0, 1)), "a number from 0 to 1")
_MOMENT: Rule = (_moment, "an ISO time")
_SOURCE_RULES: dict[str, Rule] = {
    "url": (lambda value: web_address(_text(value, limits.URL_CHARACTERS)), "an http or https URL"),
    "title": _PROSE,
    "type": _NAME,
    "accessed_date": (_past_day, "a date such as 2026-01-31"),
    "credibility": _FRACTION,
    "doi": (
        lambda value: _one_of(value, lambda text: text if _DOI.fullmatch(text) else None),
        "a DOI such as 10.1000/182",
    ),
}
_PROVENANCE_RULES: dict[str, Rule] = dict(
    zip(
        PROVENANCE,
        (_NAME, _NAME, (lambda value: _whole(value, 1, 10**9), "a whole number from 1"), _MOMENT, _MOMENT),
        strict=True,
    )
)


def checked_insights(sent: Sequence[Any], fields: Fields, *, with_provenance: bool = False) -> list[Insight]:
    """`with_provenance` is for an import, which brings each insight's history along."""
    checker = _Checker(fields, with_provenance)
    insights = [checker.insight(f"insights[{place}]", each) for place, each in enumerate(sent)]
    if checker.problems:
        raise Invalid.of(checker.problems[:_MOST_PROBLEMS])
    return insights


class _Checker:
    def __init__(self, fields: Fields, with_provenance: bool) -> None:
        self._fields, self._with_provenance = fields, with_provenance
        self._seen: set[str] = set()
        self.problems: list[Problem] = []

    def insight(self, path: str, sent: Any) -> Insight:
        # What an export brings was valid under the definitions of its day, which may have changed since.
        is_from_an_export = self._with_provenance and isinstance(sent, dict) and "created_at" in sent
        rules = {
            "claim_type": (
                _text if is_from_an_export else self._claim_type,
                "a claim_type from species://research/fields/{type}, once",
            ),
            "claim_value": (lambda value: value, "an object in the shape of its field's kind"),
            "confidence": _FRACTION,
            "methodology": (
                lambda value: _one_of(value, lambda text: text.lower() if text.lower() in METHODOLOGIES else None),
                " or ".join(METHODOLOGIES),
            ),
            "sources": (_source_list, f"a list of up to {limits.SOURCES_PER_INSIGHT} sources"),
            **(_PROVENANCE_RULES if self._with_provenance else {}),
        }
        # An insight that is read back and sent again gets new provenance.
        found = self._object(
            path, sent, rules, ("claim_type", "claim_value", "confidence", "methodology"), ignored=PROVENANCE
        )
        if "claim_type" in found and "claim_value" in found:
            name, value = found["claim_type"], found["claim_value"]
            field = _field_fitting(name, value) if is_from_an_export else self._fields[name]
            found["claim_value"] = self._value(f"{path}.claim_value", value, field)
        found["sources"] = [
            self._source(f"{path}.sources[{place}]", each) for place, each in enumerate(found.get("sources", ()))
        ]
        if (
            found.get("methodology") == "extraction"
            and not found["sources"]
            and not self._has_problem(f"{path}.sources")
        ):
            self._report(
                f"{path}.sources",
                "is empty, but an extraction needs a source",
                "a source, or methodology model_inference",
            )
        return cast(Insight, found)

    def _claim_type(self, value: Any) -> str:
        if (name := _text(value).lower()) not in self._fields:
            raise ValueError("is not a field of this type" + did_you_mean(name, self._fields))
        if name in self._seen and not self._with_provenance:
            raise ValueError("is given twice")
        self._seen.add(name)
        return name

    def _value(self, path: str, sent: Any, field: Field) -> dict[str, Any]:
        needed, optional = _VALUE_KEYS[field.kind]
        given = _as_object(sent)
        if given is None or all(given.get(key) in (None, "") for key in needed):
            shape = VALUE_SHAPES[field.kind].replace("UNIT", json.dumps(field.unit, ensure_ascii=False))
            self._report(path, f"is of the wrong kind: {field.claim_type} is a {field.kind} field", shape)
            return {}
        rules = _value_rules(field)
        found = self._object(path, given, {key: rules[key] for key in (*needed, *optional)}, needed)
        ordered = [found[key] for key in ("min", "value", "max") if key in found]
        if ordered != sorted(ordered):
            self._report(
                path,
                f"is an impossible range, from {ordered[0]} to {ordered[-1]}",
                "min no greater than max, and any value between",
            )
        if "iucn_status" in found and category_named(found.get("full_name", "")) not in (None, found["iucn_status"]):
            self._report(
                f"{path}.full_name", "names another category than iucn_status", CATEGORY_NAMES[found["iucn_status"]]
            )
        return found | ({"unit": field.unit} if field.unit and "unit" in optional else {})

    def _source(self, path: str, sent: Any) -> dict[str, Any]:
        found = self._object(path, sent, _SOURCE_RULES, ())
        if found.keys().isdisjoint(("url", "doi", "title")) and not self._has_problem(path):
            self._report(path, "names nothing that a reader could look up", "a url, a doi or a title")
        return found

    def _object(
        self, path: str, sent: Any, rules: Mapping[str, Rule], needed: Collection[str], ignored: Collection[str] = ()
    ) -> dict[str, Any]:
        if (given := _as_object(sent)) is None:
            self._report(path, f"{quoted(sent)} is not an object", f"an object with {', '.join(rules)}")
            return {}
        for key in [key for key in given if key not in rules and key not in ignored and given[key] not in (None, "")][
            :10
        ]:
            self._report(
                f"{path}.{quoted(key, 40)[1:-1]}",
                "is unknown" + did_you_mean(key, rules),
                f"only {', '.join(rules)}",
            )
        found = {}
        for key, (read, expected) in rules.items():
            try:
                if given.get(key) not in (None, ""):
                    found[key] = read(given[key])
                elif key in needed:
                    self._report(f"{path}.{key}", "is required", expected)
            except ValueError as error:
                self._report(f"{path}.{key}", f"{quoted(given[key])} {error}", expected)
        return found

    def _report(self, path: str, issue: str, expected: str) -> None:
        self.problems.append(Problem(field=path, issue=issue, expected=expected))

    def _has_problem(self, path: str) -> bool:
        return any(problem["field"].startswith(path) for problem in self.problems[-20:])


def _field_fitting(claim_type: str, value: Any) -> Field:
    given = _as_object(value) or {}
    kind = next((kind for kind in ("range", *_VALUE_KEYS) if _VALUE_KEYS[kind][0][0] in given), "text")
    return Field(claim_type, "", kind, str(given.get("unit") or "")[:100] or None, "")


def _value_rules(field: Field) -> dict[str, Rule]:
    def unit(value: Any) -> str:
        if _unit_key(_text(value)) != _unit_key(field.unit or ""):
            raise ValueError("is not the field's unit")
        return field.unit or ""

    amount: Rule = (
        lambda value: _number(value, field.lowest, field.highest),
        f"a number from {field.lowest:g} to {field.highest:g} {field.unit or ''}".strip(),
    )
    return {
        **dict.fromkeys(("value", "min", "max"), amount),
        **dict.fromkeys(("text", "note"), _PROSE),
        "items": (_items, f"a list of 1 to {limits.INSIGHT_ITEMS} texts"),
        "unit": (unit, f"the value converted to {field.unit}" if field.unit else "no unit"),
        "iucn_status": (lambda value: _one_of(value, category_named), f"one of {', '.join(CATEGORY_NAMES)}"),
        "full_name": _NAME,
        "year_assessed": (lambda value: _whole(value, 1960, date.today().year + 1), "a year from 1960 to now"),
    }


def _from_text(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _as_object(value: Any) -> dict[str, Any] | None:
    found = _from_text(value)
    return found if isinstance(found, dict) else None


def _source_list(value: Any) -> list[Any]:
    found = _from_text(value)
    sources = [found] if isinstance(found, dict) else found
    if not isinstance(sources, list) or len(sources) > limits.SOURCES_PER_INSIGHT:
        raise ValueError("is not a list of that length")
    return sources
