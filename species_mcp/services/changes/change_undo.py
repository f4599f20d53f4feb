"""Undoing a change, without crediting a member's submission to a species that it was not meant for."""

import json
from collections.abc import Collection

from species_mcp.errors import Conflict, counted
from species_mcp.services.catalogue.submissions import link, links_to
from species_mcp.services.changes.account import UNSHOWN_TABLES
from species_mcp.services.changes.history import change_by_id
from species_mcp.services.context import Editor
from species_mcp.services.curation.merge_log import Merge, MergeLog, marks_in
from species_mcp.services.curation.unmerges import lifting, unmerge
from species_mcp.services.flaws import flaws_in_names, unsettled_flaw
from species_mcp.services.results import Written
from species_mcp.store import journal
from species_mcp.store.canonical_names import canonical_names
from species_mcp.store.reversal import reverse
from species_mcp.store.steps import Step
from species_mcp.store.tables import NAME_KINDS, SUBMISSIONS, Change, MergedSpecies, Species, Submission
from species_mcp.store.transfers import (
    ApprovedSince,
    approved_since,
    bound_since,
    net_transfers,
    require_traceable,
    transferred,
)
from species_mcp.store.unit_of_work import split_flaw
from species_mcp.store.values import Row


class Undone(Written):
    undone_change_id: int
    rows_restored: int


def undo(editor: Editor, change_id: int, *, force: bool) -> Undone:
    change, first_step, log = _undoable(editor, change_id), len(editor.db.steps), MergeLog(editor)
    steps = journal.steps_of(editor.db, change_id)
    if remade := _remade_merges(log, change, steps):
        approved = approved_since(editor.db, steps)
        for merge in remade:
            unmerge(editor, merge.defunct_id)
        _move_only_by_force(editor, change, approved.ids & net_transfers(editor.db.steps[first_step:]).keys(), force)
    else:
        _require_the_earlier_merges(editor, change, steps)
        with lifting(editor, _later_merges(log, change, steps)):
            _reverse(editor, change, steps, force)
    # Journalled like any row, so undoing this undo clears the mark again.
    editor.db.change(change, undone=1)
    return {
        "undone_change_id": change_id,
        "rows_restored": sum(len(step) for step in editor.db.steps[first_step:] if step.table not in UNSHOWN_TABLES),
        "message": f"Undid change {change_id}: {change.summary}"[:300],
    }


def _reverse(editor: Editor, change: Change, steps: list[Step], force: bool) -> None:
    db, change_id = editor.db, change.change_id
    species, first_step = set(journal.species_of(db, change_id)), len(db.steps)
    held = (row["id"] for each in species for row in db.ownership.counting_for(db, each))
    require_traceable(db, change, steps, held)
    tolerated = {*json.loads(change.flaws), *flaws_in_names(editor.index, species)}
    tolerated |= set(map(unsettled_flaw, canonical_names(db).unsettled(db, species)))
    approved = approved_since(db, steps)
    # Unlink the submissions since linked to species that the change created, so that those can be deleted.
    freed = bound_since(db, steps)
    db.change_all([(each, db.ownership.pointing_at(None)) for each in db.among(Submission, "id", freed)])
    reversal = reverse(db, change, steps)
    former_owners = {each.old for each in net_transfers(steps).values() if each.old}
    obstacles = reversal.obstacles or [
        *(row for flaw, row in flaws_in_names(editor.index, species).items() if flaw not in tolerated),
        *_names_gone_elsewhere(editor, db.steps[first_step:], species | former_owners),
    ]
    if obstacles := obstacles or _mend_submissions(editor, change, steps, freed, approved, tolerated | db.flaws):
        raise _blocked(editor, change_id, species, obstacles)
    canonical_names(db).settle(db, [each for each in species if unsettled_flaw(each) not in tolerated])
    moved = [
        each.submission_id for each in net_transfers(db.steps[first_step:]).values() if each.approved_on is not None
    ]
    _move_only_by_force(editor, change, {*moved} - (transferred(db, change, steps, moved) - approved.ids), force)
    for table, count in reversal.deleted.items():
        editor.warn(f"Passed over {counted(count, 'row')} of {table}, deleted since.")
    for table, count in reversal.doubtful.items():
        editor.warn(f"Passed over {counted(count, 'row')} of {table}, edited or replaced since. Look in the portal.")


def _move_only_by_force(editor: Editor, change: Change, later: set[int], force: bool) -> None:
    moving = f"{counted(len(later), 'submission')}, approved since change {change.change_id},"
    if later and not force:
        raise Conflict(
            f"{moving} would count for another species. Repeat with force=true to go ahead.",
            requires="force",
            submissions_affected=len(later),
            submission_ids=sorted(later)[:50],
        )
    if later:
        editor.warn(f"{moving} followed the names back. If that is wrong, use link_submissions.")


def _mend_submissions(
    editor: Editor, change: Change, steps: list[Step], freed: set[int], approved: ApprovedSince, tolerated: set[str]
) -> list[Row]:
    """Relinks the submissions that reversing the rows left on the wrong species. Returns those it cannot mend."""
    db, transfers = editor.db, net_transfers(steps)
    owners = db.owners_of_submissions(transfers)
    left = {each: transfers[each].old for each in owners if each in freed or owners[each][0] == transfers[each].new}
    left |= {each: group_id for each, group_id in approved.retyped.items() if db.get(Species, group_id)}
    for submission in db.among(Submission, "id", left):
        if species := db.get(Species, left[submission.id]):
            link(editor, [submission], species)
        else:
            db.change(submission, **links_to(editor, None, {}))
    owners = db.owners_of_submissions(db.submissions_touched)
    split = [each for each in sorted(owners) if owners[each][1:] and split_flaw(each) not in tolerated]
    its_own = transferred(db, change, steps, split)
    # A later submission whose names now point at two species keeps only the surer link.
    for submission in db.among(Submission, "id", [each for each in split if each not in its_own]):
        if species := db.get(Species, owners[submission.id][0]):
            link(editor, [submission], species)
    return [
        {"table": SUBMISSIONS.name, "key": {"id": each}, "issue": "would count for two species"} for each in its_own
    ]


def _remade_merges(log: MergeLog, change: Change, steps: list[Step]) -> list[Merge]:
    """Lists the change's merges, latest first, if undoing an earlier merge has redone any. Otherwise it lists none."""
    made = {step.merge or row["id"]: row for step, row in marks_in(steps, "insert")}
    marks = {first: mark for first, row in made.items() if (mark := log.mark_of(row["defunct_group_id"]))}
    others = {first: log.merge_of(mark) for first, mark in marks.items() if mark.id != made[first]["id"]}
    if not (remade := [merge for first, merge in others.items() if merge.first_mark_id == first]):
        return []
    is_only_merges = change.operation == "merge" or all(step.merge for step in steps)
    if not is_only_merges or len(marks) != len(made) or len(remade) != len(others):
        later = remade[0].change
        raise Conflict(
            f"Change {change.change_id} cannot be undone: its merge of {remade[0].defunct_name} was made again when "
            "another merge was taken back. Undo that later change first (details.later_changes), or use unmerge.",
            later_changes=[later.change_id] if later else [],
        )
    return sorted(map(log.merge_of, marks.values()), key=lambda merge: -merge.mark_id)


def _later_merges(log: MergeLog, change: Change, steps: list[Step]) -> list[Merge]:
    """Lists the later merges that depend on a merge which this change made or took back."""
    marks = [row for action in ("insert", "delete") for _, row in marks_in(steps, action)]
    earliest = {row["group_id"]: row["id"] for row in sorted(marks, key=lambda row: -row["id"])}
    own = {row["id"] for row in marks}
    found = {
        merge.mark_id: merge
        for survivor_id, mark_id in earliest.items()
        for merge in log.merges_since(mark_id, survivor_id, except_for=own)
    }
    return [each for each in found.values() if each.change is None or each.change.change_id > change.change_id]


def _require_the_earlier_merges(editor: Editor, change: Change, steps: list[Step]) -> None:
    """Refuses to restore a merge if an earlier merge that it depended on has since been taken back."""
    returning = {
        row["group_id"]: row["id"] for _, row in sorted(marks_in(steps, "delete"), key=lambda each: each[1]["id"])
    }
    for later in journal.changes_touching(editor.db, returning, after=change.change_id) if returning else ():
        for _, row in marks_in(journal.steps_of(editor.db, later.change_id), "delete"):
            if row["id"] < returning.get(row["group_id"], 0) and not editor.db.get(MergedSpecies, row["id"]):
                raise Conflict(
                    f"Change {change.change_id} cannot be undone: change {later.change_id} has since taken back an "
                    f"earlier merge, of species {row['defunct_group_id']}. Undo that change first, or merge anew.",
                    later_changes=[later.change_id],
                )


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


def _names_gone_elsewhere(editor: Editor, steps: list[Step], species: set[int]) -> list[Row]:
    """Lists the names that the undo gave back to submissions, but that now belong to a species outside the change."""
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
    since = journal.changes_touching(editor.db, species, after=change_id)
    later = [each.change_id for each in reversed(since) if not each.undone][:20]
    advice = "Undo the later changes first (details.later_changes)" if later else "Put that right first"
    return Conflict(
        f"Change {change_id} cannot be undone: {first['table']} {f'({key}) ' if key else ''}{first['issue']}{more}. "
        f"{advice}, or correct the values with a new change.",
        rows=obstacles[:50],
        row_count=len(obstacles),
        later_changes=later,
    )
