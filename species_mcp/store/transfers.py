"""Which submissions a change gave to other species."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from species_mcp.errors import Conflict, counted
from species_mcp.store import journal
from species_mcp.store.ownership import typed_and_approved
from species_mcp.store.session import Session
from species_mcp.store.steps import Step, Transfer
from species_mcp.store.tables import NAME_KINDS, SPECIES, SPECIES_ID, SUBMISSIONS, Change
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.values import Row


class Withdrawal(NamedTuple):
    # The species that the record counted for, as it was before any merges that had moved it.
    group_id: int | None
    # What the record held before, in the columns that have been written since.
    earlier: Row


class ApprovedSince(NamedTuple):
    """The submissions that were pending when a change moved them, and have been approved for that species since."""

    ids: set[int]
    # Those whose typed name has changed too, each with that species. They no longer owe it to the change.
    retyped: dict[int, int]


def net_transfers(steps: Iterable[Step]) -> dict[int, Transfer]:
    """Maps each submission that the steps moved to its first and its last species, if those differ."""
    found: dict[int, Transfer] = {}
    for each in (transfer for step in steps for transfer in step.transfers or ()):
        found[each.submission_id] = each._replace(old=found.get(each.submission_id, each).old)
    return {submission_id: each for submission_id, each in found.items() if each.old != each.new}


def transferred(session: Session, change: Change | None, steps: Sequence[Step], among: Collection[int]) -> set[int]:
    """Finds which of these submissions the steps moved. The change is None if it is not stored yet."""
    if change is None or all(step.transfers is not None for step in steps):
        return net_transfers(steps).keys() & among
    # Up to format 0009, the steps show only which links were written and which names moved.
    moved, links = set(_moved_names(steps)), _links_after(session, change, among)
    with_a_name = {
        each for each, row in links.items() if any((kind.id, row.get(kind.id)) in moved for kind in NAME_KINDS)
    }
    return _carried(session, change, with_a_name) | (_updated(steps) & {*among})


def approved_since(work: UnitOfWork, steps: Sequence[Step]) -> ApprovedSince:
    pending = {key: each for key, each in net_transfers(steps).items() if each.approved_on is None}
    rows = work.submission_rows(pending)
    found, owners = ApprovedSince(set(), {}), work.ownership.owners(work, rows)
    for row in rows:
        then, (typed_name, approved_on) = pending[row["id"]], typed_and_approved(row)
        if approved_on is not None and then.new is not None and owners[row["id"]][0] == then.new:
            found.ids.add(row["id"])
            if typed_name != then.typed_name:
                found.retyped[row["id"]] = then.new
    return found


def bound_since(session: Session, steps: Sequence[Step]) -> set[int]:
    """Finds the submissions that went to a new species by name, and that the portal has since tied to its id."""
    inserts = (step for step in steps if (step.table, step.action) == (SPECIES.name, "insert"))
    made = {key for step in inserts for (key,) in step.project(step.after, step.key)} if session.schema.is_bound else ()
    given = {each.submission_id: each.new for each in net_transfers(steps).values() if each.new in made}
    by_name = given.keys() - _updated(step for step in steps if SPECIES_ID in step.columns)
    rows = session.submission_rows(by_name)
    return {row["id"] for row in rows if row[SPECIES_ID] == given[row["id"]]}


def withdrawals(session: Session) -> dict[int, Withdrawal]:
    """Maps each submission to its latest withdrawal that the journal still holds."""
    found: dict[int, Withdrawal] = {}
    before_merges: dict[int, int | None] = {}
    for step in journal.steps_on(session, [SUBMISSIONS.name, *(kind.table.name for kind in NAME_KINDS)]):
        left = {each.submission_id: before_merges.pop(each.submission_id, each.old) for each in step.transfers or ()}
        before_merges |= left if step.merge else {}
        for values in step.before if (step.table, step.action) == (SUBMISSIONS.name, "update") else ():
            row = dict(zip(step.columns, values, strict=True))
            if "withdrawn_on" in row and row["withdrawn_on"] is None:
                found[row["id"]] = Withdrawal(left.get(row["id"]), row)
            elif known := found.get(row["id"]):
                found[row["id"]] = known._replace(earlier=row | known.earlier)
    return found


def require_traceable(session: Session, change: Change, steps: Sequence[Step], among: Iterable[int]) -> None:
    """Refuses steps of an earlier format that moved submissions by their names, if the portal now goes by species."""
    if not session.schema.is_bound or all(step.transfers is not None for step in steps):
        return
    by_name = _updated(step for step in steps if any(kind.id in step.columns for kind in NAME_KINDS))
    by_name |= _carried(session, change, list(among)) if any(_moved_names(steps)) else set()
    if lost := by_name - _updated(step for step in steps if SPECIES_ID in (*step.columns, *step.witness_columns)):
        raise Conflict(
            f"Change {change.change_id} was made before the portal's migration, and the history does not say which "
            f"species {counted(len(lost), 'submission')} should go back to. Use split or link_submissions instead.",
            submission_ids=sorted(lost)[:50],
        )


def _moved_names(steps: Iterable[Step]) -> Iterator[tuple[str, int]]:
    for step in steps:
        for kind in NAME_KINDS:
            if (step.table, step.action) == (kind.table.name, "update") and "group_id" in step.columns:
                yield from ((kind.id, name_id) for (name_id,) in step.project(step.after, step.key))


def _updated(steps: Iterable[Step]) -> set[int]:
    updates = (step for step in steps if (step.table, step.action) == (SUBMISSIONS.name, "update"))
    return {key for step in updates for (key,) in step.project(step.after, step.key)}


def _carried(session: Session, change: Change, among: Collection[int]) -> set[int]:
    """Finds the submissions that moved along with a name. In format 0005 only the time of approval can tell."""
    if change.carried_submissions is not None:
        return set(json.loads(change.carried_submissions)) & {*among}
    rows = session.submission_rows(among)
    return {row["id"] for row in rows if str(row["approved_on"] or "").replace(" ", "T") < change.at[:19]}


def _links_after(session: Session, change: Change, ids: Collection[int]) -> dict[int, dict[str, object]]:
    """Reconstructs the submissions as this change left them, by going backwards through the later changes."""
    rows = {row["id"]: row for row in session.submission_rows(ids)}
    species = journal.species_of(session, change.change_id)
    for later in reversed(journal.changes_touching(session, species, after=change.change_id)):
        for step in reversed(journal.steps_of(session, later.change_id)):
            for row in step.named(step.before) if (step.table, step.action) == (SUBMISSIONS.name, "update") else ():
                if row["id"] in rows:
                    rows[row["id"]] |= {column: row[column] for column in step.columns}
    return rows
