"""Warns when a change to a species' points reaches back into the standings."""

from sqlmodel import col, func, select

from species_mcp.errors import counted
from species_mcp.services.context import Editor
from species_mcp.store.layout import is_ours
from species_mcp.store.queries import among
from species_mcp.store.tables import SPECIES, ScientificName, Submission


def warn_of_rescoring(editor: Editor) -> None:
    """Counts the approved records without points of their own whose species' points this write has replaced."""
    ids = {
        group_id
        for step in editor.db.steps
        if (step.table, step.action) == (SPECIES.name, "update") and "base_points" in step.columns
        for group_id, old in step.project(step.before, ("group_id", "base_points"))
        if old is not None
    }
    if not ids or not is_ours(editor.db):
        return
    query = select(func.count()).select_from(Submission).join(ScientificName).where(among(ScientificName.group_id, ids))
    with editor.db.unwatched():
        count = editor.db.first(query.where(col(Submission.points).is_(None), col(Submission.approved_on).is_not(None)))
    if count:
        editor.warn(
            f"This changes the standings: the new points also hold for {counted(count, 'earlier record')} without "
            "points of their own."
        )
