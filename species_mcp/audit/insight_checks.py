"""Where research says something that the catalogue does not. Only `accept` carries it over."""

from collections.abc import Iterator

from sqlalchemy import bindparam, select

from species_mcp import limits
from species_mcp.audit.suggestions import Certainty, Item, Suggestion, add_name, suggest, update
from species_mcp.audit.survey import Survey
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.authors import without_authors
from species_mcp.nomenclature.form import is_scientific
from species_mcp.nomenclature.text import squash
from species_mcp.services.insights import Insight, insight_of
from species_mcp.services.lookup import listed
from species_mcp.store.identity import reused_ids
from species_mcp.store.queries import among
from species_mcp.store.tables import COMMON, INSIGHTS, SCIENTIFIC

_NAME_FIELDS = {"popular_common_name": COMMON, "other_common_names": COMMON, "synonyms": SCIENTIFIC}
_STATUS = "conservation_status"
_CURRENT = (
    select(INSIGHTS)
    .where(INSIGHTS.c.superseded_at.is_(None), among(INSIGHTS.c.claim_type, "fields"))
    .order_by(INSIGHTS.c.group_id, INSIGHTS.c.insight_id)
)
_OF_SPECIES = select(INSIGHTS).where(INSIGHTS.c.group_id == bindparam("id")).order_by(INSIGHTS.c.insight_id)


def insight_disagrees(survey: Survey) -> Iterator[Suggestion]:
    keys, query = set(), _OF_SPECIES if survey.group_id else _CURRENT
    for values in survey.catalogue.db.all(query, fields=[*_NAME_FIELDS, _STATUS], id=survey.group_id):
        row = dict(zip(INSIGHTS.c.keys(), values, strict=True))
        entry = survey.entries.get(row["group_id"])
        is_wanted = row["claim_type"] in (*_NAME_FIELDS, _STATUS) and not row["superseded_at"]
        if is_wanted and entry and survey.covers(entry) and not reused_ids(survey.catalogue.db, entry[:1]):
            insight = insight_of(row)
            for found in (
                _about_status(entry, insight) if row["claim_type"] == _STATUS else _about_names(survey, entry, insight)
            ):
                if found["key"] not in keys:
                    keys.add(found["key"])
                    yield found


def _about_status(entry: Entry, insight: Insight) -> Iterator[Suggestion]:
    status, year = map(insight["claim_value"].get, ("iucn_status", "year_assessed"))
    if status and status != entry.iucn_category:
        dated = f"{status} ({year})" if year else status
        said = f"its Red List category is {dated}, but the catalogue has {entry.iucn_category or 'none'}"
        yield _suggestion(entry, insight, [said], [update(entry, iucn_redlist_category=status)], f"status {status}")


def _about_names(survey: Survey, entry: Entry, insight: Insight) -> Iterator[Suggestion]:
    kind, value = _NAME_FIELDS[insight["claim_type"]], insight["claim_value"]
    known = set(map(squash, entry.all_names))
    for written in value.get("items") or filter(None, [value.get("text")]):
        name = without_authors(written) if kind is SCIENTIFIC else written
        if (
            squash(name) in known
            or len(name) > limits.NAME_CHARACTERS
            or (kind is SCIENTIFIC and not is_scientific(name))
        ):
            continue
        reasons = [f"it lacks the {kind.label} name {name!r}"]
        reasons += (
            [f"but that is a name of {listed(others)}"]
            if (others := survey.catalogue.exact_names.any_name(name))
            else []
        )
        yield _suggestion(entry, insight, reasons, [add_name(entry, kind, name)], f"{kind.label} {squash(name)}")


def _suggestion(entry: Entry, insight: Insight, reasons: list[str], fix: list[Item], about: str) -> Suggestion:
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
