"""Taking a researcher's findings, or their failure."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from species_mcp import limits
from species_mcp.errors import counted
from species_mcp.research.fields import fields_of_type
from species_mcp.research.queue import missing_fields
from species_mcp.research.validation import checked_insights
from species_mcp.services.catalogue import Editor, Written
from species_mcp.services.insights import (
    FAILED,
    UNRESEARCHED,
    Insight,
    add_insights,
    current,
    insight_rows,
    research_rows,
    set_research,
)
from species_mcp.services.lookup import canonical_name
from species_mcp.store.tables import LEASES, RESEARCH_ATTEMPTS
from species_mcp.store.values import Row
from species_mcp.times import timestamp


class Effort(NamedTuple):
    researcher: str
    run_id: str | None
    tokens: int
    cost: float


class Submitted(Written):
    group_id: int
    saved: int
    research_version: int
    missing_fields: list[str]


def submit_insights(editor: Editor, species: Row, sent: Sequence[Any], effort: Effort) -> Submitted:
    group_id = species["group_id"]
    checked = checked_insights(sent, fields_of_type(editor.settings.research_fields, species["species_type"]))
    signed = [cast(Insight, {**insight, "researcher": effort.researcher}) for insight in checked]
    filled = add_insights(editor, {group_id: signed}, effort.run_id)[group_id]
    _log(editor, group_id, effort, len(signed), None)
    return _answer(
        editor, species, len(signed), filled, f"Saved {counted(len(signed), 'insight')} on {canonical_name(species)}."
    )


def record_failure(editor: Editor, species: Row, error: str, effort: Effort) -> Submitted:
    group_id = species["group_id"]
    failures = research_rows(editor, [group_id]).get(group_id, UNRESEARCHED)["failures"] + 1
    is_given_up = failures >= limits.RESEARCH_FAILURES
    set_research(editor, {group_id: {"failures": failures} | ({"state": FAILED} if is_given_up else {})})
    _log(editor, group_id, effort, 0, error)
    if is_given_up:
        editor.warn(f"After {failures} failures it is no longer handed out, until queue_research names it again.")
    filled = current(insight_rows(editor, [group_id])[group_id])
    return _answer(editor, species, 0, filled, f"Recorded a failed attempt on {canonical_name(species)}.")


def _log(editor: Editor, group_id: int, effort: Effort, fields_filled: int, error: str | None) -> None:
    """Not journalled: what was spent stays spent when the insights are undone."""
    now = timestamp()
    values = {
        "group_id": group_id,
        "at": now,
        "day": now[:10],
        "fields_filled": fields_filled,
        "error": error,
        **effort._asdict(),
    }
    editor.db.insert_rows(RESEARCH_ATTEMPTS.name, tuple(values), [tuple(values.values())])
    lease = editor.db.row(LEASES.name, {"group_id": group_id})
    # A failure that comes in late must not end the lease of whoever has the species by now.
    is_anothers = (
        lease and effort.researcher != editor.actor and lease["researcher"] not in (effort.researcher, editor.actor)
    )
    if lease and not (error and is_anothers):
        editor.db.delete_rows(LEASES.name, [lease])


def _answer(editor: Editor, species: Row, saved: int, filled: Sequence[Row], message: str) -> Submitted:
    group_id = species["group_id"]
    return {
        "group_id": group_id,
        "saved": saved,
        "research_version": research_rows(editor, [group_id])[group_id]["research_version"],
        "missing_fields": missing_fields(editor, species, filled),
        "message": message,
    }
