"""How far the research has come. The database does the counting, mostly on indexes."""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import Select, bindparam, case
from sqlmodel import col, func, select

from species_mcp.services.context import Reader
from species_mcp.services.research.fields import fields_of_type
from species_mcp.services.research.insights import DONE, FAILED, QUEUED, current
from species_mcp.store.research_tables import FieldCount, Insight, Research, ResearchAttempt, ResearchLease
from species_mcp.store.tables import FIELD_COUNTS, Species, table_of
from species_mcp.times import timestamp

_RESEARCH, _ATTEMPT = table_of(Research).c, table_of(ResearchAttempt).c
_STANDINGS: Select[Any] = (
    Select(col(Species.species_type), col(Research.state), func.count(), func.count(_RESEARCH.mean_confidence))
    .add_columns(func.sum(_RESEARCH.field_count), func.sum(_RESEARCH.field_count * _RESEARCH.mean_confidence))
    .join_from(Research, Species)
    .group_by(Species.species_type, Research.state)
)
_CLAIMED = (
    select(Research.state)
    .join_from(ResearchLease, Species, col(ResearchLease.group_id) == Species.group_id)
    .outerjoin_from(Species, Research)
    .where(ResearchLease.expires_at > bindparam("now"))
)
_FILLED = (
    select(Insight.claim_type, func.count()).where(col(Insight.superseded_at).is_(None)).group_by(Insight.claim_type)
)
_COUNTED = select(FieldCount.claim_type, FieldCount.insights)
_ORPHANS = select(Research.group_id).where(
    ~select(Species.group_id).where(Species.group_id == Research.group_id).exists()
)
_STANDING_COUNT = select(func.count()).select_from(Research)
_SUMS = ("attempts", "failed", "fields_filled", "tokens", "cost")
_FRUITLESS = func.count(case((_ATTEMPT.fields_filled == 0, 1)))
_ATTEMPTS: Select[Any] = (
    Select(_ATTEMPT.day, _ATTEMPT.run_id, func.max(_ATTEMPT.id), func.count(), _FRUITLESS)
    .add_columns(*map(func.sum, _ATTEMPT["fields_filled", "tokens", "cost"]))
    .group_by(_ATTEMPT.day, _ATTEMPT.run_id)
)
_LATEST = select(ResearchAttempt).order_by(_ATTEMPT.id.desc()).limit(10)
_SHOWN = 15


def progress(reader: Reader) -> dict[str, Any]:
    db, states, researched = reader.db, Counter[str](), Counter[str | None]()
    facts = weight = 0.0
    for species_type, state, count, with_insights, field_count, confidence in db.all(_STANDINGS):
        states[state] += count
        researched[species_type] += with_insights
        facts, weight = facts + int(field_count), weight + (confidence or 0)
    total = db.all(select(func.count()).select_from(Species))[0]
    claimed = Counter[str | None](db.all(_CLAIMED, now=timestamp()))
    return {
        "coverage": {
            "total_species": total,
            "researched_species": researched.total(),
            "percent": round(100 * researched.total() / max(total, 1), 1),
            "by_type": {species_type or "Unknown": count for species_type, count in researched.items()},
            "current_insights": int(facts),
            "mean_confidence": round(weight / facts, 3) if facts else None,
        },
        "queue": {
            **{state: states[state] - claimed[state] for state in (QUEUED, DONE, FAILED)},
            "claimed": claimed.total(),
            "unresearched": total - states.total() - claimed[None],
        },
        "most_often_empty": _most_often_empty(
            reader, researched, has_orphans=db.all(_STANDING_COUNT)[0] > states.total()
        ),
        **_attempts(reader),
    }


def _most_often_empty(reader: Reader, researched: Counter[str | None], *, has_orphans: bool) -> list[dict[str, Any]]:
    """Lists the fields that researched species most often lack."""
    db, empty = reader.db, Counter[str]()
    for species_type, count in researched.items():
        empty.update(dict.fromkeys(fields_of_type(reader.settings.research_fields, species_type), count))
    # A read-only server may have a database from before the counts were kept.
    empty.subtract(dict(db.all(_COUNTED if db.schema.has(FIELD_COUNTS.name) else _FILLED)))
    orphans = db.all(_ORPHANS) if has_orphans else []
    empty.update(each.claim_type for each in current(db.among(Insight, "group_id", orphans)))
    return [{"claim_type": name, "species_count": count} for name, count in (+empty).most_common(_SHOWN)]


def _attempts(reader: Reader) -> dict[str, Any]:
    groups: dict[str, dict[str | None, list[float]]] = {
        name: defaultdict(lambda: [0.0] * len(_SUMS)) for name in ("all", "day", "run_id")
    }
    for day, run_id, _, *sums in sorted(reader.db.all(_ATTEMPTS), key=lambda row: -row[2]):
        for name, key in (("all", None), ("day", day), ("run_id", run_id)):
            if key in groups[name] or len(groups[name]) < _SHOWN:
                groups[name][key] = [total + float(each) for total, each in zip(groups[name][key], sums, strict=True)]

    def shown(sums: list[float]) -> dict[str, float]:
        return {name: round(each, 6) if name == "cost" else int(each) for name, each in zip(_SUMS, sums, strict=True)}

    latest = [
        {name: value for name, value in vars(each).items() if name not in ("id", "day")}
        for each in reader.db.all(_LATEST)
    ]
    return {
        "totals": shown(groups["all"][None]),
        "by_day": [{"day": day, **shown(sums)} for day, sums in groups["day"].items()],
        "by_run": [{"run_id": run_id, **shown(sums)} for run_id, sums in groups["run_id"].items()],
        "latest_attempts": latest,
    }
