"""What a care and breeding sheet holds: a species' current insights by group, with their sources."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from species_mcp.index.entries import Entry
from species_mcp.services.catalogue.preferred_names import preferred_names
from species_mcp.services.context import Reader
from species_mcp.services.research.fields import fields_of_type
from species_mcp.services.research.insights import InsightFields, current, fields_of, insights_of
from species_mcp.services.research.units import value_text

_FIRST_GROUPS = ("stewardship", "morphology")
_UNCERTAIN_BELOW = 0.5


def care_sheets(reader: Reader, entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Returns the data of a care sheet for each species that has insights."""
    reader.db.expect_slow_work()
    insights = insights_of(reader, [entry.group_id for entry in entries])
    researched = [entry for entry in entries if current(insights.get(entry.group_id, ()))]
    names = preferred_names(reader, researched)
    return [
        _sheet(reader, entry, names[entry.group_id] or "", list(map(fields_of, current(insights[entry.group_id]))))
        for entry in researched
    ]


def _sheet(reader: Reader, entry: Entry, common_name: str, insights: list[InsightFields]) -> dict[str, Any]:
    fields = fields_of_type(reader.settings.research_fields, entry.species_type)

    def group_of(insight: InsightFields) -> str:
        field = fields.get(insight["claim_type"])
        return (field and field.group) or "other"

    def turn(insight: InsightFields) -> tuple[bool, int, int]:
        """Sort key that puts measures first, then the leading groups, then the order of the fields' definitions."""
        group, name = group_of(insight), insight["claim_type"]
        return not _is_a_measure(insight), [*_FIRST_GROUPS, group].index(group), [*fields, name].index(name)

    sources: dict[str, dict[str, Any]] = {}
    measures: list[dict[str, Any]] = []
    groups: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for insight in sorted(insights, key=turn):
        cited = {source["url"] or source["title"]: source for source in map(_source, insight["sources"])}
        sources |= {key: source for key, source in cited.items() if key not in sources}
        fact = {
            "field": insight["claim_type"],
            "text": value_text(insight["claim_value"]),
            "note": insight["claim_value"].get("note"),
            "sources": sorted(list(sources).index(key) + 1 for key in cited),
            "is_inferred": insight["methodology"] != "extraction",
            "is_uncertain": insight["confidence"] < _UNCERTAIN_BELOW,
        }
        (measures if _is_a_measure(insight) else groups[group_of(insight)]).append(fact)
    points = None if entry.base_points is None else f"{entry.base_points} points"
    return {
        "name": entry.name,
        "filing": list(filter(None, (common_name, entry.program_class, points))),
        "is_cares": entry.is_cares_species,
        "red_list": entry.iucn_category,
        "measures": measures,
        "groups": groups,
        "sources": list(sources.values()),
        "has_inference": any(insight["methodology"] != "extraction" for insight in insights),
        "has_doubt": any(insight["confidence"] < _UNCERTAIN_BELOW for insight in insights),
    }


def _is_a_measure(insight: InsightFields) -> bool:
    return not insight["claim_value"].keys().isdisjoint(("value", "min"))


def _source(source: dict[str, Any]) -> dict[str, Any]:
    doi = source.get("doi", "")
    url = source.get("url") or (doi and f"https://doi.org/{quote(doi[doi.find('10.') :])}")
    return {"title": source.get("title", ""), "url": url, "accessed": source.get("accessed_date", "")[:10]}
