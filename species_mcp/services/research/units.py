"""Units: their spellings, and converting between the metric ones that are stored and US ones."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from species_mcp.nomenclature.red_list import CATEGORY_NAMES
from species_mcp.nomenclature.text import squash
from species_mcp.readers import read_number

# Each unit's key, with its other spellings, all in lower case and without marks or a final s.
_SPELLINGS = {
    "c": "celsiu degc degreesc degreescelsiu",
    "f": "fahrenheit degf degreesf degreesfahrenheit",
    "cm": "centimetre centimeter",
    "in": "inch inche",
    "l": "litre liter",
    "gal": "gallon usgal usgallon galus galu",
    "impgal": "imperialgallon ukgal ukgallon",
    "year": "yr",
    "mgl": "ppm",
    "dgh": "dh",
}
_KEYS = {spelling: key for key, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# The key under which a converted value keeps the amounts and the unit that it came in.
SUBMITTED = "submitted"
_AMOUNTS = ("value", "min", "max")


class Conversion(NamedTuple):
    """An amount in the other unit is `factor` times the metric one, plus `offset`."""

    metric: str
    other: str
    symbol: str
    factor: float
    offset: float = 0


# A sheet shows the first one of each metric unit.
_CONVERSIONS = (
    Conversion("c", "f", "°F", 1.8, 32),
    Conversion("cm", "in", "in", 1 / 2.54),
    Conversion("l", "gal", "US gal", 1 / 3.785411784),
    Conversion("l", "impgal", "imp gal", 1 / 4.54609),
)


def unit_key(unit: str) -> str:
    key = squash(unit).removesuffix("s")
    return _KEYS.get(key, key)


def _converted(claim_value: dict[str, Any], unit: str) -> dict[str, Any]:
    """The value converted to this metric unit, if it is given in one that converts. Else it is left as it is."""
    keys = unit_key(unit), unit_key(str(claim_value.get("unit", "")))
    conversion = next((each for each in _CONVERSIONS if each[:2] == keys), None)
    if conversion is None:
        return claim_value
    converted, submitted = claim_value | {"unit": unit}, dict[str, Any]()
    for name in filter(claim_value.__contains__, _AMOUNTS):
        with suppress(ValueError):
            amount = read_number(claim_value[name], -1e12, 1e12)
            converted[name] = _rounded((amount - conversion.offset) / conversion.factor)
            submitted[name] = amount
    return converted | {SUBMITTED: submitted | {"unit": conversion.symbol}}


def in_unit(claim_value: dict[str, Any], unit: str) -> dict[str, Any]:
    """Converts a value to this metric unit. One that was converted earlier keeps its `submitted`, if that fits it."""
    rest = {name: each for name, each in claim_value.items() if name != SUBMITTED}
    if isinstance(earlier := claim_value.get(SUBMITTED), dict):
        again = _converted({name: earlier[name] for name in earlier.keys() & {*_AMOUNTS, "unit"}}, unit)
        if SUBMITTED in again and all(again.get(name) == rest.get(name) for name in (*_AMOUNTS, "unit")):
            return rest | {SUBMITTED: again[SUBMITTED]}
    return _converted(rest, unit)


def value_text(claim_value: Mapping[str, Any]) -> str:
    """A claim's value as people read it. A measure is given in metric and US units, and as it was submitted."""
    if "items" in claim_value:
        return "; ".join(claim_value["items"])
    if category := claim_value.get("iucn_status"):
        year = claim_value.get("year_assessed")
        return f"{CATEGORY_NAMES.get(category, category)} ({category})" + (f", assessed {year}" if year else "")
    if "text" in claim_value:
        return str(claim_value["text"])
    amounts, unit = _amounts(claim_value), claim_value.get("unit", "")
    text = _span(amounts) if unit == "pH" else f"{_span(amounts)} {unit}".strip()
    others = {
        us.symbol: [_rounded(each * us.factor + us.offset, whole_from=10) for each in amounts]
        for us in [each for each in _CONVERSIONS if each.metric == unit_key(unit)][:1]
    }
    if submitted := claim_value.get(SUBMITTED):
        others[submitted["unit"]] = _amounts(submitted)
    return f"{text} ({', '.join(f'{_span(each)} {symbol}' for symbol, each in others.items())})" if others else text


def _amounts(value: Mapping[str, Any]) -> list[float]:
    return [value["min"], value["max"]] if "min" in value else [value["value"]]


def _rounded(amount: float, whole_from: float = 100) -> float:
    return round(amount, 0 if abs(amount) >= whole_from else 1 if abs(amount) >= 1 else 2)


def _span(amounts: list[float]) -> str:
    return "–".join(f"{amount:,.10g}" for amount in dict.fromkeys(amounts))
