"""Storing reference names. They are no part of the catalogue, so none of this is journalled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import islice

from sqlalchemy import bindparam, select

from species_mcp.errors import CatalogueError, Conflict, NotFound, quoted
from species_mcp.nomenclature.reference import Usage, reference_key
from species_mcp.nomenclature.text import name_key
from species_mcp.store.database import Database
from species_mcp.store.engine import Values
from species_mcp.store.journal import timestamp
from species_mcp.store.schema import Row
from species_mcp.store.session import Session
from species_mcp.store.tables import REFERENCE_NAMES, REFERENCE_SOURCES
from species_mcp.store.unit_of_work import UnitOfWork

CHECKLIST, AUTHORITY = "checklist", "authority"
_N, _S = REFERENCE_NAMES.c, REFERENCE_SOURCES.c
_ROWS_A_STEP = 3_000
_COLUMNS = (
    "source_id",
    "name_key",
    "name",
    "status",
    "accepted_key",
    "accepted_name",
    "kingdom",
    "family",
    "checked_at",
)
_SET_STATE = REFERENCE_SOURCES.update().where(_S.source_id == bindparam("id")).values(state=bindparam("new_state"))
_DROP_SOURCE = REFERENCE_SOURCES.delete().where(_S.source_id == bindparam("id"))
_DROP_SOME_NAMES = REFERENCE_NAMES.delete().where(
    _N.id.in_(select(_N.id).where(_N.source_id == bindparam("id")).limit(_ROWS_A_STEP))
)
_DROP_NAME = REFERENCE_NAMES.delete().where(_N.name_key == bindparam("key"), _N.source_id + 0 == bindparam("id"))


def store_checklist(
    database: Database, label: str, published: str | None, usages: Iterator[Usage], progress: Callable[[int], None]
) -> bool:
    """Loads in short steps, hidden, and then takes the place of any checklist of that label. True if there was one."""
    with _step(database) as work:
        source_id = _new_source(work, label, CHECKLIST, "loading", published)
    try:
        done = 0
        while rows := _rows(source_id, islice(usages, _ROWS_A_STEP), None):
            progress(done := done + len(rows))
            with _step(database) as work:
                _require_loading(work, source_id)
                work.insert_unjournalled(REFERENCE_NAMES.name, _COLUMNS, rows)
        with _step(database) as work:
            _require_loading(work, source_id)
            replaced = _retire(work, label)
            work.unjournalled(_SET_STATE, id=source_id, new_state="visible")
    except BaseException:
        with suppress(CatalogueError), _step(database) as work:
            work.unjournalled(_SET_STATE, id=source_id, new_state="retired")
        raise
    finally:
        _sweep(database)
    return replaced


def remove_checklist(database: Database, label: str, *, preview: bool) -> None:
    with database.writing() as work:
        if not _retire(work, label):
            labels = [row["label"] for row in _visible(work, CHECKLIST)]
            raise NotFound(f"No checklist is loaded as {quoted(label)}. details.suggestions has the labels.", labels)
        if not preview:
            work.commit()
    if not preview:
        _sweep(database)


def store_answer(work: UnitOfWork, label: str, name: str, usages: Sequence[Usage], at: str) -> None:
    """Replaces what this authority said of the name before."""
    known = [row["source_id"] for row in _visible(work, AUTHORITY) if row["label"] == label]
    source_id = known[0] if known else _new_source(work, label, AUTHORITY, "visible", None)
    implied = {each.accepted_name: each for each in usages if each.status == "synonym" and each.accepted_name}
    usages = [
        *usages,
        *(Usage(accepted, "accepted", None, each.kingdom, each.family) for accepted, each in implied.items()),
    ]
    for each in (name, *implied):
        work.unjournalled(_DROP_NAME, id=source_id, key=reference_key(each))
    work.insert_unjournalled(REFERENCE_NAMES.name, _COLUMNS, _rows(source_id, usages, at))


@contextmanager
def _step(database: Database) -> Iterator[UnitOfWork]:
    with database.writing() as work:
        yield work
        work.commit()


def _rows(source_id: int, usages: Iterable[Usage], at: str | None) -> list[Values]:
    return [
        (
            source_id,
            reference_key(name),
            name,
            status,
            accepted and reference_key(accepted),
            accepted,
            kingdom,
            family,
            at,
        )
        for name, status, accepted, kingdom, family in usages
    ]


def _visible(db: Session, kind: str) -> list[Row]:
    return db.rows(REFERENCE_SOURCES.name, {"kind": kind, "state": "visible"})


def _new_source(work: UnitOfWork, label: str, kind: str, state: str, published: str | None) -> int:
    values = {"label": label, "kind": kind, "state": state, "published": published, "loaded_at": timestamp()}
    return int(work.insert_bookkeeping(REFERENCE_SOURCES.name, values)["source_id"])


def _retire(work: UnitOfWork, label: str) -> bool:
    namesakes = [row for row in _visible(work, CHECKLIST) if name_key(row["label"]) == name_key(label)]
    for row in namesakes:
        work.unjournalled(_SET_STATE, id=row["source_id"], new_state="retired")
    return bool(namesakes)


def _require_loading(work: UnitOfWork, source_id: int) -> None:
    if work.row(REFERENCE_SOURCES.name, {"source_id": source_id, "state": "loading"}) is None:
        raise Conflict("This load took so long that it was cleared away as abandoned. Load the checklist again.")


def _sweep(database: Database) -> None:
    """Deletes retired sources, and loads that a crash left behind. What it misses, the next sweep gets."""
    abandoned = timestamp(datetime.now(UTC) - timedelta(days=1))
    with suppress(CatalogueError):
        with database.reading() as db:
            sources = db.rows(REFERENCE_SOURCES.name, {})
        for source in sources:
            is_left = source["state"] == "retired" or (source["state"] == "loading" and source["loaded_at"] < abandoned)
            while is_left:
                with _step(database) as work:
                    work.unjournalled(_SET_STATE, id=source["source_id"], new_state="retired")
                    if not (is_left := work.unjournalled(_DROP_SOME_NAMES, id=source["source_id"]) > 0):
                        work.unjournalled(_DROP_SOURCE, id=source["source_id"])
