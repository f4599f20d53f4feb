"""Reading the journal."""

from collections import Counter
from dataclasses import replace
from typing import Any, NotRequired, TypedDict, cast

from sqlmodel import col, func, select

from species_mcp.errors import NotFound
from species_mcp.services.changes.account import UNSHOWN_TABLES, account_of_change
from species_mcp.services.changes.facts import Fact, ShownChange, page_of
from species_mcp.services.context import Reader
from species_mcp.services.results import Page, Window
from species_mcp.store import journal
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    CATALOGUE_TABLES,
    CLASSES,
    DISMISSALS,
    INSIGHTS,
    LINK_TABLES,
    PREFERRED_NAMES,
    RULES,
    Change,
    ChangedSpecies,
)

# Any other table may hold something about a member, so its rows are only counted.
_SHOWN_TABLES = {
    *CATALOGUE_TABLES,
    *(table for table, _ in LINK_TABLES.values()),
    *(CLASSES.name, RULES.name, PREFERRED_NAMES.name, DISMISSALS.name, INSIGHTS.name),
}


class RowChange(TypedDict):
    table: str
    action: str
    key: dict[str, Any]
    old: dict[str, Any] | None
    new: dict[str, Any] | None


class ChangeSummary(TypedDict):
    change_id: int
    at: str
    actor: str
    operation: str
    reason: str | None
    summary: str
    undone: bool
    pruned: NotRequired[bool]
    proposal_id: NotRequired[int]
    proposed_by: NotRequired[str]
    approved_by: NotRequired[str]
    row_counts: NotRequired[dict[str, int]]
    rows: NotRequired[list[RowChange]]
    # In a species' history, what the change did to it.
    changes: NotRequired[list[ShownChange]]


class HistoryPage(Page[ChangeSummary]):
    changes: NotRequired[list[ShownChange]]
    change_count: NotRequired[int]
    truncated: NotRequired[bool]


def change_by_id(reader: Reader, change_id: int) -> Change:
    change = reader.db.get(Change, change_id)
    if change is None:
        raise NotFound(f"No change has id {change_id}. curate_taxonomy history lists them.")
    return change


def list_changes(
    reader: Reader, window: Window, group_id: int | None = None, since: str | None = None
) -> Page[ChangeSummary]:
    conditions: list[Any] = [Change.at >= (since or "")]
    if group_id is not None:
        is_this_species = ChangedSpecies.group_id == group_id, func.coalesce(ChangedSpecies.id_was_reused, 0) == 0
        conditions.append(col(Change.change_id).in_(select(ChangedSpecies.change_id).where(*is_this_species)))
    newest_first = select(Change).where(*conditions).order_by(col(Change.change_id).desc())
    changes = reader.db.all(newest_first.limit(window.limit).offset(window.offset))
    total = reader.db.first(select(func.count(col(Change.change_id))).where(*conditions))
    summaries = list(map(_summary, changes))
    if group_id is not None:
        reader.db.expect_slow_work()
        for summary in summaries:
            summary["changes"] = [each.shown() for each in facts_about(reader, summary["change_id"], group_id)]
    return window.page(summaries, total or 0)


def facts_about(reader: Reader, change_id: int, group_id: int) -> list[Fact]:
    """Lists what a change did to one species, including merges into it and submissions that left it."""

    def narrowed(step: Step) -> Step:
        """Drops other species' rows from an insert, since a large import has very many."""
        if step.action != "insert" or "group_id" not in step.columns or step.notes:
            return step
        places = [place for place, (owner,) in enumerate(step.project(step.after, ["group_id"])) if owner == group_id]
        return replace(
            step,
            after=[step.after[each] for each in places],
            items=step.items and [step.items[each] for each in places],
        )

    steps = [step for step in map(narrowed, journal.steps_of(reader.db, change_id)) if len(step)]
    facts = account_of_change(reader, change_id, steps)
    own = [each for each in facts if each.group_id == group_id]
    for fact in (each for each in facts if each.other_group_id == group_id != each.group_id):
        seen_from_here = fact._replace(group_id=group_id, other_group_id=fact.group_id, rows=None)
        if fact.submissions:
            own.append(seen_from_here._replace(canonical_name=fact.old))
        else:
            old, new = (name and fact.canonical_name for name in (fact.old, fact.new))
            own.append(
                seen_from_here._replace(canonical_name=fact.old or fact.new, field="merged_from", old=old, new=new)
            )
    return own


def show_change(reader: Reader, change_id: int, window: Window) -> HistoryPage:
    """Returns one change with a page of its old and new values, both by species and as the tables' rows."""
    reader.db.expect_slow_work()
    change, steps = _summary(change_by_id(reader, change_id)), journal.steps_of(reader.db, change_id)
    counts: Counter[str] = Counter()
    for step in steps:
        if step.table not in UNSHOWN_TABLES:
            counts[step.table] += len(step)
    places = [(step, place) for step in steps if step.table in _SHOWN_TABLES for place in range(len(step))]
    rows = window.cut(places, lambda each: _row_change(*each))
    change["row_counts"], change["rows"] = dict(counts), rows["results"]
    page = page_of(account_of_change(reader, change_id, steps), window)
    history = cast(HistoryPage, {"total_count": 1, "returned_count": 1, "results": [change], **page})
    if "next_offset" in page or "next_offset" in rows:
        history["truncated"] = True
        reader.hint("With change_id, limit and offset page through the change's values.")
    return history


def _summary(change: Change) -> ChangeSummary:
    summary = ChangeSummary(
        change_id=change.change_id,
        at=change.at,
        actor=change.actor,
        operation=change.operation,
        reason=change.reason,
        summary=change.summary,
        undone=bool(change.undone),
    )
    if change.proposal_id and change.proposed_by:
        summary |= {"proposal_id": change.proposal_id, "proposed_by": change.proposed_by, "approved_by": change.actor}
    return {**summary, "pruned": True} if change.pruned else summary


def _row_change(step: Step, place: int) -> RowChange:
    old, new = (dict(zip(step.columns, rows[place], strict=True)) if rows else {} for rows in (step.before, step.after))

    def values(row: dict[str, Any]) -> dict[str, Any] | None:
        shown = {
            column: "(binary)" if isinstance(value, bytes) else value
            for column, value in row.items()
            if column not in step.key and (value is not None or step.action == "update")
        }
        return shown if row else None

    key = {column: (old or new)[column] for column in step.key}
    return {"table": step.table, "action": step.action, "key": key, "old": values(old), "new": values(new)}
