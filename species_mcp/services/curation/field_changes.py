"""A change as people read it: which field of which species went from what to what."""

from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import Any, NotRequired, TypedDict

from species_mcp.services.context import Reader
from species_mcp.store import identity, journal, layout
from species_mcp.store.steps import Step
from species_mcp.store.tables import INSIGHTS, LINK_TABLES, NAME_KINDS, PORTAL_COLUMNS, SPECIES
from species_mcp.store.values import Row, is_set

# Tables in which a row is one item of a species' list: the field that it is shown as, and the column with its text.
_LISTS = {
    **{kind.table.name: (kind.text, kind.text) for kind in NAME_KINDS},
    **{table: (field, url) for field, (table, url) in LINK_TABLES.items()},
    INSIGHTS.name: ("insight", "claim_type"),
}
_FIELD_IN_COLUMN = {column: field for field, column in PORTAL_COLUMNS.items()}
_NAME_PARTS = ("canonical_genus", "canonical_species_name")

# A species' id or a text for what else it concerns, a field, and the old and the new value.
Difference = tuple[Any, str, Any, Any]


class FieldChange(TypedDict):
    group_id: int
    canonical_name: str | None
    field: str
    old: Any
    new: Any
    item: NotRequired[int]


def names_after(reader: Reader, change_id: int) -> dict[int, str]:
    """The canonical names of a change's species, as it left them."""
    species = journal.species_of(reader.db, change_id)
    names = {group_id: each.canonical_name for group_id, each in species.items() if each.canonical_name}
    return names | present_names(reader, species.keys() - names.keys())


def present_names(reader: Reader, group_ids: Collection[int]) -> dict[int, str]:
    return {group_id: each.name for group_id, each in identity.portraits(reader.db, group_ids).items()}


def field_changes(reader: Reader, steps: list[Step], names: dict[int, str]) -> list[FieldChange]:
    """In the order in which they were made. `names` are those that the steps left. Members' records are left out."""
    # Going backwards from the names that the change left gives the whole name before each rename.
    earlier_names, changes = dict(names), list[FieldChange]()
    for step in reversed([step for step in steps if step.table in (SPECIES.name, *_LISTS)]):
        for old, new, item in reversed([*zip_longest(step.named(step.before), step.named(step.after), step.items)]):
            if step.table == SPECIES.name:
                differences = list(_of_a_species(old or {}, new or {}, earlier_names))
            else:
                differences = list(_of_a_list(reader, step, old or {}, new or {}))
            for group_id, field, before, after in reversed(differences):
                change = FieldChange(group_id=group_id, canonical_name=None, field=field, old=before, new=after)
                changes.append(change if item is None else {**change, "item": item})
    for change in changes:
        change["canonical_name"] = names.get(change["group_id"]) or earlier_names.get(change["group_id"])
    return changes[::-1]


def _of_a_species(old: Row, new: Row, names: dict[int, str]) -> Iterator[Difference]:
    row = old or new
    group_id = row["group_id"]
    if not row.keys().isdisjoint(_NAME_PARTS):
        known = dict(zip(_NAME_PARTS, names.get(group_id, "?").partition(" ")[::2], strict=True))
        before, after = (
            " ".join(str((known | each)[part]) for part in _NAME_PARTS) if each else None for each in (old, new)
        )
        names[group_id] = before or after or ""
        yield group_id, "canonical_name", before, after
    for column in (column for column in row if column not in ("group_id", *_NAME_PARTS)):
        before, after = (_shown(column, each.get(column)) for each in (old, new))
        if before != after:
            yield group_id, _FIELD_IN_COLUMN.get(column, column), before, after


def _of_a_list(reader: Reader, step: Step, old: Row, new: Row) -> Iterator[Difference]:
    """An item that moves is taken from one species and given to the other."""
    field, column = _LISTS[step.table]
    if old and new and not {column, "group_id"} <= old.keys():
        # The journal lacks the columns that this update left alone.
        row = reader.db.row(step.table, {name: old[name] for name in step.key}) or {}
        old, new = row | old, row | new
    (owner, before), (new_owner, after) = (
        (each.get("group_id"), _shown(column, each.get(column))) for each in (old, new)
    )
    if old and new and owner != new_owner:
        yield from ((owner, field, before, None), (new_owner, field, None, after))
    elif before != after:
        yield owner or new_owner, field, before, after


def _shown(column: str, value: Any) -> Any:
    if column == "is_cares_species":
        return is_set(value)
    if column in LINK_TABLES:
        return layout.decode_links(value) or None
    return "(binary)" if isinstance(value, bytes) else value
