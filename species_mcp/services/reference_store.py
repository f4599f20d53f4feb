"""Storing reference names. They are no part of the catalogue, so none of this is journalled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from typing import TypeVar

from sqlalchemy import bindparam, select

from species_mcp.errors import CatalogueError, Conflict, NotFound, quoted
from species_mcp.nomenclature.reference import Usage, reference_key
from species_mcp.nomenclature.text import name_key
from species_mcp.store.database import Database
from species_mcp.store.journal import Author
from species_mcp.store.session import Session
from species_mcp.store.tables import REFERENCE_NAMES, REFERENCE_SOURCES
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.values import Row, Values
from species_mcp.times import timestamp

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
_SOME_NAMES = select(_N.id).where(_N.source_id == bindparam("id")).limit(_ROWS_A_STEP)
_NAMED = select(_N.id).where(_N.name_key == bindparam("key"), _N.source_id + 0 == bindparam("id"))
R = TypeVar("R")


def store_checklist(
    database: Database, label: str, published: str | None, usages: Iterator[Usage], progress: Callable[[int], None]
) -> bool:
    """Loads in short steps, hidden, and then takes the place of any checklist of that label. True if there was one."""

    def add(rows: list[Values], work: UnitOfWork) -> None:
        _require_loading(work, source_id)
        work.append_rows(REFERENCE_NAMES.name, _COLUMNS, rows)

    def show(work: UnitOfWork) -> bool:
        _require_loading(work, source_id)
        replaced = _retire(work, label)
        _set_state(work, source_id, "visible")
        return replaced

    source_id = _step(database, lambda work: _new_source(work, label, CHECKLIST, "loading", published))
    try:
        done = 0
        while rows := _rows(source_id, islice(usages, _ROWS_A_STEP), None):
            progress(done := done + len(rows))
            _step(database, partial(add, rows))
        return _step(database, show)
    except BaseException:
        with suppress(CatalogueError):
            _step(database, lambda work: _set_state(work, source_id, "retired"))
        raise
    finally:
        _sweep(database)


def remove_checklist(database: Database, label: str, *, preview: bool) -> None:
    def remove(work: UnitOfWork) -> None:
        if not _retire(work, label):
            labels = [row["label"] for row in _visible(work, CHECKLIST)]
            raise NotFound(f"No checklist is loaded as {quoted(label)}. details.suggestions has the labels.", labels)

    _step(database, remove, preview=preview)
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
        work.delete_rows(
            REFERENCE_NAMES.name, [{"id": row} for row in work.column(_NAMED, id=source_id, key=reference_key(each))]
        )
    work.insert_rows(REFERENCE_NAMES.name, _COLUMNS, _rows(source_id, usages, at))


def _step(database: Database, action: Callable[[UnitOfWork], R], *, preview: bool = False) -> R:
    return database.write(action, Author("", "load_checklist"), preview=preview, pace="brief").result


def _set_state(work: UnitOfWork, source_id: int, state: str) -> None:
    for row in work.rows(REFERENCE_SOURCES.name, {"source_id": source_id}):
        work.update_row(REFERENCE_SOURCES.name, row, {"state": state})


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
    return int(work.insert_row(REFERENCE_SOURCES.name, values)["source_id"])


def _retire(work: UnitOfWork, label: str) -> bool:
    namesakes = [row for row in _visible(work, CHECKLIST) if name_key(row["label"]) == name_key(label)]
    for row in namesakes:
        _set_state(work, row["source_id"], "retired")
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
                is_left = _step(database, partial(_delete_some, source["source_id"]))


def _delete_some(source_id: int, work: UnitOfWork) -> bool:
    _set_state(work, source_id, "retired")
    names = [{"id": each} for each in work.column(_SOME_NAMES, id=source_id)]
    work.delete_rows(REFERENCE_NAMES.name, names)
    work.delete_rows(
        REFERENCE_SOURCES.name, [] if names else work.rows(REFERENCE_SOURCES.name, {"source_id": source_id})
    )
    return bool(names)
