"""Whether an item of a proposal still does what was shown of it."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from species_mcp.errors import Conflict
from species_mcp.pages.words import label, value_in_words
from species_mcp.services.changes.facts import MERGED_INTO, NAME, SUBMISSIONS, Fact
from species_mcp.store.tables import WORTH

_Key = tuple[Any, ...]


class Expectations:
    """Tracks what each item of a proposal should do, allowing for earlier items that were not applied."""

    def __init__(self) -> None:
        # For each field that an unapplied item would have set, this has the value shown and the real one.
        self._standing: dict[_Key, tuple[Any, Any]] = {}
        self._standing_names: dict[Any, Any] = {}

    def note(self, shown: Sequence[Fact], *, is_applied: bool) -> None:
        for fact in shown:
            old = self._as_things_stand(fact).old
            self._standing.pop(_key(fact, fact.old), None)
            if not is_applied and (fact.new is not None or not fact.is_of_a_list):
                self._standing[_key(fact, fact.new)] = fact.new, old
                self._standing_names |= {fact.new: old} if fact.field == NAME and fact.new and old else {}

    def require(self, shown: Sequence[Fact], done: Sequence[Fact], unshown: Collection[str]) -> None:
        """Raises a `Conflict` that names the first difference. `unshown` has fields and topics that were not listed."""
        if why := next(self._differences(shown, done, unshown), None):
            raise Conflict(why)

    def _as_things_stand(self, fact: Fact) -> Fact:
        assumed, standing = self._standing.get(_key(fact, fact.old), (fact.old, fact.old))
        fact = fact._replace(old=standing) if assumed == fact.old else fact
        named = ("canonical_name", "old", "new") if fact.field in (MERGED_INTO, SUBMISSIONS) else ("canonical_name",)
        renamed = {part: self._standing_names.get(name := getattr(fact, part), name) for part in named}
        return fact if fact.field == NAME and fact.new else fact._replace(**renamed)

    def _differences(self, shown: Sequence[Fact], done: Sequence[Fact], unshown: Collection[str]) -> Iterator[str]:
        expected = [self._as_things_stand(each) for each in shown if _is_compared(each)]
        left = {_identity(each): each for each in done if _is_compared(each)}
        names: dict[Any, str | None] = {each.group_id: each.canonical_name for each in done if each.group_id}
        for fact in expected:
            if fact.field != NAME and names.get(fact.group_id, fact.canonical_name) != fact.canonical_name:
                yield f"{fact.canonical_name} is now called {names[fact.group_id]}."
        for fact in expected:
            now, (what, old, new) = left.pop(_identity(fact), None), _in_words(fact)
            if now is None and fact.old != fact.new:
                yield f"{what} would no longer go from {old} to {new}."
            elif now and now.old != fact.old:
                yield f"{what} was {old} when this was proposed, and is {value_in_words(now.old)} now."
            elif now and now.new != fact.new:
                yield f"{what} would become {value_in_words(now.new)}, and not {new} as shown."
            elif now and _ids(now) != _ids(fact):
                yield f"{what} would be numbers {_ids(now)}, and not {_ids(fact)} as shown."
        # A name that was shown to leave one entry of a merge may reach the other, if no earlier item brought it there.
        moving = [each.old for each in expected if each.is_of_a_list and each.old]
        for fact in (each for each in left.values() if each.field not in unshown and each.topic not in unshown):
            if fact.old != fact.new and not (fact.is_of_a_list and fact.old is None and fact.new in moving):
                yield "{} would also go from {} to {}.".format(*_in_words(fact))
        yield from _row_count_differences(shown, done)


def _row_count_differences(shown: Sequence[Fact], done: Sequence[Fact]) -> Iterator[str]:
    then, present = (next((each.rows for each in facts if each.rows), {}) for facts in (shown, done))
    for table in sorted(table for table in then.keys() | present.keys() if then.get(table) != present.get(table)):
        counts = (sum(rows.get(table, {}).values()) for rows in (present, then))
        yield "{}: this would now concern {:,}, and not {:,} as shown.".format(label(table), *counts)


def _key(fact: Fact, value: Any) -> _Key:
    return (fact.subject, fact.field, value) if fact.is_of_a_list else (fact.subject, fact.field)


def _identity(fact: Fact) -> _Key:
    if fact.is_of_a_list or fact.submissions:
        return fact.subject, fact.field, fact.old, fact.new
    return fact.subject, fact.field


def _is_compared(fact: Fact) -> bool:
    """True if a fact is to be compared. Times always differ, and any item may be the first to add a class."""
    is_a_time = fact.field.endswith("_at") or fact.field == "withdrawn_on"
    is_a_new_class = fact.field == "class" and fact.old is None
    return not (is_a_time or is_a_new_class) and (fact.old != fact.new or fact.field in WORTH)


def _ids(fact: Fact) -> str:
    return value_in_words(sorted(each["submission_id"] for each in fact.submissions or ()))


def _in_words(fact: Fact) -> tuple[str, str, str]:
    what = f"{fact.about or fact.canonical_name or 'A species that is gone'}: “{label(fact.field)}”"
    return what, value_in_words(fact.old), value_in_words(fact.new)
