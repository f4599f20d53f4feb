"""Reading inside one transaction: models for the tables that we know, and plain rows for any table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, lru_cache
from typing import Any, TypeVar, overload

from sqlalchemy import Executable, bindparam
from sqlmodel import select
from sqlmodel.sql.expression import Select, SelectOfScalar

from species_mcp.store.engine import Engine, Transaction, Version
from species_mcp.store.model import Model
from species_mcp.store.queries import among, among_sql, list_parameter, on_the_driver, run
from species_mcp.store.schema import ForeignKey, Schema
from species_mcp.store.tables import SUBMISSIONS, StoredName, table_of
from species_mcp.store.values import Row, Values

T = TypeVar("T")
M = TypeVar("M", bound=Model)

_MODELS = {*Model.__subclasses__(), *StoredName.__subclasses__()} - {StoredName}
_MODEL_WITH_COLUMNS = {tuple(table_of(model).columns.keys()): model for model in _MODELS}


class Session:
    def __init__(self, engine: Engine, transaction: Transaction, schema: Schema | None = None) -> None:
        self.engine = engine
        self.transaction = transaction
        self.schema = schema or engine.reflect(transaction.link)

    @property
    def version(self) -> Version:
        return self.transaction.version

    @property
    def driver(self) -> Any:
        return self.transaction.link.driver

    def expect_slow_work(self) -> None:
        """Announces slow work, so that it holds no lock that another program needs. The snapshot stays the same."""
        self.transaction.before_slow_work(self.schema)

    def note_scan(self, table: str, columns: Collection[str]) -> None:
        """Tells a rehearsal that the work depends on these columns, although it may take them from memory."""
        if rehearsal := self.transaction.rehearsal:
            rehearsal.note_scan(table, columns)

    def unwatched(self) -> AbstractContextManager[None]:
        """Keeps a rehearsal from recording what is read inside, so that later changes to it do not matter."""
        return self.transaction.rehearsal.unwatched() if self.transaction.rehearsal else nullcontext()

    def _looking_up(self, table: str, columns: Sequence[str], wanted: Iterable[Values]) -> AbstractContextManager[None]:
        """Tells a rehearsal that the query inside depends only on the rows that have these values."""
        if self.transaction.rehearsal and table in self.schema.tables:
            self.transaction.rehearsal.note_look_up(table, columns, wanted)
        return self.unwatched()

    @overload
    def all(self, query: SelectOfScalar[T] | Select[T], **parameters: Any) -> list[T]: ...
    @overload
    def all(self, query: Executable, **parameters: Any) -> list[Any]: ...
    def all(self, query: Executable, **parameters: Any) -> list[Any]:
        """Gives models for `select(Model)`, values for one column, and tuples for several."""
        columns, rows = run(self.transaction.link.connection, self.schema, query, parameters)
        if not isinstance(query, SelectOfScalar):
            return list(rows)
        if len(columns) == 1:
            return [row[0] for row in rows]
        return [as_model(_MODEL_WITH_COLUMNS[columns], dict(zip(columns, row, strict=True))) for row in rows]

    def first(self, query: SelectOfScalar[T] | Select[T], **parameters: Any) -> T | None:
        return next(iter(self.all(query, **parameters)), None)

    def get(self, model: type[M], key: int | None) -> M | None:
        return None if key is None else next(iter(self.among(model, _key_of(model), [key])), None)

    def among(self, model: type[M], column: str, values: Collection[int] | Collection[str]) -> list[M]:
        """Reads the models that have one of these values in the column, in key order."""
        if not values:
            return []
        with self._looking_up(str(model.__tablename__), [column], zip(values, strict=True)):
            if len(values) == 1:
                return self.all(_query(model, column, is_single=True), value=next(iter(values)))
            return self.all(_query(model, column, is_single=False), values=list(values))

    def rows(self, table: str, where: Mapping[str, Any]) -> list[Row]:
        """Reads the matching rows of any table, in key order. A table that is missing has none."""
        return self.rows_among(table, tuple(where), [tuple(where.values())]) if where else self._select(table)

    def row(self, table: str, where: Mapping[str, Any]) -> Row | None:
        return next(iter(self.rows(table, where)), None)

    def rows_among(
        self, table: str, columns: Sequence[str], wanted: Collection[Values], only: tuple[str, ...] = ()
    ) -> list[Row]:
        """Reads the rows whose columns hold one of these combinations of values. `only` picks the columns to read."""
        engine = self.engine
        with self._looking_up(table, columns, wanted):
            if len(columns) == 1 and len(wanted) > 1 and all(type(values[0]) is int for values in wanted):
                condition = among_sql(engine.dialect, engine.quote(columns[0]), engine.placeholder)
                ids = list_parameter(engine.dialect, [each for (each,) in wanted])
                return self._select(table, (), condition, [ids], only)
            return [row for values in wanted for row in self._select(table, tuple(columns), None, values, only)]

    def submission_rows(self, ids: Iterable[int]) -> list[Row]:
        return self.rows_among(SUBMISSIONS.name, ["id"], [(each,) for each in ids])

    def dependents(self, key: ForeignKey, targets: Sequence[Row]) -> list[Row]:
        """Reads the rows that refer to the targets through a foreign key."""
        wanted = dict.fromkeys(tuple(row[column] for column in key.target_columns) for row in targets)
        return self.rows_among(key.table, key.columns, [values for values in wanted if None not in values])

    def rows_without_parent(self, table: str, parent: str) -> list[Row]:
        """Reads the rows that refer to a missing row of the parent table."""
        quote, conditions = self.engine.quote, []
        for key in self.schema.outgoing[table]:
            if key.target == parent:
                own = [f"{quote(table)}.{quote(column)}" for column in key.columns]
                pairs = zip(own, map(quote, key.target_columns), strict=True)
                matching = " AND ".join(f"parent.{theirs} = {ours}" for ours, theirs in pairs)
                missing = f"NOT EXISTS (SELECT 1 FROM {quote(parent)} parent WHERE {matching})"
                conditions.append(" AND ".join([*(f"{column} IS NOT NULL" for column in own), missing]))
        if not conditions:
            return []
        if self.transaction.rehearsal:
            self.transaction.rehearsal.note_search(table, " OR ".join(conditions))
        with self.unwatched():
            return self._select(table, (), " OR ".join(conditions))

    def default_of(self, table: str, column: str) -> Any:
        default = self.schema.tables[table].defaults.get(column)
        return None if default is None else self.driver.execute(f"SELECT {default}").fetchone()[0]

    def _select(
        self,
        table: str,
        equal: tuple[str, ...] = (),
        condition: str | None = None,
        values: Sequence[Any] = (),
        only: tuple[str, ...] = (),
    ) -> list[Row]:
        shape = self.schema.tables.get(table)
        if shape is None:
            return []
        sql = _select_sql(self.engine, table, only or shape.columns, shape.key, equal, condition)
        return [dict(zip(only or shape.columns, row, strict=True)) for row in self.driver.execute(sql, values)]


def as_model(model: type[M], fields: Row) -> M:
    """Builds a read-only model from a stored row, without the cost of an ORM session."""
    instance: M = model.__new__(model)
    vars(instance).update(fields)
    return instance


@cache
def _key_of(model: type[Model]) -> str:
    return next(iter(table_of(model).primary_key)).name


@cache
def _query(model: type[M], column: str, *, is_single: bool) -> SelectOfScalar[M]:
    """Builds the query that finds models by a column. It is cached, since building takes as long as running."""
    table = table_of(model)
    chosen = table.c[column]
    query = select(model).order_by(*table.primary_key)
    return (
        on_the_driver(query.where(chosen == bindparam("value"))) if is_single else query.where(among(chosen, "values"))
    )


@lru_cache(maxsize=512)
def _select_sql(engine: Engine, table: str, columns: Values, key: Values, equal: Values, condition: str | None) -> str:
    selected, order = (", ".join(map(engine.quote, names)) for names in (columns, key or columns[:1]))
    equalities = " AND ".join(f"{engine.quote(column)} {engine.same} {engine.placeholder}" for column in equal)
    return f"SELECT {selected} FROM {engine.quote(table)} WHERE {condition or equalities or '1 = 1'} ORDER BY {order}"
