"""Which of a species' scientific names is its canonical one, in each layout of the names table."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from species_mcp.store.session import Session
from species_mcp.store.tables import CANONICAL_FLAG, SCIENTIFIC, SPECIES
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.values import Row, as_text, is_set

_NAMES = SCIENTIFIC.table.name


class CanonicalNames:
    """Keeps canonical names in the standard layout, where the species' own row gives the name and no flag does."""

    def add(self, work: UnitOfWork, names: Sequence[tuple[int, str]]) -> None:
        """Stores the canonical names of new species, each with its species' id."""
        work.insert_rows(_NAMES, ("group_id", SCIENTIFIC.text), names)

    def fixed_ids(self, session: Session, group_id: int) -> set[int]:
        """Returns the ids of the species' scientific names that only a rename may change."""
        return set()

    def release(self, work: UnitOfWork, group_id: int) -> None:
        """Makes the canonical name an ordinary one, before the species' names go to another species."""

    def settle(self, work: UnitOfWork, group_ids: Collection[int]) -> None:
        """Marks the name that each species has now as its canonical one."""

    def unsettled(self, session: Session, group_ids: Collection[int]) -> set[int]:
        """Returns the species whose canonical name is not marked correctly."""
        return set()


class FlaggedNames(CanonicalNames):
    """Keeps canonical names in a portal that flags exactly one of each species' scientific names as canonical."""

    def add(self, work: UnitOfWork, names: Sequence[tuple[int, str]]) -> None:
        work.insert_rows(_NAMES, ("group_id", SCIENTIFIC.text, CANONICAL_FLAG), [(*name, 1) for name in names])

    def fixed_ids(self, session: Session, group_id: int) -> set[int]:
        names = session.rows(_NAMES, {"group_id": group_id})
        return {name[SCIENTIFIC.id] for name in names if is_set(name[CANONICAL_FLAG])}

    def release(self, work: UnitOfWork, group_id: int) -> None:
        work.update_rows(_NAMES, [(name, {CANONICAL_FLAG: 0}) for name in work.rows(_NAMES, {"group_id": group_id})])

    def settle(self, work: UnitOfWork, group_ids: Collection[int]) -> None:
        for group_id, text, names in list(self._faulty(work, group_ids)):
            work.update_rows(_NAMES, [(name, {CANONICAL_FLAG: 0}) for name in names if not _has_text(name, text)])
            if own := [name for name in names if _has_text(name, text)]:
                work.update_row(_NAMES, own[0], {CANONICAL_FLAG: 1})
            else:
                self.add(work, [(group_id, text)])

    def unsettled(self, session: Session, group_ids: Collection[int]) -> set[int]:
        return {group_id for group_id, _, _ in self._faulty(session, group_ids)}

    def _faulty(self, session: Session, group_ids: Collection[int]) -> Iterator[tuple[int, str, list[Row]]]:
        """Yields each species whose flag is missing or misplaced, with its canonical and scientific names."""
        wanted, names = [(each,) for each in group_ids], defaultdict(list)
        for name in session.rows_among(_NAMES, ["group_id"], wanted):
            names[name["group_id"]].append(name)
        columns = ("group_id", "canonical_genus", "canonical_species_name")
        for species in session.rows_among(SPECIES.name, ["group_id"], wanted, only=columns):
            group_id, genus, epithet = species.values()
            text = f"{as_text(genus)} {as_text(epithet)}"
            if [_has_text(name, text) for name in names[group_id] if is_set(name[CANONICAL_FLAG])] != [True]:
                yield group_id, text, names[group_id]


def _has_text(name: Row, text: str) -> bool:
    return as_text(name[SCIENTIFIC.text]) == text


def canonical_names(session: Session) -> CanonicalNames:
    return FlaggedNames() if session.schema.has(_NAMES, CANONICAL_FLAG) else CanonicalNames()
