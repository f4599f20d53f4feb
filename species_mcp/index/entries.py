"""A species as the index holds it, and reading such entries from the tables."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Text, bindparam, cast, func, literal_column, null, select

from species_mcp import limits
from species_mcp.store.engine import among
from species_mcp.store.layout import is_set
from species_mcp.store.session import Session
from species_mcp.store.tables import NAME_KINDS, SPECIES

BLOCK_SIZE = 256
_READ_AT_ONCE = 1_000
_FINGERPRINT_PARTS = 32
_LOWEST_ID, _HIGHEST_ID = select(func.min(SPECIES.c.group_id)), select(func.max(SPECIES.c.group_id))
_IDS = select(SPECIES.c.group_id).order_by(SPECIES.c.group_id)


class Entry(NamedTuple):
    group_id: int
    name: str
    genus: str
    species_type: str | None
    program_class: str
    # Usually an integer, but SQLite keeps whatever another program stored.
    base_points: Any
    is_cares_species: bool
    iucn_category: str | None
    common_names: tuple[str, ...]
    scientific_names: tuple[str, ...]

    @property
    def epithet(self) -> str:
        return self.name[len(self.genus) + 1 :]

    @property
    def all_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.name, *self.scientific_names, *self.common_names)))


def read_entries(session: Session, group_ids: list[int] | None = None) -> Iterator[Entry]:
    """Some at a time, since the rows take more memory than the entries and a long read keeps the portal waiting."""
    wanted = session.column(_IDS) if group_ids is None else group_ids
    for start in range(0, len(wanted), _READ_AT_ONCE):
        yield from _read_some(session, wanted[start : start + _READ_AT_ONCE])
    session.release()


def _read_some(session: Session, group_ids: list[int]) -> Iterator[Entry]:
    """Reads the rows, lets go of the snapshot, and only then builds the entries."""
    species, *name_rows = (session.all(query, ids=group_ids) for query in _queries(_has_iucn(session)))
    session.release()
    names: list[dict[int, list[str]]] = [defaultdict(list), defaultdict(list)]
    for by_species, rows in zip(names, name_rows, strict=True):
        for group_id, text, _ in rows:
            by_species[group_id].append(str(text))
        rows.clear()
    common, scientific = names
    for group_id, genus, epithet, species_type, program_class, points, cares, category in species:
        name = f"{genus} {epithet}"
        yield Entry(
            group_id,
            name,
            sys.intern(str(genus)),
            species_type and sys.intern(species_type),
            sys.intern(program_class or ""),
            points,
            is_set(cares),
            category and sys.intern(category),
            tuple(common.pop(group_id, ())),
            tuple([name if text == name else text for text in scientific.pop(group_id, ())]),
        )


def read_fingerprints(session: Session) -> dict[int, int]:
    """A number for each block of species ids that changes when anything the index holds of them does."""
    prints: dict[int, int] = defaultdict(int)
    lowest, highest = (session.count(query) // BLOCK_SIZE for query in (_LOWEST_ID, _HIGHEST_ID))
    # In parts, since grouping a whole table at once takes the database megabytes to sort.
    step = max((highest - lowest) // _FINGERPRINT_PARTS + 1, 16)
    for query in _fingerprint_queries(_has_iucn(session), session.engine.string_aggregate):
        for start in range(lowest, highest + 1, step):
            last = min((start + step) * BLOCK_SIZE - 1, limits.LARGEST_ID)
            for block, text in session.all(query, first=start * BLOCK_SIZE, last=last):
                if isinstance(block, int):
                    prints[block] = hash((prints[block], text))
    return dict(prints)


def _has_iucn(session: Session) -> bool:
    return session.schema.has(SPECIES.name, "iucn_redlist_category")


def _sources(has_iucn: bool) -> list[list[Any]]:
    c = SPECIES.c
    species = [c.group_id, c.canonical_genus, c.canonical_species_name, c.species_type, c.program_class]
    return [
        [*species, c.base_points, c.is_cares_species, c.iucn_redlist_category if has_iucn else null()],
        *([kind.table.c.group_id, kind.table.c[kind.text], kind.table.c[kind.id]] for kind in NAME_KINDS),
    ]


@cache
def _queries(has_iucn: bool) -> list[ClauseElement]:
    species, *names = _sources(has_iucn)
    queries = [select(*species).order_by(species[0]), *(select(*columns).order_by(columns[2]) for columns in names)]
    return [query.where(among(query.selected_columns[0], "ids")) for query in queries]


@cache
def _fingerprint_queries(has_iucn: bool, aggregate: str) -> list[ClauseElement]:
    queries: list[ClauseElement] = []
    for columns in _sources(has_iucn):
        block = columns[0].op("/")(literal_column(str(BLOCK_SIZE)))
        cells: list[Any] = [func.coalesce(cast(column, Text), literal_column("''")) for column in columns]
        line = reduce(lambda left, right: left.op("||")(literal_column("'|'")).op("||")(right), cells[1:], cells[0])
        queries.append(
            select(block, getattr(func, aggregate)(line, "\n"))
            .where(columns[0].between(bindparam("first"), bindparam("last")))
            .group_by(block)
        )
    return queries
