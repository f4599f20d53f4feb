"""Deleting and merging rows by the database's own foreign keys, through the journal."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from species_mcp.errors import Conflict, counted
from species_mcp.store.schema import Reference, Row
from species_mcp.store.unit_of_work import RowRejected, UnitOfWork


class Blocked(Conflict):
    def __init__(self, blockers: Counter[str], why: str) -> None:
        listed = ", ".join(f"{counted(count, 'row')} of {table}" for table, count in sorted(blockers.items()))
        super().__init__(f"Blocked by {listed}: {why}", blocked_by=dict(blockers))


def delete_with_dependents(work: UnitOfWork, table: str, rows: Sequence[Row]) -> Counter[str]:
    """Delete rows; whatever refers to them follows its declared action. Returns the rows deleted, by table."""
    removal = _Removal(work)
    removal.remove(table, rows)
    if removal.blockers:
        raise Blocked(removal.blockers, "they are members' records, or cannot be without it.")
    return removal.deleted


def fold_into(work: UnitOfWork, table: str, defunct: Row, survivor: Row) -> Counter[str]:
    """Point all that refers to one row at another, then delete it. Returns the rows dropped on the way, by table."""
    dropped: Counter[str] = Counter()
    for reference in work.schema.incoming[table]:
        shape = work.schema.tables[reference.table]
        for row in work.dependents(reference, [defunct]):
            try:
                work.update(reference.table, row, reference.pointing_at(survivor))
            except RowRejected as error:
                if not error.is_duplicate:
                    raise
                if shape.is_members_record(row):
                    why = "a member has one for each, and the table allows only one. Remove one in the portal first."
                    raise Blocked(Counter([reference.table]), why) from None
                dropped += delete_with_dependents(work, reference.table, [row])
    # Read again, since a table that refers to itself may just have changed this very row.
    work.delete(table, work.rows(table, {column: defunct[column] for column in work.schema.tables[table].key}))
    return dropped


class _Removal:
    def __init__(self, work: UnitOfWork) -> None:
        self.work = work
        self.deleted: Counter[str] = Counter()
        self.blockers: Counter[str] = Counter()
        self._doomed: set[tuple[Any, ...]] = set()

    def remove(self, table: str, rows: Sequence[Row]) -> None:
        if not rows:
            return
        self._doomed.update(self._identity(table, row) for row in rows)
        references = self.work.schema.incoming[table]
        # Cascades go first: they may take away rows that would otherwise block.
        for reference in sorted(references, key=lambda reference: reference.on_delete != "CASCADE"):
            dependents = self.work.dependents(reference, rows)
            self._follow(reference, [r for r in dependents if self._identity(reference.table, r) not in self._doomed])
        if not self.blockers:
            self.work.delete(table, rows)
            self.deleted[table] += len(rows)

    def _follow(self, reference: Reference, rows: list[Row]) -> None:
        if not rows:
            return
        shape = self.work.schema.tables[reference.table]
        if reference.on_delete == "CASCADE":
            self.blockers += Counter(shape.name for row in rows if shape.is_members_record(row))
            self.remove(shape.name, [row for row in rows if not shape.is_members_record(row)])
        elif reference.on_delete in ("SET NULL", "SET DEFAULT"):
            emptied = {column: self._replacement(reference, column) for column in reference.columns}
            try:
                self.work.update_many(shape.name, [(row, emptied) for row in rows])
            except RowRejected:
                self.blockers[shape.name] += len(rows)
        else:
            self.blockers[shape.name] += len(rows)

    def _replacement(self, reference: Reference, column: str) -> Any:
        default = self.work.schema.tables[reference.table].defaults.get(column)
        if reference.on_delete == "SET NULL" or default is None:
            return None
        return self.work.engine.connection.execute(f"SELECT {default}").fetchone()[0]

    def _identity(self, table: str, row: Row) -> tuple[Any, ...]:
        return (table, *(row[column] for column in self.work.schema.tables[table].key))
