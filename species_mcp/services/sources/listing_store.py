"""Stores what checklists and outside services say of names. This is no part of the catalogue or its history."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from typing import TypeVar

from sqlmodel import select

from species_mcp.errors import CatalogueError, Conflict, NotFound, quoted
from species_mcp.nomenclature.parser import key_of
from species_mcp.nomenclature.text import name_key
from species_mcp.services.sources.listings import Listing
from species_mcp.store.database import Database
from species_mcp.store.journal import Author
from species_mcp.store.source_tables import ReferenceName, ReferenceSource
from species_mcp.store.tables import REFERENCE_NAMES
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.values import Values
from species_mcp.times import timestamp

R = TypeVar("R")

CHECKLIST, AUTHORITY = "checklist", "authority"
_ROWS_A_STEP = 1_000
_COLUMNS = ("source_id", "checked_at", "name_key", "accepted_key", *Listing._fields)


def store_checklist(
    database: Database, label: str, published: str | None, listings: Iterator[Listing], progress: Callable[[int], None]
) -> bool:
    """Stores a checklist in short steps, hidden until it is whole. Returns True if it replaced one with that label."""

    def add(rows: list[Values], work: UnitOfWork) -> None:
        _require_loading(work, source)
        work.append_rows(REFERENCE_NAMES.name, _COLUMNS, rows)

    def show(work: UnitOfWork) -> bool:
        _require_loading(work, source)
        replaced = _retire(work, label)
        work.change(source, state="visible")
        return replaced

    new = ReferenceSource(label=label, kind=CHECKLIST, state="loading", published=published, loaded_at=timestamp())
    source, done = _step(database, lambda work: work.add(new)), 0
    try:
        while rows := _rows(source, islice(listings, _ROWS_A_STEP), None):
            progress(done := done + len(rows))
            _step(database, partial(add, rows))
        return _step(database, show)
    except BaseException:
        with suppress(CatalogueError):
            _step(database, lambda work: work.change(source, state="retired"))
        raise
    finally:
        _sweep(database)


def remove_checklist(database: Database, label: str, *, preview: bool) -> None:
    def remove(work: UnitOfWork) -> None:
        if not _retire(work, label):
            labels = [source.label for source in _visible(work, CHECKLIST)]
            raise NotFound(f"No checklist is loaded as {quoted(label)}. details.suggestions has the labels.", labels)

    _step(database, remove, preview=preview)
    if not preview:
        _sweep(database)


def store_listings(work: UnitOfWork, label: str, name: str, listings: Sequence[Listing], at: str) -> None:
    """Stores what an outside service says of a name, in place of what it said before."""
    source = next((each for each in _visible(work, AUTHORITY) if each.label == label), None)
    source = source or work.add(ReferenceSource(label=label, kind=AUTHORITY, state="visible", loaded_at=timestamp()))
    synonyms = {each.accepted_name: each for each in listings if each.status == "synonym" and each.accepted_name}
    implied = [Listing(accepted, "accepted", None, each.kingdom, each.family) for accepted, each in synonyms.items()]
    earlier = work.among(ReferenceName, "name_key", [key_of(each) for each in (name, *synonyms)])
    work.remove([each for each in earlier if each.source_id == source.source_id])
    work.append_rows(REFERENCE_NAMES.name, _COLUMNS, _rows(source, [*listings, *implied], at))


def _step(database: Database, action: Callable[[UnitOfWork], R], *, preview: bool = False) -> R:
    return database.write(action, Author("", "load_checklist"), preview=preview, pace="brief").result


def _rows(source: ReferenceSource, listings: Iterable[Listing], at: str | None) -> list[Values]:
    return [
        (source.source_id, at, key_of(each.name), each.accepted_name and key_of(each.accepted_name), *each)
        for each in listings
    ]


def _visible(work: UnitOfWork, kind: str) -> list[ReferenceSource]:
    return [source for source in work.among(ReferenceSource, "state", ["visible"]) if source.kind == kind]


def _retire(work: UnitOfWork, label: str) -> bool:
    namesakes = [source for source in _visible(work, CHECKLIST) if name_key(source.label) == name_key(label)]
    return bool(work.change_all([(source, {"state": "retired"}) for source in namesakes]))


def _require_loading(work: UnitOfWork, source: ReferenceSource) -> None:
    if (stored := work.get(ReferenceSource, source.source_id)) is None or stored.state != "loading":
        raise Conflict("This load took so long that it was cleared away as abandoned. Load the checklist again.")


def _sweep(database: Database) -> None:
    """Deletes retired sources, and loads that a crash left behind. What it misses, the next sweep gets."""
    abandoned = timestamp(datetime.now(UTC) - timedelta(days=1))
    with suppress(CatalogueError):
        with database.reading() as session:
            sources = session.all(select(ReferenceSource))
        for source in sources:
            is_left = source.state == "retired" or (source.state == "loading" and source.loaded_at < abandoned)
            while is_left:
                is_left = _step(database, partial(_delete_some, source))


def _delete_some(source: ReferenceSource, work: UnitOfWork) -> bool:
    work.change(source, state="retired")
    names = work.all(select(ReferenceName.id).where(ReferenceName.source_id == source.source_id).limit(_ROWS_A_STEP))
    work.delete_rows(REFERENCE_NAMES.name, [{"id": each} for each in names])
    if not names:
        work.remove([source])
    return bool(names)
