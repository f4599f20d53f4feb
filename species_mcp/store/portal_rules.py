"""The rules that a portal with the bound layout enforces in its code, and not in its tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from species_mcp.errors import Invalid, quoted
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.tables import RULES, SPECIES
from species_mcp.store.values import Values

USUAL_POINTS = (5, 10, 15, 20)
POINTS_RULE = "the portal allows only 5, 10, 15 or 20 points"


def allows_points(schema: Schema, points: Any) -> bool:
    return not schema.is_bound or points is None or points in USUAL_POINTS


def forbidden_points(schema: Schema, table: str, columns: Sequence[str], rows: Sequence[Values]) -> Iterator[Values]:
    """Yields the rows of species or rules whose points the portal does not allow."""
    if schema.is_bound and table in (SPECIES.name, RULES.name) and "base_points" in columns:
        place = columns.index("base_points")
        yield from (row for row in rows if not allows_points(schema, row[place]))


def require_allowed_points(schema: Schema, table: str, columns: Sequence[str], rows: Sequence[Values]) -> None:
    for row in forbidden_points(schema, table, columns, rows):
        points = quoted(row[columns.index("base_points")])
        raise Invalid.field("base_points", f"is {points}, but {POINTS_RULE}", "one of those")


def class_decides_awards(schema: Schema) -> bool:
    """True if changing a species' class can change who has earned a specialty award."""
    return schema.is_bound


def records_keeping(session: Session, group_id: int) -> Counter[str]:
    """Counts, by table, the submissions and members' records that keep a species from being deleted."""
    schema = session.schema
    return Counter(
        key.table
        for key in (schema.incoming[SPECIES.name] if schema.is_bound else ())
        if key.target_columns == ("group_id",)
        for row in session.dependents(key, [{"group_id": group_id}])
        if schema.tables[key.table].is_members_record(row)
    )
