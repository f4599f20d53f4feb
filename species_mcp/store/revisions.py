"""Which format a database has, and whether this release may use it."""

from pathlib import Path

from species_mcp.errors import DatabaseError
from species_mcp.store.session import Session
from species_mcp.store.tables import NAME_KINDS, SPECIES, VERSION_TABLE

# Listed here so that a current database opens without loading Alembic. A test holds it equal to the scripts.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008", "0009", "0010")

_REQUIRED_COLUMNS = {
    SPECIES.name: (
        *("group_id", "canonical_genus", "canonical_species_name"),
        *("species_type", "program_class", "base_points", "is_cares_species"),
    ),
    **{kind.table.name: (kind.id, "group_id", kind.text) for kind in NAME_KINDS},
}


def usable_revision(session: Session) -> str | None:
    """Returns the format of the server's tables, if there are any. Refuses a database that it must not touch."""
    revision: str | None = next((row["version_num"] for row in session.rows(VERSION_TABLE, {})), None)
    if revision is not None and revision not in REVISIONS:
        raise DatabaseError(f"It was written by a newer release (format {revision!r}). Upgrade species-mcp.")
    for name, columns in _REQUIRED_COLUMNS.items() if session.schema.tables else ():
        if name not in session.schema.tables:
            raise DatabaseError(f"It is not a species database: it has no table {name}. Name another, or a new one.")
        if missing := [wanted for wanted in columns if not session.schema.has(name, wanted)]:
            raise DatabaseError(f"It is not a species database: {name} lacks {', '.join(missing)}.")
    return revision


def scripts_folder() -> Path:
    """Finds Alembic's scripts, which are inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "migrations" if (package / "migrations").is_dir() else package.parent / "alembic"
