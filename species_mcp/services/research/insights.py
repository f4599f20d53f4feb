"""A species' insights, which are facts with their sources, and how far its research has come."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NotRequired, TypedDict, cast

from species_mcp.services.context import Editor, Reader
from species_mcp.store.identity import reused_ids
from species_mcp.store.research_tables import Insight, Research, ResearchLease
from species_mcp.times import timestamp

QUEUED, DONE, FAILED = "queued", "done", "failed"
PROVENANCE = ("researcher", "run_id", "research_version", "created_at", "superseded_at")
_CLAIM = ("claim_type", "claim_value", "confidence", "methodology", "sources")
_AS_JSON = ("claim_value", "sources")
_UNRESEARCHED = {"state": QUEUED, "urgency": 0, "failures": 0, "research_version": 0, "field_count": 0}


class InsightFields(TypedDict):
    """An insight as callers send and read it."""

    claim_type: str
    claim_value: dict[str, Any]
    confidence: float
    methodology: str
    sources: list[dict[str, Any]]
    researcher: NotRequired[str]
    run_id: NotRequired[str]
    research_version: NotRequired[int]
    created_at: NotRequired[str]
    superseded_at: NotRequired[str]


class Standing(TypedDict):
    state: str
    research_version: int
    researched_at: str | None
    researcher: str | None
    field_count: int
    mean_confidence: float | None


def fields_of(insight: Insight, names: Sequence[str] = (*_CLAIM, *PROVENANCE)) -> InsightFields:
    shown = {name: value for name in names if (value := getattr(insight, name)) is not None}
    return cast(InsightFields, shown | {name: json.loads(shown[name]) for name in _AS_JSON})


def insights_of(reader: Reader, group_ids: Collection[int]) -> dict[int, list[Insight]]:
    """Each species' insights, oldest first and superseded ones too."""
    found = defaultdict(list)
    for insight in reader.db.among(Insight, "group_id", group_ids):
        found[insight.group_id].append(insight)
    for group_id in reused_ids(reader.db, found):
        del found[group_id]
    return found


def current(insights: Iterable[Insight]) -> list[Insight]:
    return [each for each in insights if each.superseded_at is None]


def current_insights(reader: Reader, group_id: int) -> list[Insight]:
    return current(insights_of(reader, [group_id])[group_id])


def profile(reader: Reader, group_id: int) -> list[InsightFields]:
    """The current insights in brief: each source only by its URL, or else its DOI or title."""
    shown = [fields_of(insight, _CLAIM) for insight in current_insights(reader, group_id)]
    for source in (source for insight in shown for source in insight["sources"]):
        kept = next(key for key in ("url", "doi", "title") if key in source)
        for key in source.keys() - {kept}:
            del source[key]
    return shown


def research_of(reader: Reader, group_ids: Collection[int]) -> dict[int, Research]:
    found = {each.group_id: each for each in reader.db.among(Research, "group_id", group_ids)}
    return {group_id: found[group_id] for group_id in found.keys() - reused_ids(reader.db, found)}


def standing(reader: Reader, group_id: int) -> Standing:
    research = research_of(reader, [group_id]).get(group_id)
    fields = vars(research) if research else _UNRESEARCHED | {"state": "unresearched"}
    return cast(Standing, {name: fields.get(name) for name in Standing.__annotations__})


def set_research(editor: Editor, changes: Mapping[int, Mapping[str, Any]]) -> int:
    """Updates the species' research states, and returns how many changed."""
    held = research_of(editor, changes)
    new = [
        Research(group_id=each, **{**_UNRESEARCHED, **change}) for each, change in changes.items() if each not in held
    ]
    editor.db.add_all(new)
    return len(new) + len(editor.db.change_all([(held[each], changes[each]) for each in sorted(held)]))


def add_insights(editor: Editor, added: Mapping[int, Sequence[InsightFields]], run_id: str | None = None) -> None:
    """Stores insights, and makes the newest of each field current. Those without provenance start a new version."""
    now, stored, standings = timestamp(), insights_of(editor, added), research_of(editor, added)
    new, superseded, summaries = [], [], {}
    for group_id, insights in added.items():
        version = standings[group_id].research_version if group_id in standings else 0
        provenance = {"researcher": editor.actor, "run_id": run_id, "research_version": version + 1, "created_at": now}
        latest = {each.claim_type: each for each in current(stored[group_id])}
        stored_ids = set(map(id, latest.values()))
        for sent in insights:
            fields: dict[str, Any] = {"group_id": group_id, "superseded_at": None, **provenance, **sent}
            fields |= {name: json.dumps(fields[name], ensure_ascii=False) for name in _AS_JSON}
            insight = Insight(**fields)
            new.append(insight)
            version = max(version, insight.research_version)
            rival = insight if insight.superseded_at else latest.setdefault(insight.claim_type, insight)
            if rival is not insight and "created_at" in sent and insight.created_at < rival.created_at:
                insight.superseded_at = rival.created_at
            elif rival is not insight:
                latest[insight.claim_type] = insight
                if id(rival) in stored_ids:
                    superseded.append((rival, {"superseded_at": insight.created_at}))
                else:
                    rival.superseded_at = insight.created_at
        summaries[group_id] = {"research_version": version, **_summary(list(latest.values()))}
        # Old insights from a file do not answer a request for new research.
        if group_id not in standings or any("created_at" not in sent for sent in insights):
            summaries[group_id] |= {"state": DONE, "failures": 0}
    editor.db.change_all(superseded)
    editor.db.add_all(new)
    set_research(editor, summaries)


def join_research(editor: Editor, survivor_id: int, defunct_id: int) -> None:
    """Combines two species' research for a merge. Where both have a field, the survivor's insight stays current."""
    lease = editor.db.get(ResearchLease, defunct_id)
    if lease and not editor.db.get(ResearchLease, survivor_id):
        editor.db.add(ResearchLease(group_id=survivor_id, researcher=lease.researcher, expires_at=lease.expires_at))
    standings = research_of(editor, [survivor_id, defunct_id])
    if defunct_id not in standings:
        return
    kept, moving = current_insights(editor, survivor_id), current_insights(editor, defunct_id)
    fields, now = {each.claim_type for each in kept}, timestamp()
    editor.db.change_all([(each, {"superseded_at": now}) for each in moving if each.claim_type in fields])
    both = list(standings.values())
    joined = {
        "state": min((each.state for each in both), key=(QUEUED, DONE, FAILED).index),
        "urgency": min((each.urgency for each in both if each.state == QUEUED), default=0),
        "research_version": max(each.research_version for each in both),
    }
    # A new row replaces both, so that undoing the merge notices any research done since.
    editor.db.remove(both)
    set_research(editor, {survivor_id: joined | _summary(kept + current(moving))})


def _summary(insights: Sequence[Insight]) -> dict[str, Any]:
    if not insights:
        return {}
    latest = max(insights, key=lambda each: (each.created_at, each.research_version))
    return {
        "researched_at": latest.created_at,
        "researcher": latest.researcher,
        "field_count": len(insights),
        "mean_confidence": round(fmean(each.confidence for each in insights), 3),
    }
