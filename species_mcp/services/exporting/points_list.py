"""What the published points list holds: the species by type and class, and the club's rules."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from species_mcp.index.entries import Entry
from species_mcp.services.catalogue.preferred_names import preferred_names
from species_mcp.services.context import Reader
from species_mcp.services.rules import rulings
from species_mcp.services.rules.classes import Classes
from species_mcp.services.sources.assessments import red_list_version
from species_mcp.store.tables import SPECIES_TYPES, Rule

# The Red List's categories that are worth a mark, the gravest first.
_MARKED = ("EX", "EW", "CR", "EN", "VU", "NT")


def points_list(reader: Reader, entries: Sequence[Entry]) -> dict[str, Any]:
    reader.db.expect_slow_work()
    classes, shown = Classes(reader), preferred_names(reader, entries)

    def section(entry: Entry) -> tuple[int, str, str]:
        rank = SPECIES_TYPES.index(entry.species_type) if entry.species_type in SPECIES_TYPES else len(SPECIES_TYPES)
        program_class = classes.spelling(entry.species_type, entry.program_class)
        return rank, entry.species_type or "No type", program_class or "No class"

    def line(entry: Entry) -> dict[str, Any]:
        return {
            "name": entry.name,
            "common_name": shown[entry.group_id] or "",
            "other_names": [
                name for name in _all_names(reader, entry) if name not in (entry.name, shown[entry.group_id])
            ],
            "points": entry.base_points,
            "is_cares": entry.is_cares_species,
            "red_list": entry.iucn_category,
        }

    types = [
        {
            "name": species_type,
            "classes": [
                {"name": name, "species": list(map(line, members))}
                for name, members in groupby(of_type, lambda entry: section(entry)[2])
            ],
        }
        for species_type, of_type in groupby(sorted(entries, key=section), lambda entry: section(entry)[1])
    ]
    categories = {entry.iucn_category for entry in entries}
    return {
        "count": len(entries),
        "types": types,
        "rules": [_rule(reader, each) for each in sorted(rulings.stored_rules(reader), key=_widest_first)],
        "red_list_version": red_list_version(reader),
        "has_cares": any(entry.is_cares_species for entry in entries),
        "red_list": [code for code in _MARKED if code in categories],
    }


def _all_names(reader: Reader, entry: Entry) -> list[str]:
    """Lists a species' names in the catalogue, and the present and former ones that the taxonomy knows."""
    found, known = reader.authority.place(entry.name, entry.species_type), []
    if found and found.is_sure and not found.is_narrower and found.taxon.is_species_or_below:
        known = [found.taxon.name, *map(str.capitalize, reader.authority.taxonomy.file.former_keys(found.taxon))]
    return list(dict.fromkeys([*entry.all_names, *known]))


def _widest_first(rule: Rule) -> tuple[str, str]:
    return rule.taxon or "", rule.for_class or ""


def _rule(reader: Reader, rule: Rule) -> dict[str, Any]:
    gives = [
        rule.base_points is not None and f"{rule.base_points} points",
        rule.program_class and f"in the class {rule.program_class}",
        rule.is_cares_species is not None and ("CARES" if rule.is_cares_species else "not CARES"),
    ]
    whom = rulings.whom(rule)
    # Only a genus and what is below it are set in italics.
    taxa = reader.authority.named(rule.taxon) if rule.taxon else []
    is_latin = rule.taxon is not None and all(each.rank == "genus" or each.is_species_or_below for each in taxa)
    return {"whom": whom[0].upper() + whom[1:], "is_latin": is_latin, "gives": ", ".join(map(str, filter(None, gives)))}
