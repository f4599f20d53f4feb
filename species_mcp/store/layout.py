"""The one place that knows how the standard layout and the portal's differ.

Links are JSON columns or tables of their own, and two IUCN columns have other names. Each is detected by itself.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import bindparam, select

from species_mcp.errors import Invalid
from species_mcp.store.foreign_keys import delete_with_dependents, fold_into
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.tables import CREATED_BY_US, LINK_TABLES, MARKERS, SPECIES
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.values import Row, is_set

PLAIN_FIELDS = (
    *("canonical_genus", "canonical_species_name", "species_type", "program_class", "base_points"),
    *("is_cares_species", "iucn_redlist_category", "iucn_population_trend", "iucn_taxon_id", "iucn_last_synced_at"),
)
_PLACE_COLUMNS = ("id", "group_id", "display_order", "created_at", "updated_at")
_MARKER = select(MARKERS.c.name).where(MARKERS.c.name == bindparam("name"))


def has_marker(session: Session, name: str) -> bool:
    return session.one(_MARKER, name=name) is not None


def is_ours(session: Session) -> bool:
    """False for a database that someone else created, which a portal may be using."""
    return has_marker(session, CREATED_BY_US)


def column_of(schema: Schema, field: str) -> str | None:
    return schema.column_for(SPECIES.name, field)


def fields_of(schema: Schema, row: Row) -> Row:
    """A species' row under the contract's field names, without its links."""
    fields = {field: row.get(column_of(schema, field) or field) for field in PLAIN_FIELDS}
    fields["is_cares_species"] = is_set(fields["is_cares_species"])
    return {"group_id": row["group_id"], **fields}


def columns_for(schema: Schema, fields: Mapping[str, Any]) -> Row:
    """Values under the contract's field names, as this database's columns."""
    columns = {}
    for field, value in fields.items():
        if (name := column_of(schema, field)) is not None:
            columns[name] = int(value) if isinstance(value, bool) else value
        elif value is not None:
            raise Invalid.field(field, "this database has no column for it", "it to be left out")
    return columns


def links_of(session: Session, field: str, species: Collection[Row]) -> dict[int, list[str]]:
    """Each species' URLs, in display order."""
    table, url = LINK_TABLES[field]
    if not session.schema.has(table):
        return {row["group_id"]: decode_links(row.get(field)) for row in species}
    rows = _link_rows(session, table, species)
    return {row["group_id"]: [link[url] for link in rows[row["group_id"]]] for row in species}


def set_links(work: UnitOfWork, field: str, wanted: Sequence[tuple[Row, Sequence[str]]]) -> None:
    """Give each species these URLs. A URL that stays keeps its row, and so its attribution."""
    table, url = LINK_TABLES[field]
    if not work.schema.has(table):
        encoded = [(row, {field: json.dumps(list(urls)) if urls else None}) for row, urls in wanted]
        work.update_rows(SPECIES.name, [(row, columns_for(work.schema, links)) for row, links in encoded])
        return
    held = _link_rows(work, table, [row for row, _ in wanted])
    dropped, reordered, added = [], [], []
    for row, urls in wanted:
        links, places = held[row["group_id"]], {address: place for place, address in enumerate(urls)}
        dropped += [link for link in links if link[url] not in places]
        reordered += [(link, {"display_order": places[link[url]]}) for link in links if link[url] in places]
        known = {link[url] for link in links}
        added += [(row["group_id"], address, place) for address, place in places.items() if address not in known]
    delete_with_dependents(work, table, dropped)
    work.update_rows(table, reordered)
    work.insert_rows(table, ("group_id", url, "display_order"), added)


def join_links(work: UnitOfWork, survivor: Row, defunct: Row) -> tuple[int, list[tuple[str, Any, Any]]]:
    """Append the defunct species' links to the survivor's.

    Returns the number of rows that both had, and where their credits differed: the column, the kept and the lost value.
    """
    folded, differences = 0, []
    for field, (table, url) in LINK_TABLES.items():
        if not work.schema.has(table):
            kept, extra = decode_links(survivor.get(field)), decode_links(defunct.get(field))
            if not set(extra) <= set(kept):
                set_links(work, field, [(survivor, list(dict.fromkeys(kept + extra)))])
            continue
        held = _link_rows(work, table, [survivor, defunct])
        own = {link[url]: link for link in held[survivor["group_id"]]}
        place = max((link["display_order"] or 0 for link in own.values()), default=-1)
        for link in held[defunct["group_id"]]:
            if twin := own.get(link[url]):
                folded += 1 + fold_into(work, table, link, twin).total()
                credits = {name: value for name, value in link.items() if name not in (*_PLACE_COLUMNS, url) and value}
                differing = [
                    (f"{name} of {link[url]}", twin[name], value)
                    for name, value in credits.items()
                    if twin[name] not in (None, "", value)
                ]
                differences += differing
                # One source's licence must not end up under another's attribution.
                work.update_row(table, twin, {} if differing else credits)
            else:
                place += 1
                work.update_row(table, link, {"group_id": survivor["group_id"], "display_order": place})
    return folded, differences


def _link_rows(session: Session, table: str, species: Collection[Row]) -> dict[int, list[Row]]:
    links = session.rows_among(table, ["group_id"], [(row["group_id"],) for row in species])
    by_species = defaultdict(list)
    for link in sorted(links, key=lambda link: link["display_order"] or 0):
        by_species[link["group_id"]].append(link)
    return by_species


def decode_links(stored: object) -> list[str]:
    if isinstance(stored, str) and stored.strip():
        try:
            stored = json.loads(stored)
        except ValueError:
            return [stored]
    return [str(item) for item in stored] if isinstance(stored, list) else [str(stored)] if stored else []
