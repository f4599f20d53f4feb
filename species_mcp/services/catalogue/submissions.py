"""Members' submissions, as far as the catalogue needs them: counting, listing without members, and linking.

A submission is a member's claim to have bred a species. It belongs to that species through its common name, its
scientific name or both, and earns its points when it is approved.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from sqlalchemy import bindparam, union
from sqlmodel import col, func, or_, select

from species_mcp import limits
from species_mcp.backbone.identification import Identification
from species_mcp.errors import NotFound, counted
from species_mcp.index.entries import Entry
from species_mcp.matching.resolver import Resolver
from species_mcp.nomenclature.text import name_key, squash
from species_mcp.services.catalogue.name_rows import ensure_name, names_of
from species_mcp.services.context import Editor, Reader
from species_mcp.services.results import Written
from species_mcp.store.queries import on_the_driver
from species_mcp.store.tables import NAME_KINDS, SCIENTIFIC, SUBMISSIONS, NameKind, Species, StoredName, Submission

_IS_APPROVED = col(Submission.approved_on).is_not(None)
_IS_OF_THE_SPECIES = or_(
    *(
        SUBMISSIONS.c[kind.id].in_(select(kind.table.c[kind.id]).where(kind.model.group_id == bindparam("group_id")))
        for kind in NAME_KINDS
    )
)
_MEMBERS = on_the_driver(select(Submission.member_id, Submission.approved_on).where(_IS_OF_THE_SPECIES))
_APPROVALS = union(
    *(
        select(kind.model.group_id, Submission.member_id, Submission.approved_on)
        .join_from(Submission, kind.model)
        .where(_IS_APPROVED)
        for kind in NAME_KINDS
    )
).subquery()
_BREEDINGS = select(
    _APPROVALS.c.group_id,
    func.count(_APPROVALS.c.member_id.distinct()),
    func.min(_APPROVALS.c.approved_on),
    func.max(_APPROVALS.c.approved_on),
).group_by(_APPROVALS.c.group_id)


class Breeding(NamedTuple):
    """The days are those on which a species' first and latest submissions were approved."""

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


def submission_counts(reader: Reader, group_id: int) -> SubmissionCounts:
    found = reader.db.all(_MEMBERS, group_id=group_id)
    approved = [member for member, approved_on in found if approved_on is not None]
    return SubmissionCounts(len(found), len(approved), {member for member, _ in found} - {None}, set(approved) - {None})


def submissions_of(reader: Reader, group_id: int) -> list[SubmissionSummary]:
    return [
        SubmissionSummary(
            submission_id=each.id,
            submitted_on=each.submitted_on,
            approved_on=each.approved_on,
            species_common_name=each.species_common_name,
            species_latin_name=each.species_latin_name,
        )
        for each in reader.db.all(
            select(Submission).where(_IS_OF_THE_SPECIES).order_by(col(Submission.id)), group_id=group_id
        )
    ]


def breedings(reader: Reader) -> dict[int, Breeding]:
    """For each species that has an approved submission."""
    return {row[0]: Breeding(row[1], str(row[2])[:10], str(row[3])[:10]) for row in reader.db.all(_BREEDINGS)}


def most_breeders(reader: Reader) -> list[BreederCount]:
    """Every species that has been bred, the most often first."""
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
    """The approved ones that count for no species. The portal links a submission only when it approves it."""
    owners = (
        select(Species.group_id).join(kind.model).where(kind.table.c[kind.id] == SUBMISSIONS.c[kind.id])
        for kind in NAME_KINDS
    )
    query = select(Submission).where(_IS_APPROVED, *(~owner.exists() for owner in owners))
    return reader.db.all(query.order_by(col(Submission.id)))


class Meant(NamedTuple):
    """The species that a submission's two typed names mean."""

    entry: Entry | None
    is_safe: bool
    why: str
    # A species that the taxonomy knows and the catalogue lacks.
    missing: Identification | None = None


def identify_submission(resolver: Resolver, latin: str, common: str) -> Meant:
    by_latin, by_common = (resolver.resolve(name[: limits.NAME_CHARACTERS]) for name in (latin, common))
    if by_latin.status == "matched":
        entry = by_latin.candidates[0].entry
        if by_common.status == "matched" and (other := by_common.candidates[0].entry) is not entry:
            return Meant(entry, False, f"the scientific name is {entry.name}, but the common name is {other.name}")
        return Meant(entry, True, f"the scientific name is {entry.name}")
    if by_common.status == "matched":
        entry = by_common.candidates[0].entry
        # Members reuse a common name for relatives, so a scientific name that we do not know is reason to ask.
        return Meant(entry, not squash(latin), f"the common name is one of {entry.name}")
    for resolution in (by_latin, by_common):
        if resolution.status == "suggested":
            return Meant(resolution.candidates[0].entry, False, f"it may be {resolution.candidates[0].entry.name}")
    typed = by_latin if squash(latin) else by_common
    if typed.status != "ambiguous" and (known := typed.meant) and known.is_sure and known.taxon.is_one_kind:
        return Meant(None, False, f"it is {known.taxon.name}, which the catalogue lacks", known)
    return Meant(None, False, "its names fit no one species")


def submissions_using(reader: Reader, name: StoredName) -> list[Submission]:
    return reader.db.among(Submission, name.kind.id, [name.name_id])


def species_through(reader: Reader, kind: NameKind, submission: Submission) -> int | None:
    """The species that a submission belongs to through its name of this kind."""
    name = reader.db.get(kind.model, getattr(submission, kind.id))
    return name.group_id if name else None


def link(editor: Editor, submissions: Sequence[Submission], species: Species) -> int:
    """Makes submissions count for this species and no other, and returns how many changed."""
    group_id, edits = species.group_id, []
    ids = {
        kind: {name_key(name.text): name.name_id for name in names_of(editor, kind, group_id)} for kind in NAME_KINDS
    }
    for submission in submissions:
        owners = {kind: species_through(editor, kind, submission) for kind in NAME_KINDS}
        if set(owners.values()) - {None} == {group_id}:
            continue
        links = {
            kind.id: getattr(submission, kind.id)
            if owner == group_id
            else ids[kind].get(name_key(submission.typed(kind)))
            for kind, owner in owners.items()
        }
        if links[SCIENTIFIC.id] is None:
            links[SCIENTIFIC.id] = ensure_name(editor, SCIENTIFIC, group_id, species.name).name_id
        edits.append((submission, links))
        editor.db.identify_species({group_id, *filter(None, owners.values())})
    return len(editor.db.change_all(edits))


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
    linked = link(editor, submissions, species)
    return {
        "group_id": species.group_id,
        "linked": linked,
        "already_linked": len(submissions) - linked,
        "message": f"Linked {counted(linked, 'submission')} to {species.name}.",
    }
