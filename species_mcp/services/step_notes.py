"""Notes that the journal keeps with a step, so that history can still describe it after later changes."""

from itertools import zip_longest

from species_mcp.nomenclature.text import name_key
from species_mcp.store.session import Session
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    CLASSES,
    INSIGHTS,
    MERGED_SPECIES,
    NAME_KINDS,
    PREFERRED_NAMES,
    RULES,
    SPECIES,
    WORTH,
    CommonName,
)
from species_mcp.store.values import Row, as_text

_KIND_IN = {kind.table.name: kind for kind in NAME_KINDS}


def notes_on(session: Session, step: Step) -> list[Row]:
    """Returns a note for each row of a step that has just been made, or none if the rows say it all."""
    table, action = step.table, step.action
    # Format 0005 has no witnesses, which otherwise hold the text of a name that moves.
    if action == "update" and (
        table in (RULES.name, CLASSES.name, INSIGHTS.name) or (table in _KIND_IN and not step.witnesses)
    ):
        return [
            session.row(table, dict(zip(step.key, key, strict=True))) or {}
            for key in step.project(step.after, step.key)
        ]
    if table == PREFERRED_NAMES.name:
        rows = zip_longest(step.named(step.before), step.named(step.after), fillvalue=Row())
        return [{"old": _preferred(session, old), "new": _preferred(session, new)} for old, new in rows]
    if (table, action) == (MERGED_SPECIES.name, "insert"):
        survivors = session.rows_among(SPECIES.name, ["group_id"], step.project(step.after, ["group_id"]), only=WORTH)
        return survivors if len(step) == 1 else []
    if table in _KIND_IN and action == "delete":
        return [_twin(session, row["group_id"], row[_KIND_IN[table].text]) for row in step.named(step.before)]
    return []


def _preferred(session: Session, row: Row) -> str | None:
    name = session.get(CommonName, row.get("common_name_id"))
    return name.text if name else None


def _twin(session: Session, group_id: int, text: object) -> Row:
    """Notes a name that the species still has, and that is the same as the deleted one."""
    names = (name.text for kind in NAME_KINDS for name in session.among(kind.model, "group_id", [group_id]))
    return next(({"twin": each} for each in names if name_key(each) == name_key(as_text(text))), {})
