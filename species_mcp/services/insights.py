"""A species' insights and its research standing, as stored."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NotRequired, TypedDict, cast

from species_mcp.services.catalogue import Catalogue, Editor
from species_mcp.store.identity import reused_ids
from species_mcp.store.tables import INSIGHTS, LEASES, RESEARCH
from species_mcp.store.values import Row
from species_mcp.times import timestamp

QUEUED, DONE, FAILED = "queued", "done", "failed"
UNRESEARCHED: Row = {
    "state": QUEUED,
    "urgency": 0,
    "failures": 0,
    "research_version": 0,
    "field_count": 0,
    **dict.fromkeys(("researched_at", "researcher", "mean_confidence")),
}
_CLAIM = ("claim_type", "claim_value", "confidence", "methodology", "sources")
PROVENANCE = ("researcher", "run_id", "research_version", "created_at", "superseded_at")
_AS_JSON = ("claim_value", "sources")


class Insight(TypedDict):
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


def insight_of(row: Row) -> Insight:
    shown = {name: row[name] for name in (*_CLAIM, *PROVENANCE) if row[name] is not None}
    return cast(Insight, shown | {name: json.loads(row[name]) for name in _AS_JSON})


def insight_rows(catalogue: Catalogue, group_ids: Collection[int]) -> dict[int, list[Row]]:
    """Superseded ones too, oldest first."""
    found = defaultdict(list)
    for row in catalogue.db.rows_among(INSIGHTS.name, ["group_id"], [(each,) for each in group_ids]):
        found[row["group_id"]].append(row)
    for group_id in reused_ids(catalogue.db, found):
        del found[group_id]
    return found


def current(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["superseded_at"] is None]


def profile(catalogue: Catalogue, group_id: int) -> list[Insight]:
    """The current insights, each source by its address alone."""
    shown = []
    for insight in map(insight_of, current(insight_rows(catalogue, [group_id])[group_id])):
        keys = [next(key for key in ("url", "doi", "title") if key in source) for source in insight["sources"]]
        sources = [{key: source[key]} for key, source in zip(keys, insight["sources"], strict=True)]
        shown.append(
            cast(Insight, {name: value for name, value in insight.items() if name in _CLAIM} | {"sources": sources})
        )
    return shown


def research_rows(catalogue: Catalogue, group_ids: Collection[int]) -> dict[int, Row]:
    rows = catalogue.db.rows_among(RESEARCH.name, ["group_id"], [(each,) for each in group_ids])
    reused = reused_ids(catalogue.db, [row["group_id"] for row in rows])
    return {row["group_id"]: row for row in rows if row["group_id"] not in reused}


def standing(catalogue: Catalogue, group_id: int) -> Standing:
    row = research_rows(catalogue, [group_id]).get(group_id, UNRESEARCHED | {"state": "unresearched"})
    return cast(Standing, {name: row[name] for name in Standing.__annotations__})


def set_research(editor: Editor, changes: Mapping[int, Row]) -> int:
    """Returns the number of species whose standing changed."""
    held = research_rows(editor, changes)
    new = [
        (group_id, *(UNRESEARCHED | change).values()) for group_id, change in changes.items() if group_id not in held
    ]
    editor.db.insert_rows(RESEARCH.name, ("group_id", *UNRESEARCHED), new)
    return len(new) + len(editor.db.update_rows(RESEARCH.name, [(row, changes[each]) for each, row in held.items()]))


def add_insights(
    editor: Editor, added: Mapping[int, Sequence[Insight]], run_id: str | None = None
) -> dict[int, list[Row]]:
    """Of each field's insights the newest is current. One without provenance gets that of a new version by this actor.

    Returns each species' current insights.
    """
    now, stored, standings = timestamp(), insight_rows(editor, added), research_rows(editor, added)
    new, superseded, summaries = [], [], {}
    for group_id, insights in added.items():
        version = standings.get(group_id, UNRESEARCHED)["research_version"] + 1
        fresh = {"researcher": editor.actor, "run_id": run_id, "research_version": version, "superseded_at": None}
        latest = {row["claim_type"]: row for row in current(stored[group_id])}
        rows: list[Row] = [{"group_id": group_id, "created_at": now, **fresh, **insight} for insight in insights]
        for row, insight in zip(rows, insights, strict=True):
            row |= {name: json.dumps(row[name], ensure_ascii=False) for name in _AS_JSON}
            rival = None if row["superseded_at"] else latest.setdefault(row["claim_type"], row)
            if rival and rival is not row:
                if "created_at" in insight and row["created_at"] < rival["created_at"]:
                    row["superseded_at"] = rival["created_at"]
                    continue
                latest[row["claim_type"]] = row
                if "insight_id" in rival:
                    superseded.append((rival, {"superseded_at": row["created_at"]}))
                else:
                    rival["superseded_at"] = row["created_at"]
        new += rows
        highest = max(version - 1, *(row["research_version"] for row in rows))
        stored[group_id] = list(latest.values())
        summaries[group_id] = {"research_version": highest, **_summary(stored[group_id])}
        # Old insights from a file do not answer a request for new research.
        if group_id not in standings or any("created_at" not in insight for insight in insights):
            summaries[group_id] |= {"state": DONE, "failures": 0}
    editor.db.update_rows(INSIGHTS.name, superseded)
    columns = ("group_id", *_CLAIM, *PROVENANCE)
    editor.db.insert_rows(INSIGHTS.name, columns, [tuple(row[column] for column in columns) for row in new])
    set_research(editor, summaries)
    return stored


def join_research(editor: Editor, survivor_id: int, defunct_id: int) -> None:
    """Before a merge moves the rows: where both have a field the survivor's stays current, and one standing remains."""
    standings = research_rows(editor, [survivor_id, defunct_id])
    leases = {each: editor.db.row(LEASES.name, {"group_id": each}) for each in (survivor_id, defunct_id)}
    if (lease := leases[defunct_id]) and not leases[survivor_id]:
        editor.db.insert_rows(LEASES.name, tuple(lease), [tuple((lease | {"group_id": survivor_id}).values())])
    if defunct_id not in standings:
        return
    rows = insight_rows(editor, standings)
    kept = current(rows[survivor_id])
    fields, now = {row["claim_type"] for row in kept}, timestamp()
    doubled = [row for row in current(rows[defunct_id]) if row["claim_type"] in fields]
    editor.db.update_rows(INSIGHTS.name, [(row, {"superseded_at": now}) for row in doubled])
    both = list(standings.values())
    joined = {
        "state": min((row["state"] for row in both), key=(QUEUED, DONE, FAILED).index),
        "urgency": min((row["urgency"] for row in both if row["state"] == QUEUED), default=0),
        "research_version": max(row["research_version"] for row in both),
    }
    # A new row in place of both, so that undoing the merge notices any research done since.
    editor.db.delete_rows(RESEARCH.name, both)
    set_research(editor, {survivor_id: joined | _summary(kept + current(rows[defunct_id]))})


def _summary(rows: Sequence[Row]) -> Row:
    if not rows:
        return {}
    latest = max(rows, key=lambda row: (row["created_at"], row["research_version"]))
    confidence = round(fmean(row["confidence"] for row in rows), 3)
    return {
        "researched_at": latest["created_at"],
        "researcher": latest["researcher"],
        "field_count": len(rows),
        "mean_confidence": confidence,
    }
