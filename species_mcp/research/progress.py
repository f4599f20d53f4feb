"""How far the research has come. Every figure is counted on an index or on the one row of a species."""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import bindparam, case, func, select

from species_mcp.research.fields import fields_of_type
from species_mcp.services.catalogue import Catalogue
from species_mcp.services.insights import DONE, FAILED, QUEUED
from species_mcp.store.queries import among
from species_mcp.store.tables import INSIGHTS, LEASES, RESEARCH, RESEARCH_ATTEMPTS, SPECIES
from species_mcp.times import timestamp

_R, _A, _I, _S = RESEARCH.c, RESEARCH_ATTEMPTS.c, INSIGHTS.c, SPECIES.c
_TOTAL = select(func.count()).select_from(SPECIES)
_STANDINGS = (
    select(
        _S.species_type,
        _R.state,
        func.count(),
        func.count(_R.mean_confidence),
        func.sum(_R.field_count),
        func.sum(_R.field_count * _R.mean_confidence),
    )
    .join_from(RESEARCH, SPECIES)
    .group_by(_S.species_type, _R.state)
)
_CLAIMED = (
    select(_R.state)
    .select_from(LEASES.join(SPECIES, LEASES.c.group_id == _S.group_id).outerjoin(RESEARCH))
    .where(LEASES.c.expires_at > bindparam("now"))
)
_FILLED = select(_I.claim_type, func.count()).where(_I.superseded_at.is_(None)).group_by(_I.claim_type)
_ORPHANS = select(_R.group_id).where(~select(_S.group_id).where(_S.group_id == _R.group_id).exists())
_OF_ORPHANS = select(_I.claim_type, _I.superseded_at).where(among(_I.group_id, "ids"))
_SUMS = ("attempts", "failed", "fields_filled", "tokens", "cost")
_ATTEMPTS = select(
    *(_A.day, _A.run_id, func.max(_A.id), func.count(), func.count(case((_A.fields_filled == 0, 1)))),
    *map(func.sum, (_A.fields_filled, _A.tokens, _A.cost)),
).group_by(_A.day, _A.run_id)
_LATEST = (
    select(_A.group_id, _A.at, _A.researcher, _A.run_id, _A.fields_filled, _A.tokens, _A.cost, _A.error)
    .order_by(_A.id.desc())
    .limit(10)
)
_SHOWN = 15


def progress(catalogue: Catalogue) -> dict[str, Any]:
    db, states, researched = catalogue.db, Counter[str](), Counter[str | None]()
    facts = weight = 0.0
    for species_type, state, count, with_insights, field_count, confidence in db.all(_STANDINGS):
        states[state] += count
        researched[species_type] += with_insights
        facts, weight = facts + int(field_count), weight + (confidence or 0)
    total, claimed = db.count(_TOTAL), Counter(db.column(_CLAIMED, now=timestamp()))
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
        "most_often_empty": _most_often_empty(catalogue, researched),
        **_attempts(catalogue),
    }


def _most_often_empty(catalogue: Catalogue, researched: Counter[str | None]) -> list[dict[str, Any]]:
    """Among the species that have been researched."""
    db, empty = catalogue.db, Counter[str]()
    for species_type, count in researched.items():
        empty.update(dict.fromkeys(fields_of_type(catalogue.settings.research_fields, species_type), count))
    empty.subtract(dict(db.all(_FILLED)))
    empty.update(
        claim_type for claim_type, superseded in db.all(_OF_ORPHANS, ids=db.column(_ORPHANS)) if not superseded
    )
    return [{"claim_type": name, "species_count": count} for name, count in (+empty).most_common(_SHOWN)]


def _attempts(catalogue: Catalogue) -> dict[str, Any]:
    groups: dict[str, dict[str | None, list[float]]] = {
        name: defaultdict(lambda: [0.0] * len(_SUMS)) for name in ("all", "day", "run_id")
    }
    for day, run_id, _, *sums in sorted(catalogue.db.all(_ATTEMPTS), key=lambda row: -row[2]):
        for name, key in (("all", None), ("day", day), ("run_id", run_id)):
            if key in groups[name] or len(groups[name]) < _SHOWN:
                groups[name][key] = [total + float(each) for total, each in zip(groups[name][key], sums, strict=True)]

    def shown(sums: list[float]) -> dict[str, float]:
        return {name: round(each, 6) if name == "cost" else int(each) for name, each in zip(_SUMS, sums, strict=True)}

    latest = [dict(zip(_LATEST.selected_columns.keys(), row, strict=True)) for row in catalogue.db.all(_LATEST)]
    return {
        "totals": shown(groups["all"][None]),
        "by_day": [{"day": day, **shown(sums)} for day, sums in groups["day"].items()],
        "by_run": [{"run_id": run_id, **shown(sums)} for run_id, sums in groups["run_id"].items()],
        "latest_attempts": latest,
    }
