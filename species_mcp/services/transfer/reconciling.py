"""Answering a member's sheet: which species each row means, and what it is worth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NotRequired, cast

from species_mcp import limits
from species_mcp.backbone.taxa import Taxon, share_family
from species_mcp.files.sheets import cell_text
from species_mcp.matching.resolver import STATUSES
from species_mcp.nomenclature.text import storable
from species_mcp.services.catalogue.resolving import CandidateItem, ResolvedName, add_details, resolve_names
from species_mcp.services.catalogue.rules import POINTS
from species_mcp.services.context import Reader
from species_mcp.services.results import Page
from species_mcp.services.transfer import cells
from species_mcp.services.transfer.judging import COMMON, TYPE, without_points
from species_mcp.services.transfer.report import RowNote
from species_mcp.services.transfer.sheet_rows import SheetRow
from species_mcp.services.transfer.values import read_values, scientific_name


class ReconciledRow(ResolvedName):
    row: int
    sheet: NotRequired[str]
    sheet_points: NotRequired[int]


class Reconciled(Page[ReconciledRow]):
    summary: dict[str, int]
    # The `batch` items that would add the safely identified species that are missing.
    fix: list[dict[str, Any]]
    columns: dict[str, str]
    ignored_rows: NotRequired[list[RowNote]]
    output_path: NotRequired[str]


def reconcile(reader: Reader, rows: Sequence[SheetRow], progress: Callable[[int, int], None]) -> list[ReconciledRow]:
    reader.db.expect_slow_work()
    resolve = cache(
        lambda text, species_type: resolve_names(reader, [text], species_type, lambda *_: None)["results"][0]
    )
    results = []
    for done, row in enumerate(rows):
        if not done % 100:
            progress(done, len(rows))
        latin, common, species_type, points = _typed(row)
        # The sheet's type chooses between meanings, but the club may have filed the species under another.
        answers = [
            typed
            if (typed := resolve(text, species_type))["status"] == "matched" or not is_sure(typed)
            else _either(typed, resolve(text, None))
            for text in (latin, common)
            if text
        ]
        # A guess of another type than the sheet says is no help.
        answers = [_without_reference(each) if _is_stray_guess(each, species_type) else each for each in answers]
        answer = _together(reader, *answers) if len(answers) == 2 else next(iter(answers), None) or resolve("", None)
        result = cast(
            ReconciledRow, {"row": row.place.row, **answer, "input": " / ".join(filter(None, (latin, common)))}
        )
        result |= {"sheet": row.place.sheet} if row.place.sheet else {}
        result |= {"sheet_points": points} if points else {}
        results.append(result)
    add_details(reader, results)
    return results


def _typed(row: SheetRow) -> tuple[str, str, str | None, int | None]:
    """A cell that cannot be read is passed over, since every row gets an answer."""
    readers: dict[str, Callable[[Any], Any]] = defaultdict(lambda: cell_text)
    readers |= {TYPE: cells.species_type, POINTS: cells.points, COMMON: partial(cells.names, bars_only=False)}
    values = {**row.section, **read_values(row, readers)[0]}
    latin, written_points = without_points(" ".join(scientific_name(values).split()))
    with suppress(ValueError):
        values.setdefault(POINTS, cells.points(written_points or ""))
    common = next(iter(values.get(COMMON, ())), "")
    return storable(latin)[: limits.NAME_CHARACTERS], common, values.get(TYPE), values.get(POINTS)


def is_sure(answer: ResolvedName) -> bool:
    return answer.get("reference", {}).get("status") == "matched"


def _is_stray_guess(answer: ResolvedName, species_type: str | None) -> bool:
    return (
        "reference" in answer
        and not is_sure(answer)
        and species_type not in (None, answer["reference"].get("species_type", species_type))
    )


def _without_reference(answer: ResolvedName) -> ResolvedName:
    return cast(ResolvedName, {field: value for field, value in answer.items() if field != "reference"})


def _either(with_type: ResolvedName, without: ResolvedName) -> ResolvedName:
    accepted = with_type["reference"]["accepted_name"]
    is_it = without["status"] == "matched" and accepted in (
        without["canonical_name"],
        without.get("reference", {}).get("accepted_name"),
    )
    return without if is_it else with_type


def _together(reader: Reader, latin: ResolvedName, common: ResolvedName) -> ResolvedName:
    """The scientific name weighs more. The common one may narrow it to a species, or cast doubt on it."""
    ours, theirs = _taxon(reader, latin), _taxon(reader, common)
    is_firm = latin["status"] == "matched" or (is_sure(latin) and ours is not None and ours.is_one_kind)
    is_common_firm = common["status"] == "matched" or (is_sure(common) and theirs is not None and theirs.is_one_kind)
    if is_firm:
        are_two = latin.get("group_id") != common.get("group_id") or "group_id" not in latin
        differ = are_two and (
            ours.species != theirs.species if ours and theirs else "group_id" in latin and "group_id" in common
        )
        # The club may have the common name under another entry, though the taxonomy gives it to this species.
        usual = reader.taxonomy.identify(common["input"]) if reader.taxonomy and differ else None
        is_its_name = usual is not None and ours is not None and ours.species in [each.species for each in usual.taxa]
        return _in_doubt(latin, common) if is_common_firm and differ and not is_its_name else latin
    if ours and theirs and not share_family(ours, theirs):
        return _in_doubt(latin, common) if is_common_firm else latin
    # An epithet that nothing explains may be that of a relative, for which members use the same common name.
    is_only_a_genus = ours is not None and theirs is not None and is_sure(latin) and _holds(reader, ours, theirs)
    agrees = ours is not None and theirs is not None and ours.species == theirs.species
    if is_common_firm:
        is_candidate = (
            common.get("group_id") in [each["group_id"] for each in latin["candidates"][:1]]
            and latin["status"] == "suggested"
        )
        return common if is_only_a_genus or agrees or is_candidate else _in_doubt(common, latin)
    if agrees and "reference" in latin and latin["status"] in ("none", "genus_only"):
        return latin
    return latin if latin["status"] != "none" or "reference" in latin else common


def _holds(reader: Reader, group: Taxon, species: Taxon) -> bool:
    """True also for a genus that the species was once in."""
    former = reader.taxonomy.backbone.former_keys(species) if reader.taxonomy else []
    return group in species.lineage or any(key.startswith(f"{group.key} ") for key in former)


def _taxon(reader: Reader, answer: ResolvedName) -> Taxon | None:
    name = answer.get("canonical_name") or answer.get("reference", {}).get("accepted_name")
    found = (
        reader.taxonomy.identify(name, answer.get("reference", {}).get("species_type"))
        if name and reader.taxonomy
        else None
    )
    return found.taxon if found and found.is_sure else None


def _in_doubt(first: ResolvedName, second: ResolvedName) -> ResolvedName:
    """Each name's species is offered, and neither is taken for sure."""
    reason = "the row's two names do not agree"
    candidates = [
        CandidateItem(
            group_id=each["group_id"],
            canonical_name=each["canonical_name"],
            matched_name=each["matched_name"],
            confidence=0.7,
            reason=reason,
        )
        for each in (first, second)
        if "group_id" in each
    ]
    status = "suggested" if candidates else first["status"]
    answer: ResolvedName = {
        "input": "",
        "status": status,
        "candidates": candidates or first["candidates"],
        "reason": reason,
    }
    if reference := next(
        (each["reference"] for each in (first, second) if "status" in each.get("reference", {})), None
    ):
        answer["reference"] = {**reference, "status": "suggested"}
    return answer


def summary_of(results: Sequence[ReconciledRow]) -> dict[str, int]:
    counts = Counter(each["status"] for each in results)
    return {status: counts[status] for status in STATUSES}


def missing_species(results: Sequence[ReconciledRow]) -> list[dict[str, Any]]:
    """A row that only resembles an entry is left for a person, and so is a bare genus."""
    references = (each["reference"] for each in results if each["status"] in ("none", "genus_only") and is_sure(each))
    names = {
        each["accepted_name"]: each for each in references if " " in each["accepted_name"] and each.get("program_class")
    }
    return [
        {"tool": "manage_species", "operation": "create", "scientific_name": name, "species_type": each["species_type"]}
        for name, each in list(names.items())[: limits.LIST_ITEMS]
    ]
