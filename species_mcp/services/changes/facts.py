"""The terms in which every change is described: this field of this species went from one value to another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast

from species_mcp.services.results import Window
from species_mcp.store.tables import LINK_TABLES, NAME_KINDS, WORTH

NAME, MERGED_INTO, SUBMISSIONS = "canonical_name", "merged_into", "submissions"
# These fields hold many values at once, and each fact adds, edits or removes one.
_LIST_FIELDS = {*(kind.text for kind in NAME_KINDS), *LINK_TABLES, "class", "dismissed"}

Topic = Literal["rule", "program", "class", "record", "suggestion", "research"]
# By table, how many rows are added, changed, moved, unlinked or removed.
RowCounts = dict[str, dict[str, int]]


class MovedSubmission(TypedDict):
    submission_id: int
    typed_name: str
    approved_on: str | None


class ShownChange(TypedDict):
    """A `Fact` as callers get it."""

    group_id: int | None
    canonical_name: str | None
    field: str
    old: Any
    new: Any
    about: NotRequired[str]
    topic: NotRequired[str]
    item: NotRequired[int]
    other_group_id: NotRequired[int]
    submissions: NotRequired[list[MovedSubmission]]
    twin: NotRequired[str]
    rows: NotRequired[RowCounts]
    force: NotRequired[bool]
    state: NotRequired[str]


class Fact(NamedTuple):
    group_id: int | None
    # The species' name as the fact's item left it.
    canonical_name: str | None
    field: str
    old: Any
    new: Any
    # What the fact concerns, if that is no species.
    about: str | None = None
    topic: Topic | None = None
    item: int | None = None
    # The survivor of a merge, or the species that submissions came from.
    other_group_id: int | None = None
    # The submissions that went from the species `old` to the species `new`.
    submissions: list[MovedSubmission] | None = None
    # For a name that is removed, an equal one that stays.
    twin: str | None = None
    # The other rows that the item writes. Only its first fact has them.
    rows: RowCounts | None = None

    @property
    def subject(self) -> int | str | None:
        """Returns what the fact is about: a species' id, another subject, or the name of a species not yet created."""
        return self.group_id or self.about or self.canonical_name

    @property
    def is_of_a_list(self) -> bool:
        return self.field in _LIST_FIELDS and not isinstance(self.old or self.new, list)

    def shown(self) -> ShownChange:
        optional = self._field_defaults
        fields = zip(self._fields, self, strict=True)
        return cast(ShownChange, {name: value for name, value in fields if value is not None or name not in optional})

    @classmethod
    def read(cls, shown: ShownChange) -> "Fact":
        return cls(*cast(Any, map(shown.get, cls._fields)))


class ChangesPage(TypedDict, total=False):
    changes: list[ShownChange]
    change_count: int
    next_offset: int


def page_of(facts: Sequence[Fact], window: Window) -> ChangesPage:
    page = window.cut(facts, Fact.shown)
    found = ChangesPage(changes=page["results"], change_count=len(facts))
    return {**found, "next_offset": page["next_offset"]} if "next_offset" in page else found


def by_item(facts: Iterable[Fact]) -> dict[int | None, list[Fact]]:
    grouped = defaultdict(list)
    for fact in facts:
        grouped[fact.item].append(fact)
    return grouped


def net(facts: Iterable[Fact]) -> list[Fact]:
    """Combines the facts on each field into one, from its first value to its last, and drops unchanged fields.

    Only the points, class and CARES flag of a merge's two entries are listed even if they stay.
    """
    kept: list[Fact] = []
    places: dict[object, int] = {}
    for fact in _one_for_each_submission(facts):
        key: tuple[Any, ...] = (
            (fact.submissions[0]["submission_id"],) if fact.submissions else (fact.subject, fact.field)
        )
        continues = key
        if fact.is_of_a_list:
            continues = (*key, "lost", fact.new) if fact.old is None else (*key, "gained", fact.old)
        if (place := places.pop(continues, None)) is None:
            place = len(kept)
            kept.append(fact)
        else:
            first = kept[place]
            origin = first.other_group_id if fact.submissions else fact.other_group_id or first.other_group_id
            fact = kept[place] = fact._replace(old=first.old, other_group_id=origin)
        if fact.is_of_a_list:
            key = (*key, "lost", fact.old) if fact.new is None else (*key, "gained", fact.new)
        places[key] = place
    merges = [each for each in kept if each.field == MERGED_INTO and each.new not in (None, each.old)]
    merged = {group_id for each in merges for group_id in (each.group_id, each.other_group_id)} - {None}
    changing = (each for each in kept if _changes(each) or (each.group_id in merged and each.field in WORTH))
    return _one_for_each_route(changing)


def _changes(fact: Fact) -> bool:
    if fact.submissions and fact.new and fact.group_id and fact.other_group_id:
        return fact.group_id != fact.other_group_id
    return bool(fact.old != fact.new)


def _one_for_each_submission(facts: Iterable[Fact]) -> Iterator[Fact]:
    for fact in facts:
        yield from (fact._replace(submissions=[each]) for each in fact.submissions) if fact.submissions else (fact,)


def _one_for_each_route(facts: Iterable[Fact]) -> list[Fact]:
    """Joins the facts of submissions that move between the same two species into one fact."""
    kept: dict[object, Fact] = {}
    for place, fact in enumerate(facts):
        if (first := kept.setdefault((fact.old, fact.new) if fact.submissions else place, fact)) is not fact:
            cast(list[MovedSubmission], first.submissions).extend(fact.submissions or ())
    for fact in kept.values():
        (fact.submissions or []).sort(key=lambda each: each["submission_id"])
    return list(kept.values())
