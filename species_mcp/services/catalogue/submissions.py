"""Members' submissions, as far as the catalogue needs them: counting, listing without members, and linking.

A submission is a member's claim to have bred a species. It earns its points when it is approved.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from sqlmodel import col, func, select

from species_mcp.errors import NotFound, counted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.name_rows import ensure_name, equal_names
from species_mcp.services.context import Editor, Reader
from species_mcp.services.results import Written
from species_mcp.store.ownership import ownership
from species_mcp.store.tables import (
    NAME_KINDS,
    SCIENTIFIC,
    SUBMISSIONS,
    WAS_CARES,
    NameKind,
    Species,
    StoredName,
    Submission,
)
from species_mcp.store.values import Row, is_set


class Breeding(NamedTuple):
    """How many members have bred a species, and the days on which it was first and last approved."""

    breeder_count: int
    first_day: str
    last_day: str


class SubmissionCounts(NamedTuple):
    total: int
    approved: int
    members: set[int | None]
    # The members with an approved submission.
    breeders: set[int | None]


class SubmissionSummary(TypedDict):
    submission_id: int
    submitted_on: str | None
    approved_on: str | None
    species_common_name: str | None
    species_latin_name: str | None


class BreederCount(TypedDict):
    group_id: int
    canonical_name: str
    breeder_count: int


class Linked(Written):
    group_id: int
    linked: int
    already_linked: int


def can_count(reader: Reader) -> bool:
    """True if submissions can be traced to their species. Otherwise it adds a warning."""
    if problem := ownership(reader.db).problem:
        reader.warn(problem)
    return not problem


def species_by_submission(reader: Reader) -> dict[int, int | None]:
    """Maps each submission's id to the species that it counts for."""
    owners = ownership(reader.db).owners(reader.db, reader.db.rows(SUBMISSIONS.name, {}))
    return {submission_id: species[0] for submission_id, species in owners.items()}


def submission_counts(reader: Reader, group_id: int) -> SubmissionCounts:
    found = ownership(reader.db).counting_for(reader.db, group_id)
    approved = [each["member_id"] for each in found if each["approved_on"] is not None]
    members = {each["member_id"] for each in found}
    return SubmissionCounts(len(found), len(approved), members - {None}, set(approved) - {None})


def submissions_for(reader: Reader, group_id: int) -> list[Submission]:
    found = ownership(reader.db).counting_for(reader.db, group_id)
    return reader.db.among(Submission, "id", [each["id"] for each in found])


def submissions_of(reader: Reader, group_id: int) -> list[SubmissionSummary]:
    return [
        SubmissionSummary(
            submission_id=each.id,
            submitted_on=each.submitted_on,
            approved_on=each.approved_on,
            species_common_name=each.species_common_name,
            species_latin_name=each.species_latin_name,
        )
        for each in submissions_for(reader, group_id)
    ]


def breedings(reader: Reader) -> dict[int, Breeding]:
    """Returns the breeder count and dates of each species that has an approved submission."""
    group_id, _, member, approved_on = ownership(reader.db).credited.c
    query = select(group_id, func.count(member.distinct()), func.min(approved_on), func.max(approved_on))
    rows = reader.db.all(query.where(approved_on.is_not(None)).group_by(group_id))
    return {row[0]: Breeding(row[1], str(row[2])[:10], str(row[3])[:10]) for row in rows}


def most_breeders(reader: Reader) -> list[BreederCount]:
    """Lists every species that has been bred, those with the most breeders first."""
    entries = reader.index.entries
    counts = sorted(
        (-each.breeder_count, group_id) for group_id, each in breedings(reader).items() if group_id in entries
    )
    return [
        {"group_id": each, "canonical_name": entries[each].name, "breeder_count": -count}
        for count, each in counts
        if count
    ]


def unlinked_submissions(reader: Reader) -> list[Submission]:
    """Lists the approved submissions that count for no species."""
    if not can_count(reader):
        return []
    credited = ownership(reader.db).credited
    linked = select(credited.c.id).join(Species, credited.c.group_id == Species.group_id)
    query = select(Submission).where(col(Submission.approved_on).is_not(None), col(Submission.id).not_in(linked))
    return reader.db.all(query.order_by(col(Submission.id)))


def submissions_using(reader: Reader, name: StoredName) -> list[Submission]:
    """Lists the submissions of the name's species that are linked to this name."""
    if name.kind not in ownership(reader.db).kinds:
        return []
    return [each for each in submissions_for(reader, name.group_id) if getattr(each, name.kind.id) == name.name_id]


def submissions_under(reader: Reader, name: StoredName) -> list[Submission]:
    """Lists the submissions of the name's species that are linked to this name, or typed it and have no link."""
    return [
        each
        for each in submissions_for(reader, name.group_id)
        if (linked := getattr(each, name.kind.id)) == name.name_id
        or (linked is None and name_key(each.typed(name.kind)) == name_key(name.text))
    ]


def species_through(reader: Reader, kind: NameKind, submission: Submission) -> int | None:
    """Returns the id of the species whose common or scientific name the submission is linked to."""
    name = reader.db.get(kind.model, getattr(submission, kind.id))
    return name.group_id if name else None


def link(editor: Editor, submissions: Sequence[Submission], species: Species, *, anew: bool = False) -> int:
    """Makes submissions count for this species and no other, and returns how many changed.

    With `anew` they also take its present CARES status, which a link that is only being mended must not change.
    """
    db, group_id, edits = editor.db, species.group_id, []
    owners = db.owners_of_submissions(each.id for each in submissions)
    for submission in (each for each in submissions if owners[each.id] != [group_id]):
        kept = {
            kind: getattr(submission, kind.id)
            for kind in db.ownership.kinds
            if species_through(editor, kind, submission) == group_id
        }
        links = links_to(editor, species, {kind: submission.typed(kind) for kind in NAME_KINDS}, kept)
        if anew and db.schema.has(SUBMISSIONS.name, WAS_CARES):
            links[WAS_CARES] = int(is_set(species.is_cares_species))
        edits.append((submission, links))
        db.identify_species({group_id, *filter(None, owners[submission.id])})
    return len(db.change_all(edits))


def links_to(
    editor: Editor, species: Species | Entry | None, typed: Mapping[NameKind, str], kept: Mapping[NameKind, int] = {}
) -> Row:
    """Returns the column values that link a submission to a species, or that unlink it if the species is None."""
    layout = editor.db.ownership
    if species is None:
        return layout.pointing_at(None) | {kind.id: None for kind in layout.kinds}
    links = layout.pointing_at(species.group_id)
    for kind in layout.kinds:
        names = equal_names(editor, kind, species.group_id, typed[kind])
        links[kind.id] = kept.get(kind) or (names[0].name_id if names else None)
        if kind is SCIENTIFIC and links[kind.id] is None:
            links[kind.id] = ensure_name(editor, kind, species.group_id, species.name).name_id
    return links


def link_submissions(editor: Editor, submission_ids: Sequence[int], species: Species) -> Linked:
    submissions = editor.db.among(Submission, "id", submission_ids)
    if missing := sorted(set(submission_ids) - {each.id for each in submissions}):
        raise NotFound(
            f"No submission has id {missing[0]}. manage_species get with include=submissions lists a species' ids.",
            missing_submission_ids=missing[:100],
        )
    types = sorted({each.species_type for each in submissions if each.species_type} - {species.species_type})
    if types and species.species_type:
        editor.warn(f"Some were submitted as {', '.join(types)}, but this species is a {species.species_type}.")
    linked = link(editor, submissions, species, anew=True)
    return {
        "group_id": species.group_id,
        "linked": linked,
        "already_linked": len(submissions) - linked,
        "message": f"Linked {counted(linked, 'submission')} to {species.name}.",
    }
