"""Checks of a species' type, class and points."""

from collections import Counter
from collections.abc import Iterator

from species_mcp.index.entries import Entry
from species_mcp.index.typed_names import has_latin_name
from species_mcp.services.audit.fixes import Update
from species_mcp.services.audit.suggestions import Certainty, Suggestion, suggest
from species_mcp.services.audit.survey import Survey, shows_kinship
from species_mcp.services.curation.rule_edits import is_same
from species_mcp.services.rules.classes import CATCH_ALL_CLASSES, HABITAT_CLASSES, Classes, class_key, follows_lineage
from species_mcp.services.rules.rulings import CLASS, POINTS, is_empty
from species_mcp.store.portal_rules import allows_points
from species_mcp.taxonomy.taxa import Taxon

_CLEAR_MAJORITY = 2 / 3
_ENOUGH_RELATIVES = 5
Verdict = tuple[Certainty, str, str]


def wrong_type(survey: Survey) -> Iterator[Suggestion]:
    classes = Classes(survey.reader)
    for entry in survey.species:
        taxon = survey.authority.group_of_entry(entry)
        if taxon is None or taxon.species_type == entry.species_type:
            continue
        reason = f"it is of type {entry.species_type or 'none'}, but {_said_of(taxon)}"
        if taxon.species_type is None:
            if taxon.name_at("class") and entry.species_type == "Fish":
                yield suggest(
                    "wrong_type", "low", [entry], [f"{reason}, in {taxon.name_at('class')}, which no type fits"]
                )
            continue
        kept = classes.spelling(taxon.species_type, entry.program_class)
        program_class = kept or classes.spelling(taxon.species_type, taxon.program_class or "")
        values = {"species_type": taxon.species_type, "program_class": program_class}
        fix = [Update(entry.group_id, values)] if program_class else []
        yield suggest("wrong_type", "medium", [entry], [f"{reason}, which is of type {taxon.species_type}"], fix)


def breaks_rule(survey: Survey) -> Iterator[Suggestion]:
    """Finds values that differ from the club's rules. Only an empty field is safe to fill: a value may be chosen."""
    for entry in survey.species if survey.rules.stored else ():
        rulings = survey.rules.binding(entry)
        broken = {field: each for field, each in rulings.items() if not is_same(entry, field, each.value)}
        # What a class gives is no surer than the move into that class.
        stays = CLASS not in broken or is_empty(entry, CLASS)
        for field, ruling in broken.items():
            is_safe = is_empty(entry, field) and (stays or bool(ruling.rule and not ruling.rule.for_class))
            reason = f"its {field} is {getattr(entry, field)}, but {ruling.source} gives {ruling.value}"
            fix = [Update(entry.group_id, {field: ruling.value})]
            yield suggest(
                "breaks_rule", "high" if is_safe else "medium", [entry], [reason], fix, about=f"{field} {ruling.value}"
            )


def class_outlier(survey: Survey) -> Iterator[Suggestion]:
    classes = Classes(survey.reader)
    for entry in survey.species:
        own, taxon = class_key(entry.program_class), survey.authority.group_of_entry(entry)
        if (taxon and taxon.species_type not in (None, entry.species_type)) or CLASS in survey.rulings(entry):
            continue
        if own in HABITAT_CLASSES:
            yield from _against_its_family(survey, entry, taxon) if taxon else ()
            continue
        expected = taxon and classes.spelling(entry.species_type, taxon.program_class or "")
        found: Verdict | None = None
        # A club may have a class for one genus, and the taxonomy knows nothing of a club's own classes.
        namesake = classes.spelling(entry.species_type, entry.genus)
        if namesake and (follows_lineage(own) or not follows_lineage(namesake)):
            found = "high" if own in CATCH_ALL_CLASSES and namesake == expected else "medium", namesake, "its genus has"
        elif taxon and expected and follows_lineage(own):
            found = "high" if own in CATCH_ALL_CLASSES else "medium", expected, f"{_said_of(taxon)}, which belongs in"
        elif has_latin_name(entry) and not (taxon and follows_lineage(own)):
            found = _by_genus(survey, entry, own)
        if found and class_key(found[1]) != own and (better := classes.spelling(entry.species_type, found[1])):
            reason = f"it is in {entry.program_class or 'no class'}, but {found[2]} {better}"
            yield suggest(
                "class_outlier", found[0], [entry], [reason], [Update(entry.group_id, {"program_class": better})]
            )


def _against_its_family(survey: Survey, entry: Entry, taxon: Taxon) -> Iterator[Suggestion]:
    """Doubts a class of habitat that no other genus of the family has. One genus may differ, so it offers no fix."""
    family, own = taxon.at("family"), class_key(entry.program_class)
    if not (family and shows_kinship(class_key(taxon.program_class or ""))):
        return
    others = sum((each for genus, each in survey.classes_by_family[family].items() if genus != entry.genus), Counter())
    if others.total() >= _ENOUGH_RELATIVES and not others[own]:
        reason = f"it is in {entry.program_class}, but none of the {others.total()} {family.name} of other genera is"
        yield suggest("class_outlier", "medium", [entry], [reason, f"by its lineage it is in {taxon.program_class}"])


def _said_of(taxon: Taxon) -> str:
    return f"it belongs to {taxon.name_at('family') or taxon.name}"


def _by_genus(survey: Survey, entry: Entry, own: str) -> Verdict | None:
    others = survey.genus_profile(entry)[0] - Counter([own])
    if not others:
        return None
    ((usual, count),) = others.most_common(1)
    if count < _CLEAR_MAJORITY * others.total() or (own not in CATCH_ALL_CLASSES and count < 2):
        return None
    return "medium", usual, f"{count} other {entry.genus} {'is' if count == 1 else 'are'} in"


def missing_points(survey: Survey) -> Iterator[Suggestion]:
    usual: dict[tuple[str | None, str], Counter[int]] = {}
    for entry in survey.species:
        if _has_points(entry) or POINTS in survey.rulings(entry):
            continue
        if (genus := (entry.species_type, entry.genus)) not in usual:
            usual[genus] = Counter(
                each.base_points for each in survey.genus_of(entry) if _has_points(each) and has_latin_name(each)
            )
        reasons = ["it has no points" if entry.base_points is None else f"{entry.base_points!r} is no number of points"]
        siblings, fix = usual[genus], []
        if len(siblings) == 1 and siblings.total() > 1 and allows_points(survey.reader.db.schema, *siblings):
            (points,) = siblings
            reasons.append(f"all {siblings.total()} {entry.genus} with points have {points}")
            fix = [Update(entry.group_id, {"base_points": points})]
        yield suggest("missing_points", "medium", [entry], reasons, fix)


def _has_points(entry: Entry) -> bool:
    return type(entry.base_points) is int and entry.base_points > 0
