"""Making two entries one species, with nothing lost."""

from collections import Counter
from typing import Any, TypedDict

from species_mcp.errors import Invalid, counted
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.name_rows import ensure_name, names_of
from species_mcp.services.catalogue.preferred_names import chosen_names, drop_choice
from species_mcp.services.catalogue.submissions import submission_counts
from species_mcp.services.context import Editor
from species_mcp.services.curation.renames import drop_synonym, warn_of_genus_change
from species_mcp.services.curation.rule_renames import follow_name
from species_mcp.services.research.insights import join_research
from species_mcp.services.results import Written
from species_mcp.services.rules.classes import CATCH_ALL_CLASSES, class_key
from species_mcp.store import layout, portal, portal_rules
from species_mcp.store.canonical_names import canonical_names
from species_mcp.store.foreign_keys import fold_into
from species_mcp.store.tables import (
    COMMON,
    LINK_TABLES,
    SCIENTIFIC,
    SPECIES,
    MergedSpecies,
    NameKind,
    ReplacedName,
    Species,
)
from species_mcp.store.values import Row, as_text, is_set

_COMPARED = (
    *("species_type", "program_class", "base_points"),
    *("iucn_redlist_category", "iucn_population_trend", "iucn_taxon_id"),
)
# In the order of `portal.Joined`.
_OF_MEMBERS_WITH_BOTH = (
    "had registered both for CARES, and will have one registration, dated as the earlier",
    "had both in their collection, where the entry of {defunct} is now marked as removed",
    "had both in their collection, and will see {survivor} there twice",
)


class MergePreview(TypedDict):
    canonical_name: str
    defunct_name: str
    common_names_to_move: list[str]
    scientific_names_to_move: list[str]
    affected_members: int


class DifferingValue(TypedDict):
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
    differences: list[DifferingValue]
    preview_data: MergePreview


def merge(
    editor: Editor,
    survivor: Species,
    defunct: Species,
    *,
    force: bool,
    keep_synonym: bool = True,
    first_mark_id: int = 0,
) -> Merged:
    """Merges the defunct species into the survivor. `first_mark_id` is given when `unmerge` repeats a merge."""
    first_step = len(editor.db.steps)
    survivor_id, defunct_id = survivor.group_id, defunct.group_id
    survivor_name, defunct_name = survivor.name, defunct.name
    _check_mergeable(survivor, defunct, force)
    kept_counts, counts = submission_counts(editor, survivor_id), submission_counts(editor, defunct_id)
    differences = _differences(survivor, defunct)
    warn_of_genus_change(editor, counts.approved, defunct, as_text(survivor.canonical_genus))
    own_recommendations = [each.row for each in portal.recommendations(editor.db, group_id=survivor_id)]

    editor.db.identify_species({survivor_id, defunct_id})
    follow_name(editor, defunct_name, survivor_name)
    if chosen_names(editor, [survivor_id]):
        drop_choice(editor, defunct_id)
    joined = portal.join_members_records(editor.db, survivor_id, defunct_id)
    canonical_names(editor.db).release(editor.db, defunct_id)
    dropped: Counter[str] = Counter()
    common, scientific = (_move_names(editor, kind, survivor_id, defunct_id, dropped) for kind in (COMMON, SCIENTIFIC))
    if keep_synonym or name_key(defunct_name) == name_key(survivor_name):
        ensure_name(editor, SCIENTIFIC, survivor_id, defunct_name)
    else:
        drop_synonym(editor, survivor, defunct_name)
        scientific = [text for text in scientific if name_key(text) != name_key(defunct_name)]
    doubled_links, credits = layout.join_links(editor.db, survivor, defunct)
    differences += [DifferingValue(field=field, kept=kept, dropped=lost) for field, kept, lost in credits]
    join_research(editor, survivor_id, defunct_id)
    (defunct_row,) = editor.db.rows_of([defunct])
    dropped += fold_into(editor.db, defunct, survivor)
    _fill_empty_fields(editor, survivor, defunct_row)
    if is_set(defunct.is_cares_species) and not is_set(survivor.is_cares_species):
        editor.db.change(survivor, is_cares_species=defunct.is_cares_species)
        editor.warn(f"{survivor_name} becomes a CARES species, because {defunct_name} was one.")
    _settle_recommendations(editor, survivor, own_recommendations)
    mark = editor.db.add(MergedSpecies(defunct_group_id=defunct_id, group_id=survivor_id))
    editor.db.add(ReplacedName(group_id=survivor_id, name=defunct_name))
    editor.db.mark_as_merge(first_step, first_mark_id or mark.id)

    for found in differences:
        editor.warn(f"{found['field']} differed: kept {found['kept']}, dropped {found['dropped']}.")
    twice = len(kept_counts.breeders & counts.breeders)
    if twice:
        result = (
            "The standings now count them as one species"
            if layout.is_ours(editor.db)
            else "Their points stay as awarded"
        )
        editor.warn(f"Members with approved submissions under both entries: {twice}. {result}.")
    for text, members in zip(_OF_MEMBERS_WITH_BOTH, joined, strict=True):
        if members:
            editor.warn(f"{counted(members, 'member')} {text.format(survivor=survivor_name, defunct=defunct_name)}.")
    for table, count in dropped.items():
        editor.warn(f"Rows of {table} dropped, because {survivor_name} already has one like them: {count}.")
    return {
        "canonical_group_id": survivor_id,
        "defunct_group_id": defunct_id,
        "common_names_moved": len(common),
        "scientific_names_moved": len(scientific),
        "submissions_updated": counts.total,
        "members_credited_twice": twice,
        "rows_dropped": dropped.total() + doubled_links,
        "differences": differences,
        "preview_data": {
            "canonical_name": survivor_name,
            "defunct_name": defunct_name,
            "common_names_to_move": common,
            "scientific_names_to_move": scientific,
            "affected_members": len(counts.members),
        },
        "message": f"Merged {defunct_name} into {survivor_name}.",
    }


def _check_mergeable(survivor: Species, defunct: Species, force: bool) -> None:
    if survivor.group_id == defunct.group_id:
        raise Invalid.field("defunct_group_id", "is the same species as canonical_group_id", "another species' id")
    types = [survivor.species_type, defunct.species_type]
    if all(types) and types[0] != types[1] and not force:
        why = f"{survivor.name} is of type {types[0]}, and {defunct.name} of type {types[1]}."
        raise Invalid.needs_force(why, species_types=types)


def _differences(survivor: Species, defunct: Species) -> list[DifferingValue]:
    ours, theirs = survivor.plain_fields(), defunct.plain_fields()
    return [
        DifferingValue(field=field, kept=ours[field], dropped=theirs[field])
        for field in _COMPARED
        if not (_is_empty(field, ours, theirs) or _is_empty(field, theirs, ours))
        if class_key(str(ours[field])) != class_key(str(theirs[field]))
    ]


def filled_columns(row: Row) -> list[str]:
    """Lists a species' columns that have a value, other than its lists of links. A merge leaves them alone."""
    filled = [column for column in row if column not in LINK_TABLES and not _is_empty(column, row, row)]
    return [column for column in filled if column != "is_cares_species" or is_set(row[column])]


def _is_empty(column: str, row: Row, other: Row) -> bool:
    """True if a merge may fill this column. A catch-all class counts as empty, unless the two differ in type."""
    if column == "program_class" and row["species_type"] in (None, other["species_type"]):
        return class_key(str(row[column] or "")) in CATCH_ALL_CLASSES
    return row[column] in (None, "")


def _settle_recommendations(editor: Editor, survivor: Species, its_own: list[Row]) -> None:
    """Settles the defunct species' pending recommendations, since accepting one would now rename the survivor."""
    for each in portal.recommendations(editor.db, group_id=survivor.group_id):
        is_fulfilled = name_key(each.name) == name_key(survivor.name)
        if each.status != portal.PENDING or (is_fulfilled and each.row in its_own):
            continue
        if each.row in its_own:
            editor.warn(f"The portal still recommends renaming {survivor.name} to {each.name}, as it did before.")
            continue
        portal.settle(editor.db, each, "accepted" if is_fulfilled else portal.REJECTED)
        if not is_fulfilled:
            editor.warn(f"The portal's recommendation of {each.name} was for the other entry, and is now rejected.")


def _move_names(editor: Editor, kind: NameKind, survivor_id: int, defunct_id: int, dropped: Counter[str]) -> list[str]:
    """Moves the defunct species' names to the survivor, joining equal ones, and returns those that it gained."""
    held = {name_key(name.text): name for name in reversed(names_of(editor, kind, survivor_id))}
    moving = []
    for name in names_of(editor, kind, defunct_id):
        twin = held.setdefault(name_key(name.text), name)
        if twin is name:
            moving.append(name)
        else:
            dropped += fold_into(editor.db, name, twin)
    editor.db.change_all([(name, {"group_id": survivor_id}) for name in moving])
    return [name.text for name in moving]


def _fill_empty_fields(editor: Editor, survivor: Species, theirs: Row) -> None:
    """Fills the survivor's empty columns from the defunct species, including those that only the portal knows."""
    (ours,) = editor.db.rows_of([survivor])
    empty = [name for name in theirs if _is_empty(name, ours, theirs) and not _is_empty(name, theirs, ours)]
    left = [
        "is_cares_species",
        *([] if portal_rules.allows_points(editor.db.schema, theirs["base_points"]) else ["base_points"]),
    ]
    editor.db.update_row(SPECIES.name, ours, {name: theirs[name] for name in empty if name not in left})
