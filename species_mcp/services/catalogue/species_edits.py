"""Creating, changing and deleting species."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from species_mcp.errors import Conflict, Duplicate, Invalid, Problem, counted, quoted
from species_mcp.index.holders import same_name
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.lookup import listed
from species_mcp.services.catalogue.name_edits import warn_if_shared
from species_mcp.services.catalogue.submissions import submission_counts
from species_mcp.services.context import Editor
from species_mcp.services.results import Written
from species_mcp.services.rules.classes import BUILT_IN, Classes
from species_mcp.services.rules.rulings import Rules
from species_mcp.store import layout, portal_rules
from species_mcp.store.canonical_names import canonical_names
from species_mcp.store.foreign_keys import Blocked, delete_with_dependents
from species_mcp.store.tables import NAME_KINDS, SPECIES, CommonName, Species


class Created(Written):
    group_id: int
    canonical_name: str
    species_type: str | None
    program_class: str
    base_points: int | None


class Updated(Written):
    group_id: NotRequired[int]
    updated_fields: list[str]
    updated_count: int


class Deleted(Written):
    group_id: int
    canonical_name: str
    deleted_synonyms_count: int
    warning: NotRequired[str]


class PointsChange(TypedDict):
    group_id: int
    canonical_name: str
    old_points: int | None
    new_points: int


class PointsSet(Written):
    matched_count: int
    updated_count: int
    updated_species: list[PointsChange]


class CaresSet(Written):
    group_id: NotRequired[int]
    canonical_name: NotRequired[str]
    is_cares_species: bool
    updated_count: int


def create_species(
    editor: Editor, new: Species, links: Mapping[str, Sequence[str]], common_names: Sequence[str]
) -> Created:
    """Creates a species. Values that are not given come from the club's rules, and then from the taxonomy."""
    name = new.name
    take_from_rules(editor, new)
    if (group := editor.authority.group_of(name, new.species_type)) and group.species_type not in (
        None,
        new.species_type,
    ):
        editor.warn(f"The taxonomy has {name} as of type {group.species_type}, not {new.species_type}.")
    check_points(editor, new.base_points)
    _warn_of_near_duplicates(editor, name)
    if accepted := editor.authority.accepted_name(name, new.species_type):
        editor.warn(f"The accepted name of {name} is {accepted}. It stays as given; curate_taxonomy rename changes it.")
    distinct = list({name_key(text): text for text in reversed(common_names)}.values())[::-1]
    for text in distinct:
        warn_if_shared(editor, None, text)

    species = add_species(editor, new)
    group_id = species.group_id
    editor.db.add_all([CommonName(group_id=group_id, common_name=text) for text in distinct])
    for field, urls in links.items():
        layout.set_links(editor.db, field, [(species, urls)])
    return {
        "group_id": group_id,
        "canonical_name": name,
        "species_type": species.species_type,
        "program_class": species.program_class,
        "base_points": species.base_points,
        "message": f"Created {name}.",
    }


def add_species(editor: Editor, new: Species) -> Species:
    require_unused(editor, new.canonical_genus, new.canonical_species_name, None)
    species = editor.db.add(new)
    canonical_names(editor.db).add(editor.db, [(species.group_id, species.name)])
    return species


def take_from_rules(editor: Editor, new: Species) -> None:
    rules = Rules(editor)
    new.species_type, rulings = rules.for_new(new.name, new.species_type, new.program_class)
    for field, ruling in rulings.items():
        if getattr(new, field) is None:
            setattr(new, field, ruling.value)
    choices = {"species_type": list(BUILT_IN), "program_class": rules.classes.of(new.species_type)}
    issue = f"is required, since neither the taxonomy nor a rule gives one for {new.name}"
    if missing := [field for field in choices if not getattr(new, field)]:
        raise Invalid.of(
            [Problem(field=each, issue=issue, expected=f"one of {', '.join(choices[each])}") for each in missing]
        )
    new.program_class = rules.classes.require(new.species_type, new.program_class)
    new.is_cares_species = bool(new.is_cares_species)


def update_species(
    editor: Editor,
    species: Sequence[Species],
    fields: Mapping[str, Any],
    links: Mapping[str, Sequence[str]],
    added_links: Mapping[str, Sequence[str]],
) -> Updated:
    """Changes the given fields and links of a species. None or an empty list empties a field."""
    check_points(editor, fields.get("base_points"))
    classes = Classes(editor) if fields.keys() & {"species_type", "program_class"} else None
    changed: dict[str, set[int]] = {}
    edits = []
    for each in species:
        held, wanted = each.plain_fields(), {**fields, **_type_and_class(classes, each, fields)} if classes else fields
        edits.append((each, {field: value for field, value in wanted.items() if held[field] != value}))
        for field in edits[-1][1]:
            changed.setdefault(field, set()).add(each.group_id)
    editor.db.change_all(edits)

    for field in dict.fromkeys([*links, *added_links]):
        old, added = layout.links_of(editor.db, field, species), added_links.get(field, ())
        lists = [(each, list(dict.fromkeys([*links.get(field, old[each.group_id]), *added]))) for each in species]
        if lists := [(each, urls) for each, urls in lists if urls != old[each.group_id]]:
            layout.set_links(editor.db, field, lists)
            changed[field] = {each.group_id for each, _ in lists}

    count = len(set().union(*changed.values()))
    subject = species[0].name if len(species) == 1 else counted(count, "species")
    result: Updated = {
        "updated_fields": list(changed),
        "updated_count": count,
        "message": f"Updated {', '.join(changed)} of {subject}." if changed else "Nothing to change.",
    }
    return {"group_id": species[0].group_id, **result} if len(species) == 1 else result


def delete_species(editor: Editor, species: Species, *, force: bool) -> Deleted:
    name, counts = species.name, submission_counts(editor, species.group_id)
    if records := portal_rules.records_keeping(editor.db, species.group_id):
        raise _undeletable(name, Blocked(records, "the portal keeps a species that members' records refer to."))
    if counts.approved and not force:
        raise Invalid.needs_force(
            f"{name} has {counted(counts.approved, 'approved submission')}, which would lose their species. "
            "If it is a duplicate, use curate_taxonomy merge instead.",
            approved_submissions=counts.approved,
            submission_count=counts.total,
        )
    try:
        deleted = delete_with_dependents(editor.db, SPECIES.name, editor.db.rows_of([species]))
    except Blocked as blocked:
        raise _undeletable(name, blocked) from None
    names = sum(deleted[kind.table.name] for kind in NAME_KINDS)
    result: Deleted = {
        "group_id": species.group_id,
        "canonical_name": name,
        "deleted_synonyms_count": names,
        "message": f"Deleted {name} and its {counted(names, 'name')}.",
    }
    if counts.total:
        outcome = "they earn nothing until they are linked again" if layout.is_ours(editor.db) else "their points stay"
        result["warning"] = (
            f"{counted(counts.total, 'submission')} lost their species. They keep their text, and {outcome}."
        )
        editor.warn(result["warning"])
    return result


def _undeletable(name: str, blocked: Blocked) -> Conflict:
    advice = "Use curate_taxonomy merge to move them to another species."
    return Conflict(f"{name} cannot be deleted. {blocked.message} {advice}", **blocked.details)


def set_base_points(editor: Editor, species: Sequence[Species], points: int, *, by_filter: bool) -> PointsSet:
    check_points(editor, points)
    old = {each.group_id: each.base_points for each in species}
    updated = editor.db.change_all([(each, {"base_points": points}) for each in species])
    if by_filter and (overwritten := sum(old[each.group_id] is not None for each in updated)):
        editor.warn(
            f"This overwrites the points of {counted(overwritten, 'species')}. "
            "With has_base_points=false it fills only the empty ones."
        )
    if not species:
        editor.warn("No species passes these filters.")
    subject = updated[0].name if len(updated) == 1 else counted(len(updated), "species")
    return {
        "matched_count": len(species),
        "updated_count": len(updated),
        "updated_species": [
            PointsChange(
                group_id=each.group_id, canonical_name=each.name, old_points=old[each.group_id], new_points=points
            )
            for each in updated
        ],
        "message": f"Set {subject} to {counted(points, 'point')}.",
    }


def set_cares_status(editor: Editor, species: Sequence[Species], is_cares: bool) -> CaresSet:
    count = update_species(editor, species, {"is_cares_species": is_cares}, {}, {})["updated_count"]
    subject = species[0].name if len(species) == 1 else counted(count, "species")
    message = f"Marked {subject} as {'CARES' if is_cares else 'not CARES'}." if count else "Nothing to change."
    result: CaresSet = {"is_cares_species": is_cares, "updated_count": count, "message": message}
    if len(species) == 1:
        return {"group_id": species[0].group_id, "canonical_name": subject, **result}
    return result


def require_unused(editor: Editor, genus: str, epithet: str, own_id: int | None) -> None:
    if epithet.startswith(f"{genus} "):
        field = "canonical_species_name" if own_id is None else "new_canonical_species_name"
        raise Invalid.field(field, f"{quoted(epithet)} repeats the genus", "the epithet alone")
    if epithet.lower().startswith(f"{genus.lower()} "):
        editor.warn(f"The epithet repeats the genus, so the name is {genus} {epithet}.")
    name = f"{genus} {epithet}"
    other_forms = same_name(editor.index, name)
    # A catalogue may hold two forms of one name already, and either may still be respelt.
    is_respelling = any(each.group_id == own_id for each in other_forms)
    for holder in editor.exact_names.canonical(name) + ([] if is_respelling else other_forms):
        if holder.group_id != own_id:
            advice = "Use that one." if own_id is None else "If they are one species, use curate_taxonomy merge."
            raise Duplicate(
                f"{holder.name} already exists (details.group_id). {advice}",
                group_id=holder.group_id,
                canonical_name=holder.name,
            )


def check_points(editor: Editor, points: int | None) -> None:
    """Refuses or warns of points that the portal does not expect, even if no species would get them."""
    portal_rules.require_allowed_points(editor.db.schema, SPECIES.name, ["base_points"], [(points,)])
    if points is not None and points not in portal_rules.USUAL_POINTS:
        editor.warn_of_portal(
            f"{points} is not 5, 10, 15 or 20 points; the portal's edit form drops such a value on saving."
        )


def _warn_of_near_duplicates(editor: Editor, name: str) -> None:
    if holders := editor.exact_names.any_name(name):
        editor.warn(f"{name} is already a synonym of {listed(holders)}. If they are one species, undo this.")
    elif similar := editor.resolver.near_duplicates(name):
        how = "another name of" if similar[0].match_type == "reference" else "very like"
        editor.warn(f"{name} is {how} {listed([each.entry for each in similar])}. If they are one species, undo this.")


def _type_and_class(classes: Classes, species: Species, fields: Mapping[str, Any]) -> dict[str, str]:
    species_type = fields.get("species_type", species.species_type)
    if "program_class" in fields:
        return {"program_class": classes.require(species_type, fields["program_class"])}
    if not classes.spelling(species_type, species.program_class):
        issue = f"{species.name} is in {species.program_class!r}, which is not a {species_type} class"
        raise Invalid.field("program_class", issue, f"one of {', '.join(classes.of(species_type))} as well")
    return {}
