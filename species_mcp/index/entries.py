"""A species as the index holds it, and reading such entries from the tables."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from typing import Any, NamedTuple

from sqlalchemy import Executable, Text, bindparam, cast, func, literal_column, select

from species_mcp import limits
from species_mcp.store.queries import among, list_parameter, on_the_driver
from species_mcp.store.session import Session
from species_mcp.store.tables import NAME_KINDS, SPECIES
from species_mcp.store.values import as_text, is_set

BLOCK_SIZE = 256
_READ_AT_ONCE = 1_000
_FINGERPRINT_PARTS = 32
_ID_RANGE = select(*(select(end(SPECIES.c.group_id)).scalar_subquery() for end in (func.min, func.max)))
_IDS = select(SPECIES.c.group_id).order_by(SPECIES.c.group_id)
# What the index holds of each table. The species' id comes first.
_COLUMNS = [
    [
        *SPECIES.c["group_id", "canonical_genus", "canonical_species_name", "species_type", "program_class"],
        *SPECIES.c["base_points", "is_cares_species", "iucn_redlist_category"],
    ],
    *([*kind.table.c["group_id", kind.text, kind.id]] for kind in NAME_KINDS),
]
_QUERIES = [
    on_the_driver(select(*columns).where(among(columns[0], "ids")).order_by(*columns[0].table.primary_key))
    for columns in _COLUMNS
]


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
    """Reads some at a time, since the rows take more memory than the entries."""
    wanted = [group_id for (group_id,) in session.all(_IDS)] if group_ids is None else group_ids
    for start in range(0, len(wanted), _READ_AT_ONCE):
        yield from _read_some(session, wanted[start : start + _READ_AT_ONCE])


def _read_some(session: Session, group_ids: list[int]) -> Iterator[Entry]:
    ids = list_parameter(session.engine.dialect, group_ids)
    species, *name_rows = (session.all(query, ids=ids) for query in _QUERIES)
    names: list[dict[int, list[str]]] = [defaultdict(list), defaultdict(list)]
    for by_species, rows in zip(names, name_rows, strict=True):
        for group_id, text, _ in rows:
            by_species[group_id].append(text if type(text) is str else as_text(text))
        rows.clear()
    common, scientific = names
    for group_id, genus, epithet, species_type, program_class, points, cares, category in species:
        genus = as_text(genus)
        name = f"{genus} {as_text(epithet)}"
        yield Entry(
            group_id,
            name,
            sys.intern(genus),
            species_type and sys.intern(as_text(species_type)),
            sys.intern(as_text(program_class)),
            points,
            is_set(cares),
            category and sys.intern(as_text(category)),
            tuple(common.pop(group_id, ())),
            tuple([name if text == name else text for text in scientific.pop(group_id, ())]),
        )


def read_fingerprints(session: Session) -> dict[int, int]:
    """A number for each block of species ids that changes when anything the index holds of them does."""
    prints: dict[int, int] = defaultdict(int)
    lowest, highest = ((group_id or 0) // BLOCK_SIZE for group_id in session.all(_ID_RANGE)[0])
    # In parts, since grouping a whole table at once takes the database megabytes to sort.
    step = max((highest - lowest) // _FINGERPRINT_PARTS + 1, 16)
    for query in _fingerprint_queries(session.engine.string_aggregate):
        for start in range(lowest, highest + 1, step):
            last = min((start + step) * BLOCK_SIZE - 1, limits.LARGEST_ID)
            for block, text in session.all(query, first=start * BLOCK_SIZE, last=last):
                if isinstance(block, int):
                    prints[block] = hash((prints[block], text))
    return dict(prints)


@cache
def _fingerprint_queries(aggregate: str) -> list[Executable]:
    queries: list[Executable] = []
    for columns in _COLUMNS:
        block = columns[0].op("/")(literal_column(str(BLOCK_SIZE)))
        cells: list[Any] = [func.coalesce(cast(column, Text), literal_column("''")) for column in columns]
        line = reduce(lambda left, right: left.op("||")(literal_column("'|'")).op("||")(right), cells[1:], cells[0])
        queries.append(
            select(block, getattr(func, aggregate)(line, "\n"))
            .where(columns[0].between(bindparam("first"), bindparam("last")))
            .group_by(block)
        )
    return queries
