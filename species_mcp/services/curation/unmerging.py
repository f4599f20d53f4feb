"""Taking back one merge: the undo of one journalled item, as far as later edits allow."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from sqlmodel import col, select

from species_mcp.errors import Conflict, NotFound, counted
from species_mcp.services.catalogue.lookup import species_by_id
from species_mcp.services.catalogue.name_rows import ensure_name
from species_mcp.services.catalogue.submissions import link, submissions_of
from species_mcp.services.context import Editor
from species_mcp.services.flaws import same_name_flaw
from species_mcp.services.results import Written
from species_mcp.store import journal
from species_mcp.store.reversal import reverse_what_is_left
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    MERGED_SPECIES,
    NAME_KINDS,
    OWN_PREFIX,
    SCIENTIFIC,
    SPECIES,
    SUBMISSIONS,
    Change,
    ChangedSpecies,
    MergedSpecies,
    Species,
    Submission,
)
from species_mcp.store.values import Row

_USE_SPLIT = "Use curate_taxonomy split to make it an entry again."


class Unmerged(Written):
    group_id: int
    canonical_name: str
    survivor_group_id: int
    submissions_moved: int
    not_restored: list[Row]


class Merge(NamedTuple):
    change: Change
    steps: list[Step]
    survivor_id: int


def unmerge(editor: Editor, defunct_id: int) -> Unmerged:
    editor.db.expect_slow_work()
    marks = editor.db.among(MergedSpecies, "defunct_group_id", [defunct_id])
    if not marks or editor.db.get(Species, defunct_id):
        raise NotFound(f"No merged species has group_id {defunct_id}. curate_taxonomy history lists the merges.")
    survivor, merge = species_by_id(editor, marks[-1].group_id), _merge_of(editor, defunct_id)
    before = _submission_ids(editor, survivor.group_id)
    its_own = _submissions_of_the_merged(editor, merge, before)
    steps = [_pointing_at(editor, step, merge.survivor_id, survivor.group_id) for step in merge.steps]
    passed_over = reverse_what_is_left(editor.db, merge.change, steps)
    species = species_by_id(editor, defunct_id)
    namesakes = {each.group_id for each in editor.exact_names.canonical(species.name)} - {defunct_id}
    if any(same_name_flaw(defunct_id, each) not in json.loads(merge.change.flaws) for each in namesakes):
        raise Conflict(f"Another species is called {species.name} now. Rename that one first.")
    survivor = species_by_id(editor, survivor.group_id)
    for each in (species, survivor):
        ensure_name(editor, SCIENTIFIC, each.group_id, each.name)
    # A submission that was made since stays with the survivor, even if it used a name that has now gone back.
    later = (before & _submission_ids(editor, defunct_id)) - its_own
    link(editor, editor.db.among(Submission, "id", sorted(before - its_own)), survivor)
    link(editor, editor.db.among(Submission, "id", sorted(its_own)), species)
    if later:
        editor.warn(
            f"{counted(len(later), 'submission')} made since the merge stay with {survivor.name}; split moves them."
        )
    if lost := [each for each in passed_over if not each["table"].startswith(OWN_PREFIX)]:
        editor.warn(
            f"{counted(len(lost), 'value')} changed since the merge, and could not be put back (see not_restored)."
        )
    return {
        "group_id": defunct_id,
        "canonical_name": species.name,
        "survivor_group_id": survivor.group_id,
        "submissions_moved": len(its_own),
        "not_restored": lost,
        "message": f"Brought {species.name} back out of {survivor.name}.",
    }


def _merge_of(editor: Editor, defunct_id: int) -> Merge:
    touching = select(ChangedSpecies.change_id).where(ChangedSpecies.group_id == defunct_id)
    # An undo may delete the species again, but only the change that it restores knows its items.
    query = select(Change).where(col(Change.change_id).in_(touching), Change.undone == 0, Change.operation != "undo")
    for change in editor.db.all(query.order_by(col(Change.change_id).desc())):
        if change.pruned:
            raise Conflict(f"Change {change.change_id} was pruned, so the merge cannot be taken back. {_USE_SPLIT}")
        steps = journal.steps_of(editor.db, change.change_id)
        for step in reversed([each for each in steps if (each.table, each.action) == (MERGED_SPECIES.name, "insert")]):
            (row,) = step.named(step.after)
            if row["defunct_group_id"] != defunct_id:
                continue
            if not step.items and change.operation != "merge":
                issue = f"The merge is part of change {change.change_id}, whose format does not mark its items."
                raise Conflict(f"{issue} Undo that whole change, or: {_USE_SPLIT}", change_id=change.change_id)
            return Merge(change, [each for each in steps if each.items[:1] == step.items[:1]], row["group_id"])
    raise Conflict(f"The history does not hold the merge of species {defunct_id}. {_USE_SPLIT}")


def _pointing_at(editor: Editor, step: Step, then: int, now: int) -> Step:
    """If the survivor has since been merged into a third species, the rows that it was given are there."""
    owners = editor.db.schema.species_columns(step.table) if step.table in editor.db.schema.tables else []
    if then == now or step.table == SPECIES.name:
        return step
    places = {place for place, column in enumerate(step.columns) if column in owners}
    after = [
        tuple(now if at in places and value == then else value for at, value in enumerate(row)) for row in step.after
    ]
    return replace(step, after=after)


def _submission_ids(editor: Editor, group_id: int) -> set[int]:
    return {each["submission_id"] for each in submissions_of(editor, group_id)}


def _submissions_of_the_merged(editor: Editor, merge: Merge, candidates: Collection[int]) -> set[int]:
    """Those that the merge repointed, and those that went along with a name, whatever they are linked by now."""
    relinked = [step for step in merge.steps if step.table == SUBMISSIONS.name]
    moved = {
        (kind.id, name_id)
        for kind in NAME_KINDS
        for step in merge.steps
        if (step.table, step.action) == (kind.table.name, "update") and "group_id" in step.columns
        for (name_id,) in step.project(step.after, step.key)
    }
    links = {each.id: vars(each) for each in editor.db.among(Submission, "id", list(candidates))}
    touching = select(ChangedSpecies.change_id).where(ChangedSpecies.group_id == merge.survivor_id)
    later = select(Change.change_id).where(
        Change.change_id > merge.change.change_id, col(Change.change_id).in_(touching)
    )
    # Going backwards through the later changes gives each submission's links as the merge left them.
    for change_id in editor.db.all(later.order_by(col(Change.change_id).desc())):
        for step in reversed(journal.steps_of(editor.db, change_id)):
            for row in step.named(step.before) if (step.table, step.action) == (SUBMISSIONS.name, "update") else ():
                if row["id"] in links:
                    links[row["id"]] = links[row["id"]] | {column: row[column] for column in step.columns}
    carried = json.loads(merge.change.carried_submissions or "null")
    found = {
        submission_id
        for submission_id, row in links.items()
        if any((kind.id, row[kind.id]) in moved for kind in NAME_KINDS)
        if (
            submission_id in carried
            if carried is not None
            else str(row["approved_on"] or "").replace(" ", "T") < merge.change.at[:19]
        )
    }
    return found | {key for step in relinked for (key,) in step.project(step.after, step.key) if key in links}
