"""Deleting and merging rows by the database's own foreign keys, through the journal."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from species_mcp.errors import Conflict, counted
from species_mcp.store.model import Model
from species_mcp.store.schema import ForeignKey
from species_mcp.store.tables import table_of
from species_mcp.store.unit_of_work import RowRejected, UnitOfWork
from species_mcp.store.values import Row


class Blocked(Conflict):
    def __init__(self, blockers: Counter[str], why: str) -> None:
        listed = ", ".join(f"{counted(count, 'row')} of {table}" for table, count in sorted(blockers.items()))
        super().__init__(f"Blocked by {listed}: {why}", blocked_by=dict(blockers))


def delete_with_dependents(work: UnitOfWork, table: str, rows: Sequence[Row]) -> Counter[str]:
    """Deletes rows and applies each foreign key's ON DELETE action. Counts the deleted rows by table."""
    removal = _Removal(work)
    removal.remove(table, rows)
    if removal.blockers:
        raise Blocked(removal.blockers, "they are members' records, or their table does not let them lose it.")
    return removal.deleted


def fold_into(work: UnitOfWork, defunct: Model, survivor: Model) -> Counter[str]:
    return fold_row_into(work, table_of(type(defunct)).name, *work.rows_of([defunct, survivor]))


def fold_row_into(work: UnitOfWork, table: str, defunct: Row, survivor: Row) -> Counter[str]:
    """Points every reference to `defunct` at `survivor`, and deletes it. Counts dropped duplicates by table."""
    dropped: Counter[str] = Counter()
    for key in work.schema.incoming[table]:
        shape = work.schema.tables[key.table]
        for row in work.dependents(key, [defunct]):
            try:
                with work.recoverable():
                    work.update_row(key.table, row, key.pointing_at(survivor))
            except RowRejected as error:
                if not error.is_duplicate:
                    raise
                if shape.is_members_record(row):
                    why = "a member has one for each, and the table allows only one. Remove one in the portal first."
                    raise Blocked(Counter([key.table]), why) from None
                dropped += delete_with_dependents(work, key.table, [row])
    # Read again, since a table that refers to itself may just have changed this very row.
    work.delete_rows(table, work.rows(table, {column: defunct[column] for column in work.schema.tables[table].key}))
    return dropped


class _Removal:
    def __init__(self, work: UnitOfWork) -> None:
        self.work = work
        self.deleted: Counter[str] = Counter()
        self.blockers: Counter[str] = Counter()
        self._to_delete: set[tuple[Any, ...]] = set()

    def remove(self, table: str, rows: Sequence[Row]) -> None:
        if not rows:
            return
        self._to_delete.update(self._identity(table, row) for row in rows)
        keys = self.work.schema.incoming[table]
        # Cascades go first: they may take away rows that would otherwise block.
        for key in sorted(keys, key=lambda key: key.on_delete != "CASCADE"):
            dependents = self.work.dependents(key, rows)
            self._follow(key, [r for r in dependents if self._identity(key.table, r) not in self._to_delete])
        if not self.blockers:
            self.work.delete_rows(table, rows)
            self.deleted[table] += len(rows)

    def _follow(self, key: ForeignKey, rows: list[Row]) -> None:
        if not rows:
            return
        shape = self.work.schema.tables[key.table]
        if key.on_delete == "CASCADE":
            self.blockers += Counter(shape.name for row in rows if shape.is_members_record(row))
            self.remove(shape.name, [row for row in rows if not shape.is_members_record(row)])
        elif key.on_delete in ("SET NULL", "SET DEFAULT"):
            emptied = {
                column: None if key.on_delete == "SET NULL" else self.work.default_of(shape.name, column)
                for column in key.columns
            }
            try:
                with self.work.recoverable():
                    self.work.update_rows(shape.name, [(row, emptied) for row in rows])
            except RowRejected:
                self.blockers[shape.name] += len(rows)
        else:
            self.blockers[shape.name] += len(rows)

    def _identity(self, table: str, row: Row) -> tuple[Any, ...]:
        return (table, *(row[column] for column in self.work.schema.tables[table].key))
