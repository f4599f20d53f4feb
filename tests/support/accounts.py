"""Comparing the account of a change with the tables."""

from collections import Counter

from tests.support.portal import Portal

FIELDS = ("species_type", "program_class", "base_points", "is_cares_species")
NAME_FIELDS = ("common_name", "scientific_name")


def all_changes(method, **arguments):
    changes, offset = [], 0
    while offset is not None:
        page = method(limit=1000, offset=offset, **arguments)
        changes, offset = changes + page["changes"], page.get("next_offset")
    return changes


def values_in(db):
    """Counts each species' values and names, and the species of each submission, straight from the tables."""
    columns = f"group_id, canonical_genus || ' ' || canonical_species_name, {', '.join(FIELDS)}"
    values = Counter(
        (group_id, field, value)
        for group_id, *row in db.sql(f"SELECT {columns} FROM species_name_group")
        for field, value in zip(("canonical_name", *FIELDS), row, strict=True)
        if value
    )
    for field in NAME_FIELDS:
        values.update(
            (group_id, field, text) for group_id, text in db.sql(f"SELECT group_id, {field} FROM species_{field}")
        )
    for (submission_id,) in db.sql("SELECT id FROM submissions"):
        values.update((each, "submissions", submission_id) for each in Portal(db).species_credited(submission_id))
    return values


def values_after(values, changes):
    """Plays the changes on the result of `values_in`. Each old value must be there."""
    values = values.copy()
    for change in changes:
        group_id, field, old, new = (change[key] for key in ("group_id", "field", "old", "new"))
        moves = [((group_id, field, old), (group_id, field, new))]
        if field == "submissions":
            ids = [each["submission_id"] for each in change.get("submissions", ())]
            moves = [
                ((change.get("other_group_id"), field, old and each), (group_id, field, new and each)) for each in ids
            ]
        elif "about" in change or field not in ("canonical_name", *FIELDS, *NAME_FIELDS):
            continue
        for before, after in moves:
            assert values[before] or not before[2], change
            values.subtract([before] if before[2] else [])
            values.update([after] if after[2] else [])
    return +values
