"""Which species a submission counts for, in each layout of the submissions table."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from sqlalchemy import Select, Subquery, column, false, select, table, union

from species_mcp.errors import DatabaseError
from species_mcp.store.session import Session
from species_mcp.store.steps import Step, Transfer
from species_mcp.store.tables import COMMON, SCIENTIFIC, SPECIES, SPECIES_ID, SUBMISSIONS, NameKind
from species_mcp.store.values import Row, as_text

# Every count of submissions or breeders rests on these.
_COUNTED = ("id", "member_id", "approved_on")
# A submission whose two names disagree goes by the scientific one, which is the surer.
_KINDS = (SCIENTIFIC, COMMON)
LINK_COLUMNS = (SPECIES_ID, *(kind.id for kind in _KINDS))
# Unlike the model's table, this one fails on a missing column and does not read it as NULL.
_SUBMISSIONS = table(SUBMISSIONS.name, *map(column, (*_COUNTED, *LINK_COLUMNS)))


class Ownership:
    """Says which species a submission counts for. This base class serves a database without submissions."""

    # Why the submissions cannot be read, if they cannot.
    problem = ""

    def __init__(self, kinds: tuple[NameKind, ...] = ()) -> None:
        # The kinds of name whose ids a submission holds.
        self.kinds = kinds

    def require_known(self) -> None:
        if self.problem:
            raise DatabaseError(self.problem)

    def pointing_at(self, group_id: int | None) -> Row:
        """Returns the column values, other than name ids, that tie a submission to this species."""
        return {}

    def counting_for(self, session: Session, group_id: int) -> list[Row]:
        """Returns the id, member and time of approval of each of a species' submissions."""
        return []

    def owners(self, session: Session, rows: Sequence[Row]) -> dict[int, list[int | None]]:
        """Maps each submission to the species that its links lead to. It counts for the first; more is a fault."""
        names = {}
        for kind in self.kinds:
            ids = {(row[kind.id],) for row in rows if row[kind.id] is not None}
            names[kind] = {row[kind.id]: row["group_id"] for row in session.rows_among(kind.table.name, [kind.id], ids)}
        found = {}
        for row in rows:
            named = (names[kind][row[kind.id]] for kind in self.kinds if row[kind.id] in names[kind])
            found[row["id"]] = list(dict.fromkeys([*map(row.get, self.pointing_at(None)), *named])) or [None]
        return found

    def transfers(self, session: Session, before: Mapping[int, list[int | None]]) -> list[Transfer]:
        """Lists the submissions that count for another species than in `before`, an earlier result of `owners`."""
        if not before:
            return []
        rows = session.submission_rows(before)
        after = self.owners(session, rows)
        return [
            Transfer(row["id"], before[row["id"]][0], after[row["id"]][0], *typed_and_approved(row))
            for row in rows
            if before[row["id"]][0] != after[row["id"]][0]
        ]

    def affected_submissions(self, session: Session, step: Step, current: Sequence[Row]) -> Sequence[Row]:
        """Finds the submissions that an update may move to another species. `current` has the updated rows."""
        if step.table == SUBMISSIONS.name:
            return () if set(step.columns).isdisjoint(LINK_COLUMNS) else current
        for kind in self.kinds:
            if step.table == kind.table.name and "group_id" in step.columns:
                return session.rows_among(SUBMISSIONS.name, [kind.id], step.project(step.before, step.key))
        return ()

    @cached_property
    def credited(self) -> Subquery:
        """A subquery that pairs each submission with its species, its member and its time of approval."""
        return union(*self._credited()).subquery()

    def _credited(self) -> list[Select[Any]]:
        return [select(SPECIES.c.group_id, *(SPECIES.c.group_id.label(name) for name in _COUNTED)).where(false())]


class ByNames(Ownership):
    """The layout in which a submission belongs to the species that has its common or its scientific name."""

    def counting_for(self, session: Session, group_id: int) -> list[Row]:
        found: dict[int, Row] = {}
        for kind in self.kinds:
            names = session.rows_among(kind.table.name, ["group_id"], [(group_id,)], only=(kind.id,))
            ids = [(name[kind.id],) for name in names]
            found |= {row["id"]: row for row in session.rows_among(SUBMISSIONS.name, [kind.id], ids, only=_COUNTED)}
        return [found[each] for each in sorted(found)]

    def _credited(self) -> list[Select[Any]]:
        return [
            select(kind.table.c.group_id, *_SUBMISSIONS.c[_COUNTED]).where(
                kind.table.c[kind.id] == _SUBMISSIONS.c[kind.id]
            )
            for kind in self.kinds
        ]


class BySpeciesId(Ownership):
    """The layout in which a submission holds its species' id, which outranks any ids of names that it holds."""

    def pointing_at(self, group_id: int | None) -> Row:
        return {SPECIES_ID: group_id}

    def counting_for(self, session: Session, group_id: int) -> list[Row]:
        return session.rows_among(SUBMISSIONS.name, [SPECIES_ID], [(group_id,)], only=_COUNTED)

    def _credited(self) -> list[Select[Any]]:
        species_id = _SUBMISSIONS.c[SPECIES_ID]
        return [select(species_id.label("group_id"), *_SUBMISSIONS.c[_COUNTED]).where(species_id.is_not(None))]


class Unknown(Ownership):
    def __init__(self, cause: str) -> None:
        super().__init__()
        self.problem = (
            f"The server cannot tell which species this database's submissions count for, because {cause}. "
            "It therefore writes nothing and counts no submissions. A newer species-mcp may know this layout."
        )


def typed_and_approved(submission: Row) -> tuple[str, str | None]:
    """Returns the name that the member typed, and the date of approval if there is one."""
    typed = submission.get("species_latin_name") or submission.get("species_common_name")
    return as_text(typed)[:100], None if submission["approved_on"] is None else str(submission["approved_on"])[:10]


def ownership(session: Session) -> Ownership:
    schema = session.schema
    if not schema.has(SUBMISSIONS.name):
        return _made(Unknown, "it has members but no table submissions") if schema.has("members") else _made(Ownership)
    kinds = tuple(kind for kind in _KINDS if schema.has(SUBMISSIONS.name, kind.id))
    if missing := [name for name in _COUNTED if not schema.has(SUBMISSIONS.name, name)]:
        return _made(Unknown, f"that table lacks {' and '.join(missing)}")
    if schema.is_bound:
        return _made(BySpeciesId, kinds)
    if others := schema.species_columns(SUBMISSIONS.name) or {SPECIES_ID} & {*schema.tables[SUBMISSIONS.name].columns}:
        return _made(Unknown, f"it does not know what that table's {min(others)} means")
    if kinds == _KINDS:
        return _made(ByNames, kinds)
    return _made(Unknown, f"that table has neither {SPECIES_ID} nor both {COMMON.id} and {SCIENTIFIC.id}")


@cache
def _made(layout: type[Ownership], *arguments: Any) -> Ownership:
    """Returns one shared instance of a layout, so that its queries are built and compiled once."""
    return layout(*arguments)
