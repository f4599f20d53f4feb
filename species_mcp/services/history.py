"""Reading the journal, and undoing a change."""

import json
from collections import Counter
from functools import cache
from typing import Any, NotRequired, TypedDict

from sqlalchemy import Select, bindparam, func, select

from species_mcp.errors import Conflict, NotFound
from species_mcp.services.catalogue import Catalogue, Editor, Written
from species_mcp.services.flaws import Flaws, flaws_in_names, split_submissions
from species_mcp.services.paging import Page, Window
from species_mcp.store import journal
from species_mcp.store.engine import Values, among
from species_mcp.store.layout import LINK_TABLES
from species_mcp.store.schema import Row
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    CATALOGUE_TABLES,
    CHANGED_SPECIES,
    CHANGES,
    CLASSES,
    DISMISSALS,
    INSIGHTS,
    NAME_KINDS,
    REPLACED_NAMES,
    SUBMISSIONS,
)

_C = CHANGES.c
# Any other table may hold something about a member, so its rows are only counted.
_SHOWN_TABLES = {
    *CATALOGUE_TABLES,
    *(table for table, _ in LINK_TABLES.values()),
    CLASSES.name,
    DISMISSALS.name,
    INSIGHTS.name,
}
_BOOKKEEPING = {CHANGES.name, REPLACED_NAMES.name}
_LATER_CHANGES = (
    select(_C.change_id)
    .distinct()
    .join_from(CHANGES, CHANGED_SPECIES, _C.change_id == CHANGED_SPECIES.c.change_id)
    .where(_C.change_id > bindparam("change_id"), _C.undone == 0, among(CHANGED_SPECIES.c.group_id, "species"))
    .order_by(_C.change_id.desc())
    .limit(20)
)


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
    row_counts: NotRequired[dict[str, int]]
    rows: NotRequired[list[RowChange]]


class History(Page[ChangeSummary]):
    truncated: NotRequired[bool]


class Undone(Written):
    undone_change_id: int
    rows_restored: int


@cache
def _queries(by_species: bool) -> tuple[Select[Any], Select[Any]]:
    chosen = select(_C.change_id, _C.at, _C.actor, _C.operation, _C.reason, _C.summary, _C.undone)
    chosen = chosen.where(_C.at >= bindparam("since"))
    if by_species:
        touching = select(CHANGED_SPECIES.c.change_id).where(CHANGED_SPECIES.c.group_id == bindparam("group_id"))
        chosen = chosen.where(_C.change_id.in_(touching))
    page = chosen.order_by(_C.change_id.desc()).limit(bindparam("limit")).offset(bindparam("offset"))
    return chosen.with_only_columns(func.count()).select_from(CHANGES), page


def list_changes(
    catalogue: Catalogue, window: Window, group_id: int | None = None, since: str | None = None
) -> Page[ChangeSummary]:
    count, page = _queries(group_id is not None)
    values = {"group_id": group_id, "since": since or ""}
    rows = catalogue.db.all(page, limit=window.limit, offset=window.offset, **values)
    summaries = [_summary(dict(zip(page.selected_columns.keys(), row, strict=True))) for row in rows]
    return window.page(summaries, catalogue.db.count(count, **values))


def show_change(catalogue: Catalogue, change_id: int, window: Window) -> History:
    """One change with its old and new values. The window pages through its rows."""
    change = _summary(_change(catalogue, change_id))
    counts: Counter[str] = Counter()
    rows: list[RowChange] = []
    shown = 0
    for step in journal.steps_of(catalogue.db, change_id):
        if step.table not in _BOOKKEEPING:
            counts[step.table] += len(step)
        if step.table in _SHOWN_TABLES:
            wanted = range(max(window.offset - shown, 0), min(window.offset + window.limit - shown, len(step)))
            rows += [_row_change(step, place) for place in wanted]
            shown += len(step)
    change["row_counts"], change["rows"] = dict(counts), rows
    history: History = {"total_count": 1, "returned_count": 1, "results": [change]}
    if window.offset + len(rows) < shown:
        history["truncated"] = True
        catalogue.hint("With change_id, limit and offset page through the change's rows.")
    return history


def undo(editor: Editor, change_id: int) -> Undone:
    change = _change(editor, change_id)
    if change["undone"]:
        raise Conflict(
            f"Change {change_id} has already been undone. To apply it again, undo the change that undid it.",
            change_id=change_id,
            undone=True,
        )
    species, first_step = journal.species_of(editor.db, change_id), len(editor.db.steps)
    tolerated = {*json.loads(change["flaws"]), *_flaws(editor, species)}
    obstacles = journal.reverse(editor.db, change) or [
        *(row for flaw, row in _flaws(editor, species).items() if flaw not in tolerated),
        *_names_gone_elsewhere(editor, editor.db.steps[first_step:], species),
    ]
    if obstacles:
        raise _blocked(editor, change_id, species, obstacles)
    restored = sum(len(step) for step in editor.db.steps[first_step:] if step.table not in _BOOKKEEPING)
    editor.db.species |= species
    # Journalled like any row, so undoing this undo clears the mark again.
    editor.db.update(CHANGES.name, change, {"undone": 1})
    message = f"Undid change {change_id}: {change['summary']}"
    return {"undone_change_id": change_id, "rows_restored": restored, "message": message[:300]}


def _flaws(editor: Editor, species: set[int]) -> Flaws:
    return flaws_in_names(editor.index, species) | split_submissions(editor.db)


def _names_gone_elsewhere(editor: Editor, steps: list[Step], species: set[int]) -> list[Row]:
    """Names that submissions were just given back, but that have since moved to a species outside the change."""
    issue = "has moved to another species, and a restored submission would count for that one"
    return [
        {**editor.db.schema.tables[kind.table.name].describe(name), "issue": issue}
        for step in steps
        for kind in NAME_KINDS
        if step.table == SUBMISSIONS.name and step.action == "update" and kind.id in step.columns
        for name in editor.db.rows_among(kind.table.name, [kind.id], set(step.project(step.after, (kind.id,))))
        if name["group_id"] not in species
    ]


def _blocked(editor: Editor, change_id: int, species: set[int], obstacles: list[Row]) -> Conflict:
    first = obstacles[0]
    key = ", ".join(f"{column} {value}" for column, value in first.get("key", {}).items())
    more = f" ({len(obstacles) - 1} more in details.rows)" if len(obstacles) > 1 else ""
    later = editor.db.column(_LATER_CHANGES, change_id=change_id, species=sorted(species))
    advice = "Undo the later changes first (details.later_changes)" if later else "Put that right first"
    return Conflict(
        f"Change {change_id} cannot be undone: {first['table']} {f'({key}) ' if key else ''}{first['issue']}{more}. "
        f"{advice}, or correct the values with a new change.",
        rows=obstacles[:50],
        row_count=len(obstacles),
        later_changes=later,
    )


def _change(catalogue: Catalogue, change_id: int) -> Row:
    change = catalogue.db.row(CHANGES.name, {"change_id": change_id})
    if change is None:
        raise NotFound(f"No change has id {change_id}. curate_taxonomy history lists them.")
    return change


def _summary(change: Row) -> ChangeSummary:
    return {
        "change_id": change["change_id"],
        "at": change["at"],
        "actor": change["actor"],
        "operation": change["operation"],
        "reason": change["reason"],
        "summary": change["summary"],
        "undone": bool(change["undone"]),
    }


def _row_change(step: Step, place: int) -> RowChange:
    def values(rows: list[Values]) -> dict[str, Any] | None:
        if not rows:
            return None
        pairs = [pair for pair in zip(step.columns, rows[place], strict=True) if pair[0] not in step.key]
        shown = pairs if step.action == "update" else [pair for pair in pairs if pair[1] is not None]
        return {column: "(binary)" if isinstance(value, bytes) else value for column, value in shown}

    row = dict(zip(step.columns, (step.before or step.after)[place], strict=True))
    key = {column: row[column] for column in step.key}
    return {
        "table": step.table,
        "action": step.action,
        "key": key,
        "old": values(step.before),
        "new": values(step.after),
    }
