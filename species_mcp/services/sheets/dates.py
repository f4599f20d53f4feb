"""Dates as people write them. The order of day and month is taken from the whole column, or asked for."""

import calendar
import re
from collections.abc import Iterable
from datetime import date, timedelta

from species_mcp.errors import Invalid, quoted
from species_mcp.services.sheets.row_report import Place

DATE_ORDERS = ("dmy", "mdy")
_TIME = re.compile(r"[T ,]{1,3}\d{1,2}:\d\d.*", re.IGNORECASE)
_NUMERIC = re.compile(r"(\d{1,2})[./ -]+(\d{1,2})[./ -]+(\d{4}|\d\d)")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[./ -]+(\d{1,2})(?:[./ -]+(\d{1,2}))?)?|(\d{4})(\d\d)(\d\d)")
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[./ -](\d{4})")
_SERIAL = re.compile(r"[2-5]\d{4}(?:\.\d+)?")
_MONTHS = "january february march april may june july august september october november december"
_EXCEL_EPOCH = date(1899, 12, 30)


def date_order(cells: Iterable[tuple[Place, str]], chosen: str | None) -> str:
    """Works out whether the day or the month comes first. Refuses dates such as 03/04/2020 if no other shows it."""
    if chosen:
        return chosen
    proofs: dict[str, tuple[Place, str]] = {}
    for place, cell in cells:
        if found := _NUMERIC.fullmatch(_TIME.sub("", cell)):
            first, second = int(found[1]), int(found[2])
            if first != second and min(first, second) <= 12:
                proofs.setdefault("dmy" if first > 12 else "mdy" if second > 12 else "either", (place, cell))
    orders = [order for order in DATE_ORDERS if order in proofs]
    if len(orders) == 2 or (not orders and proofs):
        shown = " and ".join(f"{quoted(proofs[key][1])} in {proofs[key][0]}" for key in orders or ["either"])
        issue = f"{shown} {'disagree on' if orders else 'does not show'} whether the day or the month comes first"
        raise Invalid.field("date_order", issue, "dmy or mdy; ask whoever keeps the file")
    return orders[0] if orders else DATE_ORDERS[0]


def read_date(cell: str, order: str) -> str:
    """Returns a written date in ISO form. A month or a year alone stands for its first day."""
    try:
        day = _day(_TIME.sub("", cell).lower(), order)
        if not 1900 <= day.year <= date.today().year + 1:
            raise ValueError
    except ValueError:
        raise ValueError("is not a date, such as 2024-03-31") from None
    return day.isoformat()


def _day(text: str, order: str) -> date:
    if found := _NUMERIC.fullmatch(text):
        day, month = (found[1], found[2]) if order == "dmy" else (found[2], found[1])
        return date(_year(found[3]), int(month), int(day))
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = [*filter(None, found.groups()), "1", "1"][:3]
        return date(int(year), int(month), int(day))
    if found := _MONTH_AND_YEAR.fullmatch(text):
        return date(int(found[2]), int(found[1]), 1)
    if _SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(days=int(float(text)))
    weekdays = [name.lower() for name in calendar.day_name]
    words = [w for w in re.findall("[a-z]{3,}", text) if not any(name.startswith(w) for name in weekdays)]
    (word,), numbers = words, sorted(re.findall(r"\d{1,9}", text), key=len)
    (number,) = [number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(word)]
    # "Mar-21" may be a day or a year.
    if len(numbers) not in (1, 2) or len(numbers[-1]) not in (4, 2 if len(numbers) == 2 or "'" in text else 4):
        raise ValueError
    return date(_year(numbers[-1]), number, int(numbers[0]) if len(numbers) == 2 else 1)


def _year(digits: str) -> int:
    if len(digits) > 2:
        return int(digits)
    return int(digits) + (2000 if 2000 + int(digits) <= date.today().year + 1 else 1900)
