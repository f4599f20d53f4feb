"""Taking a researcher's findings, or their failure."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from species_mcp import limits
from species_mcp.errors import counted
from species_mcp.services.context import Editor
from species_mcp.services.research.fields import fields_of_type
from species_mcp.services.research.insights import (
    FAILED,
    InsightFields,
    add_insights,
    current_insights,
    research_of,
    set_research,
    standing,
)
from species_mcp.services.research.queue import missing_fields
from species_mcp.services.research.validation import checked_insights
from species_mcp.services.results import Written
from species_mcp.store.research_tables import ResearchAttempt, ResearchLease
from species_mcp.store.tables import Species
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


def submit_insights(editor: Editor, species: Species, sent: Sequence[Any], effort: Effort) -> Submitted:
    checked = checked_insights(sent, fields_of_type(editor.settings.research_fields, species.species_type))
    signed = [cast(InsightFields, {**insight, "researcher": effort.researcher}) for insight in checked]
    add_insights(editor, {species.group_id: signed}, effort.run_id)
    return _conclude(editor, species, effort, len(signed), None)


def record_failure(editor: Editor, species: Species, error: str, effort: Effort) -> Submitted:
    research = research_of(editor, [species.group_id]).get(species.group_id)
    failures = research.failures + 1 if research else 1
    is_given_up = failures >= limits.RESEARCH_FAILURES
    set_research(editor, {species.group_id: {"failures": failures} | ({"state": FAILED} if is_given_up else {})})
    if is_given_up:
        editor.warn(f"After {failures} failures it is no longer handed out, until queue_research names it again.")
    return _conclude(editor, species, effort, 0, error)


def _conclude(editor: Editor, species: Species, effort: Effort, saved: int, error: str | None) -> Submitted:
    """Logs the attempt and ends the lease. Undo leaves the log alone, since the cost was spent all the same."""
    group_id, now = species.group_id, timestamp()
    editor.db.add(
        ResearchAttempt(group_id=group_id, at=now, day=now[:10], fields_filled=saved, error=error, **effort._asdict())
    )
    lease = editor.db.get(ResearchLease, group_id)
    # A late failure must not end another researcher's lease. One that names nobody is taken to be the holder's.
    if lease and (
        not error or editor.actor == effort.researcher or lease.researcher in (effort.researcher, editor.actor)
    ):
        editor.db.remove([lease])
    done = "Recorded a failed attempt" if error else f"Saved {counted(saved, 'insight')}"
    return {
        "group_id": group_id,
        "saved": saved,
        "research_version": standing(editor, group_id)["research_version"],
        "missing_fields": missing_fields(editor, species, current_insights(editor, group_id)),
        "message": f"{done} on {species.name}.",
    }
