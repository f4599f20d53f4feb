"""Where research says something that the catalogue does not. Only `accept` carries it over."""

from collections.abc import Iterator

from sqlmodel import col, select

from species_mcp import limits
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.form import is_scientific
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.text import squash
from species_mcp.services.audit.fixes import AddName, Fix, Update
from species_mcp.services.audit.suggestions import Certainty, Suggestion, suggest
from species_mcp.services.audit.survey import Survey
from species_mcp.services.catalogue.lookup import listed
from species_mcp.services.research.insights import InsightFields, current_insights, fields_of
from species_mcp.store.identity import reused_ids
from species_mcp.store.research_tables import Insight
from species_mcp.store.tables import COMMON, SCIENTIFIC

_NAME_FIELDS = {"popular_common_name": COMMON, "other_common_names": COMMON, "synonyms": SCIENTIFIC}
_STATUS = "conservation_status"
_CLAIM_TYPES = (*_NAME_FIELDS, _STATUS)
_CURRENT = (
    select(Insight)
    .where(col(Insight.superseded_at).is_(None), col(Insight.claim_type).in_(_CLAIM_TYPES))
    .order_by(col(Insight.group_id), col(Insight.insight_id))
)


def insight_disagrees(survey: Survey) -> Iterator[Suggestion]:
    insights = current_insights(survey.reader, survey.group_id) if survey.group_id else survey.reader.db.all(_CURRENT)
    reused, found = reused_ids(survey.reader.db, {each.group_id for each in insights}), dict[str, Suggestion]()
    for insight in insights:
        entry = survey.entries.get(insight.group_id)
        if entry and survey.covers(entry) and insight.claim_type in _CLAIM_TYPES and entry.group_id not in reused:
            sent = fields_of(insight)
            for each in (
                _about_status(entry, sent) if insight.claim_type == _STATUS else _about_names(survey, entry, sent)
            ):
                found.setdefault(each.key, each)
    return iter(found.values())


def _about_status(entry: Entry, insight: InsightFields) -> Iterator[Suggestion]:
    status, year = map(insight["claim_value"].get, ("iucn_status", "year_assessed"))
    if status and status != entry.iucn_category:
        dated = f"{status} ({year})" if year else status
        said = f"its Red List category is {dated}, but the catalogue has {entry.iucn_category or 'none'}"
        yield _suggestion(
            entry, insight, [said], [Update(entry.group_id, {"iucn_redlist_category": status})], f"status {status}"
        )


def _about_names(survey: Survey, entry: Entry, insight: InsightFields) -> Iterator[Suggestion]:
    kind, value = _NAME_FIELDS[insight["claim_type"]], insight["claim_value"]
    known = set(map(squash, entry.all_names))
    for written in value.get("items") or filter(None, [value.get("text")]):
        name = parse(written).canonical if kind is SCIENTIFIC else written
        if (
            squash(name) in known
            or len(name) > limits.NAME_CHARACTERS
            or (kind is SCIENTIFIC and not is_scientific(name))
        ):
            continue
        reasons = [f"it lacks the {kind.label} name {name!r}"]
        if others := survey.reader.exact_names.any_name(name):
            reasons.append(f"but that is a name of {listed(others)}")
        yield _suggestion(
            entry, insight, reasons, [AddName(entry.group_id, kind, name)], f"{kind.label} {squash(name)}"
        )


def _suggestion(entry: Entry, insight: InsightFields, reasons: list[str], fix: list[Fix], about: str) -> Suggestion:
    is_inferred = insight["methodology"] != "extraction"
    certainty: Certainty = "low" if is_inferred or len(reasons) > 1 or insight["confidence"] < 0.5 else "medium"
    cited = ", ".join(
        each.get("url") or each.get("doi") or repr(each["title"][:100]) for each in insight["sources"][:2]
    )
    origin = f"{'inferred' if is_inferred else 'extracted'} by {insight['researcher']!r}{cited and ' from '}{cited}"
    return suggest(
        "insight_disagrees",
        certainty,
        [entry],
        [*reasons, f"{origin}, confidence {insight['confidence']}"],
        fix,
        about=about,
    )
