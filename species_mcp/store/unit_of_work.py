"""Writing inside one transaction, with every row's old and new values recorded."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ClauseElement

from species_mcp.errors import CatalogueError, Conflict
from species_mcp.store.engine import Engine, Values
from species_mcp.store.schema import Reference, Row, Schema
from species_mcp.store.session import Session
from species_mcp.store.steps import Step
from species_mcp.store.tables import CATALOGUE_TABLES


class RowRejected(Conflict):
    """One of the table's own constraints refused the row. The transaction is still usable."""

    def __init__(self, table: str, error: Exception) -> None:
        super().__init__(f"The table {table} refused a row: it would break one of that table's rules.", table=table)
        self.is_duplicate = "unique" in f"{type(error).__name__} {error}".lower()


class UnitOfWork(Session):
    """Rolls back unless `commit` was called. Preview, batch, history and undo are all built on this."""

    def __init__(self, engine: Engine, schema: Schema, outside_version: object, written: set[int]) -> None:
        super().__init__(engine, schema, outside_version, written)
        self.steps: list[Step] = []
        self.species: set[int] = set()
        self.created: dict[str, set[int]] = defaultdict(set)
        self.flaws: set[str] = set()
        self.before_step: Callable[[Step, set[int]], None] = lambda step, species: None
        self.committed = False

    def commit(self) -> None:
        self.committed = True

    def release(self) -> None:
        """A write keeps its lock to the end."""

    def insert(self, table: str, values: Mapping[str, Any]) -> Row:
        (row,) = self.insert_many(table, tuple(values), [tuple(values.values())])
        return dict(zip(self.schema.tables[table].columns, row, strict=True))

    def insert_many(self, table: str, columns: Sequence[str], rows: Sequence[Values]) -> list[Values]:
        """The new rows, whole, in the order of the table's columns."""
        if not rows:
            return []
        shape = self.schema.tables[table]
        asked = Step(table, shape.key, tuple(columns), [], list(rows))
        self.before_step(asked, self._species_of(asked, []))
        try:
            inserted = self.engine.insert_returning(shape, columns, rows)
        except self.engine.integrity_error as error:
            raise RowRejected(table, error) from error
        step = Step(table, shape.key, shape.columns, [], inserted)
        self._record(step, self._species_of(step, []))
        place = shape.columns.index(shape.key[0])
        self.created[table].update(row[place] for row in inserted)
        return inserted

    def update(self, table: str, row: Row, changes: Mapping[str, Any]) -> bool:
        return bool(self.update_many(table, [(row, changes)]))

    def update_many(self, table: str, edits: Iterable[tuple[Row, Mapping[str, Any]]]) -> list[Row]:
        """Change whole rows, just read, in the columns that differ. Updates them in place and returns those changed."""
        alike: dict[tuple[str, ...], list[tuple[Row, Mapping[str, Any]]]] = defaultdict(list)
        for row, changes in edits:
            if differing := tuple(column for column, value in changes.items() if row[column] != value):
                alike[differing].append((row, changes))
        for differing, group in alike.items():
            key = self._key(table)
            columns = (*key, *(column for column in differing if column not in key))
            before = [tuple(row[column] for column in columns) for row, _ in group]
            after = [tuple(changes.get(column, row[column]) for column in columns) for row, changes in group]
            followers = self._followers(table, differing, group)
            self.apply(Step(table, key, columns, before, after), [row for row, _ in group])
            for row, changes in group:
                row.update(changes)
            for reference, target, dependents in followers:
                self.update_many(reference.table, [(row, reference.pointing_at(target)) for row in dependents])
        return [row for group in alike.values() for row, _ in group]

    def delete(self, table: str, rows: Sequence[Row]) -> None:
        """Delete whole rows that nothing depends on any more."""
        if rows:
            columns = self.schema.tables[table].columns
            before = [tuple(row[column] for column in columns) for row in rows]
            self.apply(Step(table, self._key(table), columns, before, []), rows)

    def apply(self, step: Step, current: Sequence[Row]) -> None:
        """Carry out a step on rows that are known to match its `before`."""
        species = self._species_of(step, current)
        self.before_step(step, species)
        self.flaws.update(flaw for flaw, _ in self.dangling(step, step.before))
        sql, parameters = self._statement(step)
        try:
            with self.engine.recoverable():
                self.engine.execute_many(sql, parameters)
        except self.engine.integrity_error as error:
            raise RowRejected(step.table, error) from error
        self._record(step, species)

    def unjournalled(self, statement: ClauseElement, **values: Any) -> int:
        """Write bookkeeping that is no change to the catalogue. Returns the number of rows."""
        return int(self._execute(statement, values).rowcount)

    def insert_bookkeeping(self, table: str, values: Mapping[str, Any]) -> Row:
        """One unjournalled row, returned with its id."""
        shape = self.schema.tables[table]
        (row,) = self.engine.insert_returning(shape, tuple(values), [tuple(values.values())])
        return dict(zip(shape.columns, row, strict=True))

    def insert_unjournalled(self, table: str, columns: Sequence[str], rows: Sequence[Values]) -> None:
        self.engine.execute_many(self.engine.insert_sql(table, columns), rows)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """A part of the work that can fail alone."""
        steps, species, self.species = len(self.steps), self.species, set()
        self.engine.connection.execute("SAVEPOINT part")
        try:
            yield
        except CatalogueError:
            self.engine.connection.execute("ROLLBACK TO part")
            self.engine.connection.execute("RELEASE part")
            self.written |= self.species
            del self.steps[steps:]
            self.species = set()
            raise
        else:
            self.engine.connection.execute("RELEASE part")
        finally:
            species |= self.species
            self.species = species

    def dependents(self, reference: Reference, targets: Sequence[Row]) -> list[Row]:
        wanted = dict.fromkeys(tuple(row[column] for column in reference.target_columns) for row in targets)
        return self.rows_among(reference.table, reference.columns, wanted)

    def dangling(self, step: Step, rows: list[Values]) -> Iterator[tuple[str, Row]]:
        """The references in these rows of a step that lead nowhere, each as a flaw and the missing row."""
        for reference in self.schema.outgoing[step.table] if rows else ():
            if set(reference.columns) <= set(step.columns):
                wanted = {values for values in step.project(rows, reference.columns) if None not in values}
                for row in self.rows_among(reference.target, reference.target_columns, wanted):
                    wanted.discard(tuple(row[column] for column in reference.target_columns))
                for values in wanted:
                    flaw = json.dumps(["dangling", step.table, reference.target, values], default=str)
                    missing = dict(zip(reference.target_columns, values, strict=True))
                    yield flaw, {"table": reference.target, "key": missing}

    def _followers(
        self, table: str, changed: tuple[str, ...], edits: list[tuple[Row, Mapping[str, Any]]]
    ) -> list[tuple[Reference, Row, list[Row]]]:
        """Rows that refer to a value that is about to change."""
        return [
            (reference, row, self.dependents(reference, [row]))
            for reference in self.schema.incoming[table]
            if not set(changed).isdisjoint(reference.target_columns)
            for row, _ in edits
        ]

    def _key(self, table: str) -> tuple[str, ...]:
        key = self.schema.tables[table].key
        if not key:
            raise Conflict(f"The table {table} has no primary key, so a change to it could not be undone.", table=table)
        return key

    def _statement(self, step: Step) -> tuple[str, list[Values]]:
        engine = self.engine
        if step.action == "insert":
            return engine.insert_sql(step.table, step.columns), step.after
        table, keys = engine.quote(step.table), step.project(step.before, step.key)
        where = " AND ".join(f"{engine.quote(column)} = {engine.placeholder}" for column in step.key)
        if step.action == "delete":
            return f"DELETE FROM {table} WHERE {where}", keys
        moves_key = keys != step.project(step.after, step.key)
        columns = step.columns if moves_key else step.columns[len(step.key) :]
        assignments = ", ".join(f"{engine.quote(column)} = {engine.placeholder}" for column in columns)
        parameters = [values + key for values, key in zip(step.project(step.after, columns), keys, strict=True)]
        return f"UPDATE {engine.on_conflict} {table} SET {assignments} WHERE {where}", parameters

    def _species_of(self, step: Step, current: Sequence[Row]) -> set[int]:
        found: set[Any] = set()
        for column in self.schema.species_columns(step.table):
            found.update(row[column] for row in current)
            if column in step.columns:
                place = step.columns.index(column)
                found.update(values[place] for values in step.after)
        return {group_id for group_id in found if type(group_id) is int}

    def _record(self, step: Step, species: set[int]) -> None:
        self.steps.append(step)
        self.species |= species
        if step.table in CATALOGUE_TABLES:
            self.written |= species
