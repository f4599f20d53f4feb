"""Undoing a change, without crediting a member's submission to a species that it was not meant for."""

import json
from collections.abc import Collection

from sqlmodel import col, select

from species_mcp.errors import Conflict, counted
from species_mcp.services.context import Editor
from species_mcp.services.curation.history import UNSHOWN_TABLES, change_by_id
from species_mcp.services.flaws import Flaws, flaws_in_names, split_submissions
from species_mcp.services.results import Written
from species_mcp.store import journal
from species_mcp.store.queries import among
from species_mcp.store.reversal import reverse
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    COMMON,
    NAME_KINDS,
    SUBMISSIONS,
    Change,
    ChangedSpecies,
    Submission,
)
from species_mcp.store.values import Row


class Undone(Written):
    undone_change_id: int
    rows_restored: int


def undo(editor: Editor, change_id: int, *, force: bool) -> Undone:
    change = _undoable(editor, change_id)
    species, first_step = set(journal.species_of(editor.db, change_id)), len(editor.db.steps)
    tolerated = {*json.loads(change.flaws), *_flaws(editor, species)}
    reversal = reverse(editor.db, change)
    if reversal.obstacles:
        raise _blocked(editor, change_id, species, reversal.obstacles)
    steps = editor.db.steps[first_step:]
    later = _later_submissions(editor, change, steps)
    splits = {row["key"]["id"] for flaw, row in split_submissions(editor.db).items() if flaw not in tolerated}
    # The scientific name is the surer of the two, so a submission that would count twice keeps only that one.
    editor.db.change_all([(each, {COMMON.id: None}) for each in editor.db.among(Submission, "id", splits & set(later))])
    obstacles = [row for flaw, row in _flaws(editor, species).items() if flaw not in tolerated]
    if obstacles := obstacles + _names_gone_elsewhere(editor, steps, species):
        raise _blocked(editor, change_id, species, obstacles)
    moving = f"{counted(len(later), 'submission')}, approved since change {change_id},"
    if later and not force:
        raise Conflict(
            f"{moving} would count for another species. Repeat with force=true to go ahead.",
            requires="force",
            submissions_affected=len(later),
            submission_ids=later[:50],
        )
    if later:
        editor.warn(f"{moving} followed the names back. If that is wrong, use link_submissions.")
    for table, count in reversal.deleted.items():
        editor.warn(f"Passed over {counted(count, 'row')} of {table}, deleted since.")
    for table, count in reversal.doubtful.items():
        editor.warn(f"Passed over {counted(count, 'row')} of {table}, edited or replaced since. Look in the portal.")
    # Journalled like any row, so undoing this undo clears the mark again.
    editor.db.change(change, undone=1)
    return {
        "undone_change_id": change_id,
        "rows_restored": sum(len(step) for step in steps if step.table not in UNSHOWN_TABLES),
        "message": f"Undid change {change_id}: {change.summary}"[:300],
    }


def _undoable(editor: Editor, change_id: int) -> Change:
    change = change_by_id(editor, change_id)
    if change.undone:
        advice = "To apply it again, undo the change that undid it."
        raise Conflict(f"Change {change_id} has already been undone. {advice}", change_id=change_id, undone=True)
    if change.pruned:
        advice = "Correct the values with a new change."
        raise Conflict(
            f"Change {change_id} was pruned, so it cannot be undone. {advice}", change_id=change_id, pruned=True
        )
    return change


def _flaws(editor: Editor, species: set[int]) -> Flaws:
    return flaws_in_names(editor.index, species) | split_submissions(editor.db)


def _later_submissions(editor: Editor, change: Change, steps: list[Step]) -> list[int]:
    """The approved submissions that follow a name back to a species, but did not come from there with the change."""
    relinked = {
        key for step in steps if step.table == SUBMISSIONS.name for (key,) in step.project(step.after, step.key)
    }
    moving = journal.submissions_moving_with_names(editor.db, steps) - relinked
    query = select(Submission).where(among(Submission.id, moving), col(Submission.approved_on).is_not(None))
    approved = editor.db.all(query.order_by(col(Submission.id))) if moving else []
    if change.carried_submissions is None:
        return [each.id for each in approved if str(each.approved_on).replace(" ", "T") >= change.at[:19]]
    carried = set(json.loads(change.carried_submissions))
    return [each.id for each in approved if each.id not in carried]


def _names_gone_elsewhere(editor: Editor, steps: list[Step], species: set[int]) -> list[Row]:
    """Names that submissions were just given back, but that have since moved to a species outside the change."""
    issue = "has moved to another species, and a restored submission would count for that one"
    return [
        editor.db.schema.tables[kind.table.name].describe(name, issue)
        for step in steps
        for kind in NAME_KINDS
        if step.table == SUBMISSIONS.name and step.action == "update" and kind.id in step.columns
        for name in editor.db.rows_among(kind.table.name, [kind.id], set(step.project(step.after, (kind.id,))))
        if name["group_id"] not in species
    ]


def _blocked(editor: Editor, change_id: int, species: Collection[int], obstacles: list[Row]) -> Conflict:
    first = obstacles[0]
    key = ", ".join(f"{column} {value}" for column, value in first.get("key", {}).items())
    more = f" ({len(obstacles) - 1} more in details.rows)" if len(obstacles) > 1 else ""
    touching = select(ChangedSpecies.change_id).where(among(ChangedSpecies.group_id, species))
    later = editor.db.all(
        select(Change.change_id)
        .where(Change.change_id > change_id, Change.undone == 0, col(Change.change_id).in_(touching))
        .order_by(col(Change.change_id).desc())
        .limit(20)
    )
    advice = "Undo the later changes first (details.later_changes)" if later else "Put that right first"
    return Conflict(
        f"Change {change_id} cannot be undone: {first['table']} {f'({key}) ' if key else ''}{first['issue']}{more}. "
        f"{advice}, or correct the values with a new change.",
        rows=obstacles[:50],
        row_count=len(obstacles),
        later_changes=later,
    )
