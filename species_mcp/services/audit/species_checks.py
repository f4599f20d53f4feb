"""Checks of a species' own fields."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import takewhile

from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.typed_names import has_latin_name, parts_of, words_of
from species_mcp.nomenclature.form import is_scientific
from species_mcp.nomenclature.garbling import repair
from species_mcp.nomenclature.parser import parse, plain_binomial
from species_mcp.nomenclature.spelling import looks_latin
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS, JOINING_WORDS, SHOP_WORDS, VAGUE_WORDS
from species_mcp.services.audit.suggestions import Certainty, Item, Suggestion, merge, rename, suggest, update
from species_mcp.services.audit.survey import HABITAT_CLASSES, Survey, shows_kinship
from species_mcp.services.catalogue.classes import CATCH_ALL_CLASSES, Classes, class_key

_CLEAR_MAJORITY = 2 / 3


def not_a_binomial(survey: Survey) -> Iterator[Suggestion]:
    for entry in survey.species:
        if fault := _fault_in_name(entry):
            certainty, reason = fault
            reasons, fix = _better_name(survey, entry) if certainty == "medium" else ([], [])
            yield suggest("not_a_binomial", certainty, [entry], [reason, *reasons], fix)


def _fault_in_name(entry: Entry) -> tuple[Certainty, str] | None:
    genus, epithet = entry.genus.lower(), entry.epithet.lower()
    if not is_scientific(repair(entry.name)):
        return "medium", "it does not have the form of a scientific name"
    if genus in ENGLISH_WORDS:
        return "medium", f"{entry.genus!r} is an English word, not a genus"
    if epithet in ENGLISH_WORDS or epithet in SHOP_WORDS:
        return "medium", f"{entry.epithet!r} is an English word, not an epithet"
    if epithet.rstrip(".") in ("sp", "spp"):
        return "low", "it stands for any species of its genus"
    # Many real epithets are not Latin, so one is reported only if it also starts a shop's title among the names.
    if entry.species_type == "Plant" and plain_binomial(entry.name) and not looks_latin(epithet):
        is_title = any(name.startswith(entry.name.title()) for name in entry.common_names)
        return ("medium", f"{entry.epithet!r} reads as a trade name, not an epithet") if is_title else None
    return None


def _better_name(survey: Survey, entry: Entry) -> tuple[list[str], list[Item]]:
    """The species that its names point to, or else the cultivar that they agree on."""
    owners = _proper_species_named(survey, entry)
    if len(owners) == 1:
        return [f"its names point to {owners[0].name}"], [merge(owners[0], entry)]
    genus, epithet = entry.genus.lower(), entry.epithet.lower()
    is_genus = any(has_latin_name(each) and looks_latin(each.epithet) for each in survey.genus_of(entry))
    if not is_genus or entry.species_type != "Plant" or epithet in JOINING_WORDS | SHOP_WORDS | VAGUE_WORDS | {"mix"}:
        return [], []
    titles = [(parts_of(name) or (words_of(name),))[0] for name in entry.common_names]
    columns = zip(*(words[1:] for words in titles if words[:2] == (genus, epithet)), strict=False)
    agreed = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    cultivar = f"'{' '.join(agreed or [epithet]).title()}'"
    if survey.index.part(ExactNames).canonical(f"{entry.genus} {cultivar}"):
        return [], []
    return [f"as a cultivar it would be {entry.genus} {cultivar}"], [rename(entry, entry.genus, cultivar)]


def _proper_species_named(survey: Survey, entry: Entry) -> list[Entry]:
    exact = survey.index.part(ExactNames)
    owners = set(exact.ids_with_letters(parse(entry.name).letters[0]))
    for name in entry.common_names:
        for words in parts_of(name) or (words_of(name),):
            owners.update(exact.ids_with_letters("".join(words)), survey.typed.cleaned.get("".join(words)))
    for group_id in survey.typed.words.get(entry.epithet.lower()) if entry.genus.lower() in ENGLISH_WORDS else ():
        if any(words_of(entry.name) in parts_of(name) for name in survey.entries[group_id].common_names):
            owners.add(group_id)
    others = map(survey.entries.__getitem__, sorted(owners))
    return [each for each in others if each.species_type == entry.species_type and not _fault_in_name(each)]


def class_outlier(survey: Survey) -> Iterator[Suggestion]:
    classes = Classes(survey.reader)
    usual_for_word = cache(partial(_usual_for_head_word, survey))
    by_family = cache(partial(_usual_by_family, survey))
    named_for: dict[tuple[str | None, str], str] = {
        (species_type, word): name
        for species_type, names in classes.by_type().items()
        for name in names
        for word in class_key(name).split()
        if survey.latin.has_genus(word) and word not in ENGLISH_WORDS
    }
    for entry in survey.species:
        own = class_key(entry.program_class)
        if own in HABITAT_CLASSES or entry.genus.lower() in ENGLISH_WORDS:
            continue
        if namesake := named_for.get((entry.species_type, entry.genus.lower())):
            found: tuple[Certainty, str, str] | None = (
                "medium",
                class_key(namesake),
                f"{namesake} is named after its genus",
            )
        else:
            found = (
                _by_genus(survey, entry, own)
                or _by_family(survey, entry, by_family)
                or _by_head_word(survey, entry, own, usual_for_word)
            )
        if found and found[1] != own and (better := classes.spelling(entry.species_type, found[1])):
            reason = f"it is in {entry.program_class or 'no class'}, but {found[2]}{'' if namesake else f' {better}'}"
            yield suggest("class_outlier", found[0], [entry], [reason], [update(entry, program_class=better)])


def _by_genus(survey: Survey, entry: Entry, own: str) -> tuple[Certainty, str, str] | None:
    others = survey.genus_profile(entry)[0] - Counter([own])
    if not others:
        return None
    ((usual, count),) = others.most_common(1)
    if count < _CLEAR_MAJORITY * others.total() or (own not in CATCH_ALL_CLASSES and count < 2):
        return None
    return "medium", usual, f"{count} other {entry.genus} {'is' if count == 1 else 'are'} in"


def _by_family(
    survey: Survey, entry: Entry, usual: Callable[[], dict[tuple[str | None, str], str | None]]
) -> tuple[Certainty, str, str] | None:
    for opinion in survey.references.opinions(entry.name, entry.species_type):
        if opinion.family and (key := usual().get((entry.species_type, opinion.family))):
            said = f"{opinion.dated} has it in {opinion.family}"
            return "medium", key, f"{said}, which is usually in"
    return None


def _usual_by_family(survey: Survey) -> dict[tuple[str | None, str], str | None]:
    """The usual class of each family. To save look-ups, one species stands for all of its genus in its class."""
    speakers = {(each.species_type, each.genus, each.program_class): each for each in survey.entries.values()}.values()
    survey.references.prefetch(each.name for each in speakers)
    families = defaultdict(list)
    for entry in speakers:
        for family in {
            each.family for each in survey.references.opinions(entry.name, entry.species_type) if each.family
        }:
            families[entry.species_type, family].append(entry)
    return {family: _usual_class(members) for family, members in families.items()}


def _by_head_word(
    survey: Survey, entry: Entry, own: str, usual: Callable[[str | None, str], str | None]
) -> tuple[Certainty, str, str] | None:
    """Finds a genus that is wholly in the wrong class, which comparing its species cannot."""
    words = {word: key for word in sorted(survey.head_words(entry)) if (key := usual(entry.species_type, word))}
    if len(set(words.values())) != 1:
        return None
    word, key = next(iter(words.items()))
    return "medium" if own in CATCH_ALL_CLASSES else "low", key, f"species called {word!r} are usually in"


def _usual_for_head_word(survey: Survey, species_type: str | None, word: str) -> str | None:
    ids = {group_id for ending in ("", "s", "es", "fish") for group_id in survey.typed.words.get(word + ending)}
    entries = (entry for entry in map(survey.entries.__getitem__, ids) if entry.species_type == species_type)
    return _usual_class(
        entry for entry in entries if shows_kinship(class_key(entry.program_class)) and word in survey.head_words(entry)
    )


def _usual_class(entries: Iterable[Entry]) -> str | None:
    """The class that nearly all their genera are in."""
    classes = Counter(
        key for key, _ in {(class_key(each.program_class), each.genus) for each in entries} if shows_kinship(key)
    )
    return next((key for key, count in classes.items() if count >= max(3, 0.85 * classes.total())), None)


def missing_points(survey: Survey) -> Iterator[Suggestion]:
    usual: dict[tuple[str | None, str], Counter[int]] = {}
    for entry in survey.species:
        if _has_points(entry):
            continue
        if (genus := (entry.species_type, entry.genus)) not in usual:
            usual[genus] = Counter(
                each.base_points for each in survey.genus_of(entry) if _has_points(each) and has_latin_name(each)
            )
        reasons = ["it has no points" if entry.base_points is None else f"{entry.base_points!r} is no number of points"]
        siblings, fix = usual[genus], []
        if len(siblings) == 1 and siblings.total() > 1:
            (points,) = siblings
            reasons.append(f"all {siblings.total()} {entry.genus} with points have {points}")
            fix = [update(entry, base_points=points)]
        yield suggest("missing_points", "medium", [entry], reasons, fix)


def _has_points(entry: Entry) -> bool:
    return type(entry.base_points) is int and entry.base_points > 0
