"""What a change does apart from species' fields and names, as people read it: to rules, classes and the like."""

import json
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any, NotRequired, TypedDict, cast

from species_mcp.services.catalogue import rules
from species_mcp.services.context import Reader
from species_mcp.services.curation.field_changes import Difference, field_changes
from species_mcp.services.research.insights import insights_of
from species_mcp.services.research.units import value_text
from species_mcp.store.session import as_model
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    CLASSES,
    DISMISSALS,
    INSIGHTS,
    MERGED_SPECIES,
    PREFERRED_NAMES,
    RULES,
    SUBMISSIONS,
    CommonName,
    Rule,
)
from species_mcp.store.values import Row

# The other columns of a breeding record say who the member is, or only link it.
_RECORD_FIELDS = ("species_latin_name", "species_common_name", "submitted_on", "approved_on", "points", "withdrawn_on")


class ShownChange(TypedDict):
    """Like one of `history`, but it may be `about` something that is no species."""

    group_id: int | None
    canonical_name: str | None
    field: str
    old: Any
    new: Any
    about: NotRequired[str]
    item: NotRequired[int]
    force: NotRequired[bool]
    # By table, how many other rows the item adds, changes, moves or removes.
    rows: NotRequired[dict[str, dict[str, int]]]


def _of_a_rule(reader: Reader, old: Row, new: Row) -> Iterator[Difference]:
    row = (reader.db.row(RULES.name, {"id": old["id"]}) or {} if old and new else {}) | old | new
    about = (
        f"Rule for {rules.whom(as_model(Rule, dict.fromkeys(rules.SCOPE) | row))}"
        if any(map(row.get, rules.SCOPE))
        else "A rule"
    )
    for field in (*rules.FIELDS, *(rules.SCOPE if old and new else ())):
        before, after = (each.get(field) for each in (old, new))
        if field == rules.CARES:
            before, after = (None if each is None else bool(each) for each in (before, after))
        yield about, field, before, after


def _of_a_class(reader: Reader, old: Row, new: Row) -> Iterator[Difference]:
    row, names = old or new, (old.get("program_class"), new.get("program_class"))
    about = f"{row['species_type']} classes" if "species_type" in row else "Classes"
    # Such a row stands for a built-in class that is taken away.
    before, after = names[::-1] if row.get("removed") else names
    yield about, "class", before, after


def _of_a_preferred_name(reader: Reader, old: Row, new: Row) -> Iterator[Difference]:
    names = [reader.db.get(CommonName, each.get("common_name_id")) for each in (old, new)]
    before, after = (name and name.text for name in names)
    if not (old and new):
        yield (old or new)["group_id"], "preferred_common_name", before, after


def _of_an_insight(reader: Reader, old: Row, new: Row) -> Iterator[Difference]:
    if not old:
        stored = insights_of(reader, [new["group_id"]])[new["group_id"]]
        replaced = [
            vars(each)
            for each in stored
            if each.insight_id < new["insight_id"]
            and (each.claim_type, each.superseded_at) == (new["claim_type"], new["created_at"])
        ]
        yield new["group_id"], new["claim_type"], _insight_text(replaced[-1]) if replaced else None, _insight_text(new)


def _insight_text(insight: Row) -> str:
    """All that a care sheet would print of it."""
    value = json.loads(insight["claim_value"])
    sources = [each.get("url") or each.get("doi") or each.get("title") for each in json.loads(insight["sources"])]
    parts = (value_text(value), value.get("note"), f"from {', '.join(sources)}" if sources else None)
    return " – ".join(filter(None, parts))


def _of_a_merge(reader: Reader, old: Row, new: Row) -> Iterator[Difference]:
    if not old:
        yield new["defunct_group_id"], "merged_into", None, new["group_id"]


def _of_a_dismissal(reader: Reader, old: Row, new: Row) -> Iterator[Difference]:
    yield "Suggestions", "dismissed", old.get("suggestion_key"), new.get("suggestion_key")


def _of_a_record(reader: Reader, old: Row, new: Row) -> Iterator[Difference]:
    about = f"Breeding record {old['id']}" if old else "A new breeding record"
    yield from ((about, field, old.get(field), new.get(field) or None) for field in _RECORD_FIELDS if field in new)
    if old and any(old.get(column) != new.get(column) for column in ("member_id", "member_name")) and new:
        yield about, "member", "one name", "another"


_READERS: dict[str, Callable[[Reader, Row, Row], Iterator[Difference]]] = {
    RULES.name: _of_a_rule,
    CLASSES.name: _of_a_class,
    PREFERRED_NAMES.name: _of_a_preferred_name,
    INSIGHTS.name: _of_an_insight,
    MERGED_SPECIES.name: _of_a_merge,
    DISMISSALS.name: _of_a_dismissal,
    SUBMISSIONS.name: _of_a_record,
}


def all_changes(reader: Reader, steps: list[Step], names: dict[int, str]) -> list[ShownChange]:
    """Those that `history` gives, and then the others. `names` are the canonical names that the steps left."""
    # A new insight is shown with its value, so the line that only names its field is not needed.
    shown_as_fields = [step for step in steps if (step.table, step.action) != (INSIGHTS.name, "insert")]
    of_fields = field_changes(reader, shown_as_fields, names)
    names = {each["group_id"]: each["canonical_name"] or "" for each in of_fields} | names
    return [*cast(list[ShownChange], of_fields), *_setting_changes(reader, steps, names)]


def _setting_changes(reader: Reader, steps: list[Step], names: dict[int, str]) -> Iterator[ShownChange]:
    for step in (step for step in steps if step.table in _READERS):
        for old, new in zip_longest(step.named(step.before), step.named(step.after)):
            for subject, field, before, after in _READERS[step.table](reader, old or {}, new or {}):
                after = names.get(after) if step.table == MERGED_SPECIES.name else after
                change = ShownChange(group_id=None, canonical_name=None, field=field, old=before, new=after)
                if before != after and isinstance(subject, str):
                    yield {**change, "about": subject}
                elif before != after and isinstance(subject, int):
                    yield {**change, "group_id": subject, "canonical_name": names.get(subject)}
