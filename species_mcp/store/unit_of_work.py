"""Writing inside one transaction, with every row's old and new values recorded."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import Any

from species_mcp.errors import CatalogueError, Conflict
from species_mcp.store import identity, portal_rules
from species_mcp.store.engine import Aborted, Engine, Statement, Transaction
from species_mcp.store.model import Model
from species_mcp.store.ownership import ownership
from species_mcp.store.schema import ForeignKey, Schema
from species_mcp.store.session import M, Session, as_model
from species_mcp.store.steps import Step
from species_mcp.store.tables import (
    BOOKKEEPING_TABLES,
    CATALOGUE_TABLES,
    CHANGED_SPECIES,
    OWN_PREFIX,
    SPECIES,
    table_of,
)
from species_mcp.store.values import Row, Values

_MANY_ROWS = 200


class RowRejected(Conflict):
    """One of the table's own constraints refused the row. Within `recoverable`, the work can go on."""

    def __init__(self, table: str, error: Exception) -> None:
        super().__init__(f"The table {table} refused a row: it would break one of that table's rules.", table=table)
        self.is_duplicate = "unique" in f"{type(error).__name__} {error}".lower()


class UnitOfWork(Session):
    """Writes rows and records each step, for previews, history and undo. Only `Database.write` can commit it."""

    def __init__(self, engine: Engine, transaction: Transaction, schema: Schema) -> None:
        super().__init__(engine, transaction, schema)
        # What the journal will hold: the steps, the species that they concern, and a line for the history.
        self.steps: list[Step] = []
        self.species: set[int] = set()
        self.summary = ""
        # What was already wrong with the rows that were touched. Undo may bring these faults back, and no others.
        self.flaws: set[str] = set()
        # The keys of the new rows, by table.
        self.created: dict[str, set[int]] = defaultdict(set)
        # The species whose own row or names were written or rolled back, in order. The index follows this.
        self.catalogue_writes: list[set[int]] = []
        # A rehearsal runs on a private copy, and keeps its statements to run them again on the real database.
        self.writes: list[tuple[Statement, Sequence[Values]]] | None = [] if transaction.rehearsal else None
        self.before_step: Callable[[Step, set[int]], None] = lambda step, species: None
        self.notes_on: Callable[[Session, Step], Sequence[Row]] = lambda session, step: ()
        self.ownership = ownership(self)
        self.ownership.require_known()
        # The submissions whose links were written, or whose names were moved.
        self.submissions_touched: set[int] = set()
        self._item: int | None = None
        self._is_journalling = True
        # The species whose ids have been checked for reuse, in order. Each is checked once, before it is written.
        self._identified: dict[int, None] = {}

    def add(self, model: M) -> M:
        """Inserts a model, and returns it as it was stored, with its id."""
        return self.add_all([model])[0]

    def add_all(self, models: Sequence[M]) -> list[M]:
        """Inserts models of one class, and returns them as they were stored."""
        stored = []
        for columns, alike in groupby((self._columns(each, _given(each)) for each in models), tuple):
            model, table = type(models[0]), table_of(type(models[0]))
            sources = {field: self.schema.column_for(table.name, field) or "" for field in model.model_fields}
            for values in self.insert_rows(table.name, columns, [tuple(row.values()) for row in alike]):
                row = dict(zip(self.schema.tables[table.name].columns, values, strict=True))
                stored.append(as_model(model, {field: row.get(column) for field, column in sources.items()}))
        return stored

    def change(self, model: Model, **fields: Any) -> bool:
        return bool(self.change_all([(model, fields)]))

    def change_all(self, edits: Sequence[tuple[M, Mapping[str, Any]]]) -> list[M]:
        """Updates the rows of models of one class, and the models themselves. Returns those that changed."""
        rows = self._rows_by_model([model for model, _ in edits])
        changes = [(rows[id(model)], self._columns(model, fields)) for model, fields in edits if id(model) in rows]
        changed = set(map(id, self.update_rows(table_of(type(edits[0][0])).name, changes))) if edits else set()
        for model, fields in edits:
            vars(model).update(fields)
        return [model for model, _ in edits if id(rows.get(id(model))) in changed]

    def remove(self, models: Sequence[Model]) -> None:
        """Deletes models of one class that nothing depends on. `foreign_keys` deletes the others."""
        if models:
            self.delete_rows(table_of(type(models[0])).name, self.rows_of(models))

    def rows_of(self, models: Sequence[Model]) -> list[Row]:
        """Reads the models' whole rows, with any columns that only a portal knows."""
        return list(self._rows_by_model(models).values())

    def _rows_by_model(self, models: Sequence[Model]) -> dict[int, Row]:
        if not models:
            return {}
        table = table_of(type(models[0]))
        (key,) = table.primary_key.columns.keys()
        rows = {row[key]: row for row in self.rows_among(table.name, [key], [(getattr(each, key),) for each in models])}
        return {id(each): rows[getattr(each, key)] for each in models if getattr(each, key) in rows}

    def _columns(self, model: Model, fields: Mapping[str, Any]) -> Row:
        return self.schema.columns_for(table_of(type(model)).name, fields)

    def insert_row(self, table: str, values: Mapping[str, Any]) -> Row:
        (row,) = self.insert_rows(table, tuple(values), [tuple(values.values())])
        return dict(zip(self.schema.tables[table].columns, row, strict=True))

    def insert_rows(
        self, table: str, columns: Sequence[str], rows: Sequence[Values], items: Sequence[int] = ()
    ) -> list[Values]:
        """Inserts rows, and returns them whole, in the table's column order. `items` gives each an item number."""
        if not rows:
            return []
        shape, asked = self.schema.tables[table], Step(table, (), tuple(columns), [], rows)
        portal_rules.require_allowed_points(self.schema, table, columns, rows)
        self._prepare(asked, asked.species(self.schema))
        if table == SPECIES.name and self.engine.path:
            numbered = zip(identity.unused_species_ids(self), rows, strict=False)
            columns, rows = ("group_id", *columns), [(group_id, *row) for group_id, row in numbered]
        if self.transaction.rehearsal:
            self.transaction.rehearsal.note_new_ids(table)
        with self._writing(table):
            statement = self._strict(Statement("insert", table, tuple(columns)))
            inserted = self.engine.insert_returning(self.transaction.link, shape, statement, rows)
        _require_count(table, len(inserted), len(rows))
        step = Step(table, shape.key, shape.columns, [], inserted, items=items)
        self.created[table].update(key[0] for key in step.project(inserted, shape.key))
        self._record(step, step.species(self.schema), step.as_write())
        return inserted

    def append_rows(self, table: str, columns: Sequence[str], rows: Sequence[Values]) -> None:
        """Inserts bookkeeping rows that this work never reads again, so a rehearsal only queues them."""
        assert table in BOOKKEEPING_TABLES or not self._is_journalling
        statement = Statement("insert", table, tuple(columns))
        if rows and self.writes is not None:
            self.writes.append((statement, rows))
        elif rows:
            self._execute(statement, rows)

    def update_row(self, table: str, row: Row, changes: Mapping[str, Any]) -> bool:
        return bool(self.update_rows(table, [(row, changes)]))

    def update_rows(self, table: str, edits: Iterable[tuple[Row, Mapping[str, Any]]]) -> list[Row]:
        """Stores new values in rows that were just read, and in their dictionaries. Returns the rows that changed."""
        alike: dict[tuple[str, ...], list[tuple[Row, Mapping[str, Any]]]] = defaultdict(list)
        for row, changes in edits:
            if differing := tuple(column for column, value in changes.items() if row[column] != value):
                alike[differing].append((row, changes))
        for differing, group in alike.items():
            key, rows = self._key(table), [row for row, _ in group]
            columns = (*key, *(column for column in differing if column not in key))
            before = [tuple(map(row.__getitem__, columns)) for row in rows]
            after = [tuple(changes.get(column, row[column]) for column in columns) for row, changes in group]
            portal_rules.require_allowed_points(self.schema, table, columns, after)
            followers = self._followers(table, differing, rows)
            self.apply(Step(table, key, columns, before, after), rows)
            for row, changes in group:
                row.update(changes)
            for foreign_key, target, dependents in followers:
                self.update_rows(foreign_key.table, [(row, foreign_key.pointing_at(target)) for row in dependents])
        return [row for group in alike.values() for row, _ in group]

    def delete_rows(self, table: str, rows: Sequence[Row]) -> None:
        """Deletes whole rows that nothing depends on any more. For a bookkeeping table, the keys are enough."""
        if rows:
            columns = self._key(table) if table in BOOKKEEPING_TABLES else self.schema.tables[table].columns
            before = [tuple(map(row.__getitem__, columns)) for row in rows]
            self.apply(Step(table, self._key(table), columns, before, []), rows)

    def apply(self, step: Step, current: Sequence[Row]) -> None:
        """Carries out a step. `current` has the whole rows that its `before` describes, in the same order."""
        if step.action == "update" and (columns := identity.witness_columns(self.schema, step.table, step.columns)):
            witnesses = [identity.witness_of(step.table, row, columns) for row in current]
            step = replace(step, witness_columns=columns, witnesses=witnesses)
        species = step.species(self.schema)
        self._prepare(step, species)
        self.flaws.update(flaw for flaw, _ in self.faults(step, step.before))
        affected = self.ownership.affected_submissions(self, step, current) if step.action == "update" else ()
        owners = self._owners_noting_splits(affected) if affected else {}
        write = step.as_write()
        self._execute(*write)
        self._record(replace(step, transfers=self.ownership.transfers(self, owners)), species, write)
        if step.action == "insert":
            self._overrule_triggers(step)

    def owners_of_submissions(self, ids: Iterable[int]) -> dict[int, list[int | None]]:
        """Maps each submission to the species that its links lead to. It counts for the first."""
        return self.ownership.owners(self, self.submission_rows(ids))

    def _owners_noting_splits(self, submissions: Sequence[Row]) -> dict[int, list[int | None]]:
        owners = self.ownership.owners(self, submissions)
        self.flaws.update(split_flaw(each) for each in owners.keys() - self.submissions_touched if owners[each][1:])
        self.submissions_touched |= owners.keys()
        return owners

    def _overrule_triggers(self, restored: Step) -> None:
        """Gives rows that were put back their old values in the columns that a trigger sets for a new row."""
        shape = self.schema.tables[restored.table]
        if columns := tuple(each for each in restored.columns if each in shape.set_by_triggers - set(shape.key)):
            rows = restored.project(restored.after, (*columns, *shape.key))
            self._execute(statement := Statement("update", shape.name, columns, shape.key), rows)
            self._keep_for_replay(statement, rows)

    @contextmanager
    def item(self, number: int | None) -> Iterator[None]:
        """Marks the steps made inside as one numbered item of the change."""
        outer, self._item = self._item, number
        try:
            yield
        finally:
            self._item = outer

    def mark_as_merge(self, first_step: int, mark_id: int) -> None:
        """Marks the steps from this one on as one merge, which can be taken back by itself."""
        self.steps[first_step:] = [replace(step, merge=mark_id) for step in self.steps[first_step:]]

    def number_items(self, item_of_species: Mapping[int, int], first_step: int) -> None:
        """Marks the items of work that was done a table at a time, by the species that each row belongs to."""
        for place, step in enumerate(self.steps[first_step:], first_step):
            self.steps[place] = replace(step, items=list(map(item_of_species.get, step.species_by_row(self.schema))))

    @contextmanager
    def unjournalled(self) -> Iterator[None]:
        """Leaves the writes inside out of the journal, for the few that are no change to the catalogue."""
        was_journalling, self._is_journalling = self._is_journalling, False
        try:
            yield
        finally:
            self._is_journalling = was_journalling

    @contextmanager
    def recoverable(self) -> Iterator[None]:
        """Keeps the transaction usable after a `RowRejected` from the one step inside, which the caller catches."""
        with self.engine.recoverable(self.transaction.link):
            yield

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Rolls back only the work inside if it raises a `CatalogueError`."""
        steps, writes, catalogue_writes = len(self.steps), len(self.writes or ()), len(self.catalogue_writes)
        species, identified, self.species = self.species, len(self._identified), set()
        self.driver.execute("SAVEPOINT part")
        try:
            yield
        except CatalogueError:
            self.driver.execute("ROLLBACK TO part")
            self.driver.execute("RELEASE part")
            if rehearsal := self.transaction.rehearsal:
                with self.unwatched():
                    rehearsal.copy.take_again()
            self.catalogue_writes += self.catalogue_writes[catalogue_writes:]
            del self.steps[steps:], (self.writes or [])[writes:]
            while len(self._identified) > identified:
                self._identified.popitem()
            raise
        else:
            self.driver.execute("RELEASE part")
            species |= self.species
        finally:
            self.species = species

    def faults(self, step: Step, rows: Sequence[Values]) -> Iterator[tuple[str, Row]]:
        """Yields each forbidden points value and dangling reference in these rows, as a key and a description."""
        for values in portal_rules.forbidden_points(self.schema, step.table, step.columns, rows):
            row = dict(zip(step.columns, values, strict=True))
            issue = f"would have {row['base_points']!r} points, but {portal_rules.POINTS_RULE}"
            fault = self.schema.tables[step.table].describe(row, issue)
            yield json.dumps(["points", step.table, fault["key"], row["base_points"]], default=str), fault
        for key in self.schema.outgoing[step.table] if rows else ():
            if set(key.columns) <= set(step.columns):
                wanted = {values for values in step.project(rows, key.columns) if None not in values}
                for row in self.rows_among(key.target, key.target_columns, wanted):
                    wanted.discard(tuple(row[column] for column in key.target_columns))
                for values in wanted:
                    flaw = json.dumps(["dangling", step.table, key.target, values], default=str)
                    missing = dict(zip(key.target_columns, values, strict=True))
                    issue = f"is gone, and a restored row of {step.table} would refer to it"
                    yield flaw, {"table": key.target, "key": missing, "issue": issue}

    def identify_species(self, group_ids: set[int]) -> None:
        """Adds species to the change. If an id has been reused, our rows about the earlier species are set aside."""
        unseen = {each for each in group_ids - self.created[SPECIES.name] if each not in self._identified}
        self._identified |= dict.fromkeys(unseen)
        with self.unjournalled():
            for group_id in identity.reused_ids(self, unseen):
                self._set_aside(group_id)
        self.species |= group_ids

    def _set_aside(self, group_id: int) -> None:
        """Moves the server's rows about a reused id to a negative id, where the audit lists them as orphans."""
        earlier = self.rows(CHANGED_SPECIES.name, {"group_id": group_id})
        self.update_rows(CHANGED_SPECIES.name, [(row, {"id_was_reused": 1}) for row in earlier])
        spare_id = -(group_id * 1_000_000 + len(earlier))
        for key in self.schema.incoming[SPECIES.name]:
            if key.table.startswith(OWN_PREFIX):
                rows = self.rows(key.table, {"group_id": group_id})
                self.update_rows(key.table, [(row, {"group_id": spare_id}) for row in rows])

    def _is_journalled(self, step: Step) -> bool:
        return self._is_journalling and step.table not in BOOKKEEPING_TABLES

    def _prepare(self, step: Step, species: set[int]) -> None:
        if len(step) > _MANY_ROWS or time.monotonic() > self.transaction.deadline:
            self.expect_slow_work()
        if self._is_journalled(step):
            self.before_step(step, species)
            self.identify_species(species)

    def _execute(self, statement: Statement, rows: Sequence[Values]) -> None:
        with self._writing(statement.table):
            changed = self.engine.execute(self.transaction.link, self._strict(statement), rows)
        _require_count(statement.table, changed, len(rows))

    def _strict(self, statement: Statement) -> Statement:
        return statement._replace(overrides_conflict_clause=self.schema.tables[statement.table].has_conflict_clause)

    def _keep_for_replay(self, statement: Statement, rows: Sequence[Values]) -> None:
        if self.writes is not None:
            self.writes.append((self._strict(statement), rows))

    @contextmanager
    def _writing(self, table: str) -> Iterator[None]:
        try:
            with self.unwatched():
                if rehearsal := self.transaction.rehearsal:
                    rehearsal.copy.take([table])
                yield
        except self.engine.integrity_error as error:
            if self.engine.is_aborted(self.transaction.link):
                raise Aborted(table, f"a rule of the table {table} ended the transaction") from error
            raise RowRejected(table, error) from error

    def _record(self, step: Step, species: set[int], write: tuple[Statement, Sequence[Values]]) -> None:
        self._keep_for_replay(*write)
        if step.table in CATALOGUE_TABLES:
            self.catalogue_writes.append(species)
        if self._is_journalled(step):
            items = step.items if self._item is None else [self._item] * len(step)
            with self.unwatched():
                self.steps.append(replace(step, items=items, merge=0, notes=self.notes_on(self, step)))
            self.species |= species

    def _followers(
        self, table: str, changed: tuple[str, ...], rows: list[Row]
    ) -> list[tuple[ForeignKey, Row, list[Row]]]:
        """Finds the rows that refer to a value that is about to change."""
        return [
            (key, row, self.dependents(key, [row]))
            for key in self.schema.incoming[table]
            if not set(changed).isdisjoint(key.target_columns)
            for row in rows
        ]

    def _key(self, table: str) -> tuple[str, ...]:
        key = self.schema.tables[table].key
        if not key:
            raise Conflict(f"The table {table} has no primary key, so a change to it could not be undone.", table=table)
        return key


def split_flaw(submission_id: int) -> str:
    """Returns the key of the fault that a submission's links lead to more than one species."""
    return json.dumps(["split", submission_id])


def _given(model: Model) -> Row:
    return {field: value for field, value in vars(model).items() if field in type(model).model_fields}


def _require_count(table: str, changed: int, planned: int) -> None:
    if changed != planned:
        raise Aborted(table, f"a write to the table {table} changed {changed:,} rows instead of {planned:,}")
