"""What one item of a proposal does: as it is shown, and as a seal by which to tell later that it does the same."""

import hashlib
import json
from collections import Counter, defaultdict
from typing import Any

from species_mcp.services.context import Editor
from species_mcp.services.curation.field_changes import present_names
from species_mcp.services.curation.setting_changes import ShownChange, all_changes
from species_mcp.store.ownership import LINK_COLUMNS
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    CATALOGUE_TABLES,
    LINK_TABLES,
    OWN_PREFIX,
    SPECIES,
    SUBMISSIONS,
)
from species_mcp.store.transfers import net_transfers

_SHOWN_AS_FIELDS = {*CATALOGUE_TABLES, *(table for table, _ in LINK_TABLES.values())}
_VERBS = {"insert": "added", "update": "changed", "delete": "removed"}


def effects_of(editor: Editor, steps: list[Step]) -> tuple[list[ShownChange], str]:
    """Call it straight after the steps, inside their savepoint, where `editor.db.species` are theirs alone."""
    names = present_names(editor, editor.db.species)
    changes = all_changes(editor, steps, names)
    rows = _other_rows(editor, steps)
    if steps and not changes:
        # Rows that have no fields to show, such as the research queue's, are still counted.
        rows = rows or _counted(steps)
        group_id = next(iter(names)) if len(names) == 1 else None
        changes = [
            ShownChange(group_id=group_id, canonical_name=names.get(group_id or 0), field=min(rows), old=None, new=None)
        ]
    if rows:
        changes[0]["rows"] = rows
    seal = _seal(editor, changes, names)
    for change in changes:
        # It may get another id when it is really made.
        if change["group_id"] in editor.db.created[SPECIES.name] and change["group_id"] not in editor.committed_entries:
            change["group_id"] = None
    return changes, seal


def _other_rows(editor: Editor, steps: list[Step]) -> dict[str, dict[str, int]]:
    steps_of_others = [
        step for step in steps if step.table not in _SHOWN_AS_FIELDS and not step.table.startswith(OWN_PREFIX)
    ]
    relinking = [
        step
        for step in steps_of_others
        if (step.table, step.action) == (SUBMISSIONS.name, "update") and not set(LINK_COLUMNS).isdisjoint(step.columns)
    ]
    rows = _counted([step for step in steps_of_others if not any(step is each for each in relinking)])
    fates = Counter("moved" if each.new else "unlinked" for each in net_transfers(steps).values())
    return rows | ({SUBMISSIONS.name: rows.get(SUBMISSIONS.name, {}) | fates} if fates else {})


def _counted(steps: list[Step]) -> dict[str, dict[str, int]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for step in steps:
        counts[step.table][_VERBS[step.action]] += len(step)
    return {table: dict(verbs) for table, verbs in counts.items()}


def _seal(editor: Editor, changes: list[ShownChange], names: dict[int, str]) -> str:
    entries = editor.committed_entries

    def subject(group_id: int | None, name: str | None) -> list[Any]:
        """A species is known by the name that it had before any item ran, so skipping its rename does no harm."""
        return [group_id, entries[group_id].name] if group_id and group_id in entries else [None, name]

    facts = [
        [subject(each["group_id"], each["canonical_name"]), each.get("about"), each["field"], each["old"], each["new"]]
        for each in changes
        if not _is_incidental(each)
    ]
    facts += [[subject(*each)] for each in names.items() if changes]
    facts += [[each["rows"]] for each in changes if "rows" in each]
    return seal_of(sorted(json.dumps(each, default=str, sort_keys=True) for each in facts))


def _is_incidental(change: ShownChange) -> bool:
    """The time of the write differs anyway, and a new class is defined by whichever item needs it first."""
    is_a_time = change["field"].endswith("_at") or change["field"] == "withdrawn_on"
    return is_a_time or (change["field"] == "class" and change["old"] is None)


def seal_of(facts: object) -> str:
    return hashlib.blake2s(repr(facts).encode(errors="replace"), digest_size=8).hexdigest()
