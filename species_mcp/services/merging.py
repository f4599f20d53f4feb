"""Making two entries one species, with nothing lost."""

from collections import Counter
from typing import Any, TypedDict

from species_mcp.errors import Invalid, counted
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue import Editor, Written
from species_mcp.services.classes import CATCH_ALL_CLASSES, class_key
from species_mcp.services.insights import join_research
from species_mcp.services.lookup import canonical_name
from species_mcp.services.name_rows import ensure_name, names_of
from species_mcp.services.renaming import warn_of_genus_change
from species_mcp.services.submissions import usage_of
from species_mcp.store import layout, portal
from species_mcp.store.foreign_keys import fold_into
from species_mcp.store.tables import COMMON, MERGED_SPECIES, REPLACED_NAMES, SCIENTIFIC, SPECIES, NameKind
from species_mcp.store.values import Row, as_text, is_set

_COMPARED = (
    *("species_type", "program_class", "base_points"),
    *("iucn_redlist_category", "iucn_population_trend", "iucn_taxon_id"),
)


class MergePreview(TypedDict):
    canonical_name: str
    defunct_name: str
    common_names_to_move: list[str]
    scientific_names_to_move: list[str]
    affected_members: int


class Difference(TypedDict):
    field: str
    kept: Any
    dropped: Any


class Merged(Written):
    canonical_group_id: int
    defunct_group_id: int
    common_names_moved: int
    scientific_names_moved: int
    submissions_updated: int
    members_credited_twice: int
    rows_dropped: int
    differences: list[Difference]
    preview_data: MergePreview


def merge(editor: Editor, survivor: Row, defunct: Row, *, force: bool) -> Merged:
    survivor_id, defunct_id = survivor["group_id"], defunct["group_id"]
    survivor_name, defunct_name = canonical_name(survivor), canonical_name(defunct)
    _check_mergeable(survivor, defunct, force)
    kept_usage, usage = usage_of(editor, survivor_id), usage_of(editor, defunct_id)
    differences = _differences(editor, survivor, defunct)
    warn_of_genus_change(editor, defunct, survivor["canonical_genus"])
    doubled_entries = len(portal.collectors_of(editor.db, survivor_id) & portal.collectors_of(editor.db, defunct_id))
    own_recommendations = [each.row for each in portal.recommendations(editor.db, group_id=survivor_id)]

    editor.db.identify_species({survivor_id, defunct_id})
    dropped: Counter[str] = Counter()
    common, scientific = (_move_names(editor, kind, survivor_id, defunct_id, dropped) for kind in (COMMON, SCIENTIFIC))
    ensure_name(editor, SCIENTIFIC, survivor_id, defunct_name)
    doubled_links, credits = layout.join_links(editor.db, survivor, defunct)
    differences += [Difference(field=field, kept=kept, dropped=lost) for field, kept, lost in credits]
    join_research(editor, survivor_id, defunct_id)
    dropped += fold_into(editor.db, SPECIES.name, defunct, survivor)
    _fill_empty_fields(editor, survivor, defunct)
    _settle_recommendations(editor, survivor, own_recommendations)
    editor.db.insert_row(MERGED_SPECIES.name, {"defunct_group_id": defunct_id, "group_id": survivor_id})
    editor.db.insert_row(REPLACED_NAMES.name, {"group_id": survivor_id, "name": defunct_name})

    for found in differences:
        editor.warn(f"{found['field']} differed: kept {found['kept']}, dropped {found['dropped']}.")
    twice = len(kept_usage.breeders & usage.breeders)
    if twice:
        editor.warn(f"Members with approved submissions under both entries: {twice}. Their points stay as awarded.")
    if doubled_entries:
        members = counted(doubled_entries, "member")
        editor.warn(f"{members} had both in their collection, and will see {survivor_name} there twice.")
    for table, count in dropped.items():
        editor.warn(f"Rows of {table} dropped, because {survivor_name} already has one like them: {count}.")
    return {
        "canonical_group_id": survivor_id,
        "defunct_group_id": defunct_id,
        "common_names_moved": len(common),
        "scientific_names_moved": len(scientific),
        "submissions_updated": usage.total,
        "members_credited_twice": twice,
        "rows_dropped": dropped.total() + doubled_links,
        "differences": differences,
        "preview_data": {
            "canonical_name": survivor_name,
            "defunct_name": defunct_name,
            "common_names_to_move": common,
            "scientific_names_to_move": scientific,
            "affected_members": len(usage.members),
        },
        "message": f"Merged {defunct_name} into {survivor_name}.",
    }


def _check_mergeable(survivor: Row, defunct: Row, force: bool) -> None:
    if survivor["group_id"] == defunct["group_id"]:
        raise Invalid.field("defunct_group_id", "is the same species as canonical_group_id", "another species' id")
    types = [survivor["species_type"], defunct["species_type"]]
    if all(types) and types[0] != types[1] and not force:
        why = f"{canonical_name(survivor)} is of type {types[0]}, and {canonical_name(defunct)} of type {types[1]}."
        raise Invalid.needs_force(why, species_types=types)


def _differences(editor: Editor, survivor: Row, defunct: Row) -> list[Difference]:
    ours, theirs = (layout.fields_of(editor.db.schema, row) for row in (survivor, defunct))
    return [
        Difference(field=field, kept=ours[field], dropped=theirs[field])
        for field in _COMPARED
        if not (_is_empty(field, ours, theirs) or _is_empty(field, theirs, ours))
        if class_key(str(ours[field])) != class_key(str(theirs[field]))
    ]


def _is_empty(column: str, row: Row, other: Row) -> bool:
    """A catch-all class says as little as none, but it cannot give way to a class of another type."""
    if column == "program_class" and row["species_type"] in (None, other["species_type"]):
        return class_key(str(row[column] or "")) in CATCH_ALL_CLASSES
    return row[column] in (None, "")


def _settle_recommendations(editor: Editor, survivor: Row, its_own: list[Row]) -> None:
    """A pending recommendation that came with the defunct species would rename the survivor at one click."""
    for each in portal.recommendations(editor.db, group_id=survivor["group_id"]):
        is_fulfilled = name_key(each.name) == name_key(canonical_name(survivor))
        if each.status != "pending" or (is_fulfilled and each.row in its_own):
            continue
        if each.row in its_own:
            editor.warn(
                f"The portal still recommends renaming {canonical_name(survivor)} to {each.name}, as it did before."
            )
            continue
        portal.settle(editor.db, each, "accepted" if is_fulfilled else "rejected")
        if not is_fulfilled:
            editor.warn(f"The portal's recommendation of {each.name} was for the other entry, and is now rejected.")


def _move_names(editor: Editor, kind: NameKind, survivor_id: int, defunct_id: int, dropped: Counter[str]) -> list[str]:
    """Returns the names that the survivor gained. The others fold into its equal ones."""
    held = {name_key(as_text(row[kind.text])): row for row in reversed(names_of(editor, kind, survivor_id))}
    moving = []
    for row in names_of(editor, kind, defunct_id):
        twin = held.setdefault(name_key(as_text(row[kind.text])), row)
        if twin is row:
            moving.append(row)
        else:
            dropped += fold_into(editor.db, kind.table.name, row, twin)
    editor.db.update_rows(kind.table.name, [(row, {"group_id": survivor_id}) for row in moving])
    return [row[kind.text] for row in moving]


def _fill_empty_fields(editor: Editor, survivor: Row, defunct: Row) -> None:
    """Every column counts, also those that only the portal knows."""
    filled = {
        name: value
        for name, value in defunct.items()
        if _is_empty(name, survivor, defunct) and not _is_empty(name, defunct, survivor)
    }
    if is_set(defunct["is_cares_species"]) and not is_set(survivor["is_cares_species"]):
        filled["is_cares_species"] = defunct["is_cares_species"]
        editor.warn(f"{canonical_name(survivor)} becomes a CARES species, because {canonical_name(defunct)} was one.")
    editor.db.update_row(SPECIES.name, survivor, filled)
