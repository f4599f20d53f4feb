"""Members' submissions, as far as the catalogue needs them: counting, listing without members, and linking."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from sqlalchemy import bindparam, func, or_, select, union

from species_mcp import limits
from species_mcp.errors import NotFound, counted
from species_mcp.index.entries import Entry
from species_mcp.matching.resolver import Resolver
from species_mcp.nomenclature.text import name_key, squash
from species_mcp.services.catalogue import Catalogue, Editor, Written
from species_mcp.services.lookup import canonical_name
from species_mcp.services.name_rows import ensure_name, names_of
from species_mcp.store.tables import COMMON, NAME_KINDS, SCIENTIFIC, SPECIES, SUBMISSIONS, NameKind
from species_mcp.store.values import Row, Values

_S = SUBMISSIONS.c
_OF_SPECIES = or_(
    *(
        _S[kind.id].in_(select(kind.table.c[kind.id]).where(kind.table.c.group_id == bindparam("group_id")))
        for kind in NAME_KINDS
    )
)
_MEMBERS = select(_S.member_id, _S.approved_on).where(_OF_SPECIES)
_LISTED = (
    select(_S.id, _S.submitted_on, _S.approved_on, _S.species_common_name, _S.species_latin_name)
    .where(_OF_SPECIES)
    .order_by(_S.id)
)
_BREEDERS = union(
    *(
        select(kind.table.c.group_id, _S.member_id)
        .join_from(SUBMISSIONS, kind.table, _S[kind.id] == kind.table.c[kind.id])
        .where(_S.approved_on.is_not(None), _S.member_id.is_not(None))
        for kind in NAME_KINDS
    )
).subquery()
_MOST_BREEDERS = (
    select(SPECIES.c.group_id, SPECIES.c.canonical_genus, SPECIES.c.canonical_species_name, func.count())
    .join_from(_BREEDERS, SPECIES, _BREEDERS.c.group_id == SPECIES.c.group_id)
    .group_by(SPECIES.c.group_id)
    .order_by(func.count().desc(), SPECIES.c.group_id)
)
_OWNER = {
    kind: select(SPECIES.c.group_id).join_from(SPECIES, kind.table).where(kind.table.c[kind.id] == _S[kind.id])
    for kind in NAME_KINDS
}
_UNLINKED = (
    select(_S.id, _S.species_type, _S.species_latin_name, _S.species_common_name)
    .where(_S.approved_on.is_not(None), *(~owner.exists() for owner in _OWNER.values()))
    .order_by(_S.id)
)
TYPED_COLUMN = {COMMON: "species_common_name", SCIENTIFIC: "species_latin_name"}


class Usage(NamedTuple):
    total: int
    approved: int
    members: set[int]
    breeders: set[int]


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


def usage_of(catalogue: Catalogue, group_id: int) -> Usage:
    rows = catalogue.db.all(_MEMBERS, group_id=group_id)
    approved = [member for member, approved_on in rows if approved_on is not None]
    return Usage(len(rows), len(approved), {member for member, _ in rows} - {None}, set(approved) - {None})


def submissions_of(catalogue: Catalogue, group_id: int) -> list[SubmissionSummary]:
    return [
        SubmissionSummary(
            submission_id=row[0],
            submitted_on=row[1],
            approved_on=row[2],
            species_common_name=row[3],
            species_latin_name=row[4],
        )
        for row in catalogue.db.all(_LISTED, group_id=group_id)
    ]


def most_breeders(catalogue: Catalogue) -> list[BreederCount]:
    """Every species that has been bred, the most often first."""
    return [
        {"group_id": group_id, "canonical_name": f"{genus} {epithet}", "breeder_count": count}
        for group_id, genus, epithet, count in catalogue.db.all(_MOST_BREEDERS)
    ]


def unlinked_submissions(catalogue: Catalogue) -> list[Values]:
    """The id, type and typed scientific and common name of each approved submission that counts for no species."""
    return catalogue.db.all(_UNLINKED)


def identify_submission(resolver: Resolver, latin: str, common: str) -> tuple[Entry | None, bool, str]:
    """The species that a submission's two typed names mean, whether that is safe, and why."""
    by_latin, by_common = (resolver.resolve(name[: limits.NAME_CHARACTERS]) for name in (latin, common))
    if by_latin.status == "matched":
        entry = by_latin.candidates[0].entry
        if by_common.status == "matched" and (other := by_common.candidates[0].entry) is not entry:
            return entry, False, f"the scientific name is {entry.name}, but the common name is {other.name}"
        return entry, True, f"the scientific name is {entry.name}"
    if by_common.status == "matched":
        entry = by_common.candidates[0].entry
        # Members reuse a common name for relatives, so a scientific name that we do not know is reason to ask.
        return entry, not squash(latin), f"the common name is one of {entry.name}"
    for resolution in (by_latin, by_common):
        if resolution.status == "suggested":
            return resolution.candidates[0].entry, False, f"it may be {resolution.candidates[0].entry.name}"
    return None, False, "its names fit no one species"


def submissions_using(catalogue: Catalogue, kind: NameKind, name: Row) -> list[Row]:
    return catalogue.db.rows(SUBMISSIONS.name, {kind.id: name[kind.id]})


def species_through(catalogue: Catalogue, kind: NameKind, submission: Row) -> int | None:
    """The species that a submission belongs to through its name of this kind."""
    name = catalogue.db.row(kind.table.name, {kind.id: submission[kind.id]})
    return name["group_id"] if name else None


def link(editor: Editor, submissions: Sequence[Row], species: Row) -> int:
    """Make submissions count for this species and no other. Returns how many changed."""
    group_id, edits = species["group_id"], []
    names = {kind: {name_key(row[kind.text]): row for row in names_of(editor, kind, group_id)} for kind in NAME_KINDS}
    for submission in submissions:
        owners = {kind: species_through(editor, kind, submission) for kind in NAME_KINDS}
        if set(owners.values()) - {None} == {group_id}:
            continue
        links = {}
        for kind, owner in owners.items():
            typed = names[kind].get(name_key(submission[TYPED_COLUMN[kind]] or ""))
            links[kind.id] = submission[kind.id] if owner == group_id else typed[kind.id] if typed else None
        if links[SCIENTIFIC.id] is None:
            links[SCIENTIFIC.id] = ensure_name(editor, SCIENTIFIC, group_id, canonical_name(species))[SCIENTIFIC.id]
        edits.append((submission, links))
        editor.db.identify_species({group_id, *filter(None, owners.values())})
    return len(editor.db.update_rows(SUBMISSIONS.name, edits))


def link_submissions(editor: Editor, submission_ids: Sequence[int], species: Row) -> Linked:
    wanted = set(submission_ids)
    submissions = editor.db.rows_among(SUBMISSIONS.name, ["id"], [(each,) for each in sorted(wanted)])
    if missing := sorted(wanted - {row["id"] for row in submissions}):
        raise NotFound(
            f"No submission has id {missing[0]}. manage_species get with include=submissions lists a species' ids.",
            missing_submission_ids=missing[:100],
        )
    types = {row["species_type"] for row in submissions if row.get("species_type")} - {species["species_type"]}
    if types and species["species_type"]:
        editor.warn(
            f"Some were submitted as {', '.join(sorted(types))}, but this species is a {species['species_type']}."
        )
    linked = link(editor, submissions, species)
    return {
        "group_id": species["group_id"],
        "linked": linked,
        "already_linked": len(submissions) - linked,
        "message": f"Linked {counted(linked, 'submission')} to {canonical_name(species)}.",
    }
